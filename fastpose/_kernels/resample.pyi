import numpy as np
from numpy.typing import NDArray

MAX_SIDE: int

def crop(
    pixels: NDArray[np.uint8],
    left: float,
    top: float,
    right: float,
    bottom: float,
    out: NDArray[np.float32],
) -> None: ...
def check_boxes(boxes: NDArray[np.float64]) -> None: ...
