"""The tables of what each id adds to the decoded text."""

from toksmith import _kernel
from toksmith._alphabet import unspell
from toksmith._engine.image import Tables, id_set, within
from toksmith.spec import Spec


def tables(spec: Spec, size: int) -> Tables:
    pieces = spec.model.pieces
    tokens = [None if piece is None else unspell(piece) or piece.encode() for piece in pieces]
    tokens += [None] * (size - len(tokens))
    # An added token is its own text, even if that looks like spelled bytes, as "ñ" does.
    for token in reversed(spec.added_tokens):
        data = tokens[token.id]
        if (
            token.id >= len(pieces)
            or pieces[token.id] is None
            or (data and len(data) > 1 and not _is_text(data))
        ):
            tokens[token.id] = token.text.encode()
    special = {token.id for token in spec.added_tokens if token.special}
    return {**within("tokens", _kernel.piece_table(tokens)), "special": id_set(special)}


def _is_text(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data
