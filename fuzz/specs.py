"""Tokenizers that are valid, but that nobody would train."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, get_args

from fuzz import charsmaps
from fuzz.choices import Choices
from fuzz.texts import FRAGMENTS
from toksmith import Tokenizer, spec
from toksmith.errors import FormatError, UnsupportedError
from toksmith.spec._alphabet import ALPHABET, BYTE_PIECES, MARKER, spell
from toksmith.training._presets import PRESETS

MODELS = get_args(spec.Model)

_STRICT = (
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+"""
    r"|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_SCANNED = [  # each of the scanner's families
    *(PRESETS[name].splitters[:-1] for name in ("gpt2", "cl100k", "o200k")),
    tuple(
        spec.Split(spec.Pattern(source, "oniguruma"))
        for source in (r"\p{N}{1,3}", "[一-龥぀-ゟ]+", _STRICT)
    ),
    (spec.BertSplit(),),
    (spec.Metaspace(),),
]
_PATTERNS = [
    *(r"\s+", r"\d{1,3}", " {2,}", r"[^a]", "b*", "^", "$", r"(?=a)|ab", r"\b", r"(.)\1+"),
    *(r"(?=(\d{3})+(?!\d))", r"\G\w{2}", r"(?<=ab) ?", r"(\w{1,3}) \1", r" ?\w++|\s+(?!\S)"),
]
_SCORES = [
    [-1.0, -2.0, -2.5, -0.1, -7.3],
    [0.0, -0.0, 1.0, -1.0, 1e-45, -40_000.0],
    [-1.0, 3e38, -3e38],
    [-1.0, 1e308, -1e308],
]


def tokenizer(rng: Choices, models: Sequence[type] = MODELS) -> tuple[Tokenizer, list[str]]:
    """A tokenizer, and the fragments that it is made of."""
    while True:
        fragments = [*rng.choices(FRAGMENTS, k=rng.choice([2, 5, 12])), *rng.some([" ", MARKER], 3)]
        with suppress(FormatError, UnsupportedError):
            return Tokenizer(_Drawing(rng, fragments).whole(rng.choice(models))), fragments


def byte_level(rng: Choices, fragments: Sequence[str]) -> Tokenizer:
    """One that loses nothing."""
    drawing = _Drawing(rng, fragments)
    pieces, merges = drawing.merged(spell("".join(fragments).encode()), ALPHABET)
    model = rng.choice([spec.RankBPE(pieces), spec.MergeBPE(pieces, merges, rng.coin())])
    splitters = (*rng.choice([(), *_SCANNED[:4]]), spec.ByteLevel())
    return Tokenizer(spec.Spec(model=model, splitters=splitters, decoders=(spec.ByteLevel(),)))


