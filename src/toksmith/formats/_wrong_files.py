"""Errors that say what is wrong with a file or an argument, and what to load or pass instead."""

import re
from collections.abc import Iterator, Set
from contextlib import contextmanager

from toksmith.errors import ArgumentError, ArgumentTypeError, FormatError, ToksmithError
from toksmith.formats._table import SOUGHT

_USE_JSON = "Load the model's folder or its tokenizer.json instead."
_USE_FOLDER = "Load the folder that has both vocab.json and merges.txt, under those names."
_UNPACK = "Unpack it and load the tokenizer's file."

# The first row whose pattern matches the file's start wins.
_BY_START: list[tuple[bytes, str]] = [
    (rb"\s*\Z", "the file is empty. Download or copy it again."),
    (
        rb"version https://git-lfs",
        "this is a Git LFS pointer, not the file it stands for. Run `git lfs pull`.",
    ),
    (
        rb"(?i)\s*<(?:!doctype|html|head|body|\?xml)",
        "this is a web page, not a tokenizer. Download the raw file, not the page that shows it.",
    ),
    (rb"\x1f\x8b", f"the file is compressed with gzip. {_UNPACK}"),
    (rb"\xfd7zXZ\0", f"the file is compressed with xz. {_UNPACK}"),
    (rb"\x28\xb5\x2f\xfd", f"the file is compressed with zstd. {_UNPACK}"),
    (rb"BZh[1-9]", f"the file is compressed with bzip2. {_UNPACK}"),
    (rb"PK\x03\x04", f"this is a zip archive or a model's weights. {_USE_JSON}"),
    (rb'(?s).{4}\0{4}\{"', f"this is a safetensors file of weights. {_USE_JSON}"),
    (rb"\xff\xfe|\xfe\xff", "the file is in UTF-16. Save it as UTF-8."),
    (rb"\x80[\2-\5]", f"this is a Python pickle, which toksmith never opens. {_USE_JSON}"),
    (rb"lmgg|fmgg|tjgg", "this is a GGML file, the format before GGUF. Convert it to GGUF."),
    (rb"#version:", f"merges.txt is only a part of a tokenizer. {_USE_FOLDER}"),
    (
        rb"<[a-z]+>\t0\r?\n",
        "this is the list of pieces that SentencePiece writes for people to read. "
        "Load the .model file that goes with it.",
    ),
    (
        rb"(?:[^\0-\x1f]*\r){2}(?!\n)",
        "its lines end in CR alone, as on old Macs. Save it with LF or CRLF line ends.",
    ),
    (
        rb"(?ms).*^\[UNK\]\r?$",
        "this looks like a WordPiece vocabulary. Name it vocab.txt, and load it or its folder.",
    ),
]

# The first row whose keys are all in the JSON object wins.
_BY_KEYS: list[tuple[set[str], str]] = [
    ({"a", "b", "c"}, f"vocab.json is only a part of a tokenizer. {_USE_FOLDER}"),
    ({"config", "vocab"}, "this tekken.json is damaged: it lists no pieces. Get a new copy."),
    ({"model_type"}, f"this is a model's config.json, not a tokenizer. {_USE_JSON}"),
    *(
        ({key}, f"this holds a tokenizer's settings, not its vocabulary. {_USE_JSON}")
        for key in ("tokenizer_class", "model_max_length", "eos_token", "unk_token")
    ),
]


def explain_file(data: bytes) -> FormatError:
    """Make the error for a file that fits none of the formats."""
    start = data[:8192]
    for pattern, message in _BY_START:
        if re.match(pattern, start):
            return FormatError(message)
    return FormatError(
        f"this is not a tokenizer that toksmith knows: it starts with {data[:32]!r}. "
        f"Load a model's folder, or its {SOUGHT}."
    )


def explain_json(keys: Set[str]) -> FormatError:
    """Make the error for a JSON object with these keys that is not a tokenizer.json."""
    for marks, message in _BY_KEYS:
        if marks <= keys:
            return FormatError(message)
    return FormatError(f'this JSON is not a tokenizer: it has no "model" object. {_USE_JSON}')


def damaged_file(kind: str, reason: str) -> FormatError:
    """Make the error for a file of some `kind`, such as "rank file", that can't be read whole."""
    return FormatError(f"this {kind} is damaged or cut off: {reason}. Get a new copy.")


def needless(argument: str, title: str) -> ArgumentError:
    """Make the error for an argument of `load` that the format called `title` has no use for."""
    option = {"pattern": " (--pattern)", "special_tokens": " (--special-token)"}.get(argument, "")
    others = " and others that hold no split" if argument == "pattern" else ""
    return ArgumentError(
        f"{argument}={option} is only for tiktoken rank files{others}; {title} describes "
        "the whole tokenizer itself. Leave the argument out."
    )


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Start each error with the file's path."""
    try:
        yield
    except ToksmithError as error:
        error.args = (f"{name}: {error}",)
        raise


def check_text(text: object, what: str) -> str:
    """Return `text` if it can be a pattern or a token. `what` names it for the error."""
    if not isinstance(text, str):
        raise ArgumentTypeError(f"{what} must be a str, not {type(text).__name__}.")
    if not text:
        raise ArgumentError(f"{what} can't be empty.")
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise ArgumentError(f"{what} can't hold a surrogate, as {text!a} does.")
    return text
