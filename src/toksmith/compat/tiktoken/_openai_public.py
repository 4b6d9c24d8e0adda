"""Stands in for `tiktoken_ext.openai_public`: the arguments of `Encoding` for OpenAI's names."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

from toksmith._core import inner
from toksmith._loading import (
    HUB_REPOSITORIES,
    chosen_tiktoken_cache,
    fetch_openai,
    in_tiktoken_cache,
    load,
)
from toksmith._support import write_atomically
from toksmith.compat.tiktoken._compiling import ranks_in
from toksmith.compat.tiktoken.core import Encoding
from toksmith.compat.tiktoken.load import _cached, _ranks_in_json
from toksmith.formats import ENCODINGS, OPENAI_FILES

Constructor: TypeAlias = Callable[[], dict[str, Any]]

ENDOFTEXT, ENDOFPROMPT = "<|endoftext|>", "<|endofprompt|>"
FIM_PREFIX, FIM_MIDDLE, FIM_SUFFIX = "<|fim_prefix|>", "<|fim_middle|>", "<|fim_suffix|>"
r50k_pat_str = ENCODINGS["r50k_base"].pattern

_GPT2_URL = "https://openaipublic.blob.core.windows.net/gpt-2/encodings/main/encoder.json"
_GPT2_SHA256 = "196139668be63f3b5d6574427317ae82f612a97c5d1cdaf36ed2256dbf636783"


def mapped(name: str) -> Encoding:
    """Make an encoding from the compiled cache, with no dict of its ranks until one is read."""
    path = fetch_openai(name, refresh=False)
    # People fill a folder for offline use by setting tiktoken's variable and getting an encoding.
    if chosen_tiktoken_cache():
        theirs = in_tiktoken_cache(OPENAI_FILES[name].url)
        with suppress(OSError):
            if theirs and not theirs.exists():
                write_atomically(theirs, path.read_bytes())

    special_tokens = ENCODINGS[name].special_tokens()
    compiled = inner(load(path, special_tokens=special_tokens)).compiled
    encoding = Encoding.__new__(Encoding)
    encoding._start(name, ENCODINGS[name].pattern, special_tokens, compiled)
    return encoding


def gpt2() -> dict[str, Any]:
    """Return GPT-2's arguments, from tiktoken's cache or else from the hub."""
    if data := _cached(_GPT2_URL, _GPT2_SHA256):
        ranks = _ranks_in_json(data)
    else:
        ranks = ranks_in(inner(load(HUB_REPOSITORIES["gpt2"], revision="main")).compiled)
    return _arguments("r50k_base", ranks) | {"name": "gpt2", "explicit_n_vocab": 50257}


def _from_rank_file(name: str) -> dict[str, Any]:
    return _arguments(name, mapped(name)._mergeable_ranks)


def _arguments(name: str, ranks: dict[bytes, int]) -> dict[str, Any]:
    return {
        "name": name,
        "pat_str": ENCODINGS[name].pattern,
        "mergeable_ranks": ranks,
        "special_tokens": ENCODINGS[name].special_tokens(),
    }


FROM_RANK_FILES: dict[str, Constructor] = {
    name: partial(_from_rank_file, name) for name in OPENAI_FILES
}
ENCODING_CONSTRUCTORS = {"gpt2": gpt2, **FROM_RANK_FILES}
globals().update(FROM_RANK_FILES)  # plug-ins call them by name, as in `cl100k_base()`
