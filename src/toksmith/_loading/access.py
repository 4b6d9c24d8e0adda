"""How to reach the hub. Every load names this, so it is apart from the code that downloads."""

import os
from typing import NamedTuple


class HubAccess(NamedTuple):
    """How to reach the hub and its cache, where the environment is not to decide."""

    cache_dir: str | os.PathLike[str] | None = None
    token: str | bool | None = None
    local_files_only: bool = False
