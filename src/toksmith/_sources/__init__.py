"""From what a user calls a tokenizer to a file on this disk.

Every load passes through here, so finding a file that is already on the disk imports nothing
heavy: the modules that download do their imports when they are called.
"""

from toksmith._sources._cache import HubAccess, cache_folder, stamp
from toksmith._sources._hub import cached_repositories
from toksmith._sources._names import names, openai_encoding, tuned_from
from toksmith._sources._openai import OPENAI_FILES
from toksmith._sources._resolve import Source, resolve

__all__ = [
    "OPENAI_FILES",
    "HubAccess",
    "Source",
    "cache_folder",
    "cached_repositories",
    "names",
    "openai_encoding",
    "resolve",
    "stamp",
    "tuned_from",
]
