"""A table's rows as the JSON records that they were made from.

A column has one type, so writing records to a table changes what is nested in them. This undoes it.
"""

import json
from collections.abc import Callable, Iterator
from datetime import date, datetime, time
from typing import Any, TypeAlias

_Restore: TypeAlias = Callable[[Any], Any]
"""Takes a value that is not null."""

_JSON = "arrow.json"


def rows_of(batch: Any) -> Iterator[dict[str, Any]]:
    """Yield each row of a pyarrow RecordBatch as a dict, which has every column."""
    restorers = {field.name: restore for field in batch.schema if (restore := _restorer(field))}
    for row in batch.to_pylist():
        for name, restore in restorers.items():
            if row[name] is not None:
                row[name] = restore(row[name])
        yield row


def _restorer(field: Any) -> _Restore | None:
    """Make the function for a field's values, or None if they are as they were."""
    from pyarrow import types

    kind = field.type
    # A pyarrow that doesn't know an extension leaves its name in the field's metadata.
    unknown = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode(errors="replace")
    if getattr(kind, "extension_name", unknown) == _JSON:  # `datasets` keeps mixed shapes so
        return _content if field.name == "content" else _parsed
    if types.is_struct(kind):
        # A struct has the keys of every row's object, with null for those that this one lacked.
        fields = {inner.name: _restorer(inner) or _same for inner in kind}
        return lambda struct: {
            key: fields[key](value) for key, value in struct.items() if value is not None
        }
    if types.is_map(kind):
        item = _restorer(kind.item_field) or _same
        return lambda pairs: {key: None if value is None else item(value) for key, value in pairs}
    if hasattr(kind, "value_field") and (element := _restorer(kind.value_field)):
        return lambda values: [None if value is None else element(value) for value in values]
    return _iso if types.is_timestamp(kind) or types.is_date(kind) else None


def _same(value: Any) -> Any:
    return value


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _content(text: str) -> Any:
    """Parse a message's content. `datasets` doesn't quote a text that is JSON, so that stays."""
    value = _parsed(text)
    is_parts = isinstance(value, list) and all(isinstance(p, dict) and "type" in p for p in value)
    return value if isinstance(value, str) or (is_parts and value) else text


def _iso(moment: date) -> str:
    """Spell a date or a time. Midnight is a day, since Arrow reads "2024-05-01" in JSON as that."""
    is_day = isinstance(moment, datetime) and moment.timetz() == time()
    return moment.isoformat()[: 10 if is_day else None]
