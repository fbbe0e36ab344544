"""Heads followed through frames, each under its own id."""

import math
import time
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from .._kernels.smoothing import Smoother
from .._kernels.tracks import Track, follow, records_of, sightings_of
from ..estimation.estimator import Estimator
from ..estimation.heads import CONFIDENCE, RECORD_WIDTH, Doubles, Heads
from ..pixels import ImageLike, Pixels, as_array, as_boxes, as_pixels
from .neutral import NeutralPoses
from .smoothing import DEFAULT_SMOOTHING
from .sweep import Sweep

START_CONFIDENCE = 0.9

_TRIAL_FITS = 4
_MOST_REPEATS = 10  # of one time: a coarse clock gives a few, and a broken one no end of them
_ALERT_SECONDS = 1.0  # for which whole frames are searched after a loss
_CLOCK_SLACK = 1e-6


class Tracker:
    """Follows the heads in one stream of frames. Give each stream, and each thread, its own.

    Parameters
    ----------
    estimator : supplies the model, the camera, the detector and the smallest face. A track ends
        when its confidence falls under the estimator's `min_confidence`.
    smoothing : the seconds over which a still head is averaged; a moving one is averaged over far
        less. 0 turns smoothing off.
    max_gap : the seconds for which a head may be out of sight and keep its id.
    max_faces : follow no more than this many, the largest first. A head that is out of sight
        keeps its place for `max_gap`.
    region : x1, y1, x2, y2 in pixels. Only faces whose middles lie in it are followed.
    start_confidence : what a face from the bundled detector must keep, over a few trial fits, to
        get a new id.
    """

    def __init__(
        self,
        estimator: Estimator | None = None,
        *,
        smoothing: float = DEFAULT_SMOOTHING,
        max_gap: float = 1.0,
        max_faces: int | None = None,
        region: ArrayLike | None = None,
        start_confidence: float = START_CONFIDENCE,
    ) -> None:
        if not isinstance(estimator, Estimator | None):
            raise TypeError(f"a Tracker needs a fastpose.Estimator, not {type(estimator).__name__}")
        if not 0 <= smoothing < math.inf:
            raise ValueError(f"smoothing must be 0 or more seconds, not {smoothing}")
        if not max_gap >= 0:
            raise ValueError(f"max_gap must be 0 or more seconds, not {max_gap}")
        if max_faces is not None and not (isinstance(max_faces, Integral) and max_faces >= 1):
            raise ValueError(f"max_faces must be a positive integer or None, not {max_faces!r}")
        if not 0 < start_confidence < 1:
            raise ValueError(f"start_confidence must be between 0 and 1, not {start_confidence}")
        if region is not None and np.shape(region) != (4,):
            raise ValueError(f"region must be four numbers, x1, y1, x2, y2, not {region!r}")
        self._estimator = estimator or Estimator()
        self._smoothing, self._max_gap = smoothing, max_gap
        self._max_faces = max_faces or math.inf
        self._region = [0, 0, math.inf, math.inf] if region is None else as_boxes(region)[0]
        self._start_confidence = start_confidence
        self.reset()

    def reset(self) -> None:
        """Forget the heads, the time and the neutral pose, as for a new video."""
        self._visible: list[Track] = []
        self._lost: list[Track] = []
        self._next_id, self._seconds, self._shape = 0, -math.inf, (0, 0)
        self._repeats = 0
        self._smoother = Smoother(self._smoothing) if self._smoothing else None
        self._neutral: NeutralPoses | None = None
        self._awaits_neutral = False
        self._latest = np.empty((0, RECORD_WIDTH))

    def update(self, frame: ImageLike, seconds: float | None = None) -> Heads:
        """The heads in the next frame, in order of `ids`.

        `seconds` is when the frame was taken. For a live camera it may be left out.
        """
        seconds = time.perf_counter() if seconds is None else float(seconds)
        self._repeats = self._repeats + 1 if seconds == self._seconds else 0
        if not math.isfinite(seconds):
            raise ValueError(f"seconds must be a finite number, not {seconds}")
        if seconds < self._seconds or self._repeats > _MOST_REPEATS:
            raise ValueError(
                f"seconds must grow from frame to frame, but {seconds} follows {self._seconds}: "
                "for a new video, call reset(); for a camera with no clock, leave seconds out"
            )
        image = as_array(frame, colour=self._estimator.detector is not None)
        pixels = as_pixels(image)
        is_new_size = pixels.shape[:2] != self._shape
        if is_new_size:
            self._fit_to(pixels.shape[0], pixels.shape[1], seconds)
        self._seconds, estimator = seconds, self._estimator

        if before := self._visible:
            least = estimator.min_confidence
            self._visible = follow(
                estimator._model, pixels, self._lens, before, seconds, least, *self._bounds
            )
            if len(self._visible) < len(before):
                for track in sorted(set(before) - set(self._visible), key=_id_of):
                    track.lost_at = seconds
                    self._lost.append(track)
        if len(self._visible) < self._max_faces:
            whole = is_new_size or (bool(self._lost) and self._review_lost())
            found = self._sweep.search(image, pixels, self._visible, seconds, whole)
            if found is not None and len(found):
                self._admit(pixels, found)
        return self._report()

    def recenter(self) -> None:
        """Make each head's latest pose its neutral one; with no head in view, the next one seen.

        Rotations and positions are then relative to it and along its axes, wherever the camera is.
        """
        self._awaits_neutral = not self._visible
        if self._visible:
            self._neutral = NeutralPoses(self._latest, [track.id for track in self._visible])

    def _fit_to(self, height: int, width: int, seconds: float) -> None:
        left, top, right, bottom = self._region
        if left >= width or top >= height or right <= 0 or bottom <= 0:
            raise ValueError(f"the region lies outside the frame of {width} × {height} pixels")
        camera = self._estimator.camera
        self._bounds = max(left, 0), max(top, 0), min(right, width), min(bottom, height)
        self._lens = None if camera is None else camera.intrinsics(height, width)
        self._sweep = Sweep(self._estimator, height, width, seconds)
        self._shape = height, width

    def _review_lost(self) -> bool:
        """Give up the heads that are long gone, and say whether any has only just gone."""
        now = self._seconds
        is_alert = now - self._lost[-1].lost_at <= _ALERT_SECONDS
        self._lost = [t for t in self._lost if now - t.lost_at <= self._max_gap + _CLOCK_SLACK]
        return is_alert

    def _admit(self, pixels: Pixels, found: Doubles) -> None:
        """Give the faces that a search found their old ids, best matches first, or new ones."""
        left, top, right, bottom = self._bounds
        verdicts = [self._settle(pixels, record) for record in found]
        faces = {
            face: is_sure
            for face, is_sure in zip(sightings_of(pixels, found), verdicts, strict=True)
            if face.confidence >= self._estimator.min_confidence
            and left <= face.x <= right
            and top <= face.y <= bottom
        }
        now = self._seconds
        pairs = [
            (track.cost_of_return(face, now, is_sure), track, face)
            for track in self._lost
            for face, is_sure in faces.items()
        ]
        for cost, track, face in sorted(pairs, key=lambda pair: pair[0]):
            if cost < math.inf and track in self._lost and not face.is_among(self._visible):
                track.resume(face, now)
                self._lost.remove(track)
                self._visible.append(track)
        for face in sorted(faces, key=lambda face: -face.size):
            has_room = len(self._visible) + len(self._lost) < self._max_faces
            if has_room and faces[face] and not face.is_among(self._visible):
                self._visible.append(Track(self._next_id, face, now))
                self._next_id += 1
        self._visible.sort(key=_id_of)

    def _settle(self, pixels: Pixels, record: Doubles) -> bool:
        """Whether fits that each start from the last stay sure of a face, which then gets the last.

        A video gives a face-like pattern thousands of chances to fool the search. But fits settle
        on a real face, even a dim one, and wander off a pattern.
        """
        estimator, fit = self._estimator, record[None]
        for _ in range(_TRIAL_FITS):
            fit = estimator._model.follow(pixels, self._lens, fit)
            if estimator.detector is None and fit[0, CONFIDENCE] < self._start_confidence:
                return False
        record[:] = fit[0]
        return True

    def _report(self) -> Heads:
        records, ids = records_of(self._visible), [track.id for track in self._visible]
        if self._smoother is not None:
            self._smoother.smooth(records, ids, self._seconds)
        self._latest = records.copy()  # the caller may change what it is given
        if self._awaits_neutral:
            self.recenter()
        if self._neutral is not None:
            self._neutral.subtract_from(records, ids)
        return Heads(records, self._lens is not None, ids=np.array(ids, np.int64))


def _id_of(track: Track) -> int:
    return track.id
