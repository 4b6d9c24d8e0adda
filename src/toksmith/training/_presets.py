"""The pipelines that a training can start from."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

from toksmith import spec
from toksmith.spec import MARKER, AddedToken, ByteLevel, Pattern, Spec, affixes

Algorithm: TypeAlias = Literal["bpe", "wordpiece", "unigram", "word", "char"]

WORD_END, _END_SUFFIX = "<", "/w>"
"""A model's suffix goes on a word's last character. To make "</w>" a symbol of its own, `classic`
ends each word in "<", and takes the rest for its suffix."""

SPACE = Pattern(" ", "literal")
_BLANKS = r"\s+(?!\S)|\s+"
_CONTRACTIONS = "'s|'t|'re|'ve|'m|'ll|'d"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_GPT2 = rf"{_CONTRACTIONS}| ?\p{{L}}+| ?\p{{N}}+| ?[^\s\p{{L}}\p{{N}}]+|{_BLANKS}"
_CL100K = (
    rf"(?i:{_CONTRACTIONS})|{_LEAD}\p{{L}}+|\p{{N}}{{1,3}}"
    rf"| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|\s++\z|\s*[\r\n]+|{_BLANKS}"
)
_O200K = (
    rf"{_LEAD}{_UPPER}*{_LOWER}+(?i:{_CONTRACTIONS})?|{_LEAD}{_UPPER}+{_LOWER}*(?i:{_CONTRACTIONS})?"
    rf"|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|\s*[\r\n]+|{_BLANKS}"
)


def split(source: str) -> spec.Split:
    return spec.Split(Pattern(source, "oniguruma"))


def _special(texts: Iterable[str]) -> tuple[AddedToken, ...]:
    return tuple(AddedToken(text, i, special=True) for i, text in enumerate(texts))


def _byte_level(pattern: str) -> Spec:
    splitters = (split(pattern), ByteLevel())
    return Spec(splitters=splitters, model=spec.MergeBPE(()), decoders=(ByteLevel(),))


def _bert(lowercase: bool) -> Spec:
    return Spec(
        added_tokens=_special(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]),
        normalizers=(spec.BertNormalizer(strip_accents=lowercase, lowercase=lowercase),),
        splitters=(spec.BertSplit(),),
        model=spec.WordPiece((), unknown=1),
        template=spec.bert_wrapping(2, 3),
        decoders=(spec.WordPieceDecoder(),),
        config=spec.Config(spec.Roles(pad=0, unk=1, cls=2, sep=3, mask=4)),
    )


PRESETS = {
    "gpt2": _byte_level(_GPT2),
    "cl100k": _byte_level(_CL100K),
    "o200k": _byte_level(_O200K),
    "sentencepiece": Spec(
        added_tokens=_special(["<unk>", "<s>", "</s>"]),
        normalizers=(spec.Prepend(MARKER), spec.Replace(SPACE, MARKER)),
        model=spec.MergeBPE((), unknown=0, fuse_unknown=True, byte_fallback=True),
        decoders=(
            spec.Replace(Pattern(MARKER, "literal"), " "),
            spec.ByteFallback(),
            spec.Fuse(),
            spec.StripPieces(" ", start=1),
        ),
        config=spec.Config(spec.Roles(unk=0, bos=1, eos=2)),
    ),
    "bert": _bert(lowercase=True),
    "bert-cased": _bert(lowercase=False),
    "classic": Spec(
        added_tokens=_special(["<unk>"]),
        normalizers=(
            spec.Replace(Pattern(r"\s+", "oniguruma"), " "),
            spec.SentencePieceNormalizer(escape_whitespaces=False, whitespace_as_suffix=True),
            spec.Replace(SPACE, WORD_END + " "),
        ),
        splitters=(spec.WhitespaceSplit(),),
        model=spec.MergeBPE((), unknown=0, end_suffix=_END_SUFFIX),
        decoders=(spec.SuffixDecoder(WORD_END + _END_SUFFIX),),
        config=spec.Config(spec.Roles(unk=0)),
    ),
}

DEFAULTS: dict[Algorithm, Spec] = {
    "bpe": PRESETS["o200k"],
    "wordpiece": PRESETS["bert"],
    "unigram": PRESETS["sentencepiece"],
    "word": Spec(splitters=(spec.Whitespace(),), model=spec.WholeWords((), unknown=None)),
    "char": Spec(model=spec.MergeBPE(()), decoders=(spec.Fuse(),)),
}
"""Each algorithm's pipeline, if the caller names none."""

SINGLE_DIGITS = {
    split(_GPT2): (spec.Digits(individual=True), split(_GPT2)),
    **{split(p): (split(p.replace("{1,3}", "")),) for p in (_CL100K, _O200K)},
}
"""For each preset's pattern, the steps that also part digits and that the scanner still runs."""


def is_classic(recipe: Spec) -> bool:
    return affixes(recipe.model)[1] == _END_SUFFIX
