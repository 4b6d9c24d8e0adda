"""What `model_inputs` returns."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from toksmith._support import cached_property

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Numbers: TypeAlias = "NDArray[np.int64]"


class ModelInputs(dict[str, Numbers]):
    """A dict of int64 arrays under transformers' names, fit to be a model's keyword arguments."""

    def __init__(self, arrays: dict[str, Numbers], count_dropped: Callable[[], Numbers]) -> None:
        super().__init__(arrays)
        self._count_dropped = count_dropped

    @cached_property
    def dropped(self) -> Numbers:
        """For each text or pair, how many tokens truncation left out of its first row.

        The far end of a long text is not encoded until this is read.
        """
        return self._count_dropped()

    def __reduce__(self) -> tuple[object, ...]:
        return ModelInputs, (dict(self), self.dropped.copy)
