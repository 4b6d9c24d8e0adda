"""What each decoder does to one piece, as in tokenizers 0.23 and sentencepiece 0.2.3."""

import re
from collections.abc import Callable
from typing import Any

from toksmith import spec
from toksmith._alphabet import BYTE_PIECES, MARKER, unspell
from toksmith._engine.decoding.inputs import Control, Verbatim

_BYTE_PIECE = re.compile(r"<0x([0-9A-Fa-f+][0-9A-Fa-f])>")  # Rust reads "+A" as a number too
_SENTENCEPIECE_BYTES = {piece: bytes([byte]) for byte, piece in enumerate(BYTE_PIECES)}
_SURROGATE = re.compile("[\ud800-\udfff]")
_CLEANUPS = {
    **{f" {mark}": mark for mark in ".?!,"},
    " ' ": "'",
    " n't": "n't",
    " 'm": "'m",
    " do not": " don't",
    **{f" {ending}": ending for ending in ("'s", "'ve", "'re")},
}


def rewrite(step: spec.Decoder, pieces: list[str], *, first: bool, last: bool) -> list[str]:
    """The pieces after a step of `PIECEWISE`, if each is at that place in its text."""
    rule = PIECEWISE[type(step)]
    return [type(piece)(rule(step, piece, first, last)) for piece in pieces]


def _replace(step: spec.Replace, piece: str, first: bool, last: bool) -> str:
    source, dialect = step.pattern.source, step.pattern.dialect
    if not piece:  # not even an empty pattern matches
        return piece
    if dialect == "literal":
        return piece.replace(source, step.content)

    from toksmith._engine.regex_search import search

    # A surrogate, which an error handler can leave, is matched as U+FFFD. Both take three bytes.
    data = piece.encode(errors="surrogatepass")
    matches = search(source.encode(), dialect.encode(), _SURROGATE.sub("\ufffd", piece).encode())
    bounds = [0, *matches, len(data)]
    kept = (data[start:end] for start, end in zip(bounds[::2], bounds[1::2], strict=True))
    return step.content.encode().join(kept).decode(errors="surrogatepass")


def _metaspace(step: spec.Metaspace, piece: str, first: bool, last: bool) -> str:
    return piece.replace(step.marker, "" if first and step.prepend != "never" else " ")


def _strip(step: spec.StripPieces, piece: str, first: bool, last: bool) -> str:
    piece = piece[: step.start].lstrip(step.character) + piece[step.start :]
    cut = max(0, len(piece) - step.stop)
    return piece[:cut] + piece[cut:].rstrip(step.character)


def _word_piece(step: spec.WordPieceDecoder, piece: str, first: bool, last: bool) -> str:
    if not first:
        piece = piece.removeprefix(step.prefix) if piece.startswith(step.prefix) else f" {piece}"
    return _clean_up(piece) if step.cleanup else piece


def _suffix(step: spec.SuffixDecoder, piece: str, first: bool, last: bool) -> str:
    return piece.replace(step.suffix, "" if last else " ")


PIECEWISE: dict[type, Callable[[Any, str, bool, bool], str]] = {
    spec.Replace: _replace,
    spec.Metaspace: _metaspace,
    spec.StripPieces: _strip,
    spec.WordPieceDecoder: _word_piece,
    spec.SuffixDecoder: _suffix,
}
"""The steps that give one piece for each, knowing only whether it is the first and the last."""


def ctc(step: spec.CTC, piece: str) -> str:
    piece = piece.replace(step.pad, "")
    return _clean_up(piece).replace(step.delimiter, " ") if step.cleanup else piece


def _clean_up(piece: str) -> str:
    if " " in piece:
        for dirty, clean in _CLEANUPS.items():
            piece = piece.replace(dirty, clean)
    return piece


def byte_level(piece: str) -> bytes:
    spelled = None if isinstance(piece, Verbatim) else unspell(piece)
    return spelled or piece.encode(errors="surrogateescape")


def byte_fallback(piece: str) -> str | bytes:
    found = _BYTE_PIECE.fullmatch(piece)
    return bytes([int(found[1], 16)]) if found else piece


def sentencepiece(
    step: spec.SentencePieceDecoder, piece: str, *, at_start: bool, has_bytes: bool
) -> tuple[str | bytes, bool]:
    """The piece's text or byte, and whether the next piece is at the start too."""
    if isinstance(piece, Verbatim):
        return piece, at_start and (isinstance(piece, Control) or not piece)
    if has_bytes and piece in _SENTENCEPIECE_BYTES:
        return _SENTENCEPIECE_BYTES[piece], False
    if at_start and (step.add_dummy_prefix or step.remove_extra_whitespaces):
        piece = piece.removeprefix(MARKER)
    return piece.replace(MARKER, " "), at_start and step.remove_extra_whitespaces and not piece
