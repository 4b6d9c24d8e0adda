"""Tokenizers' files, in each format that toksmith reads."""

import io
import json
import struct
import warnings
from base64 import b64encode
from collections.abc import Iterator
from random import Random
from typing import Any

from google.protobuf import json_format

from fuzz import mutations
from fuzz.target import target
from fuzz.targets._tokenizers import BYTE_LEVEL, PIECES, SENTENCEPIECE, SPECS, saved, use
from toksmith import Tokenizer, ToksmithError, formats
from toksmith.formats import _native
from toksmith.formats._gguf.metadata import Metadata
from toksmith.formats._sentencepiece.proto import ModelProto
from toksmith.spec import _canonical

_TOKENS = [*(bytes([byte]) for byte in range(256)), b"ab", b" ab"]
_WORDS = r" ?[a-z]+|[\s\S]"


def _load(data: bytes, **options: Any) -> None:
    use(formats.read_with_sidecars(data, None, name="fuzzed", **options))


def _tokenizer_files() -> Iterator[bytes]:
    files = [saved(Tokenizer(spec), "tokenizer.json").read_bytes() for spec in SPECS]
    yield from files
    roberta = {"cls": ["<s>", 1], "sep": ["<s>", 1], "trim_offsets": True, "add_prefix_space": True}
    older = json.loads(files[2]) | {"post_processor": {"type": "Sequence", "processors": [roberta]}}
    older["model"] = {"vocab": older["model"]["vocab"], "merges": ["a b"]}
    yield json.dumps(older).encode()


@target(_tokenizer_files, mutations.of_json)
def tokenizer_json(data: bytes) -> None:
    _load(data)


def _folders() -> Iterator[bytes]:
    token = {"content": "<new>", "special": True, "lstrip": True}
    config = {
        "bos_token": "<s>",
        "unk_token": {"content": "<unk>"},
        "image_token": token,
        "add_bos_token": True,
        "extra_ids": 2,
        "additional_special_tokens": ["<y>"],
        "model_max_length": 64,
        "padding_side": "left",
        "chat_template": [{"name": "default", "template": "{{ messages }}"}],
    }
    older = {
        "special_tokens_map.json": config,
        "added_tokens.json": {"<new>": 300},
        "chat_template.json": {"chat_template": "a"},
    }
    newer = {"tokenizer_config.json": config | {"added_tokens_decoder": {"300": token}}}
    vocab = {piece: i for i, piece in enumerate(["a", "b", "Ġ", "ab", "<s>"])}
    for main, family in [
        # It reaches the sidecars' id 300, or it would count as cut off.
        ("\n".join([*PIECES, *(f"[unused{i}]" for i in range(len(PIECES), 300))]), "bert"),
        *((vocab, family) for family in ("gpt2", "roberta", "clip", "qwen2")),
        (json.loads(saved(Tokenizer(SPECS[3]), "tokenizer.json").read_bytes()), "llama"),
        (saved(Tokenizer(SENTENCEPIECE[0]), "sentencepiece").read_bytes().decode("latin-1"), "t5"),
    ]:
        others = {"main": main, "config.json": {"model_type": family}, "merges.txt": "a b\n"}
        for sidecars in (older, newer | {"additional_chat_templates/rag.jinja": "a"}):
            yield json.dumps(sidecars | others).encode()


@target(_folders, mutations.of_json)
def folder(data: bytes) -> None:
    """The input maps the names of a main file and its sidecars to their text or their JSON."""
    texts = {
        name: content if isinstance(content, str) else json.dumps(content)
        for name, content in mutations.json_object(data).items()
    }
    files = {
        name.encode(errors="replace").decode(): text.encode(
            "latin-1" if text.startswith("\n") else "utf-8", "replace"
        )
        for name, text in texts.items()
    }
    use(formats.read_with_sidecars(files.pop("main", b""), files, name="fuzzed"))


def rank_files() -> Iterator[bytes]:
    yield saved(Tokenizer(BYTE_LEVEL), "tiktoken").read_bytes()


@target(rank_files, mutations.of_text)
def rank_file(data: bytes) -> None:
    _load(data, pattern=_WORDS, special_tokens={"<s>": 300})


