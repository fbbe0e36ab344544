from typing import Any

import numpy as np
from numpy.typing import NDArray

ZERO_LEVEL: int

class ByteLayers:
    def __init__(
        self,
        weights: NDArray[np.int8],
        scales: NDArray[Any],
        biases: NDArray[Any],
        padding: float = 0,
    ) -> None: ...

class Embedding:
    def __init__(
        self, reduction: ByteLayers, basis: NDArray[np.int8], rates: NDArray[np.float32]
    ) -> None: ...

class Prototypes:
    def __init__(
        self,
        projections: NDArray[np.float32],
        prototypes: NDArray[np.float32],
        ends: NDArray[np.int32],
        angular: bool = False,
    ) -> None: ...
