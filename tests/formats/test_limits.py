"""Small files that ask for a lot."""

import json
import os
import re
import sys
import threading
from base64 import b64encode
from pathlib import Path

import pytest
from msgspec.structs import replace

import toksmith
from fuzz.target import Target, all_targets
from toksmith import FileError, FormatError, Tokenizer, UnsupportedError, spec
from toksmith._core import inner
from toksmith._support import limits
from toksmith.formats import _files, _folders, _native
from toksmith.spec import AddedToken, Pattern, Replace, Slot, Spec, Split

PLAIN = Spec(model=spec.MergeBPE(("a", "b")))
BPE = {"type": "BPE", "vocab": {"a": 0}, "merges": []}
# A trie with no keys, and one replacement.
CHARSMAP = b"\4\0\0\0" + bytes(4) + b"a" * 1000
DENORMALIZING = spec.SentencePieceDecoder(denormalizer=spec.SentencePieceNormalizer(CHARSMAP))


def literal(text, content):
    return Replace(Pattern(text, "literal"), content)


def splits(source, count):
    return tuple(Split(Pattern(f"{source}{i}", "oniguruma")) for i in range(count))


def scored(pieces, **fields):
    return spec.ScoreBPE(("<unk>", *pieces), (0.0,) * (len(pieces) + 1), 0, **fields)


def load(folder, content, name="tokenizer.json"):
    (folder / name).write_bytes(content if type(content) is bytes else json.dumps(content).encode())
    return toksmith.load(folder)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"normalizers": (literal("a", "aa"),) * 60}, "10,000 times as long"),
        ({"normalizers": (literal("a", "bb"), literal("b", "aa")) * 30}, "times as long"),
        ({"normalizers": (Replace(Pattern(r"\b", "oniguruma"), " a"),) * 9}, "times as long"),
        ({"normalizers": (literal(" ", "\ufdfa"), spec.NFKC()) * 40}, "times as long"),
        ({"normalizers": (spec.ByteLevel(),) * 60}, "times as long"),
        ({"normalizers": (spec.Precompiled(CHARSMAP),) * 2}, "times as long"),
        ({"splitters": (spec.FixedLength(1), spec.Metaspace()) * 50}, "times as long"),
        (
            {"decoders": (DENORMALIZING,) * 2},
            "1,000 times as long",
        ),
        ({"normalizers": (literal("a", "b" * 1025),)}, "bytes that a step puts in"),
        ({"normalizers": (spec.Prepend("b" * 1025),)}, "bytes that a step puts in"),
        ({"model": spec.MergeBPE(("a",), end_suffix="b" * 1025)}, "bytes that a step puts in"),
        (
            {
                "normalizers": (literal("a", "a" * 99),),
                "added_tokens": (AddedToken("a" * 99, 2, normalized=True),),
            },
            "9,801 bytes in the added token",
        ),
        (
            {
                "normalizers": (literal("a", "b" * 1000),),
                "added_tokens": tuple(AddedToken(f"{i}a", i, normalized=True) for i in range(3000)),
            },
            "that normalizing adds",
        ),
        ({"model": scored(["a" * size for size in range(1, 1500)])}, "in pieces of over 128"),
        ({"model": scored(["a" * 2049], kinds=spec.PieceKinds((), (1,)))}, "user-defined piece"),
        ({"normalizers": (spec.SentencePieceNormalizer(kept=("a" * 2049,)),)}, "user-defined"),
        ({"normalizers": (literal("a" * 10_001, ""),)}, "characters in a pattern"),
        ({"splitters": splits("a" * 9000, 100)}, "characters in all the patterns"),
        ({"splitters": splits(r"\p{L}" * 70, 100)}, "ranges in all the patterns"),
        ({"splitters": splits(("[" * 19 + r"\w" + "]" * 19) * 9, 1)}, "over 50,000 ranges"),
        ({"template": spec.Template(pair=(Slot("A"),) * 10_001)}, "ids in a template"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_tokenizer_past_a_limit_is_refused_when_it_is_loaded(tmp_path, fields, message):
    with pytest.raises(UnsupportedError, match=message):
        load(tmp_path, _native.write(replace(PLAIN, **fields)), "a.toksmith")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"model": BPE | {"vocab": {"a": 2**31}}}, "ids up to"),
        ({"normalizer": [{"type": "NFC"}] * 10_001}, "items in normalizer"),
        ({"normalizer": [{"normalizers": [{"type": "NFC"}] * 60}] * 60}, "120 steps"),
    ],
)
def test_a_tokenizer_json_is_refused_before_all_of_it_is_built(tmp_path, fields, message):
    with pytest.raises(UnsupportedError, match=message):
        load(tmp_path, {"model": BPE, **fields})


ONE_HASH = [i * sys.hash_info.modulus for i in range(1, 100_000)]


def in_proportion(work):
    """Fails as a fuzz target does, if it takes much time or memory."""
    results = []
    Target(lambda _: results.append(work()), list, None).check(b"")
    [result] = results
    return result


@pytest.mark.parametrize("name", ["a.tiktoken", "added_tokens.json", "tokenizer_config.json"])
def test_ids_that_share_a_hash_are_refused_at_once(tmp_path, name):
    content = {
        "a.tiktoken": b"".join(b"%s %d\n" % (b64encode(b"%d" % i), i) for i in ONE_HASH),
        "added_tokens.json": {str(i): i for i in ONE_HASH},
        "tokenizer_config.json": {
            "added_tokens_decoder": {str(i): {"content": "b"} for i in ONE_HASH}
        },
    }[name]

    def refused():
        with pytest.raises(UnsupportedError, match="ids up to"):
            load(tmp_path, content, name)

    if name.endswith(".json"):
        load(tmp_path, {"model": BPE})
    in_proportion(refused)


