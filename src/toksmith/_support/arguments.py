"""Checks of the numbers, choices, paths and texts that callers pass."""

import operator
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from toksmith.errors import ArgumentError, ArgumentTypeError, RowError

PathName: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = Iterable[PathName] | PathName
Texts: TypeAlias = Iterable[str | bytes] | str | bytes


def as_int(name: str, value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise ArgumentTypeError(f"{name} must be an int, not {type(value).__name__}.") from None


def at_least(least: int, name: str, value: object) -> int:
    """Check a size or an id: it must be `least` or more, and fit the kernel's 32 bits."""
    number = as_int(name, value)
    if not least <= number < 2**32:
        raise ArgumentError(f"{name} must be from {least} to 2^32 - 1, not {number}.")
    return number


def as_index(noun: str, value: object, count: int) -> int:
    """Check an index into `count` things, and return it from 0. A negative one is from the end."""
    index = as_int(f"a {noun}'s number", value)
    if not -count <= index < count:
        raise RowError(f"there is no {noun} {index}: there are {count:,}, numbered from 0.")
    return index % count


def optional_count(name: str, value: object) -> int | None:
    return None if value is None else at_least(1, name, value)


def memory_limit(value: float | str | None) -> int | None:
    """Convert a `max_memory` argument to bytes."""
    if value is None:
        return None
    if number := bytes_in(value):
        return number
    raise ArgumentError(f"max_memory must be a number of bytes, or such as '2GB', not {value!r}.")


def bytes_in(size: object) -> int:
    """Return the bytes in a size such as 1000, "2GB" or "1.5 MiB", or 0 if it is not a size."""
    found = re.fullmatch(r"(\d{1,20}(?:\.\d+)?) *(?:([KMGT])(I)?)?B?", str(size).strip().upper())
    if not found:
        return 0
    return int(float(found[1]) * (1024 if found[3] else 1000) ** " KMGT".index(found[2] or " "))


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    """Return the choice that `value` spells, in any case, and with `_` for `-`."""
    for choice in choices:
        if isinstance(value, str) and value.lower() in (choice, choice.replace("-", "_")):
            return choice
    raise ArgumentError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def check_text(name: str, text: object) -> None:
    if not isinstance(text, str):
        fix = "; decode it first" if isinstance(text, bytes | bytearray) else ""
        raise ArgumentTypeError(f"{name} must be a str, not {type(text).__name__}{fix}.")


def in_order(items: object) -> Iterable[Any]:
    """Make an iterable of one item or many. A set is sorted, since its order varies by run."""
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        return [items]
    return sorted(items, key=str) if isinstance(items, set | frozenset) else items


def as_path(name: str, value: object) -> Path:
    """Check a path on this disk, and expand a leading `~` to the home folder."""
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str):
        raise ArgumentTypeError(f"{name} must be a str or a Path, not {type(value).__name__}.")
    if "\0" in text:
        raise ArgumentError(f"{text!r} is not a path; name a file or a folder.")
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path's raises for an unknown user)


def as_paths(name: str, paths: Paths | None) -> list[str]:
    """Turn one path, several or None into a list of strings."""
    found = [] if paths is None else list(in_order(paths))
    for path in found:
        if not isinstance(path, str | os.PathLike):
            raise ArgumentTypeError(f"{name} must hold paths, not {type(path).__name__}.")
    return [os.fspath(path) for path in found]


def checked_texts(name: str, texts: Texts) -> Iterator[str | bytes]:
    """Yield each text, checking its type. Lists are opened, since data often comes in batches."""
    if isinstance(texts, Mapping):
        raise ArgumentTypeError(
            f"{name} is a {type(texts).__name__}, of which only the keys would be read. "
            f"Give the texts in it, such as {name}['text']."
        )
    for number, item in enumerate(in_order(texts)):
        for text in item if isinstance(item, list | tuple) else [item]:
            if not isinstance(text, str | bytes):
                is_path = name == "texts" and isinstance(text, os.PathLike)
                hint = "; paths go in files=" if is_path else ""
                raise ArgumentTypeError(
                    f"{name}[{number}] must be str or bytes, not {type(text).__name__}{hint}."
                )
            yield text
