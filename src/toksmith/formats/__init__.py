"""Tokenizers' files, read into a `Spec`. A file's content tells its format, not its name."""

from toksmith.formats._bytes import bytes_spec
from toksmith.formats._read import read
from toksmith.formats._transformers import read_with_sidecars

__all__ = ["bytes_spec", "read", "read_with_sidecars"]
