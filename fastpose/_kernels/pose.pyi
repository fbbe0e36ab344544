from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..io.model_file import ModelFile

_Doubles: TypeAlias = NDArray[np.float64]
_Intrinsics: TypeAlias = tuple[float, float, float, float] | None

FEATURE_COUNT: int

class PoseModel:
    @property
    def needs_camera(self) -> bool: ...
    def __init__(self, file: ModelFile, taps: NDArray[np.float32]) -> None: ...
    def estimate(
        self,
        images: list[NDArray[np.uint8]],
        lenses: list[_Intrinsics],
        boxes: _Doubles | None,
        image_index: NDArray[np.intp] | None = None,
        features: _Doubles | None = None,
    ) -> _Doubles: ...
    def follow(
        self, pixels: NDArray[np.uint8], intrinsics: _Intrinsics, previous: _Doubles
    ) -> _Doubles: ...
