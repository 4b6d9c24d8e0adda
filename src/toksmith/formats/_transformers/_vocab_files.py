"""vocab.txt, and vocab.json with merges.txt. They hold only a model; its family has the steps."""

import re
from collections.abc import Callable, Mapping
from typing import TypeAlias

import msgspec
from msgspec.structs import replace

from toksmith import spec as steps
from toksmith._limits import LONGEST_TOKEN, check, check_id
from toksmith.errors import FormatError, UnsupportedError
from toksmith.formats._patterns import QWEN2
from toksmith.formats._tokenizer_json._models import has_every_byte, pieces_by_id, split_merges
from toksmith.formats._tokenizer_json._node import Id
from toksmith.formats._tokenizer_json._steps import GPT2_SPLIT
from toksmith.formats._transformers import _families
from toksmith.formats._transformers._apply import configured, with_bos_and_eos
from toksmith.formats._transformers._families import Family
from toksmith.formats._transformers._settings import Settings
from toksmith.formats._transformers._tokens import Tokens, named_roles
from toksmith.spec import Pattern, Roles, Slot, Spec, Template, TrimOffsets

_Vocab: TypeAlias = Mapping[str, int]

_JSON_OF_IDS = re.compile(rb'\s*\{\s*(?:"(?:[^"\\]|\\.){0,999}"\s*:\s*\d+\s*[,}]\s*){3}', re.DOTALL)
_TRAILING_SPACE = "\t\r\v\f \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
"""What tokenizers trims from a line. Python's own `rstrip` takes four controls more."""

_CLIP_PATTERN = r"'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+"


def read(data: bytes, settings: Settings) -> Spec | None:
    """The tokenizer, or None if the file is of neither kind."""
    if (vocab := _json_vocab(data)) is not None:
        family = _family(settings, "vocab.json", _BPE_PIPELINES) or _guess_bpe_family(vocab)
        spec = _BPE_PIPELINES[family.pipeline](vocab, settings)
    elif (vocab := _text_vocab(data, settings)) is not None:
        guess = _families.MPNET if "[CLS]" not in vocab and "<s>" in vocab else _families.BERT
        family = _family(settings, "vocab.txt", {"bert": (), "mpnet": ()}) or guess
        spec = _word_piece(vocab, settings)
    else:
        return None

    tokens = Tokens(spec)
    for token in settings.numbered_tokens().values():
        tokens.add(token)
    # A class adds its tokens to a vocabulary that lacks them. A mere guess at one doesn't.
    named = named_roles(settings, family, None if settings.class_name() else tokens)
    tokens.add_missing([*named.values(), *settings.other_special_tokens()])
    roles = tokens.roles(named, Roles())
    return replace(
        tokens.into(spec),
        template=_template(family, settings, roles),
        trim_offsets=_trim(family, settings),
        config=configured(spec.config, settings, roles),
    )


def _json_vocab(data: bytes) -> _Vocab | None:
    try:
        return msgspec.json.decode(data, type=dict[str, Id]) if _JSON_OF_IDS.match(data) else None
    except msgspec.ValidationError:
        return None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise FormatError(f"the file is damaged or cut off: {error}. Get a new copy.") from None


def _text_vocab(data: bytes, settings: Settings) -> _Vocab | None:
    """A line's number is its id. A repeated piece has its last line's, as in tokenizers."""
    unknown = _unknown_token(settings, "[UNK]").encode()
    check(len(unknown), LONGEST_TOKEN, "bytes in the unk_token")
    if b"\0" in data[:64] or not re.search(
        rb"\n%s[ \t\r]*\n" % re.escape(unknown), b"\n%s\n" % data
    ):
        return None
    check_id(data.count(b"\n") - 1)
    try:
        lines = data.decode().removesuffix("\n").split("\n")
    except UnicodeDecodeError as error:
        raise FormatError(f"the file is not UTF-8 at byte {error.start:,}. Save it so.") from None
    return {line.rstrip(_TRAILING_SPACE): i for i, line in enumerate(lines)}


def _unknown_token(settings: Settings, default: str) -> str:
    token = settings.roles().get("unk")
    return token.content if token and token.content.strip() else default


def _family(settings: Settings, file: str, pipelines: Mapping[str, object]) -> Family | None:
    if not (class_name := settings.class_name()):
        return None
    family = _families.family_named(class_name)
    if family.pipeline not in pipelines:
        raise _unknown_steps(
            f"the steps that {class_name!r} puts around a {file} are not supported"
        )
    return family


def _guess_bpe_family(vocab: _Vocab) -> Family:
    if "a</w>" in vocab and "<|startoftext|>" in vocab:
        return _families.CLIP
    if "Ġ" not in vocab or "a</w>" in vocab:
        raise _unknown_steps("this vocab.json is not byte-level, and nothing tells its steps")
    is_roberta = {"<s>", "</s>", "<pad>", "<mask>"} <= vocab.keys()
    return _families.ROBERTA if is_roberta else _families.GPT2


