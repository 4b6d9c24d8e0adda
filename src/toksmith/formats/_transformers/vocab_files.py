"""vocab.txt, and vocab.json with merges.txt. They hold only a model; its family has the steps."""

from collections.abc import Collection, Mapping, Sequence
from typing import TypeAlias

from msgspec.structs import replace

from toksmith import spec as steps
from toksmith.errors import ArgumentError, FormatError
from toksmith.formats import _evidence
from toksmith.formats._byte_level import GPT2_SPLIT, QWEN2
from toksmith.formats._tokenizer_json.models import has_every_byte, pieces_by_id, split_merges
from toksmith.formats._transformers import families, guesses
from toksmith.formats._transformers.apply import with_bos_and_eos
from toksmith.formats._transformers.families import Family
from toksmith.formats._transformers.guesses import unknown_steps
from toksmith.formats._transformers.settings import Settings
from toksmith.formats._transformers.size import check_size
from toksmith.formats._transformers.tokens import Tokens, configured, named_roles
from toksmith.spec import Pattern, Roles, Slot, Spec, Template, TrimOffsets, bert_wrapping

_Vocab: TypeAlias = Mapping[str, int]

_TRAILING_SPACE = "\t\r\v\f \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
"""What tokenizers trims from a line. Python's own `rstrip` takes four controls more."""

_BYTE_LEVEL = ("clip", "deberta", "gpt2", "qwen2", "roberta", "whisper")

_CLIP_PATTERN = r"'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+"


def read_json(vocab: _Vocab, settings: Settings, pattern: str | None) -> Spec:
    """Make the tokenizer of a vocab.json. `pattern` replaces its family's split."""
    family = _family(settings, "vocab.json", _BYTE_LEVEL)
    if family is None:
        guesses.check_byte_level(vocab)
    model = _bpe(vocab, settings)
    made = _evidence.merged(model)
    _check_merges(model, made, settings)
    family = family or guesses.bpe_family(vocab, made)
    if family.pipeline == "clip":
        _refuse_pattern(pattern, "CLIP's vocab.json")
        spec = _clip(vocab, model, settings)
    else:
        spec = _byte_level(model, _split(made, family, settings, pattern), family, settings)
    return _with_settings(spec, settings, family)


def read_text(lines: Sequence[str], settings: Settings, pattern: str | None) -> Spec:
    """Make the tokenizer of a vocab.txt, in which a line's number is its id.

    A repeated piece has its last line's, as in tokenizers.
    """
    _refuse_pattern(pattern, "a vocab.txt")
    vocab = {line.rstrip(_TRAILING_SPACE): i for i, line in enumerate(lines)}
    family = _family(settings, "vocab.txt", ("bert", "mpnet"))
    spec = _word_piece(vocab, settings)
    check_size(spec, settings)
    return _with_settings(spec, settings, family or guesses.word_piece_family(vocab, settings))


def _with_settings(spec: Spec, settings: Settings, family: Family) -> Spec:
    tokens = Tokens(spec)
    for token in settings.numbered_tokens().values():
        tokens.add(token)
    # A class adds its tokens to a vocabulary that lacks them. A mere guess at one doesn't.
    named = named_roles(settings, family, None if settings.class_name() else tokens)
    tokens.add_missing([*named.values(), *settings.other_special_tokens()])
    roles = tokens.roles(named, Roles())
    return replace(
        tokens.into(spec),
        template=_template(family, settings, roles, tokens),
        trim_offsets=_trim(family, settings),
        config=configured(spec.config, settings, roles),
    )


def _family(settings: Settings, file: str, pipelines: Collection[str]) -> Family | None:
    """Find the family of the class that the sidecars name. One with unknown steps is refused."""
    if settings.has_own_class():
        raise unknown_steps("its class is the repository's own code, which toksmith never runs")
    if not (class_name := settings.class_name()):
        return None
    family = families.family_named(class_name)
    if family.pipeline not in pipelines:
        raise unknown_steps(f"the steps that {class_name!r} puts around a {file} are not supported")
    return family


def _refuse_pattern(pattern: str | None, file: str) -> None:
    if pattern is not None:
        raise ArgumentError(f"pattern= (--pattern) is not for {file}. Leave it out.")


