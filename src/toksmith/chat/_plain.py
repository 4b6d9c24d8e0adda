"""Callers' objects as plain data, with the types of JSON."""

import dataclasses
import json
import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from toksmith._engine.templates.markers import without_seals
from toksmith.chat._dialogue import Json
from toksmith.errors import ArgumentError, ArgumentTypeError

_DEEPEST = 100


class Opaque(str):
    """Stands for an object that JSON has no type for, such as an image, of which it is the name."""

    __slots__ = ()


class Copier:
    """Copies values as JSON's types, since others have methods that a sandbox can't judge."""

    def __init__(self) -> None:
        self.size = 0
        """About how many characters have been copied."""
        self.has_opaque = False

    def value(self, value: Any, depth: int = 0) -> Any:
        self.size += 16
        if isinstance(value, str):
            self.size += len(value)
            return without_seals(value)
        if value is None or isinstance(value, bool):
            return value
        if depth > _DEEPEST:
            raise ArgumentError(f"a chat's data is nested over {_DEEPEST} deep, or holds itself.")
        depth += 1
        if isinstance(value, list | tuple):
            items = [self.value(item, depth) for item in value]
            return items if isinstance(value, list) else tuple(items)
        if type(value) is dict or isinstance(value, Mapping):
            return self._dict(value, depth)
        if isinstance(value, int | float):
            return int(value) if isinstance(value, int) else float(value)
        if isinstance(simple := _simpler(value), Opaque):
            self.has_opaque = True
            return simple
        return self.value(simple, depth)

    def _dict(self, value: Mapping[Any, Any], depth: int) -> Json:
        """Most keys and values are ASCII strings, which are spared a call."""
        copy, size = {}, 32 * len(value)
        for key, item in value.items():
            if type(key) is not str or not key.isascii():
                copy[self.value(key, depth)] = self.value(item, depth)
            elif type(item) is str and item.isascii():
                copy[key] = item
                size += len(key) + len(item)
            else:
                is_dict = type(item) is dict and depth <= _DEEPEST
                copy[key] = self._dict(item, depth + 1) if is_dict else self.value(item, depth)
                size += len(key)
        self.size += size
        return copy

    def objects(self, name: str, values: object) -> list[Json]:
        objects = []
        for i, value in enumerate(listed(name, values)):
            copy = self._dict(value, 1) if type(value) is dict else self.value(value)
            if not isinstance(copy, dict):
                fix = "; give its JSON schema" if callable(value) else ""
                kind = type(value).__name__
                raise ArgumentTypeError(f"{name}[{i}] must be a dict, not {kind}{fix}.")
            objects.append(copy)
        return objects

    def parsed(self, value: Any) -> Any:
        """What a string of JSON holds. Any other value comes back as it is."""
        if not isinstance(value, str):
            return value
        try:
            return self.value(_DECODER.decode(value))
        except (ValueError, RecursionError):
            return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated, so one of its values would be lost")
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)


def listed(name: str, values: object) -> list[Any]:
    if type(values) is list:
        return values.copy()
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise ArgumentTypeError(f"{name} must be a list of dicts, not {type(values).__name__}.")
    return list(values)


def _simpler(value: Any) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray) and (value.dtype.kind in "OU" or value.ndim == 1):
        return value.tolist()  # a list, as pandas holds one
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if callable(getattr(value, "model_dump", None)):  # pydantic's, as in the official clients
        return value.model_dump()
    return Opaque(f"<{type(value).__name__}>")


def opaque_in(value: Any) -> Opaque | None:
    if isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        return next(filter(None, map(opaque_in, items)), None)
    return value if isinstance(value, Opaque) else None


def without_blanks(fields: Mapping[str, Any]) -> Json:
    """A null, an empty list or the NaN that pandas has for a gap means the same as no field."""
    return {
        key: value for key, value in fields.items() if type(value) is str or not _is_blank(value)
    }


def _is_blank(value: object) -> bool:
    if isinstance(value, float):
        return math.isnan(value)
    return value is None or (type(value) in (list, tuple) and not value)


def as_json(value: object) -> str:
    """JSON as templates write it."""
    return json.dumps(value, ensure_ascii=False)
