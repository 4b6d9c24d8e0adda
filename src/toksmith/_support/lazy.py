"""Putting work off until it is needed: a package's imports, and an object's attributes."""

import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any


def lazily(
    package: dict[str, Any], modules: Mapping[str, str]
) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """Make `__getattr__` and `__dir__` for a package's `globals()`, to import names on first use.

    `modules` maps each module to its names, with spaces between them. Any other name in the
    package's `__all__` is a subpackage.
    """
    homes = {name: module for module, names in modules.items() for name in names.split()}
    public = package.get("__all__", ())

    def find(name: str) -> object:
        if name not in homes and name not in public:
            raise AttributeError(f"module {package['__name__']!r} has no attribute {name!r}")
        module = import_module(f".{homes.get(name, name)}", package["__name__"])
        package[name] = getattr(module, name) if name in homes else module
        return package[name]

    return find, lambda: sorted({*package, *public})


if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property as cached_property
else:

    class cached_property:  # noqa: N801
        """This is `functools.cached_property` without the lock that Python 3.11 gives it.

        A child that was forked while another thread held that lock would wait for it for ever.
        """

        def __init__(self, compute: Callable[[Any], object]) -> None:
            self._compute, self.__doc__ = compute, compute.__doc__

        def __get__(self, instance: object, owner: type | None = None) -> object:
            if instance is None:
                return self
            return vars(instance).setdefault(self._compute.__name__, self._compute(instance))
