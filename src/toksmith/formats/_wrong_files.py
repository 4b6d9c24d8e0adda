"""Say what a file is when it is not a tokenizer that toksmith reads, and what to load instead."""

import re
from collections.abc import Set

from toksmith.errors import FormatError, ToksmithError, UnsupportedError

_USE_JSON = "Load the model's tokenizer.json instead."
_UNPACK = "Unpack it and load the tokenizer's file."

# The first row whose pattern matches the file's start wins.
_BY_START: list[tuple[bytes, type[ToksmithError], str]] = [
    (rb"\s*\Z", FormatError, "the file is empty. Download or copy it again."),
    (
        rb"version https://git-lfs",
        FormatError,
        "this is a Git LFS pointer, not the file it stands for. Run `git lfs pull`.",
    ),
    (
        rb"(?i)\s*<(?:!doctype|html|head|body|\?xml)",
        FormatError,
        "this is a web page, not a tokenizer. Download the raw file, not the page that shows it.",
    ),
    (rb"\x1f\x8b", FormatError, f"the file is compressed with gzip. {_UNPACK}"),
    (rb"\xfd7zXZ\0", FormatError, f"the file is compressed with xz. {_UNPACK}"),
    (rb"\x28\xb5\x2f\xfd", FormatError, f"the file is compressed with zstd. {_UNPACK}"),
    (rb"BZh[1-9]", FormatError, f"the file is compressed with bzip2. {_UNPACK}"),
    (rb"PK\x03\x04", FormatError, f"this is a zip archive or a model's weights. {_USE_JSON}"),
    (rb'(?s).{4}\0{4}\{"', FormatError, f"this is a safetensors file of weights. {_USE_JSON}"),
    (rb"\xff\xfe|\xfe\xff", FormatError, "the file is in UTF-16. Save it as UTF-8."),
    (rb"GGUF", UnsupportedError, f"GGUF files are not supported. {_USE_JSON}"),
    (
        rb"(?s)\n.\n.{2,64}\x15",  # protobuf: the first piece's text, then its score
        UnsupportedError,
        "SentencePiece models are not supported; toksmith reads byte-level BPE, "
        "from a tokenizer.json or a tiktoken rank file.",
    ),
    (rb"#version:", UnsupportedError, f"merges.txt is only a part of a tokenizer. {_USE_JSON}"),
    (
        rb"(?ms).*^\[UNK\]\r?$",
        UnsupportedError,
        "WordPiece vocabularies (vocab.txt) are not supported; toksmith reads byte-level BPE, "
        "from a tokenizer.json or a tiktoken rank file.",
    ),
]

# The first row whose keys are all in the JSON object wins.
_BY_KEYS: list[tuple[set[str], type[ToksmithError], str]] = [
    ({"a", "b", "c"}, UnsupportedError, f"vocab.json is only a part of a tokenizer. {_USE_JSON}"),
    ({"config", "vocab"}, UnsupportedError, f"tekken.json is not supported. {_USE_JSON}"),
    ({"model_type"}, FormatError, f"this is a model's config.json, not a tokenizer. {_USE_JSON}"),
    *(
        ({key}, FormatError, f"this holds a tokenizer's settings, not its vocabulary. {_USE_JSON}")
        for key in ("tokenizer_class", "model_max_length", "eos_token", "unk_token")
    ),
]


def explain_file(data: bytes) -> ToksmithError:
    """The error for a file that is neither a JSON object nor a rank file."""
    start = data[:8192]
    for pattern, error, message in _BY_START:
        if re.match(pattern, start):
            return error(message)
    return FormatError(
        f"this is not a tokenizer that toksmith knows: it starts with {data[:32]!r}. "
        "Load a tokenizer.json, or a tiktoken rank file of lines such as 'IQ== 0'."
    )


def explain_json(keys: Set[str]) -> ToksmithError:
    """The error for a JSON object with these keys that is not a tokenizer.json."""
    for marks, error, message in _BY_KEYS:
        if marks <= keys:
            return error(message)
    return FormatError(f'this JSON is not a tokenizer: it has no "model" object. {_USE_JSON}')
