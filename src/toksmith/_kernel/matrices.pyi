from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Numbers: TypeAlias = NDArray[np.int64]

def matrix(
    slots: list[tuple[_Numbers, _Numbers, _Numbers]],
    rows: int,
    width: int,
    pad: int,
    pads_left: bool,
    /,
) -> _Numbers:
    """A flat matrix, aligned to 64 bytes. A slot is values, starts and lengths, as in matrix.h."""
