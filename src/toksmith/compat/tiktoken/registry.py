"""Stands in for `tiktoken.registry`: OpenAI's encodings and those of plug-ins, by name.

A plug-in is a module in the namespace package `tiktoken_ext`. Its `ENCODING_CONSTRUCTORS` maps
each name to a function that returns the arguments of `Encoding`.
"""

from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec

from toksmith.compat.tiktoken import _openai_public
from toksmith.compat.tiktoken._openai_public import Constructor
from toksmith.compat.tiktoken.core import Encoding
from toksmith.errors import ArgumentError

ENCODINGS = Encoding._registered
ENCODING_CONSTRUCTORS: dict[str, Constructor] | None = None
"""None until the plug-ins have been looked for. Callers add to this and to `ENCODINGS`."""


def get_encoding(encoding_name: str) -> Encoding:
    """Return the encoding of this name, which is made once. An unknown name is a ValueError.

    >>> import toksmith.compat.tiktoken as tiktoken
    >>> tiktoken.get_encoding("gpt2").encode("hello world")
    [31373, 995]
    """
    if not isinstance(encoding_name, str):
        raise ArgumentError(f"an encoding's name is a str, not {type(encoding_name).__name__}.")
    if encoding_name not in ENCODINGS:  # threads that race all get the first that is stored
        ENCODINGS.setdefault(encoding_name, _make(encoding_name))
    return ENCODINGS[encoding_name]


Encoding._by_name = get_encoding


def list_encoding_names() -> list[str]:
    """List the names that `get_encoding` takes."""
    return list(_find_constructors())


def _make(name: str) -> Encoding:
    constructor = _find_constructors().get(name)
    if constructor is None:
        raise ArgumentError(
            f"Unknown encoding {name}. Choose from {', '.join(list_encoding_names())}; "
            "for a model's name, use encoding_for_model."
        )
    if constructor is _openai_public.FROM_RANK_FILES.get(name):
        return _openai_public.mapped(name)
    return Encoding(**constructor())


def _find_constructors() -> dict[str, Constructor]:
    global ENCODING_CONSTRUCTORS
    if ENCODING_CONSTRUCTORS is None:
        found = dict(_openai_public.ENCODING_CONSTRUCTORS)
        for plugin in _plugins():
            theirs = getattr(import_module(plugin), "ENCODING_CONSTRUCTORS", None)
            if theirs is None:
                raise ArgumentError(f"the plug-in {plugin} has no ENCODING_CONSTRUCTORS.")
            if taken := found.keys() & theirs:
                raise ArgumentError(f"the plug-in {plugin} defines {min(taken)} a second time.")
            found |= theirs
        ENCODING_CONSTRUCTORS = ENCODING_CONSTRUCTORS or found  # another thread may have been first
    return ENCODING_CONSTRUCTORS


def _plugins() -> Iterator[str]:
    """Yield the plug-ins' module names, except tiktoken's own, which would import tiktoken."""
    import pkgutil

    if package := find_spec("tiktoken_ext"):
        for module in pkgutil.iter_modules(package.submodule_search_locations or []):
            if module.name != "openai_public":
                yield f"tiktoken_ext.{module.name}"
