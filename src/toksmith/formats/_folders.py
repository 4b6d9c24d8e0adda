"""Which of the files of a folder or a repository make up its tokenizer."""

import re
from collections.abc import Collection
from fnmatch import fnmatchcase

from toksmith.errors import ArgumentError

MAIN_FILES = (
    "tokenizer.json",
    "tokenizer.model",
    "spiece.model",
    "sentencepiece.bpe.model",
    "tekken.json",
    "qwen.tiktoken",
    "vocab.json",
    "vocab.txt",
)
"""The usual names of the file that holds the vocabulary, the most preferred first."""

_OTHER_MAIN_FILES = (
    "*.model",
    "tokenizer.model.v*",
    "*.tiktoken",
    "*.gguf",
    "*.toksmith",
    "rwkv_vocab*.txt",
)
# A GGUF model's later shards and its vision part hold no vocabulary.
_NO_VOCABULARY = re.compile(r"^\.|[/\\]|mmproj|-(?!00001)\d{5}-of-\d{5}\.gguf$")

SOUGHT = (
    "tokenizer.json, *.model, tekken.json, *.tiktoken, vocab.json, vocab.txt, *.gguf or *.toksmith"
)
"""For errors."""

TEMPLATES = "additional_chat_templates"
_SIDECARS = (
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "config.json",
    "chat_template.jinja",
    "chat_template.json",
)


def main_file(names: Collection[str], place: str) -> str | None:
    for pattern in (*MAIN_FILES, *_OTHER_MAIN_FILES):
        found = [n for n in names if fnmatchcase(n, pattern) and not _NO_VOCABULARY.search(n)]
        if len(found) > 1:
            raise ArgumentError(
                f"{place} holds several tokenizers: {', '.join(sorted(found))}. "
                "Pass the path of one."
            )
        if found:
            return found[0]
    return None


def sidecar_names(main: str) -> tuple[str, ...]:
    """The files that may go with a main file, apart from those in the folder of templates."""
    return (*_SIDECARS, "merges.txt") if main.endswith("vocab.json") else _SIDECARS


def is_template(name: str) -> bool:
    return re.fullmatch(rf"{TEMPLATES}/(?!\._)[^/\\]+\.jinja", name) is not None
