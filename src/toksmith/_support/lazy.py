"""A package's names that are imported only when they are first used."""

from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from typing import Any


def lazily(
    package: dict[str, Any], modules: Mapping[str, Iterable[str]]
) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """`__getattr__` and `__dir__` for a package's `globals()`, given each module's names.

    Any other name in its `__all__` is a subpackage.
    """
    homes = {name: module for module, names in modules.items() for name in names}

    def find(name: str) -> object:
        if name not in package["__all__"]:
            raise AttributeError(f"module {package['__name__']!r} has no attribute {name!r}")
        module = import_module(f".{homes.get(name, name)}", package["__name__"])
        package[name] = getattr(module, name) if name in homes else module
        return package[name]

    return find, lambda: sorted({*package, *package["__all__"]})
