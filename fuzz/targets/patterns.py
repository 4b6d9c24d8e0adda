"""Patterns in each dialect: parsed, compiled or given to the scanner, matched and translated."""

from collections.abc import Iterator
from random import Random

from fuzz import mutations
from fuzz.target import target
from fuzz.targets._tokenizers import TEXT
from toksmith import Tokenizer
from toksmith._engine.patterns import export
from toksmith._engine.patterns.tables import find_matches
from toksmith.formats._rank_file.known import ENCODINGS
from toksmith.spec import Pattern, RankBPE, Spec, Split

_SYNTAX = r"""
    ( ) (?: (?i) (?i: (?m) (?= (?! (?<= (?<! (?> (?<a> [ [^ ] && - | . ^ $ ? * + {2} {1,3} {,2} {0}
    {1000} \ \b \B \A \z \Z \d \S \w \h \x41 \x{10FFFF} \u00df \p{Lu} \P{Han} \pL [:alpha:] ß ſ 😀
    \G \1 \k<a> (.)\1 (a|b+)
""".split()  # noqa: SIM905


def _sources() -> Iterator[bytes]:
    yield from (
        rb"(?i:ab|[c-e&&[^d]])+?\b|(?<![0-9]{2})\s+$",
        rb"^(?>a*)b{1,2}|\x41(?=[[:digit:]])",
        rb"(?<a>\S)\k<a>{3}|(?<b>[a-z]+) \k<b>|\G[0-9]{1,3}(?=(?:[0-9]{3})*$)",
    )
    yield ENCODINGS["llama3"].pattern.encode()
    yield "[一-龥]+".encode()


def _of_pattern(data: bytes, rng: Random) -> bytes:
    if rng.random() < 0.2:
        return mutations.of_text(data, rng)
    at = rng.randint(0, len(data))
    piece = rng.choice(_SYNTAX).encode()
    return data[:at] + rng.choice([piece, b"(%s)" % piece]) + data[at + rng.choice([0, 0, 1, 4]) :]


def _use(pattern: Pattern) -> None:
    tok = Tokenizer(Spec(splitters=(Split(pattern),), model=RankBPE(("a", "b", "ab"))))
    tok.tokenize(TEXT * 20)  # long enough for the automaton's lanes
    find_matches(pattern, TEXT.encode())
    export.matches_all(pattern)
    export.translate_pattern(pattern, "tiktoken" if pattern.dialect == "oniguruma" else "oniguruma")


@target(_sources, _of_pattern)
def oniguruma_pattern(data: bytes) -> None:
    _use(Pattern(data.decode(errors="ignore"), "oniguruma"))


@target(_sources, _of_pattern)
def tiktoken_pattern(data: bytes) -> None:
    _use(Pattern(data.decode(errors="ignore"), "tiktoken"))
