"""How training crops were framed, so that faces in photos can be cropped the same way.

A crop is measured against the nodes that the bundled estimator fits to its face, and so it does not
matter whose boxes cut the crops, or whose find the faces later. Each detector moves its box in its
own way as a head turns, and a classifier learns that too. So the framing follows the nose.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastpose.classifiers.crops import Crops
from fastpose.estimation.estimator import estimate
from fastpose.pixels import crop

_SAMPLE_SIZE = 48
_LEAST_SHARE_WITH_FACES = 1 / 3
_SMALLEST_SEARCHED = 64  # pixels a side; smaller crops are enlarged for the detector
_RIDGE = 0.3  # keeps the framing still along turns that the sample does not show
_OUTLYING = 4  # times the median residual: such a face is a false alarm or a bystander
_LARGEST_NUMBER = 1e4
_MIRRORED = np.array([-1, 1, 1, -1, 1, 1, 1])


class Framing(NamedTuple):
    """The crop of a frontal face, from the centre of its box and in that box's longer side.

    The box is the tight one round all nodes but the forehead.
    """

    right: float  # to the crop's centre
    down: float
    width: float
    height: float
    # How right, down and the logarithms of width and height change with each part of `_turns`.
    slopes: tuple[float, ...] = (0.0,) * 12

    @classmethod
    def checked(cls, saved: Any) -> Self:
        """A framing from a model file."""
        *frontal, slopes = saved
        right, down, width, height = map(float, frontal)
        framing = cls(right, down, width, height, tuple(map(float, slopes)))
        if not (
            np.abs(frontal).max() < _LARGEST_NUMBER
            and min(width, height) > 0
            and np.abs(np.reshape(framing.slopes, (3, 4))).max() < np.log(_LARGEST_NUMBER)
        ):
            raise ValueError("the framing is impossible")
        return framing

    def windows(self, nodes: NDArray[Any], rotations: NDArray[Any]) -> NDArray[np.float64]:
        """The rectangles (N, 4) to crop for heads with these nodes and rotations."""
        centres, sizes = _centres_and_sizes(nodes)
        changes = _turns(rotations) @ np.reshape(self.slopes, (3, 4))
        centres = centres + sizes * (changes[:, :2] + self[:2])
        halves = sizes * np.exp(changes[:, 2:]) * self[2:4] / 2
        return np.hstack([centres - halves, centres + halves])


def measure_framing(crops: Crops, mirror: bool) -> Framing | None:
    """Fit the framing of a sample of the crops. None if they do not show faces."""
    # Not at even steps, which could hit one pose every time in crops that cycle through the poses.
    rows = np.random.default_rng(0).choice(len(crops), min(len(crops), _SAMPLE_SIZE), replace=False)
    found = np.array([sample for row in rows if (sample := _measure(crops[row])) is not None])
    if len(found) < _LEAST_SHARE_WITH_FACES * len(rows):
        return None
    return fit_framing(np.vstack([found, found * _MIRRORED]) if mirror else found)


def fit_framing(samples: NDArray[np.float64]) -> Framing:
    """Fit rows of a turn (3), then right, down and the logarithms of width and height."""
    turns, frames = samples[:, :3], samples[:, 3:]
    fitted = np.median(frames, axis=0)
    for _ in range(3):
        residuals = np.linalg.norm(frames - fitted, axis=1)
        kept = residuals <= _OUTLYING * np.median(residuals)
        mean_turn, mean_frame = turns[kept].mean(axis=0), frames[kept].mean(axis=0)
        centred = turns[kept] - mean_turn
        slopes = np.linalg.solve(centred.T @ centred + _RIDGE * np.eye(3), centred.T @ frames[kept])
        frontal = mean_frame - mean_turn @ slopes
        fitted = frontal + turns @ slopes
    return _from_numbers([*frontal[:2], *np.exp(frontal[2:]), *slopes.ravel()])


def blend_framings(old: Framing | None, new: Framing | None, new_share: float) -> Framing | None:
    """The framing of two batches of crops together."""
    if old is None or new is None:
        return old or new
    both = [np.hstack(framing) for framing in (old, new)]
    return _from_numbers(np.average(both, axis=0, weights=[1 - new_share, new_share]))


def _from_numbers(numbers: Any) -> Framing:
    right, down, width, height, *slopes = map(float, numbers)
    return Framing(right, down, width, height, tuple(slopes))


def _measure(image: NDArray[Any]) -> NDArray[np.float64] | None:
    """A row for `fit_framing`, from the largest face in one crop."""
    shape = image.shape[:2]
    if max(shape) < _SMALLEST_SEARCHED:
        shape = tuple(side * _SMALLEST_SEARCHED // max(shape) for side in shape)
        image = crop(image, None, shape)
    heads = estimate(image)
    if not len(heads):
        return None
    extent = np.array(shape[::-1])
    centres, sizes = _centres_and_sizes(heads.nodes)
    samples = [_turns(heads.rotations), (extent / 2 - centres) / sizes, np.log(extent / sizes)]
    return np.hstack(samples)[sizes.argmax()]


def _centres_and_sizes(nodes: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    low, high = nodes[:, 1:].min(axis=1), nodes[:, 1:].max(axis=1)
    # Nodes have pixel centres at whole numbers, and boxes have pixel edges there.
    return (low + high) / 2 + 0.5, (high - low).max(axis=1, keepdims=True)


def _turns(rotations: NDArray[Any]) -> NDArray[np.float64]:
    """How far each head's axis is from a frontal one's, in x, y and z."""
    return rotations[:, :, 2] - (0, 0, 1)
