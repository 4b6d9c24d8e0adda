"""One call of a tokenizer, answered by `model_inputs`, as matrices or as lists."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from toksmith._core import Batch, Numbers, Tokenizer
from toksmith.errors import ArgumentError, ArgumentTypeError

_ASKED_BY = {
    "token_type_ids": "return_token_type_ids",
    "special_tokens_mask": "return_special_tokens_mask",
    "offset_mapping": "return_offsets_mapping",
    "word_ids": "return_word_ids",
}
_PLAIN = {"input_ids", "token_type_ids", "attention_mask"}
_SMALL_MATRIX = 1 << 16
_SHORT_TEXT = 4000


class Request(NamedTuple):
    tok: Tokenizer
    sides: list[list[Any]]
    """The texts, and their pairs if they have any."""
    options: dict[str, Any]
    """Arguments of `model_inputs`."""

    def answer(self, keys: list[str], *, as_arrays: bool) -> dict[str, Any]:
        """The value of each key: a matrix if that is asked and the rows are equal, else lists."""
        if not as_arrays and (plain := self._plain(keys)):
            return plain
        blocks = list(self._blocks(keys, 0, len(self.sides[0])))
        arrays, lengths = blocks[0]
        if as_arrays and len(blocks) == 1 and (lengths == arrays["input_ids"].shape[1]).all():
            return {key: arrays[key] for key in keys}
        left = self.options["padding_side"] == "left"
        lists: dict[str, Any] = {key: [] for key in keys}
        for arrays, lengths in blocks:
            for key in keys:
                lists[key] += _as_lists(arrays[key], lengths, left)
        return lists

    def _plain(self, keys: list[str]) -> dict[str, Any] | None:
        """Encode without a matrix, which is slow to start, if nothing is paired, padded or cut."""
        options, texts = self.options, self.sides[0]
        if options["padding"] or options["is_split_into_words"] or len(self.sides) == 2:
            return None
        if not _PLAIN.issuperset(keys) or any(s.type_id for s in self.tok.spec.template.single):
            return None
        specials = {key: options[key] for key in ("add_special", "parse_special")}
        if len(texts) == 1 and isinstance(texts[0], str) and len(texts[0]) < _SHORT_TEXT:
            rows = [self.tok.encode(texts[0], **specials)]
            if options["truncation"] and len(rows[0]) > options["max_length"]:
                return None
        elif options["truncation"]:
            return None
        else:
            rows = self.tok.encode_batch(texts, **specials).tolist()
        fills = {"token_type_ids": [0], "attention_mask": [1]}
        return {k: [fills[k] * len(row) for row in rows] if k in fills else rows for k in keys}

    def _blocks(
        self, keys: list[str], start: int, end: int
    ) -> Iterator[tuple[dict[str, Numbers], Numbers]]:
        """Matrices of these inputs, and how much of each row counts.

        Rows that are not to be padded go in several, so that one long text doesn't widen them all.
        """
        sides = [side[start:end] for side in self.sides]
        if not self.options["padding"] and _is_uneven(sides):
            yield from self._blocks(keys, start, (start + end) // 2)
            yield from self._blocks(keys, (start + end) // 2, end)
            return
        asked = {argument: key in keys for key, argument in _ASKED_BY.items()}
        arrays, least = self._matrices(sides, self.options | asked)
        lengths = np.full(len(arrays["input_ids"]), least)
        if least < arrays["input_ids"].shape[1]:
            lengths = np.maximum(arrays["attention_mask"].sum(axis=1), least)
        inputs = arrays.get("overflow_to_sample_mapping", np.arange(len(lengths)))
        yield {**arrays, "length": lengths, "overflow_to_sample_mapping": inputs + start}, lengths

    def _matrices(
        self, sides: list[list[Any]], options: dict[str, Any]
    ) -> tuple[dict[str, Numbers], int]:
        """The matrices, and the length to which transformers pads a row: it cuts no longer one."""
        run, padding = partial(self.tok.model_inputs, *sides, **options), options["padding"]
        if not padding:
            return run(padding=True, pad_to_multiple_of=None), 0
        if padding == "max_length" and not options["truncation"]:
            multiple = options["pad_to_multiple_of"] or 1
            least = -(-options["max_length"] // multiple) * multiple
            arrays = run(padding=True, pad_to_multiple_of=least)
            if arrays["input_ids"].size:  # empty texts alone would get no width
                return arrays, least
        arrays = run()
        return arrays, arrays["input_ids"].shape[1]


def read_sides(text: Any, pair: Any, is_split: bool) -> tuple[list[list[Any]], bool]:
    """A copy of the texts and of any pairs, and whether they came as a batch."""
    for side in (text, "" if pair is None else pair):
        if not isinstance(side, str | list | tuple):
            raise ArgumentError(f"a text must be a str or a list, not {type(side).__name__}.")
    is_batch = _depth(text) > is_split
    if not is_batch:
        sides = [[text], [pair]] if pair else [[text]]
    elif pair is not None:
        if isinstance(pair, str):
            raise ArgumentTypeError("for a batch of texts, text_pair must be a list as long.")
        if len(text) != len(pair):
            raise ArgumentError(
                f"there are {len(text)} texts but {len(pair)} pairs; give one each."
            )
        sides = [text, pair]
    elif _depth(text) > 1 + is_split:
        if not all(isinstance(item, list | tuple) and len(item) == 2 for item in text):
            raise ArgumentTypeError(
                "a batch holds texts, or pairs of them; for words, pass is_split_into_words=True."
            )
        sides = [[item[i] for item in text] for i in (0, 1)]
    else:
        sides = [text]
    if is_split:
        sides = [[words[:] if type(words) is list else words for words in side] for side in sides]
    return [list(side) for side in sides], is_batch


def _depth(value: object) -> int:
    """How many lists lie around the first text."""
    depth = 0
    while isinstance(value, list | tuple) and depth < 3:
        depth, value = depth + 1, value[0] if value else None
    return depth


def _is_uneven(sides: list[list[Any]]) -> bool:
    try:
        sizes = [sum(map(len, texts)) for texts in zip(*sides, strict=True)]
    except TypeError:  # model_inputs says which is no text
        return False
    return len(sizes) * max(sizes, default=0) > 8 * sum(sizes) + _SMALL_MATRIX


def _as_lists(matrix: Numbers, lengths: Numbers, left: bool) -> list[Any]:
    if matrix.ndim == 1:
        return list(matrix.tolist())
    width = matrix.shape[1]
    if (lengths == width).all():
        flat = matrix.reshape(-1, *matrix.shape[2:])
    else:
        kept = np.arange(width) < lengths[:, None]
        flat = matrix[kept[:, ::-1] if left else kept]
    bounds = np.concatenate([[0], np.cumsum(lengths)])
    if flat.ndim == 1 and flat.min(initial=0) >= 0:
        return Batch(flat.astype(np.uint32), bounds).tolist()
    values = flat.tolist() if flat.ndim == 1 else list(zip(*flat.T.tolist(), strict=True))
    return [values[start:end] for start, end in pairwise(bounds.tolist())]
