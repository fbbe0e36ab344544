import numpy as np
from numpy.typing import NDArray

from ..io.model_file import ModelFile

class PoseNetwork:
    def __init__(self, file: ModelFile, taps: NDArray[np.float32]) -> None: ...
