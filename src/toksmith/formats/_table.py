"""The table of formats, from which every list of their names, files and suffixes is made.

Every load imports this, so it only names the readers and writers. docs/adding.md shows how to add
a row.
"""

import re
from collections.abc import Callable
from typing import NamedTuple


class Format(NamedTuple):
    """One format: how its files are known, and which modules of this package read and write it."""

    name: str
    """What `format=` calls it."""
    title: str
    """What a message calls one of its files."""
    files: tuple[str, ...] = ()
    """The names of its main file, where "*" is any text. Messages show the first."""
    companions: tuple[str, ...] = ()
    """The files that hold the rest of the vocabulary."""
    fits: Callable[[bytes], object] = lambda data: False
    """Tells whether some content, or the start of it, is for `reader`."""
    reader: str = ""
    """The module that has `read(data) -> Spec`."""
    takes: tuple[str, ...] = ()
    """Which of file_name, pattern, special_tokens, encoding and settings `read` takes too."""
    writer: str = ""
    """The module that has `write(spec, report)`, which returns the content of the file, or a tuple
    for several, and `is_tokenizer(data)`, which tells whether a save may replace a file."""
    saved_as: tuple[str, ...] = ()
    """The names of the files that `write` makes, when they go in a folder."""
    holds_templates: bool = False
    """Whether those files keep the chat templates."""


def starts(pattern: bytes) -> Callable[[bytes], object]:
    """Make a test for content that starts with `pattern`, which is compiled only when needed."""
    return lambda data: re.match(pattern, data)


_JSON_OBJECT = rb'\s*\{\s*(?:["}]|\Z)'
# protobuf: the first entry's tag and length, its text's tag and length, the text, and the tag of
# its score or type, or else the start of the next entry.
_FIRST_PIECE = rb"\n[\x80-\xff]?[^\x80-\xff]\n.{2,300}?(?:[\x15\x18]|\n[\3-\x1f]\n)"


def _is_tekken(data: bytes) -> bool:
    could_be = re.match(_JSON_OBJECT, data) and b"token_bytes" in data  # quicker than the pattern
    return bool(could_be and re.search(rb'"token_bytes"\s*:\s*"', data))


FOLDER = "transformers"

# Among a folder's files an earlier row wins, and a whole name comes before any pattern. For a
# file's content a later row wins, so a special case of a format goes below it.
FORMATS = (
    Format(
        "tokenizer.json",
        "a tokenizer.json",
        files=("tokenizer.json",),
        fits=starts(_JSON_OBJECT),
        reader="_tokenizer_json",
        writer="_tokenizer_json.writer",
        saved_as=("tokenizer.json",),
    ),
    Format(
        "sentencepiece",
        "a SentencePiece model",
        files=(
            *("*.model", "tokenizer.model.v*"),
            *("tokenizer.model", "spiece.model", "sentencepiece.bpe.model"),
        ),
        fits=starts(rb"(?s)(?!%s)%s" % (_JSON_OBJECT, _FIRST_PIECE)),
        reader="_sentencepiece",
        writer="_sentencepiece.writer",
        saved_as=("tokenizer.model",),
    ),
    Format("tekken", "a tekken.json", files=("tekken.json",), fits=_is_tekken, reader="_tekken"),
    Format(
        "tiktoken",
        "a rank file",
        files=("*.tiktoken", "qwen.tiktoken"),
        fits=starts(rb"\s*[A-Za-z0-9+/]+={0,2}[ \t]+[0-9]+[ \t]*(?:[\r\n]|\Z)"),
        reader="_rank_file",
        takes=("file_name", "pattern", "special_tokens", "encoding", "settings"),
        writer="_rank_file.writer",
        saved_as=("tokenizer.tiktoken",),
    ),
    # Only their sidecars make these two whole, so `read_with_sidecars` knows and reads them.
    Format("vocab.json", "a vocab.json", files=("vocab.json",), companions=("merges.txt",)),
    Format("vocab.txt", "a vocab.txt", files=("vocab.txt",)),
    Format(
        "gguf",
        "a GGUF file",
        files=("*.gguf",),
        fits=starts(rb"GGUF"),
        reader="_gguf",
        takes=("pattern",),
    ),
    Format(
        "toksmith",
        "a toksmith file",
        files=("*.toksmith",),
        fits=starts(rb"\x89toksmith"),
        reader="_native",
        writer="_native",
        saved_as=("tokenizer.toksmith",),
        holds_templates=True,
    ),
    Format(
        "rwkv",
        "an RWKV vocabulary",
        files=("rwkv_vocab*.txt",),
        fits=starts(rb"""\s*[0-9]+ b?['"].+['"] [0-9]+[ \t]*(?:[\r\n]|\Z)"""),
        reader="_rwkv",
        takes=("file_name",),
    ),
    Format(
        FOLDER,
        "a transformers folder",
        writer="_transformers.writer",
        saved_as=("tokenizer.json", "tokenizer_config.json"),
        holds_templates=True,
    ),
)

WRITTEN = {format.name: format for format in FORMATS if format.writer}
"""The formats that a tokenizer can be saved in, by name."""

_FILES = [name for format in FORMATS for name in format.files]
MAIN_FILES = tuple(name for name in _FILES if "*" not in name)
"""The usual names of the file that holds the vocabulary, the most preferred first."""
MAIN_PATTERNS = tuple(name for name in _FILES if "*" in name)

_SHOWN = [format.files[0] for format in FORMATS if format.files]
SUFFIXES = tuple(name[name.rindex(".") :] for name in _SHOWN)
SOUGHT = f"{', '.join(_SHOWN[:-1])} or {_SHOWN[-1]}"
"""The files that are looked for, as a message lists them."""


def starts_as_tokenizers_writes(data: bytes) -> bool:
    """Tell the commonest file with no pattern compiled, and no search through it."""
    return b"".join(data[:64].split()).startswith((b'{"version":"1.0"', b'{"version":"2.0"'))


def format_of(data: bytes) -> Format | None:
    """Tell a file's format by its content."""
    if starts_as_tokenizers_writes(data):
        return next(format for format in FORMATS if format.name == "tokenizer.json")
    return next((format for format in reversed(FORMATS) if format.fits(data)), None)
