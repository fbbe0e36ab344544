"""Sets of faces and non-faces on which compiled models are calibrated and scored."""

from typing import NamedTuple

import cv2
import numpy as np

from fastpose import Estimator, Heads
from fastpose.estimation.rotations import angle_errors, angles_of, rotations_of

from .sources import Faces, Scene, tight_boxes

DOUBTFUL_SPREAD = 8
SURE_SCORE = 0.8  # YuNet's faces under it are neither sought nor counted as false alarms


class Trial(NamedTuple):
    images: list[np.ndarray]
    nodes: np.ndarray
    angles: np.ndarray

    @property
    def boxes(self) -> np.ndarray:
        return tight_boxes(self.nodes)

    def run(self, estimator: Estimator, boxes: np.ndarray | None = None) -> Heads:
        return estimator.estimate_batch(self.images, self.boxes if boxes is None else boxes)

    def errors(self, heads: Heads) -> np.ndarray:
        """Each face's mean absolute error of the three angles."""
        return angle_errors(heads.angles, self.angles).mean(1)

    def rows(self, rows: np.ndarray) -> "Trial":
        return Trial([self.images[row] for row in rows], self.nodes[rows], self.angles[rows])


def well_labelled(faces: Faces) -> Faces:
    rows = np.flatnonzero(faces.labels["spread"] < DOUBTFUL_SPREAD)
    return Faces([faces.images[row] for row in rows], {k: v[rows] for k, v in faces.labels.items()})


def plain(faces: Faces) -> Trial:
    return Trial(faces.images, faces.labels["nodes"].astype(float), faces.labels["angles"])


def rolled(trial: Trial, degrees: np.ndarray) -> Trial:
    """Each image turned clockwise about its centre, on a canvas large enough to hold it."""
    turns = rotations_of(np.outer(degrees, [0, 0, 1]))
    images, nodes = [], []
    for image, points, turn in zip(trial.images, trial.nodes, turns[:, :2, :2], strict=True):
        side = int(np.hypot(*image.shape))
        shift = (side - 1) / 2 - turn @ (np.array(image.shape[::-1]) - 1) / 2
        images.append(
            cv2.warpAffine(image, np.c_[turn, shift], (side, side), borderMode=cv2.BORDER_REPLICATE)
        )
        nodes.append(points @ turn.T + shift)
    return Trial(images, np.array(nodes), angles_of(turns @ rotations_of(trial.angles)))


def shrunk(trial: Trial, sizes: np.ndarray) -> Trial:
    """Each image scaled so that its tight box is about this many pixels."""
    scales = sizes / (trial.boxes[:, 2:] - trial.boxes[:, :2]).mean(1)
    images = [
        cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        for image, scale in zip(trial.images, scales, strict=True)
    ]
    return Trial(images, (trial.nodes + 0.5) * scales[:, None, None] - 0.5, trial.angles)


def hardened(trial: Trial, random: np.random.Generator) -> Trial:
    """As many faces, with turned, steep, rolled, small, covered and noisy ones made common."""
    count = len(trial.images)
    chances = 1.1 - rotations_of(trial.angles)[:, 2, 2]
    trial = trial.rows(random.choice(count, count, p=chances / chances.sum()))
    images = [image.copy() for image in trial.images]
    for image in images[::3]:
        (left, top), (width, height) = random.integers(0, 85, 2), random.integers(20, 45, 2)
        image[top : top + height, left : left + width] = random.integers(256)
    trial = rolled(trial._replace(images=images), random.normal(0, 15, count))
    trial = shrunk(trial, 20 * 4 ** random.random(count))
    noisy = [image + random.normal(0, 4 * random.random(), image.shape) for image in trial.images]
    return trial._replace(images=[image.clip(0, 255).round().astype(np.uint8) for image in noisy])


def overlaps(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Intersection over union, (len(boxes), len(others))."""
    a, b = boxes[:, None, :4], others[None, :, :4]
    shared = (
        (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0).prod(-1)
    )
    return shared / (
        (a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1) - shared
    )


def face_free_boxes(scene: Scene, count: int, random: np.random.Generator) -> np.ndarray:
    """Up to `count` random squares, of 24 pixels and up, that touch no labelled face."""
    sides = 24 * (min(scene.image.shape) / 24) ** random.random((count, 1))
    corners = random.random((count, 2)) * (scene.image.shape[::-1] - sides)
    boxes = np.c_[corners, corners + sides]
    return boxes[~(overlaps(boxes, scene.faces) > 0).any(1)]


def match_scenes(
    estimator: Estimator, scenes: list[Scene], least_height: float
) -> tuple[np.ndarray, np.ndarray]:
    """The confidence of each sure face (0 if it is missed), and of each false alarm."""
    heads = estimator.estimate_batch([scene.image for scene in scenes])
    found, false_alarms = [], []
    for index, (_, faces) in enumerate(scenes):
        here = heads[heads.image_index == index]
        matches = overlaps(here.boxes, faces) >= 0.3
        sought = (faces[:, 4] >= SURE_SCORE) & (faces[:, 3] - faces[:, 1] >= least_height)
        found += (matches * here.confidence[:, None]).max(0, initial=0)[sought].tolist()
        false_alarms += here.confidence[~matches.any(1)].tolist()
    return np.array(found), np.array(false_alarms)
