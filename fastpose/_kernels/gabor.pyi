import numpy as np
from numpy.typing import NDArray

MAX_RADIUS: int

def magnitudes(
    plane: NDArray[np.float32], taps: NDArray[np.float32], stride: int, out: NDArray[np.float32]
) -> None: ...
