"""Read the documents to compare on, and pair each with the name of its group."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import TypeAlias

import numpy as np

from toksmith._documents import (
    Document,
    File,
    Progress,
    Record,
    Split,
    find_field,
    identified,
    read_documents,
    read_records,
)
from toksmith.audit import _data
from toksmith.errors import ArgumentError, ArgumentTypeError, DocumentError

Grouped: TypeAlias = Iterator[tuple[str, Document]]
Texts: TypeAlias = str | Iterable[str] | Mapping[str, str | Iterable[str]]

_LONGEST_LABEL = 200
_SAMPLED = 2000
"""The characters, spread through a document, that decide its script."""


def of_texts(texts: Texts) -> Grouped:
    """Pair each text with its key in the mapping. A plain list is one group."""
    for group, members in texts.items() if isinstance(texts, Mapping) else [("texts", texts)]:
        is_one = isinstance(members, str | bytes) or not isinstance(members, Iterable)
        for text in [members] if is_one else members:
            if not isinstance(text, str):
                raise ArgumentTypeError(f"each text must be a str, not {type(text).__name__}.")
            yield str(group), text


def of_file(file: File, field: str | None, encoding: str, progress: Progress | None) -> Grouped:
    for document in read_documents(file, field=field, encoding=encoding, progress=progress):
        yield file.name, document


def of_records(
    file: File, field: str | None, encoding: str, progress: Progress | None, *, language_field: str
) -> Grouped:
    """Pair each record's text with the language that the record names."""
    file = identified(file, field, encoding)
    if file.format(field) == "text":
        raise ArgumentError(
            f"{file.name}: a plain text doesn't say its language. Give records with the field "
            f"{language_field!r}, as in JSON Lines or CSV, or compare by file or by script."
        )
    records = read_records(Split.whole(file), field=field, encoding=encoding, progress=progress)
    for record in records:
        text = _string(record, field or "text", "--field")
        yield _string(record, language_field, "--language-field"), text


def _string(record: Record, field: str, option: str) -> str:
    try:
        if not isinstance(record.value, dict):
            raise DocumentError("each record must be one JSON object")
        value = record.value[find_field(field, record.value)]
        if not isinstance(value, str):
            raise DocumentError(f"{field!r} is not a string. Mend it, or name another with --field")
    except DocumentError as error:
        raise DocumentError(str(record.bad(str(error).replace("--field", option)))) from None
    return value


def by_language(documents: Grouped) -> Grouped:
    """Join the groups whose labels differ only in case, form or padding, under the first label."""
    spellings: dict[str, str] = {}
    for label, text in documents:
        key = unicodedata.normalize("NFKC", label.strip()[:_LONGEST_LABEL]).casefold()
        yield spellings.setdefault(key, label.strip()), text


def by_script(documents: Grouped) -> Grouped:
    """Regroup the documents by script. One that comes in blocks is judged by its first block."""
    for _, document in documents:
        if isinstance(document, str):
            yield main_script(document), document
        else:
            first = next(document)
            yield main_script(first), chain([first], document)


def main_script(text: str) -> str:
    """Name the script that most of a text's letters are in. Han with kana is "Japanese"."""
    if text.isascii():
        return "Latin" if text.lower() != text.upper() else "no letters"
    names, numbers = _data.scripts()
    sample = _data.code_points(text[:: 1 + len(text) // _SAMPLED])
    letters = np.bincount(numbers.take(sample), minlength=len(names))
    letters[0] = 0
    han, kana = names.index("Han"), [names.index("Hiragana"), names.index("Katakana")]
    japanese = letters[kana].sum()
    if japanese > letters[han] / 10 and japanese + letters[han] >= letters.max():
        return "Japanese"
    return names[letters.argmax()] or "no letters"
