"""What a search yields. Each gives its finds in order, in linear time."""

from typing import NamedTuple


class Found(NamedTuple):
    start: int
    end: int
    kind: str
    message: str
    plain: str = ""
    """What a reader takes that stretch of text for."""
    token_id: int | None = None
