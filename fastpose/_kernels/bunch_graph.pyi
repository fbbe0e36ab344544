import numpy as np
from numpy.typing import NDArray

MAX_NODES: int
MAX_SEARCH: int

class BunchGraphs:
    def __init__(
        self,
        jets: NDArray[np.uint8],
        geometries: NDArray[np.int16],
        counts: NDArray[np.int32],
        visible: NDArray[np.bool_],
        edges: NDArray[np.bool_],
        rows: int,
        columns: int,
        search: int,
        stiffness: float,
    ) -> None: ...

def correlate(
    jets: NDArray[np.int32], bunch: NDArray[np.uint8], out: NDArray[np.float32]
) -> None: ...
