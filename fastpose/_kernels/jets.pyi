from collections.abc import Iterable
from typing import final

import numpy as np
from numpy.typing import NDArray

LATTICE_STRIDE: int
FEATURE_COUNT: int
JET_SIZE: int
PACKED_LENGTH: int

@final
class Batch: ...

class Describer:
    height: int
    width: int
    rows: int
    columns: int
    def __init__(self, height: int, width: int, taps: Iterable[NDArray[np.float32]]) -> None: ...
    def describe(
        self, crops: Iterable[NDArray[np.uint8]], nodes: NDArray[np.float64]
    ) -> tuple[NDArray[np.uint8], NDArray[np.float32], NDArray[np.bool_]]: ...

def sample(
    magnitudes: NDArray[np.float32], points: NDArray[np.float64], out: NDArray[np.float32]
) -> None: ...