def _rwkv_files() -> Iterator[bytes]:
    lines = [f"{i} {token!r} {len(token)}" for i, token in enumerate(_TOKENS, 1)]
    yield "\n".join([*lines, r"300 '\u4e2dé' 5"]).encode()


@target(_rwkv_files, mutations.of_text)
def rwkv(data: bytes) -> None:
    _load(data)


def _tekken_files() -> Iterator[bytes]:
    vocab = [{"rank": i, "token_bytes": b64encode(t).decode()} for i, t in enumerate(_TOKENS)]
    config = {"pattern": _WORDS, "default_vocab_size": 278, "default_num_special_tokens": 21}
    for listed in ({}, {"special_tokens": [{"rank": 0, "token_str": "<s>"}]}):
        yield json.dumps({"config": config | {"version": "v3"}, "vocab": vocab, **listed}).encode()


@target(_tekken_files, mutations.of_json)
def tekken(data: bytes) -> None:
    _load(data)


def _sentencepiece_files() -> Iterator[bytes]:
    return (saved(Tokenizer(spec), "sentencepiece").read_bytes() for spec in SENTENCEPIECE)


def _of_protobuf(data: bytes, rng: Random) -> bytes:
    try:
        fields = json_format.MessageToDict(ModelProto.FromString(data), use_integers_for_enums=True)
        with warnings.catch_warnings(action="error"):
            changed = json_format.ParseDict(mutations.of_value(fields, rng), ModelProto())
        return changed.SerializeToString()
    except Exception:  # protobuf refuses wrong values with errors of all kinds
        return mutations.of_bytes(data, rng)


@target(_sentencepiece_files, _of_protobuf)
def sentencepiece(data: bytes) -> None:
    _load(data)


def _gguf_value(value: Any) -> tuple[int, bytes]:
    """Its type's number, and its bytes."""
    if isinstance(value, str):
        value = value.encode(errors="surrogatepass")
    if isinstance(value, bytes):
        return 8, struct.pack("<Q", len(value)) + value
    if isinstance(value, list):
        kinds, items = zip(*map(_gguf_value, value), strict=True) if value else ((0,), ())
        return 9, struct.pack("<IQ", kinds[0], len(items)) + b"".join(items)
    kind, layout = {bool: (7, "?"), int: (11, "<q"), float: (12, "<d")}[type(value)]
    return kind, struct.pack(layout, value)


def _gguf(keys: dict[str, Any]) -> bytes:
    entries = ((_gguf_value(key)[1], *_gguf_value(value)) for key, value in keys.items())
    body = b"".join(key + struct.pack("<I", kind) + value for key, kind, value in entries)
    return struct.pack("<4sIQQ", b"GGUF", 3, 0, len(keys)) + body


def _gguf_files() -> Iterator[bytes]:
    general = {"general.architecture": "a", "a.context_length": 64, "tokenizer.chat_template": "a"}
    keys = {
        "tokens": list(PIECES),
        "token_type": [2, 3, 4, 1, 1, 1, 1, 1, 5],
        "scores": [-1.0] * len(PIECES),
        "merges": ["a b"],
        "pre": "gpt-2",
        "add_bos_token": True,
        "precompiled_charsmap": [4, *[0] * 7],
        **{f"{role}_token_id": 1 for role in ("bos", "eos", "seperator", "padding")},
        "unknown_token_id": 0,
    }
    for model in ("llama", "t5", "bert", "rwkv", "gpt2", "whitespace", "gemma4"):
        own = {f"tokenizer.ggml.{key}": value for key, value in (keys | {"model": model}).items()}
        yield _gguf(general | own)


def _of_gguf(data: bytes, rng: Random) -> bytes:
    try:
        values = Metadata(io.BytesIO(data)).values
        keys = {k: list(v) if isinstance(v, tuple) else v for k, v in values.items()}
        return _gguf(mutations.of_value(keys, rng))
    except (ToksmithError, struct.error, KeyError, AttributeError):
        return mutations.of_bytes(data, rng)


@target(_gguf_files, _of_gguf)
def gguf(data: bytes) -> None:
    _load(data)


@target(lambda: map(_canonical.spec_to_bytes, SPECS), mutations.of_msgpack)
def native(data: bytes) -> None:
    """The input is a .toksmith file's body, since its checksum would stop every mutation."""
    _load(_native.with_header(data))
