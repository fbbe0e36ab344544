"""Searches an image for faces, an octave of sizes at a time."""

import math
from functools import cache

import numpy as np

from .._kernels.pose import PoseModel
from .._kernels.proposals import ProposalNetwork
from .._kernels.verification import verify
from ..io.model_file import BUNDLED_FOLDER, read_model
from ..pixels import Pixels
from .camera import Intrinsics
from .heads import CONFIDENCE, Doubles

LEAST_MIN_FACE = 12
MAX_LEVEL_PIXELS = 100_000_000

_FACE_HEIGHT = 22  # pixels from forehead to chin, of the smallest face in the first level
_LEAST_SIZE = 13  # of a tight box there, which keeps a face of exactly min_face safely in
_LARGEST_SIZE = 32  # that a level is trusted with
_SMALL_LEVEL, _MARGIN = 64, 12  # a face may fill a small level, which then needs room round it
_OVERLAP = 16  # between the bands of a level


def default_min_face(height: int, width: int) -> float:
    """The smallest face sought unless told otherwise: 44 px at 640 × 480, 126 at 24 megapixels."""
    return max(2 * math.sqrt(min(height, width)), math.sqrt(max(height, width)), 16)


class Search:
    def __init__(self) -> None:
        file = read_model(f"{BUNDLED_FOLDER}/detector.npz")
        self._network = ProposalNetwork(file)
        calibration = file.array("calibration", np.float64, (3,)).tolist()
        self._least_logit, self._offset, self._pose_weight = calibration

    def find(
        self,
        model: PoseModel,
        pixels: Pixels,
        lens: Intrinsics | None,
        min_face: float | None,
        min_confidence: float,
        known: Doubles,
        part: int,
        parts: int,
    ) -> Doubles:
        """Records of the faces outside the `known` boxes, best first.

        A search can be split into `parts`: bands of the smallest octave, then all the others.
        """
        step = (min_face or default_min_face(*pixels.shape[:2])) / _FACE_HEIGHT
        proposals = np.array(sorted(self._propose(pixels, step, part, parts), reverse=True))
        least_logit = math.log(min_confidence / (1 - min_confidence))
        limits = self._pose_weight, least_logit, _LEAST_SIZE * step
        found = verify(model, pixels, lens, proposals.reshape(-1, 5), known, *limits)
        return found if len(found) < 2 else found[np.argsort(-found[:, CONFIDENCE], kind="stable")]

    def _propose(
        self, pixels: Pixels, step: float, part: int, parts: int
    ) -> list[tuple[float, ...]]:
        """Rows of logit, x, y, size and roll. `step` is the pixel of the first level."""
        height, width = pixels.shape[:2]
        if (height / step + 2 * _MARGIN) * (width / step + 2 * _MARGIN) > MAX_LEVEL_PIXELS:
            raise ValueError(
                f"searching {width} × {height} pixels for faces of {step * _FACE_HEIGHT:.0f} "
                "is past the limit: raise min_face"
            )
        steps = [step]
        while steps[-1] * _LARGEST_SIZE < 1.1 * min(height, width):
            steps.append(2 * steps[-1])

        if part == parts - 1:
            return self._scan_octaves(pixels, steps if parts == 1 else steps[1:])
        top, bottom = (height * edge / (parts - 1) for edge in (part, part + 1))
        band = max(top - _OVERLAP * step, 0), min(bottom + _OVERLAP * step, height)
        return self._scan_octaves(pixels, steps[:1], band)

    def _scan_octaves(
        self, pixels: Pixels, steps: list[float], band: tuple[float, float] | None = None
    ) -> list[tuple[float, ...]]:
        height, width = pixels.shape[:2]
        top, bottom = band or (0, height)
        found: list[tuple[float, ...]] = []
        # Each level is made from the last, whose corner lies at x0, y0 and whose pixel is `unit`.
        source, x0, y0, unit = pixels, 0.0, 0.0, 1.0
        for step in steps:
            margin = step * (_MARGIN if min(height, width) < _SMALL_LEVEL * step else 2)
            left, upper = -margin, top - margin
            region = (
                (left - x0) / unit,
                (upper - y0) / unit,
                (width + margin - x0) / unit,
                (bottom + margin - y0) / unit,
            )
            source, peaks = self._network.scan(
                source, source is not pixels, region, step / unit, self._least_logit
            )
            x0, y0, unit = left, upper, step
            found += [
                (logit + self._offset, x0 + x * step, y0 + y * step, size * step, roll)
                for logit, x, y, size, roll in peaks
            ]
        return found


@cache
def bundled_search() -> Search:
    return Search()
