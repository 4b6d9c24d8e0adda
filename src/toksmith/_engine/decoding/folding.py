"""Folds a sequence of decoders into tables of what each id adds to the text, where that is exact.

It is, if each piece is rewritten by itself, knowing at most whether it is the first or else whether
it is the last, and the results are only joined. `chain` runs any other sequence.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, count
from operator import eq
from typing import NamedTuple

from toksmith import _kernel, spec
from toksmith._engine import growth
from toksmith._engine.decoding import inputs, rules
from toksmith._engine.image import Tables, id_set, within

_MOST_GROWTH = _MOST_REWRITES = 8
"""Beyond these, the tables or the time to make them would be out of proportion to the pieces."""


class _Folded(NamedTuple):
    """The bytes that each piece adds to a text, by its place there."""

    middle: list[bytes]
    first: list[bytes] | None = None
    last: list[bytes] | None = None
    keeps_start: Sequence[bool] = ()
    """Whether the piece after this one, at the start, is read as the first too."""
    has_byte_pieces: bool = False


def tables(source: spec.Spec, size: int) -> Tables:
    steps = inputs.steps_of(source)
    by_id = inputs.pieces_of(source, steps)
    exact = _fold(steps, list(by_id.values()), spec.has_byte_fallback(source.model))
    if exact and exact.has_byte_pieces and not all(exact.middle):
        exact = None  # an empty piece ends a run of bytes, which joining would hide
    folded = exact or _Folded([b""] * len(by_id))  # the kernel then only checks the ids

    is_in_place = len(by_id) == size and all(map(eq, by_id, count()))

    def table(tokens: list[bytes]) -> dict[str, bytes]:
        if is_in_place:
            return _kernel.piece_table([*tokens])
        spread: list[bytes | None] = [None] * size
        for i, token in zip(by_id, tokens, strict=True):
            spread[i] = token
        return _kernel.piece_table(spread)

    middle = table(folded.middle)
    return {
        **within("first", table(folded.first) if folded.first else middle),
        **within("middle", middle),
        **within("last", table(folded.last) if folded.last else middle),
        "last_differs": bool(folded.last),
        "keeps_start": id_set(list(compress(by_id, folded.keeps_start))),
        "special": id_set({token.id for token in source.added_tokens if token.special}),
        # The rest is for Python alone.
        "is_folded": exact is not None,
        "has_byte_pieces": folded.has_byte_pieces,
    }


def _fold(steps: tuple[spec.Decoder, ...], pieces: list[str], has_bytes: bool) -> _Folded | None:
    match steps:
        case []:
            first = _encoded(pieces)
            return _Folded([b" " + token for token in first], first)
        case [spec.SentencePieceDecoder(denormalizer=None) as step]:
            return _fold_sentencepiece(step, pieces, has_bytes)
        case [*before, spec.Fuse() | spec.ByteLevel() as fusing, spec.StripPieces() as strip]:
            return _fold_strip(strip, _fold_piecewise((*before, fusing), pieces))
    return _fold_piecewise(steps, pieces)


def _fold_sentencepiece(
    step: spec.SentencePieceDecoder, pieces: list[str], has_bytes: bool
) -> _Folded:
    read = rules.sentencepiece
    middle = [read(step, piece, at_start=False, has_bytes=has_bytes)[0] for piece in pieces]
    first = [read(step, piece, at_start=True, has_bytes=has_bytes) for piece in pieces]
    return _Folded(
        _encoded(middle),
        _encoded(token for token, _ in first),
        keeps_start=[keeps for _, keeps in first],
        has_byte_pieces=has_bytes,
    )


def _fold_strip(strip: spec.StripPieces, fused: _Folded | None) -> _Folded | None:
    """Fold a strip of one byte from the text: it comes off the first piece that has any."""
    byte = strip.character.encode()
    if not fused or fused.first or fused.last or (len(byte), strip.start, strip.stop) != (1, 1, 0):
        return None
    return fused._replace(
        first=[token.removeprefix(byte) for token in fused.middle],
        keeps_start=[not token for token in fused.middle],
    )


def _fold_piecewise(steps: tuple[spec.Decoder, ...], pieces: list[str]) -> _Folded | None:
    """Fold steps that rewrite each piece, then perhaps one that reads bytes, and then only Fuse."""
    rewrites = list(_quick_rewrites(steps))
    rest = steps[len(rewrites) :]
    first_differs = any(isinstance(s, spec.Metaspace | spec.WordPieceDecoder) for s in rewrites)
    last_differs = any(isinstance(step, spec.SuffixDecoder) for step in rewrites)
    is_spelled = rest[:1] == (spec.ByteLevel(),)
    has_byte_pieces = rest[:1] == (spec.ByteFallback(),)
    if (
        set(rest[1:] if is_spelled or has_byte_pieces else rest) - {spec.Fuse()}
        or (first_differs and last_differs)
        or len(rewrites) > _MOST_REWRITES
        or growth.in_decoding(rewrites) > _MOST_GROWTH
    ):
        return None

    def tokens(*, first: bool = False, last: bool = False) -> list[bytes]:
        texts = pieces
        # Only ByteLevel must know a verbatim piece from another.
        rewrite = rules.rewrite if is_spelled else rules.rewrite_texts
        for step in rewrites:
            texts = rewrite(step, texts, first=first, last=last)
        if is_spelled:
            return rules.byte_level(texts)
        return _with_bytes(texts) if has_byte_pieces else list(map(str.encode, texts))

    return _Folded(
        tokens(),
        tokens(first=True) if first_differs else None,
        tokens(last=True) if last_differs else None,
        has_byte_pieces=has_byte_pieces,
    )


def _with_bytes(texts: list[str]) -> list[bytes]:
    tokens = list(map(str.encode, texts))
    for i in [i for i, text in enumerate(texts) if "<0x" in text]:
        [tokens[i]] = _encoded([rules.byte_fallback(texts[i])])
    return tokens


def _quick_rewrites(steps: Iterable[spec.Decoder]) -> Iterator[rules.Piecewise]:
    """Yield the first steps that rewrite each piece. A regular expression could take too long."""
    for step in steps:
        is_slow = isinstance(step, spec.Replace) and step.pattern.dialect != "literal"
        if is_slow or not isinstance(step, rules.Piecewise):
            return
        yield step


def _encoded(tokens: Iterable[str | bytes]) -> list[bytes]:
    return [token if isinstance(token, bytes) else token.encode() for token in tokens]
