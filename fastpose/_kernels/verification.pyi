import numpy as np
from numpy.typing import NDArray

from .pose import PoseModel

def verify(
    model: PoseModel,
    pixels: NDArray[np.uint8],
    intrinsics: tuple[float, float, float, float] | None,
    proposals: NDArray[np.float64],
    known: NDArray[np.float64],
    pose_weight: float,
    least_logit: float,
    least_size: float,
) -> NDArray[np.float64]: ...