def test_a_byte_piece_may_be_repeated_as_a_users_piece():
    ids = tuple(range(1, 100_000))
    pieces = ("<unk>", *["<0x00>"] * len(ids), "a")
    model = spec.Unigram(pieces, (0.0,) * len(pieces), 0, True, spec.PieceKinds((), ids))
    assert in_proportion(lambda: Tokenizer(Spec(model=model)).encode("<0x00>")) == [ids[-1]]


def test_many_decoders_run_on_the_ids_given_rather_than_on_every_piece():
    tok = Tokenizer(replace(PLAIN, decoders=(literal("a", "b"), literal("b", "a")) * 50))
    assert inner(tok).compiled.numbers("decoder.is_folded") == [0]
    assert tok.decode([0, 1]) == "aa"


def test_a_long_unknown_token_is_refused_before_it_is_looked_for(tmp_path):
    load(tmp_path, b"[UNK]\n", "vocab.txt")
    with pytest.raises(UnsupportedError, match="1,025 bytes in the unk_token"):
        load(tmp_path, {"unk_token": "a" * 1025}, "tokenizer_config.json")


def test_tokens_that_a_file_only_counts_are_limited(tmp_path):
    tekken = json.loads(next(all_targets()["tekken"].seeds()))
    tekken["config"] |= {"default_vocab_size": 1_000_256, "default_num_special_tokens": 1_000_000}
    with pytest.raises(UnsupportedError, match="unnamed special tokens"):
        load(tmp_path, tekken, "tekken.json")

    Tokenizer(Spec(model=scored(["a"]))).save(tmp_path / "spiece.model", lossy=True)
    with pytest.raises(UnsupportedError, match="1,000,000 extra_ids"):
        load(tmp_path, {"tokenizer_class": "T5", "extra_ids": 10**6}, "tokenizer_config.json")


@pytest.mark.parametrize(
    ("config", "padding"),
    [
        (spec.Config(padding=spec.Padding(2**31)), "saved"),
        (spec.Config(padding=spec.Padding(multiple=2**31)), "saved"),
        (spec.Config(max_length=2**31), "max_length"),
    ],
)
def test_a_file_cannot_make_rows_of_any_length(config, padding):
    tok = Tokenizer(replace(PLAIN, config=config))
    with pytest.raises(UnsupportedError, match="ask for rows of 2,147,483,648 ids"):
        tok.model_inputs(["a"], padding=padding, pad_id=1)
    inputs = tok.model_inputs(["a"], padding="max_length", max_length=2, pad_id=1)
    assert inputs["input_ids"].tolist() == [[0, 1]]


def test_a_device_is_not_read(tmp_path):
    (tmp_path / "tokenizer.json").symlink_to("/dev/zero")
    with pytest.raises(FileError, match="not an ordinary file"):
        toksmith.load(tmp_path)


def test_a_pipe_is_read_only_if_it_has_a_writer(tmp_path, monkeypatch):
    os.mkfifo(pipe := tmp_path / "pipe")
    with monkeypatch.context() as patch:
        patch.setattr(_files, "_SECONDS_FOR_A_WRITER", 0)
        with pytest.raises(FileError, match="nothing writes to"):
            toksmith.load(pipe)

    monkeypatch.setattr(_files, "_SECONDS_FOR_A_WRITER", 60)
    threading.Thread(target=pipe.write_bytes, args=[_native.write(PLAIN)], daemon=True).start()
    assert toksmith.load(pipe).spec == PLAIN


def test_large_weights_are_known_by_their_start(tmp_path, monkeypatch):
    (path := tmp_path / "model.safetensors").write_bytes(b'\x10\0\0\0\0\0\0\0{"a"')
    os.truncate(path, 500 << 20)
    monkeypatch.delattr("toksmith.formats.read_packed")
    with pytest.raises(FormatError, match="safetensors file of weights"):
        toksmith.load(path)


@pytest.mark.parametrize("key", ["continuing_subword_prefix", "end_of_word_suffix"])
def test_a_long_affix_is_refused_as_it_is_read(tmp_path, key):
    assert load(tmp_path, {"model": {**BPE, key: "#" * 1024}}).vocab_size == 1
    with pytest.raises(UnsupportedError, match=f"1,025 bytes in {key}"):
        load(tmp_path, {"model": {**BPE, key: "#" * 1025}})


def test_sidecars_have_one_limit_between_them(tmp_path):
    (config := tmp_path / "config.json").touch()
    os.truncate(config, 40 << 20)
    (tmp_path / "chat_template.json").symlink_to(config)
    with pytest.raises(UnsupportedError, match="more than 64 MB"):
        load(tmp_path, {"model": BPE})


@pytest.mark.parametrize("name", ["../a.model", "b/../../a.model", r"b\..\..\a.model"])
def test_a_repository_cannot_name_a_file_outside_its_folder(name):
    assert _folders.main_file(lambda folder: [name], "") is None


def test_the_manual_states_every_limit():
    manual = (Path(__file__).parents[2] / "docs" / "loading.md").read_text("utf-8")
    stated = set(re.findall(r"\d[\d,]*\d|\d", manual.partition("## Limits")[2]))
    for name, limit in vars(limits).items():
        if type(limit) is int:
            assert f"{limit >> 20 if name.startswith('LARGEST') else limit:,}" in stated, name
