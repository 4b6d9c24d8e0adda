"""What every package uses: checks of arguments, limits, display, progress and writing files."""

from typing import TYPE_CHECKING

from toksmith._support.cache import build_id, cache_folder, stamp, still_intact, temporary_folder
from toksmith._support.lazy import cached_property, lazily
from toksmith._support.limits import *  # noqa: F403 - a table, all of which is for other packages

# A cached load needs none of these.
if TYPE_CHECKING:
    from toksmith._support.arguments import (
        PathName,
        Paths,
        Texts,
        as_index,
        as_int,
        as_path,
        as_paths,
        at_least,
        bytes_in,
        check_text,
        checked_texts,
        in_order,
        memory_limit,
        one_of,
        optional_count,
    )
    from toksmith._support.display import PALETTE, counted, token_label, visible, where_they_part
    from toksmith._support.progress import StageProgress, stage_bars, unwatched
    from toksmith._support.storing import (
        Kind,
        check_apart,
        check_output,
        start_of,
        store,
        store_together,
        would_lose,
        write_atomically,
    )
    from toksmith._support.strings import common_start
else:
    _LAZY = {
        "arguments": "PathName Paths Texts as_index as_int as_path as_paths at_least "
        "bytes_in check_text checked_texts in_order memory_limit one_of optional_count",
        "display": "PALETTE counted token_label visible where_they_part",
        "progress": "StageProgress stage_bars unwatched",
        "storing": "Kind check_apart check_output start_of store store_together would_lose "
        "write_atomically",
        "strings": "common_start",
    }
    __getattr__, __dir__ = lazily(globals(), _LAZY)