def _word_piece(vocab: _Vocab, settings: Settings) -> Spec:
    unknown = vocab[settings.unknown_token("[UNK]").rstrip(_TRAILING_SPACE)]
    return Spec(
        normalizers=(guesses.bert_normalizer(vocab, settings),),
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


def _check_merges(model: steps.MergeBPE, made: Sequence[str], settings: Settings) -> None:
    added = [*settings.numbered_tokens().values(), *settings.other_special_tokens()]
    added += filter(None, settings.roles().values())
    if lost := _evidence.lost_merges(model.pieces, made, {token.content for token in added}):
        raise FormatError(
            f"the merges.txt beside it is cut off: no merge makes {_evidence.some(lost)}. Get a "
            "new copy. If they are added tokens, list them with their ids in added_tokens.json."
        )


def _prefix_space(settings: Settings) -> tuple[steps.Splitter, ...]:
    return (steps.PrefixSpace(),) if settings.get("add_prefix_space", bool, False) else ()


def _split(
    made: Sequence[str], family: Family, settings: Settings, pattern: str | None
) -> tuple[steps.Splitter, ...]:
    if pattern is not None:
        return (_evidence.given_split(pattern),)
    usual = steps.Split(Pattern(QWEN2, "oniguruma")) if family.pipeline == "qwen2" else GPT2_SPLIT
    return guesses.checked_split(usual, made, settings)


def _byte_level(
    model: steps.MergeBPE, split: tuple[steps.Splitter, ...], family: Family, settings: Settings
) -> Spec:
    if "a</w>" in model.pieces:
        raise unknown_steps('its pieces end words with "</w>", and its class has no such mark')
    is_qwen = family.pipeline == "qwen2"
    prefix = _prefix_space(settings)
    splitters = (*split, *prefix) if is_qwen else (*prefix, *split)
    return Spec(
        normalizers=(steps.NFC(),) if is_qwen else (),
        splitters=(*splitters, steps.ByteLevel()),
        model=model,
        decoders=(steps.ByteLevel(),),
    )


def _clip(vocab: _Vocab, model: steps.MergeBPE, settings: Settings) -> Spec:
    can_miss = not has_every_byte(vocab, "", "</w>")
    unknown = vocab.get(settings.unknown_token("<|endoftext|>")) if can_miss else None
    one_space = steps.Replace(Pattern(r"\s+", "oniguruma"), " ")
    words = steps.Split(Pattern(_CLIP_PATTERN, "oniguruma"), "removed", invert=True)
    word_ends = steps.Replace(Pattern("</w>", "literal"), " ")
    return Spec(
        normalizers=(steps.NFC(), one_space, steps.Lowercase()),
        splitters=(words, GPT2_SPLIT, steps.ByteLevel()),
        model=replace(model, unknown=unknown, end_suffix="</w>"),
        decoders=(steps.ByteLevel(), word_ends, steps.StripPieces(" ", stop=1)),
    )


def _template(family: Family, settings: Settings, roles: Roles, tokens: Tokens) -> Template:
    if family.pipeline == "whisper":
        return _whispers_template(settings, roles, tokens)
    if family.pipeline in ("gpt2", "qwen2"):
        return with_bos_and_eos(Template(), settings, family, roles)
    start, end = (roles.bos, roles.eos) if family.pipeline == "clip" else (roles.cls, roles.sep)
    if start is None or end is None:
        return Template()
    if family.pipeline == "bert":
        return bert_wrapping(start, end)
    single = (Slot(start), Slot("A"), Slot(end))
    return Template(single, (*single, Slot(end), Slot("B"), Slot(end)))


def _whispers_template(settings: Settings, roles: Roles, tokens: Tokens) -> Template:
    names = ["startoftranscript", *(settings.get(key, str, "") for key in ("language", "task"))]
    names += [] if settings.get("predict_timestamps", bool, False) else ["notimestamps"]
    start = []
    for text in (f"<|{name.lower()}|>" for name in names if name):
        if (token_id := tokens.id_of(text)) is None:
            raise FormatError(
                f"its class starts a text with {text!r}, which it has no token for. Its sidecars "
                'must list the added tokens, and give any "language" as a code, such as "hi".'
            )
        start.append(Slot(token_id))
    end = () if roles.eos is None else (roles.eos,)
    pair = (*start, Slot("A"), Slot("B", 1), *(Slot(token_id, 1) for token_id in end))
    return Template((*start, Slot("A"), *map(Slot, end)), pair)


def _trim(family: Family, settings: Settings) -> TrimOffsets | None:
    if family.pipeline in ("roberta", "mpnet") and settings.get("trim_offsets", bool, True):
        return TrimOffsets(keep_prefix_space=bool(_prefix_space(settings)))
    return None
