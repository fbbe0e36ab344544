"""Labelled image files, and the crops that classifiers train on."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from fastpose.datasets.axes import nose_angles
from fastpose.estimation.rotations import pan_and_tilt_of, rotations_of
from fastpose.parallel import run_in_chunks
from fastpose.pixels import Pixels, as_pixels, crop

CROP_SHAPE = (67, 55)
ZOOM = 1.25
_ANGLE = r"[+-]?\d{1,3}(?:\.\d+)?"
_LARGEST_SIDE = 160  # Classifiers look at less than half of this.

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Dataset:
    """One row a face. Images stay on disk until crops are cut."""

    paths: np.ndarray  # (N,) of Path
    labels: np.ndarray  # (N, 2) pan and tilt, (N,) one angle, or (N,) class names
    boxes: np.ndarray | None = None  # (N, 4); without them each image is one crop
    people: np.ndarray | None = None  # (N,)
    nodes: np.ndarray | None = None  # (N, K, 2) in image pixels
    angles: np.ndarray | None = None  # (N, 3) yaw, pitch, roll, where whole rotations are known
    axes: tuple[str, ...] = ("pan", "tilt")  # what the labels' columns are; none for names
    mirror: bool = False  # whether mirror images are fair to train on

    def __len__(self) -> int:
        return len(self.paths)

    def subset(self, rows: ArrayLike) -> Dataset:
        """The rows that a mask or a list of indices picks."""
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        picked: dict[str, Any] = {
            name: column[np.asarray(rows)]
            for name, column in columns.items()
            if isinstance(column, np.ndarray)
        }
        return replace(self, **picked)

    def labelled_by(self, axes: tuple[str, ...]) -> Dataset:
        """The same faces, with their angles turned into the named ones."""
        if axes == self.axes:
            return self
        angles = nose_angles(self.axes, self.labels) if self.axes else {}
        if not axes or not angles.keys() >= set(axes):
            have, need = (" and ".join(names) or "names" for names in (self.axes, axes))
            raise ValueError(f"the labels are {have}, but the model needs {need}")
        labels = np.stack([angles[axis] for axis in axes], 1)
        return replace(self, labels=labels if len(axes) > 1 else labels[:, 0], axes=axes)

    def windows(self, shape: tuple[int, int] = CROP_SHAPE, zoom: float = ZOOM) -> np.ndarray:
        """The rectangles (N, 4) that crops cover: `zoom` box heights tall, and of one shape.

        A box's own width is not used, since it would give the pose away.
        """
        if self.boxes is None:
            raise ValueError("this data set has no boxes")
        centres = (self.boxes[:, :2] + self.boxes[:, 2:]) / 2
        halves = np.outer(self.boxes[:, 3] - self.boxes[:, 1], (shape[1] / shape[0], 1)) * zoom / 2
        return np.hstack([centres - halves, centres + halves])

    def crop_nodes(
        self, shape: tuple[int, int] = CROP_SHAPE, zoom: float = ZOOM
    ) -> np.ndarray | None:
        """The nodes (N, K, 2) in the pixels of `crops(shape, zoom)`, or None without nodes."""
        if self.nodes is None:
            return None
        windows = self.windows(shape, zoom)[:, None]
        share = (self.nodes + 0.5 - windows[..., :2]) / (windows[..., 2:] - windows[..., :2])
        return (share * shape[::-1] - 0.5).astype(np.float32)

    def crops(self, shape: tuple[int, int] = CROP_SHAPE, zoom: float = ZOOM) -> np.ndarray:
        """Grey float32 crops (N, height, width), from 0 to 255."""
        return self.shifted_crops([(0, 0)], shape, zoom)[0]

    def shifted_crops(
        self,
        shifts: Sequence[tuple[float, float]],
        shape: tuple[int, int] = CROP_SHAPE,
        zoom: float = ZOOM,
    ) -> np.ndarray:
        """Crops (S, N, height, width), their windows moved by each (x, y) in crop pixels."""
        windows = self.windows(shape, zoom)
        steps = np.tile((windows[:, 2:] - windows[:, :2]) / shape[::-1], 2)
        crops = np.empty((len(shifts), len(self), *shape), np.float32)

        def cut(row: int, pixels: Pixels) -> None:
            for index, shift in enumerate(np.tile(shifts, 2)):
                crops[index, row] = crop(pixels, windows[row] + steps[row] * shift, shape)

        self.map_images(cut)
        return crops

    def classifier_crops(self, widen: bool = True) -> list[Pixels]:
        """8-bit `crops()`, or the boxes alone. Without boxes, the images, shrunk if large."""
        windows = self.windows() if widen and self.boxes is not None else self.boxes

        def cut(row: int, pixels: Pixels) -> Pixels:
            if windows is None:
                shrink = min(1, _LARGEST_SIDE / max(pixels.shape[:2]))
                height, width = (max(1, round(side * shrink)) for side in pixels.shape[:2])
                grey = crop(pixels, None, (height, width))
            else:
                grey = crop(pixels, windows[row], CROP_SHAPE)
            if np.ptp(grey) < 1:
                raise ValueError(f"{self.paths[row]} is blank where its face should be")
            return np.rint(grey).astype(np.uint8)

        return self.map_images(cut)

    def map_images(self, work: Callable[[int, Pixels], Result]) -> list[Result]:
        """`work(row, pixels)` for every row, on all cores, with a progress bar on a terminal."""

        def read(row: int) -> Result:
            pixels = as_pixels(self.paths[row])
            if self.boxes is not None:
                box, (height, width) = self.boxes[row], pixels.shape[:2]
                if box[0] >= width or box[1] >= height or box[2] <= 0 or box[3] <= 0:
                    raise ValueError(
                        f"the box {box.tolist()} is outside {self.paths[row]}, "
                        f"which is {width}x{height}"
                    )
            bar.update()
            return work(row, pixels)

        with tqdm(total=len(self), desc="Reading", unit="image", disable=None, leave=False) as bar:
            chunks = run_in_chunks(lambda *ends: list(map(read, range(*ends))), len(self), None)
        return [result for chunk in chunks for result in chunk]


def from_rotations(
    paths: np.ndarray, angles: np.ndarray, boxes: np.ndarray | None, people: np.ndarray | None
) -> Dataset:
    """A data set of yaw, pitch and roll. Classifiers learn the nose's pan and tilt from it."""
    return Dataset(paths, pan_and_tilt_of(rotations_of(angles)), boxes, people, angles=angles)


def from_names(
    paths: np.ndarray, names: np.ndarray, boxes: np.ndarray | None, people: np.ndarray | None
) -> Dataset:
    """A data set of named classes. Names that are all like `-30`, or like `-30_15`, are angles."""
    distinct = np.unique(names).tolist()
    if all(re.fullmatch(f"{_ANGLE}_{_ANGLE}", name) for name in distinct):
        return Dataset(paths, np.array([name.split("_") for name in names], float), boxes, people)
    if all(re.fullmatch(_ANGLE, name) for name in distinct):
        numbers = names.astype(float)
        are_counted = all(map(str.isdigit, distinct)) and (np.diff(np.unique(numbers)) == 1).any()
        if not are_counted:
            return Dataset(paths, numbers, boxes, people, axes=("pan",))
    return Dataset(paths, names, boxes, people, axes=())
