from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .bunch_graph import BunchGraphs
from .jets import Describer
from .subspace import Embedding, Prototypes

class Pipeline:
    def __init__(
        self,
        describer: Describer,
        embedding: Embedding,
        prototypes: Prototypes,
        graphs: BunchGraphs | None,
        local: Prototypes | None,
        neighbours: NDArray[np.int32],
        coarse_weights: NDArray[np.float32],
        final_weights: NDArray[np.float32],
        ramp: NDArray[np.float32],
        blend: bool,
    ) -> None: ...
    def classify(
        self, crops: Iterable[NDArray[np.uint8]], refine: bool | None
    ) -> tuple[NDArray[Any], ...] | int: ...
