"""Which of a record's fields, or a table's columns, the user means."""

import json
from collections.abc import Collection

from toksmith.errors import DocumentError

_MOST_LISTED = 50


def matching(wanted: str, present: Collection[str]) -> list[str]:
    """Return the names spelled as `wanted`, or else those that differ only in case and padding."""
    loosely = wanted.strip().casefold()
    exact = [name for name in present if name == wanted]
    return exact or [name for name in present if name.strip().casefold() == loosely]


def find_field(wanted: str, present: Collection[str], noun: str = "field") -> str:
    """Return the one name that matches `wanted`. The caller adds the record's place to an error."""
    match matching(wanted, present):
        case [name]:
            return name
        case []:
            problem = f"no {noun} {wanted!r}. {noun.title()}s present: {listed(present)}"
            raise DocumentError(f"{problem}. Name one with --field")
        case names:
            raise DocumentError(
                f"{noun} {wanted!r} could be any of {listed(names)}. "
                "Spell one exactly with --field, or rename the others"
            )


def find_column(file_name: str, wanted: str, present: Collection[str]) -> str:
    """Do as `find_field` does for a table's columns. An error names the file."""
    try:
        return find_field(wanted, present, "column")
    except DocumentError as error:
        raise DocumentError(f"{file_name}: {error}") from None


def text_of(record: object, wanted: str) -> str:
    """Return the text of a JSON record. The caller adds where the record is to any error."""
    if not isinstance(record, dict):
        raise DocumentError(f"found {kind_of(record)}. Each record must be a JSON object")
    text = record[name := wanted if wanted in record else find_field(wanted, record)]
    if not isinstance(text, str):
        raise DocumentError(
            f"field {name!r} is {kind_of(text)}, not a string. "
            "Mend the record, or name another field with --field"
        )
    return text


def kind_of(value: object) -> str:
    """Return what a message calls a JSON value."""
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    kinds: dict[type, str] = {str: "a string", list: "an array", dict: "an object"}
    return kinds.get(type(value), "a number")


def listed(names: Collection[str]) -> str:
    """Quote names for a message, shortening a long list and long names."""
    shown = [repr(name[:100]) for name in list(names)[:_MOST_LISTED]]
    more = f" and {len(names) - len(shown):,} more" if len(names) > len(shown) else ""
    return (", ".join(shown) or "none") + more
