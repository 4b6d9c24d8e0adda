"""The check on ids that every reader makes before it allocates a table of them."""

from toksmith.errors import UnsupportedError
from toksmith.spec import MAX_ID


def check_id(token_id: int) -> int:
    if token_id > MAX_ID:
        raise UnsupportedError(
            f"it has the id {token_id:,}, and toksmith supports ids up to {MAX_ID:,}. "
            "If the vocabulary is not that large, the file is damaged: get a new copy."
        )
    return token_id