def _unknown_steps(reason: str) -> UnsupportedError:
    return UnsupportedError(
        f"{reason}. If transformers can save it as a tokenizer.json, load that."
    )


def _word_piece(vocab: _Vocab, settings: Settings) -> Spec:
    lowercase = settings.get("do_lower_case", bool, True)
    normalizer = steps.BertNormalizer(
        space_chinese=settings.get("tokenize_chinese_chars", bool, True),
        strip_accents=settings.get("strip_accents", bool, lowercase),
        lowercase=lowercase,
    )
    unknown = vocab[_unknown_token(settings, "[UNK]").rstrip(_TRAILING_SPACE)]
    return Spec(
        normalizers=(normalizer,),
        splitters=(steps.BertSplit(),),
        model=steps.WordPiece(pieces_by_id(vocab), unknown),
        decoders=(steps.WordPieceDecoder(),),
    )


def _bpe(vocab: _Vocab, settings: Settings) -> steps.MergeBPE:
    if "merges.txt" not in settings.files:
        raise FormatError(
            "this is a vocab.json, which is only a part of a tokenizer. Keep it under that name, "
            "with its merges.txt beside it, or load the model's tokenizer.json."
        )
    # A byte-level piece has no whitespace. Even a file with no merges has its "#version" line.
    lines = list(filter(None, map(str.strip, settings.text("merges.txt").splitlines())))
    if not lines:
        raise FormatError("the merges.txt beside it is empty. Download or copy it again.")
    try:
        merges = split_merges(lines)
    except FormatError as error:
        raise FormatError(f"in merges.txt, {error}") from None
    return steps.MergeBPE(pieces_by_id(vocab), merges)


def _prefix_space(settings: Settings) -> tuple[steps.Splitter, ...]:
    return (steps.PrefixSpace(),) if settings.get("add_prefix_space", bool, False) else ()


def _gpt2(vocab: _Vocab, settings: Settings) -> Spec:
    return Spec(
        splitters=(*_prefix_space(settings), GPT2_SPLIT, steps.ByteLevel()),
        model=_bpe(vocab, settings),
        decoders=(steps.ByteLevel(),),
    )


def _qwen2(vocab: _Vocab, settings: Settings) -> Spec:
    split = steps.Split(Pattern(QWEN2, "oniguruma"))
    return Spec(
        normalizers=(steps.NFC(),),
        splitters=(split, *_prefix_space(settings), steps.ByteLevel()),
        model=_bpe(vocab, settings),
        decoders=(steps.ByteLevel(),),
    )


def _clip(vocab: _Vocab, settings: Settings) -> Spec:
    can_miss = not has_every_byte(vocab, "", "</w>")
    unknown = vocab.get(_unknown_token(settings, "<|endoftext|>")) if can_miss else None
    one_space = steps.Replace(Pattern(r"\s+", "oniguruma"), " ")
    words = steps.Split(Pattern(_CLIP_PATTERN, "oniguruma"), "removed", invert=True)
    word_ends = steps.Replace(Pattern("</w>", "literal"), " ")
    return Spec(
        normalizers=(steps.NFC(), one_space, steps.Lowercase()),
        splitters=(words, GPT2_SPLIT, steps.ByteLevel()),
        model=replace(_bpe(vocab, settings), unknown=unknown, end_suffix="</w>"),
        decoders=(steps.ByteLevel(), word_ends, steps.StripPieces(" ", stop=1)),
    )


_BPE_PIPELINES: Mapping[str, Callable[[_Vocab, Settings], Spec]] = {
    "clip": _clip,
    "gpt2": _gpt2,
    "qwen2": _qwen2,
    "roberta": _gpt2,
}


def _template(family: Family, settings: Settings, roles: Roles) -> Template:
    if family.pipeline in ("gpt2", "qwen2"):
        return with_bos_and_eos(Template(), settings, family, roles)
    start, end = (roles.bos, roles.eos) if family.pipeline == "clip" else (roles.cls, roles.sep)
    if start is None or end is None:
        return Template()
    single = (Slot(start), Slot("A"), Slot(end))
    if family.pipeline == "bert":
        return Template(single, (*single, Slot("B", 1), Slot(end, 1)))
    return Template(single, (*single, Slot(end), Slot("B"), Slot(end)))


def _trim(family: Family, settings: Settings) -> TrimOffsets | None:
    if family.pipeline in ("roberta", "mpnet") and settings.get("trim_offsets", bool, True):
        return TrimOffsets(keep_prefix_space=bool(_prefix_space(settings)))
    return None
