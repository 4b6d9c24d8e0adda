"""A stand-in for transformers' `AutoTokenizer`. docs/transformers.md says where the two differ.

`_auto` is the class, `_pretrained` finds its files and settings, `_current` holds the tokenizer and
`_edits` changes it, `_request` runs one call, and `_encoding` answers the lookups on its result.
"""

from importlib.util import find_spec

from toksmith.errors import MissingExtraError

if find_spec("transformers") is None:
    raise MissingExtraError(
        "this module needs transformers 5: pip install 'toksmith[transformers]'"
    )

from toksmith.compat.transformers._auto import AutoTokenizer

__all__ = ["AutoTokenizer"]
