"""A tokenizer as transformers saves it: one main file, and the sidecars that lie beside it."""

import codecs
import re
from collections.abc import Mapping
from functools import partial

from toksmith.errors import ArgumentError
from toksmith.formats._read import naming, read
from toksmith.spec import RankBPE, Spec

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
    corrections: list[str] | None = None,
) -> Spec:
    """As `read`, but also for vocab.txt and vocab.json, which are not whole tokenizers.

    `sidecars` maps names such as "tokenizer_config.json" to contents. With None, the file stands
    alone. `corrections` gets the reasons why these files gave other ids in the first release.
    """
    whole = partial(
        read, data, name=name, pattern=pattern, special_tokens=special_tokens, encoding=encoding
    )
    if sidecars is None and _TOKENIZER_JSON.match(data):
        return whole()

    from toksmith.formats._transformers import vocab_files
    from toksmith.formats._transformers.apply import apply_settings
    from toksmith.formats._transformers.settings import Settings
    from toksmith.formats._transformers.size import check_size

    with naming(name):
        settings = Settings(sidecars or {}, name)
        spec = vocab_files.read(data.removeprefix(codecs.BOM_UTF8), settings, pattern)
        if spec and special_tokens is not None:
            raise ArgumentError(
                "special_tokens= (--special-token) is only for tiktoken rank files. Leave it out."
            )
    if spec is None:
        spec = whole()
        if sidecars is not None:
            with naming(name):
                if pattern is not None and isinstance(spec.model, RankBPE):
                    check_size(spec, settings, free_ids=1024)
                spec = apply_settings(spec, settings)
    if corrections is not None:
        corrections += settings.corrections
    return spec
