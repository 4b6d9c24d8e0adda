"""An attribute that is worked out when it is first read."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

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