class _Drawing:
    """The parts of one Spec. They draw on the same few fragments, so that they meet."""

    def __init__(self, rng: Choices, fragments: Sequence[str]) -> None:
        self.rng = rng
        self.fragments = fragments

    def whole(self, kind: type) -> spec.Spec:
        rng = self.rng
        is_spelled = rng.coin(0.3)
        splitters = (*rng.choice([(), (), (), rng.choice(_SCANNED)]), *self.steps(spec.Splitter))
        model = self.model(kind, is_spelled)
        ids = [i for i, piece in enumerate(model.pieces) if piece is not None]
        added = [
            self.filled(spec.AddedToken, text=text, id=rng.choice([*ids[:30], len(ids) + 9]))
            for text in {self.word(): None for _ in range(rng.choice([0, 0, 1, 4]))}
        ]
        before, after = (map(spec.Slot, rng.some(ids, 1)) for _ in range(2))
        return spec.Spec(
            added_tokens=tuple(added),
            normalizers=self.steps(spec.Normalizer),
            splitters=splitters + (spec.ByteLevel(),) * is_spelled,
            model=model,
            template=spec.Template((*before, spec.Slot("A"), *after)),
            trim_offsets=self.filled(spec.TrimOffsets) if rng.coin(0.2) else None,
            decoders=self.steps(spec.Decoder),
        )

    def steps(self, union: Any) -> tuple[Any, ...]:
        return tuple(map(self.filled, self.rng.some(get_args(union), self.rng.choice([0, 1, 3]))))

    def filled(self, kind: Any, **given: object) -> Any:
        """A field that isn't given is drawn by its name, or is a flag."""
        rng = self.rng
        draws: dict[str, Callable[[], object]] = {
            "behavior": lambda: rng.choice(get_args(spec.Behavior)),
            "charsmap": lambda: charsmaps.odd(rng, self.fragments) * rng.coin(0.8),
            "denormalizer": lambda: rng.choice([None, self.filled(spec.SentencePieceNormalizer)]),
            "kept": lambda: tuple(self.word() for _ in range(rng.randint(0, 3))),
            "pattern": self.pattern,
            "prepend": lambda: rng.choice(["always", "first", "never"]),
            **dict.fromkeys(["character", "marker"], lambda: rng.choice([MARKER, self.word()[0]])),
            **dict.fromkeys(
                ["length", "max_characters", "start", "stop"], lambda: rng.choice([1, 2, 100])
            ),
            **dict.fromkeys(
                ["content", "delimiter", "pad", "prefix", "suffix", "text", "unknown_surface"],
                lambda: self.word() * rng.coin(0.8),
            ),
        }
        names = kind.__struct_fields__
        return kind(*(given[n] if n in given else draws.get(n, rng.coin)() for n in names))

    def word(self) -> str:
        return "".join(self.rng.choices(self.fragments, k=self.rng.choice([1, 1, 2, 3])))

    def pattern(self) -> spec.Pattern:
        if self.rng.coin():
            return spec.Pattern(self.word(), "literal")
        return spec.Pattern(self.rng.choice(_PATTERNS), "oniguruma")

    def model(self, kind: type, is_spelled: bool) -> spec.Model:
        rng = self.rng
        letters = "".join(self.fragments)
        letters = spell(letters.encode()) if is_spelled else letters
        prefix, suffix = (
            self.word() if rng.coin(0.2) and kind in kinds else ""
            for kinds in ([spec.MergeBPE, spec.WordPiece], [spec.MergeBPE])
        )
        symbols = [a + c + b for c in letters for a in ("", prefix) for b in ("", suffix)]
        symbols = [*filter(lambda _: rng.coin(0.9), dict.fromkeys(symbols)), "<unk>"]
        symbols += rng.some(["", "<0x61>", "<0x20>"], 1)
        falls_back = rng.coin(0.3)
        others = [*ALPHABET * (is_spelled and rng.coin(0.8)), *BYTE_PIECES * falls_back]
        texts, merges = self.merged(symbols, others, len(prefix))
        pieces = [*texts[: len(texts) - len(others)], *[None] * rng.randint(0, 2)]
        if rng.coin():
            rng.shuffle(pieces)
        ids = [i for i, piece in enumerate(pieces) if piece is not None] or [0]
        pieces += texts[max(len(texts) - len(others), 0) :]
        kinds = spec.PieceKinds(*(rng.some(ids, rng.choice([0, 0, 4])) for _ in range(3)))
        scores = rng.choice([_SCORES[0], rng.choice(_SCORES)])
        return self.filled(
            kind,
            pieces=tuple(pieces),
            merges=merges,
            scores=tuple(rng.choice(scores) if i < 100 else -9.0 for i in range(len(pieces))),
            unknown=rng.choice(ids) if rng.coin(0.9) else None,
            byte_fallback=falls_back,
            kinds=None if kind in (spec.Unigram, spec.WholeWords) and rng.coin() else kinds,
            continuing_prefix=prefix,
            end_suffix=suffix,
        )

    def merged(
        self, symbols: Sequence[str], others: Sequence[str], prefix_size: int = 0
    ) -> tuple[tuple[str, ...], tuple[tuple[str, str], ...]]:
        """The pieces, which end with the others, and merges of the symbols in any order."""
        rng = self.rng
        made, merges = list(symbols), []
        for _ in range(rng.choice([0, 3, 20, 80])):
            left, right = rng.choices(rng.choice([made, made, made[-3:]]), k=2)
            if len(left + right) < 200:
                merges.append((left, right))
                made.append(left + right[prefix_size:])
        if rng.coin(0.3):
            rng.shuffle(merges)
        return tuple(dict.fromkeys([*made, *others])), tuple(merges)
