import numpy as np
from numpy.typing import NDArray

def apply_filters(
    spectra: NDArray[np.float32],
    filters: NDArray[np.float32],
    products: NDArray[np.float32],
    count: int,
) -> None: ...
