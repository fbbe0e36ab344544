"""One image file to its rows."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import fastpose
from fastpose.cli import describe
from fastpose.estimation import default_min_face
from fastpose.estimation.rotations import pan_and_tilt_of
from fastpose.io.images import ImageFileError, ReducedImage, read_reduced
from fastpose.pixels import as_pixels

if TYPE_CHECKING:
    from fastpose.cli.drawing_folder import DrawingFolder

_POSE = ("yaw", "pitch", "roll", "pan", "tilt")
_COLUMNS = ("file", "face", "status", *_POSE, "confidence", "uncertainty", "x1", "y1", "x2", "y2")
# A face this high still fills the model's window, so decoding it smaller costs no accuracy.
_ENOUGH_FACE = 55
_NO_BOXES = np.empty((0, 4))


class PhotoJob:
    """Called with a file, it returns the file's rows and any problem. It pickles, for a cluster."""

    def __init__(self, estimator: fastpose.Estimator, classifier: Any, are_crops: bool) -> None:
        self.estimator = estimator
        self.classifier = classifier
        self.are_crops = are_crops
        self.boxes: dict[Path, np.ndarray] | None = None
        self.drawings: DrawingFolder | None = None
        self.working_folder: Path | None = None  # the user's, where it is not this process's
