"""Folds a sequence of decoders into tables of what each id adds to the text, where that is exact.

It is, if each piece is rewritten by itself, knowing at most whether it is the first or else whether
it is the last, and the results are only joined. `chain` runs any other sequence.

`rules` says what a step does to a piece. For most pieces that comes to a replacement or a change of
prefix, which the kernel makes in the whole vocabulary at once. The rest go through `rules`.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial

import msgspec

from toksmith import _kernel, spec
from toksmith._engine import growth
from toksmith._engine.decoding import inputs, rules
from toksmith._engine.image import Tables, id_set, within
from toksmith._kernel import Pieces
from toksmith.spec import ALPHABET, BYTE_PIECES, MARKER

_MOST_GROWTH = _MOST_REWRITES = 8
"""Beyond these, the tables or the time to make them would be out of proportion to the pieces."""


class _Folded(msgspec.Struct):
    """The bytes that each piece adds to a text, by its place there."""

    middle: Pieces
    first: Pieces | None = None
    last: Pieces | None = None
    keeps_start: Collection[int] = ()
    """The ids after which, at the start, the next piece is read as the first too."""
    has_byte_pieces: bool = False


def tables(source: spec.Spec, model_pieces: Pieces) -> Tables:
    steps = inputs.steps_of(source)
    odd = inputs.exceptions_of(source, steps)
    pieces = model_pieces.updated({i: piece.encode() for i, piece in odd.items()})
    exact = _fold(steps, pieces, odd, spec.has_byte_fallback(source.model))
    if exact and exact.has_byte_pieces and exact.middle.ids_of([""]):
        exact = None  # an empty piece ends a run of bytes, which joining would hide
    folded = exact or _Folded(pieces)  # the kernel then only checks the ids
    return {
        **within("first", _kernel.end_pieces(folded.first or Pieces(()), folded.middle)),
        **within("middle", _kernel.piece_table(folded.middle)),
        **within("last", _kernel.end_pieces(folded.last or Pieces(()), folded.middle)),
        "last_differs": bool(folded.last),
        "keeps_start": id_set(folded.keeps_start),
        "special": id_set({token.id for token in source.added_tokens if token.special}),
        # The rest is for Python alone.
        "is_folded": exact is not None,
        "has_byte_pieces": folded.has_byte_pieces,
    }


def _fold(
    steps: tuple[spec.Decoder, ...], pieces: Pieces, odd: Mapping[int, str], has_bytes: bool
) -> _Folded | None:
    """Fold the steps. `odd` has the text of any piece that is of a class such as `Verbatim`."""
    match steps:
        case []:
            return _Folded(pieces.without_prefix(b"\xff", " "), pieces)  # no text starts so
        case [spec.SentencePieceDecoder(denormalizer=None) as step]:
            return _fold_sentencepiece(step, pieces, odd, has_bytes)
        case [*before, spec.Fuse() | spec.ByteLevel() as fusing, spec.StripPieces() as strip]:
            return _fold_strip(strip, _fold_piecewise((*before, fusing), pieces, odd))
    return _fold_piecewise(steps, pieces, odd)


def _fold_sentencepiece(
    step: spec.SentencePieceDecoder, pieces: Pieces, odd: Mapping[int, str], has_bytes: bool
) -> _Folded:
    texts = {**_texts(pieces, pieces.ids_of(["", MARKER, *BYTE_PIECES])), **odd}
    read = partial(rules.sentencepiece, step, has_bytes=has_bytes)
    middle = {i: read(text, at_start=False) for i, text in texts.items()}
    first = {i: read(text, at_start=True) for i, text in texts.items()}
    is_stripped = step.add_dummy_prefix or step.remove_extra_whitespaces
    starts = pieces.without_prefix(MARKER, "") if is_stripped else pieces
    return _Folded(
        pieces.replaced(MARKER, " ").updated({i: _bytes(t) for i, (t, _) in middle.items()}),
        starts.replaced(MARKER, " ").updated({i: _bytes(t) for i, (t, _) in first.items()}),
        keeps_start=[i for i, (_, keeps) in first.items() if keeps],
        has_byte_pieces=has_bytes,
    )


def _fold_strip(strip: spec.StripPieces, fused: _Folded | None) -> _Folded | None:
    """Fold a strip of one byte from the text: it comes off the first piece that has any."""
    byte = strip.character.encode()
    if not fused or fused.first or fused.last or (len(byte), strip.start, strip.stop) != (1, 1, 0):
        return None
    return msgspec.structs.replace(
        fused, first=fused.middle.without_prefix(byte, ""), keeps_start=fused.middle.ids_of([""])
    )


def _fold_piecewise(
    steps: tuple[spec.Decoder, ...], pieces: Pieces, odd: Mapping[int, str]
) -> _Folded | None:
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

    verbatim = {i for i, piece in odd.items() if isinstance(piece, inputs.Verbatim)}

    def tokens(*, first: bool = False, last: bool = False) -> Pieces:
        texts = pieces
        for step in rewrites:
            usual, unusual = _rewrite_most(step, texts, first=first, last=last)
            rest = _texts(texts, unusual)
            rest |= {i: inputs.Verbatim(rest[i]) for i in verbatim & rest.keys()}
            done = rules.rewrite_texts(step, list(rest.values()), first=first, last=last)
            texts = usual.updated(dict(zip(rest, map(str.encode, done), strict=True)))
        if is_spelled:
            return texts.unspelled(ALPHABET, True).updated({i: texts[i] or b"" for i in verbatim})
        spelled = _texts(texts, texts.containing("<0x") if has_byte_pieces else ())
        return texts.updated({i: _bytes(rules.byte_fallback(t)) for i, t in spelled.items()})

    return _Folded(
        tokens(),
        tokens(first=True) if first_differs else None,
        tokens(last=True) if last_differs else None,
        has_byte_pieces=has_byte_pieces,
    )


def _rewrite_most(
    step: rules.Piecewise, pieces: Pieces, *, first: bool, last: bool
) -> tuple[Pieces, Iterable[int]]:
    """Apply a step in the kernel. Also return the ids for which that may not be what it does."""
    match step:
        case inputs.WordEnds() | inputs.WordStarts():
            pass
        case spec.Replace(pattern, content) if pattern.source:
            return pieces.replaced(pattern.source, content), ()
        case spec.Metaspace(marker, prepend):
            return pieces.replaced(marker, "" if first and prepend != "never" else " "), ()
        case spec.SuffixDecoder(suffix) if suffix:
            return pieces.replaced(suffix, "" if last else " "), ()
        case spec.WordPieceDecoder(prefix, cleanup):
            signs = rules.SIGNS_OF_CLEANUP if cleanup else ()
            unclean = [i for sign in signs for i in pieces.containing(sign)]
            return pieces if first else pieces.without_prefix(prefix, " "), unclean
    return pieces, range(len(pieces))


def _texts(pieces: Pieces, ids: Iterable[int]) -> dict[int, str]:
    return {i: piece.decode() for i in ids if (piece := pieces[i]) is not None}


def _quick_rewrites(steps: Iterable[spec.Decoder]) -> Iterator[rules.Piecewise]:
    """Yield the first steps that rewrite each piece. A regular expression could take too long."""
    for step in steps:
        is_slow = isinstance(step, spec.Replace) and step.pattern.dialect != "literal"
        if is_slow or not isinstance(step, rules.Piecewise):
            return
        yield step


def _bytes(token: str | bytes) -> bytes:
    return token if isinstance(token, bytes) else token.encode()
