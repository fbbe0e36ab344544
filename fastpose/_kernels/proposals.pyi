import numpy as np
from numpy.typing import NDArray

from ..io.model_file import ModelFile

SHAPES: list[tuple[int, int, int, int]]

class ProposalNetwork:
    def __init__(self, file: ModelFile) -> None: ...
    def scan(
        self,
        pixels: NDArray[np.uint8],
        is_level: bool,
        region: tuple[float, float, float, float],
        step: float,
        least_logit: float,
    ) -> tuple[NDArray[np.uint8], list[tuple[float, float, float, float, float]]]: ...
