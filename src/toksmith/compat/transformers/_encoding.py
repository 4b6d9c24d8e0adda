"""What a `BatchEncoding` looks words and characters up in: stand-ins for tokenizers' `Encoding`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from toksmith._core import inner
from toksmith._support import cached_property
from toksmith.compat.transformers._request import Request
from toksmith.errors import UnsupportedError

_KEYS = "input_ids token_type_ids attention_mask special_tokens_mask offset_mapping"


@dataclass(repr=False)
class Encoding:
    """The tokens of one row of a batch. A lookup that finds nothing gives None."""

    ids: list[int]
    type_ids: list[int]
    attention_mask: list[int]
    special_tokens_mask: list[int]
    offsets: list[tuple[int, int]]
    word_ids: list[int | None]
    sequence_ids: list[int | None]
    tokens: list[str]
    n_sequences: int
    _origin: tuple[Request, int] | None = field(default=None, compare=False)
    """The call, and which of its inputs this row starts."""

    @cached_property
    def overflowing(self) -> list["Encoding"]:
        """The windows of what truncation left out."""
        if self._origin is None:
            raise UnsupportedError("a copy has `overflowing` only if it was read before copying.")
        (tok, sides, options), at = self._origin
        alone = [side[at : at + 1] for side in sides]
        return _rows_of(Request(tok, alone, options | {"return_overflowing_tokens": True}))[1:]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_origin": None}

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Encoding: {len(self):,} tokens>"

    def token_to_sequence(self, token_index: int) -> int | None:
        return self.sequence_ids[token_index] if token_index < len(self) else None

    def token_to_word(self, token_index: int) -> int | None:
        return self.word_ids[token_index] if token_index < len(self) else None

    def token_to_chars(self, token_index: int) -> tuple[int, int] | None:
        return None if self.token_to_sequence(token_index) is None else self.offsets[token_index]

    def word_to_tokens(self, word_index: int, sequence_index: int = 0) -> tuple[int, int] | None:
        found = [i for i in self._tokens_of(sequence_index) if self.word_ids[i] == word_index]
        return (found[0], found[-1] + 1) if found else None

    def word_to_chars(self, word_index: int, sequence_index: int = 0) -> tuple[int, int] | None:
        span = self.word_to_tokens(word_index, sequence_index)
        return span and (self.offsets[span[0]][0], self.offsets[span[1] - 1][1])

    def char_to_token(self, char_pos: int, sequence_index: int = 0) -> int | None:
        tokens = self._tokens_of(sequence_index)
        return next(
            (i for i in tokens if self.offsets[i][0] <= char_pos < self.offsets[i][1]), None
        )

    def char_to_word(self, char_pos: int, sequence_index: int = 0) -> int | None:
        token = self.char_to_token(char_pos, sequence_index)
        return None if token is None else self.word_ids[token]

    def _tokens_of(self, sequence_index: int) -> Iterator[int]:
        return (i for i, side in enumerate(self.sequence_ids) if side == sequence_index)


class Encodings(Sequence[Encoding]):
    """The rows of one call. Few callers look at them, so offsets are found only when one does."""

    def __init__(self, request: Request, count: int) -> None:
        self._request = request
        self._count = count

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        return self._rows[index]

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle as a list, so that a data loader's batch doesn't carry the vocabulary."""
        return list, (self._rows,)

    @cached_property
    def _rows(self) -> list[Encoding]:
        return _rows_of(self._request)


def _rows_of(request: Request) -> list[Encoding]:
    keys = [*_KEYS.split(), "word_ids", "sequence_ids", "overflow_to_sample_mapping"]
    lists = request.answer(keys, as_arrays=False)
    inputs, pieces = lists.pop("overflow_to_sample_mapping"), inner(request.tok).pieces
    for key in ("word_ids", "sequence_ids"):
        lists[key] = [[None if n < 0 else n for n in row] for row in lists[key]]
    lists["tokens"] = [[pieces[i] for i in ids] for ids in lists["input_ids"]]
    rows = list(map(Encoding, *lists.values(), [len(request.sides)] * len(inputs)))
    for row, at, before in zip(rows, inputs, [None, *inputs], strict=False):
        if request.options["truncation"] and at != before:
            row._origin = request, at
        else:
            row.overflowing = []
    return rows
