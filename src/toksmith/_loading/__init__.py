"""From what a user calls a tokenizer to a file on this disk.

Every load passes through here, so finding a file that is already on the disk imports nothing
heavy: the modules that download do their imports when they are called.
"""

from toksmith._loading.hub import cached_repositories
from toksmith._loading.names import names, openai_encoding, tuned_from
from toksmith._loading.openai import OPENAI_FILES
from toksmith._loading.resolving import Source, resolve
from toksmith._support.cache import HubAccess, cache_folder, stamp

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
