"""What each decoder does to one piece, as in tokenizers 0.23 and sentencepiece 0.2.3."""

import re
from typing import TypeAlias, assert_never

from toksmith import spec
from toksmith._engine import patterns
from toksmith._engine.decoding.inputs import Control, Verbatim, WordEnds, WordStarts
from toksmith.spec import BYTE_PIECES, MARKER, unspell

_BYTE_PIECE = r"<0x([0-9A-Fa-f+][0-9A-Fa-f])>"  # Rust reads "+A" as a number too
_SENTENCEPIECE_BYTES = {piece: bytes([byte]) for byte, piece in enumerate(BYTE_PIECES)}
_SURROGATE = "[\ud800-\udfff]"
_CLEANUPS = {
    **{f" {mark}": mark for mark in ".?!,"},
    " ' ": "'",
    " n't": "n't",
    " 'm": "'m",
    " do not": " don't",
    **{f" {ending}": ending for ending in ("'s", "'ve", "'re")},
}
SIGNS_OF_CLEANUP = (*".?!,'", " not")
"""Each text that is cleaned up holds one of these after its first character."""


Piecewise: TypeAlias = (
    spec.Replace | spec.Metaspace | spec.StripPieces | spec.WordPieceDecoder | spec.SuffixDecoder
)
"""The steps that give one piece for each, knowing only whether it is the first and the last."""


def rewrite(step: Piecewise, pieces: list[str], *, first: bool, last: bool) -> list[str]:
    """Do as `rewrite_texts` does, and keep each piece's class, such as `Verbatim`."""
    texts = rewrite_texts(step, pieces, first=first, last=last)
    return [
        text if type(piece) is str else type(piece)(text)
        for piece, text in zip(pieces, texts, strict=True)
    ]


def rewrite_texts(step: Piecewise, pieces: list[str], *, first: bool, last: bool) -> list[str]:
    """Apply a step to each piece, as if each were the `first` or the `last` of its text."""
    match step:
        case WordEnds():
            return _word_ends(step, pieces, last)
        case WordStarts():
            return _word_starts(step, pieces, first)
        case spec.Replace():
            return _replace(step, pieces)
        case spec.Metaspace():
            space = "" if first and step.prepend != "never" else " "
            return [piece.replace(step.marker, space) for piece in pieces]
        case spec.StripPieces():
            return [_strip(step, piece) for piece in pieces]
        case spec.WordPieceDecoder():
            return _word_piece(step, pieces, first)
        case spec.SuffixDecoder():
            return [piece.replace(step.suffix, "" if last else " ") for piece in pieces]
        case _:
            assert_never(step)


def _replace(step: spec.Replace, pieces: list[str]) -> list[str]:
    """Replace the pattern's matches in each piece. Not even an empty one matches an empty piece."""
    if step.pattern.dialect == "literal":
        old, new = step.pattern.source, step.content
        return [piece and piece.replace(old, new) for piece in pieces]
    return [piece and _replace_matches(step, piece) for piece in pieces]


def _replace_matches(step: spec.Replace, piece: str) -> str:

    # A surrogate, which an error handler can leave, is matched as U+FFFD. Both take three bytes.
    data = piece.encode(errors="surrogatepass")
    matches = patterns.find_matches(step.pattern, re.sub(_SURROGATE, "\ufffd", piece).encode())
    bounds = [0, *(edge for match in matches for edge in match), len(data)]
    kept = (data[start:end] for start, end in zip(bounds[::2], bounds[1::2], strict=True))
    return step.content.encode().join(kept).decode(errors="surrogatepass")


def _strip(step: spec.StripPieces, piece: str) -> str:
    piece = piece[: step.start].lstrip(step.character) + piece[step.start :]
    cut = max(0, len(piece) - step.stop)
    return piece[:cut] + piece[cut:].rstrip(step.character)


def _word_piece(step: spec.WordPieceDecoder, pieces: list[str], first: bool) -> list[str]:
    if not first:
        prefix, size = step.prefix, len(step.prefix)
        pieces = [piece[size:] if piece[:size] == prefix else " " + piece for piece in pieces]
    if step.cleanup:
        # All that is cleaned up has a space, and later on a mark or another space.
        pieces = [_clean_up(p) if " " in p and not p[1:].isalnum() else p for p in pieces]
    return pieces


def _word_ends(step: WordEnds, pieces: list[str], last: bool) -> list[str]:
    return [
        piece.removesuffix(step.suffix).removeprefix(step.prefix)
        + ("" if last or not piece.endswith(step.suffix) else _space_in(piece, step.space))
        for piece in pieces
    ]


def _word_starts(step: WordStarts, pieces: list[str], first: bool) -> list[str]:
    return [
        ("" if first or piece.startswith(step.prefix) else _space_in(piece, step.space))
        + piece.removeprefix(step.prefix)
        for piece in pieces
    ]


def _space_in(piece: str, space: str) -> str:
    """Return the space to put beside a piece. One that spells no bytes can't take a spelled one."""
    is_text = space and (isinstance(piece, Verbatim) or unspell(piece) is None)
    return " " if is_text else space


def ctc(step: spec.CTC, piece: str) -> str:
    piece = piece.replace(step.pad, "")
    return _clean_up(piece).replace(step.delimiter, " ") if step.cleanup else piece


def _clean_up(piece: str) -> str:
    for dirty, clean in _CLEANUPS.items():
        piece = piece.replace(dirty, clean)
    return piece


def byte_level(pieces: list[str]) -> list[bytes]:
    return [
        spelled if spelled and type(piece) is str else piece.encode(errors="surrogateescape")
        for piece, spelled in zip(pieces, map(unspell, pieces), strict=True)
    ]


def byte_fallback(piece: str) -> str | bytes:
    found = re.fullmatch(_BYTE_PIECE, piece) if len(piece) == 6 else None
    return bytes([int(found[1], 16)]) if found else piece


def sentencepiece(
    step: spec.SentencePieceDecoder, piece: str, *, at_start: bool, has_bytes: bool
) -> tuple[str | bytes, bool]:
    """Return the piece's text or byte, and whether the next piece is at the start too."""
    if isinstance(piece, Verbatim):
        return piece, at_start and (isinstance(piece, Control) or not piece)
    if has_bytes and piece in _SENTENCEPIECE_BYTES:
        return _SENTENCEPIECE_BYTES[piece], False
    if at_start and (step.add_dummy_prefix or step.remove_extra_whitespaces):
        piece = piece.removeprefix(MARKER)
    return piece.replace(MARKER, " "), at_start and step.remove_extra_whitespaces and not piece
