"""The record that each of `scan`'s searches yields, in order and in linear time."""

from typing import NamedTuple


class Found(NamedTuple):
    start: int
    end: int
    kind: str
    message: str
    plain: str = ""
    """What a reader takes that stretch of text for."""
    token_id: int | None = None
