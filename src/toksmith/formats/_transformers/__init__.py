"""A tokenizer as transformers saves it: one main file, and the sidecars that lie beside it."""

import codecs
import re
from collections.abc import Mapping
from functools import partial

from toksmith.errors import ArgumentError
from toksmith.formats._read import naming, read
from toksmith.spec import Spec

_TOKENIZER_JSON = re.compile(rb'\s*\{\s*"version"\s*:\s*"')
"""How tokenizers starts its file. Alone, that needs none of this package's other modules."""


def read_with_sidecars(
    data: bytes,
    sidecars: Mapping[str, bytes] | None,
    *,
    name: str,
    pattern: str | None = None,
    special_tokens: Mapping[str, int] | None = None,
    encoding: str | None = None,
) -> Spec:
    """As `read`, but also for vocab.txt and vocab.json, which are not whole tokenizers.

    `sidecars` maps names such as "tokenizer_config.json" to contents. With None, the file stands
    alone.
    """
    whole = partial(
        read, data, name=name, pattern=pattern, special_tokens=special_tokens, encoding=encoding
    )
    if sidecars is None and _TOKENIZER_JSON.match(data):
        return whole()

    from toksmith.formats._transformers import _vocab_files
    from toksmith.formats._transformers._apply import apply_settings
    from toksmith.formats._transformers._settings import Settings

    with naming(name):
        settings = Settings(sidecars or {}, name)
        if spec := _vocab_files.read(data.removeprefix(codecs.BOM_UTF8), settings):
            if (pattern, special_tokens) != (None, None):
                raise ArgumentError(
                    "pattern= (--pattern) and special_tokens= (--special-token) are only for "
                    "tiktoken rank files. Leave them out."
                )
            return spec
    spec = whole()
    with naming(name):
        return spec if sidecars is None else apply_settings(spec, settings)
