"""The tables of a byte-level vocabulary: how words merge into ids, and what each id stands for."""

from array import array
from collections import Counter
from collections.abc import Sequence
from itertools import chain, starmap
from operator import add

from toksmith import _kernel
from toksmith._alphabet import unspell
from toksmith._engine.image import Tables
from toksmith.errors import FormatError, UnsupportedError
from toksmith.spec import MAX_ID, AddedToken, MergeBPE, Model


class Vocabulary:
    def __init__(self, model: Model, added_tokens: Sequence[AddedToken]) -> None:
        self._model = model
        self._added = {token.id: token for token in reversed(added_tokens)}  # an id's first name
        self._special = {token.id for token in added_tokens if token.special}
        self._size = max(len(model.pieces), max(self._added, default=-1) + 1)
        if min(self._added, default=0) < 0:
            raise FormatError(f"an added token has the id {min(self._added)}; ids start at 0.")
        if self._size > MAX_ID + 1:
            raise UnsupportedError(f"the id {self._size - 1:,} is above the limit of {MAX_ID:,}.")

    def __contains__(self, token_id: int) -> bool:
        pieces = self._model.pieces
        return token_id in self._added or (
            0 <= token_id < len(pieces) and pieces[token_id] is not None
        )

    def tables(self) -> Tables:
        model = self._model
        ids = _ids_by_piece(model.pieces)
        pieces = [None if piece is None else unspell(piece) for piece in model.pieces]
        merges = _merge_ids(model.merges, ids) if isinstance(model, MergeBPE) else None
        whole_words = not isinstance(model, MergeBPE) or model.whole_words
        bpe = _kernel.bpe_tables(pieces, merges, whole_words)

        # The added tokens whose ids the model can also give, by merging or for a whole word.
        shared = self._added.keys() & memoryview(bpe["bpe.ids"]).cast("I")
        shared |= {
            i for i in self._added if whole_words and i < len(pieces) and _is_text(pieces[i])
        }
        return {
            **bpe,
            **_kernel.vocabulary_tables(self._token_bytes(pieces, shared)),
            "vocabulary.special": self._special_bits(),
            "vocabulary.size": self._size,
            "model_has_special": not shared.isdisjoint(self._special),
        }

    def _token_bytes(self, pieces: list[bytes | None], shared: set[int]) -> list[bytes | None]:
        """An added token is its own text, even if that looks like spelled bytes, as "ñ" does."""
        tokens = [
            piece.encode() if data is None and piece is not None else data
            for piece, data in zip(self._model.pieces, pieces, strict=True)
        ]
        tokens += [None] * (self._size - len(tokens))
        for token_id in self._added.keys() - shared:
            tokens[token_id] = self._added[token_id].text.encode()
        return tokens

    def _special_bits(self) -> bytes:
        bits = bytearray(self._size // 8 + 1)
        for token_id in self._special:
            bits[token_id // 8] |= 1 << token_id % 8
        return bytes(bits)


def _ids_by_piece(pieces: Sequence[str | None]) -> dict[str, int]:
    ids = {piece: i for i, piece in enumerate(pieces) if piece is not None}
    if len(ids) + pieces.count(None) < len(pieces):
        [(piece, _)] = Counter(piece for piece in pieces if piece is not None).most_common(1)
        raise FormatError(f"the piece {piece!r} has two ids; each piece may be listed once.")
    return ids


def _merge_ids(merges: Sequence[tuple[str, str]], ids: dict[str, int]) -> "array[int]":
    if len(merges) > MAX_ID:
        raise UnsupportedError(f"{len(merges):,} merges are above the limit of {MAX_ID:,}.")
    try:
        array("I", map(ids.__getitem__, starmap(add, merges)))
        return array("I", map(ids.__getitem__, chain.from_iterable(merges)))
    except KeyError as missing:
        raise FormatError(
            f"a merge needs the piece {missing}, which is not in the vocabulary. "
            "The vocabulary and the merges don't belong together: get a new copy."
        ) from None


def _is_text(piece: bytes | None) -> bool:
    return piece is not None and piece.decode(errors="ignore").encode() == piece
