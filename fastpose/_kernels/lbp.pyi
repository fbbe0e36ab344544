from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

MAX_BATCH: int

def fill_codes(grey: NDArray[np.uint8], margin: int, codes: NDArray[np.uint8]) -> None: ...
def fill_planes(
    crops: Sequence[NDArray[np.uint8]] | NDArray[np.uint8],
    margin: float,
    flat: float,
    planes: NDArray[np.float32],
) -> int: ...
