"""One image file to its rows."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import fastpose
from fastpose.cli import describe
from fastpose.estimation import default_min_face
from fastpose.estimation.adaptation import wanted_rotations
from fastpose.estimation.batches import NO_BOXES
from fastpose.estimation.heads import Heads
from fastpose.io.images import ImageFileError, ReducedImage, read_reduced
from fastpose.pixels import Pixels, as_pixels

if TYPE_CHECKING:
    from fastpose.cli.drawing_folder import DrawingFolder

Row = list[Any]

_FILE = ("file", "face", "status")
_POSE = ("yaw", "pitch", "roll", "pan", "tilt")
_FACE = ("confidence", "uncertainty", "x1", "y1", "x2", "y2")
_DIGITS = {"confidence": 3, "probability": 3}
# A face this high still fills the model's window, so decoding it no larger costs no accuracy.
_ENOUGH_FACE = 54


class PhotoJob:
    """Called with a file, it returns the file's rows and any problem. It pickles, for a cluster.

    The rows are the estimator's, unless there is a classifier, which then reads the faces found.
    """

    def __init__(self, estimator: fastpose.Estimator, classifier: Any, are_crops: bool) -> None:
        self.estimator = estimator
        self.classifier = classifier
        self.are_crops = are_crops
        self.are_framed = False  # whether crops go to the classifier just as they are
        self.boxes: dict[Path, np.ndarray] | None = None
        self.drawings: DrawingFolder | None = None
        self.working_folder: Path | None = None  # the user's, where it is not this process's
        self.columns: tuple[str, ...] = (*_FILE, *_POSE, *_FACE)
        if classifier is not None:
            self.columns += ("label", "probability")
        elif estimator.camera is not None:
            self.columns += ("x_mm", "y_mm", "z_mm")

    def __call__(self, file: Path) -> tuple[list[Row], str | None]:
        path = self.working_folder / file if self.working_folder else file
        try:
            records = self._records(path)
        except (OSError, ValueError) as error:
            is_named = isinstance(error, ImageFileError) or getattr(error, "filename", None)
            return [], describe(error) if is_named else f"{file}: {error}"
        names = self.columns[len(_FILE) :]
        rows: list[Row] = [
            [file, face, "ok", *[_rounded(name, record.get(name)) for name in names]]
            for face, record in enumerate(records)
        ]
        return rows or [[file, None, "no face", *[None] * len(names)]], None

    def _records(self, path: Path) -> list[dict[str, Any]]:
        boxes = None if self.boxes is None else self.boxes.get(path.resolve(), NO_BOXES)
        image = read_reduced(path, lambda h, w: self._least_face(h, w, boxes) / _ENOUGH_FACE)
        pixels = as_pixels(image.pixels)
        heads = self._find(image, pixels, boxes)
        classes = self._classify(pixels, heads, boxes) if self.classifier and heads else []
        if image.reduction > 1:
            heads.boxes[:] *= image.reduction
            heads.nodes[:] = (heads.nodes + 0.5) * image.reduction - 0.5
        if self.drawings:
            self.drawings.save(self._picture(path, heads, classes), path)
        records = heads.to_records()
        for record, classified in zip(records, classes, strict=False):
            record.update(dict.fromkeys((*_POSE, "uncertainty")), **classified)
        return records

    def _picture(self, path: Path, heads: Heads, classes: list[dict[str, Any]]) -> Pixels:
        """A classifier's picture shows its own angles, or else only the boxes."""
        has_axes = not classes or "tilt" in classes[0]
        if classes and has_axes:
            noses = np.array([(row["pan"], row["tilt"]) for row in classes])
            heads.rotations[:] = wanted_rotations(noses, heads.rotations)
        return fastpose.draw(path, heads, axes=has_axes, graph=not classes)

    def _least_face(self, height: int, width: int, boxes: np.ndarray | None) -> float:
        if self.are_crops:
            return min(height, width) / 3
        if boxes is not None:  # A loose box may be half as large again as its face.
            return np.min(boxes[:, 2:] - boxes[:, :2], initial=np.inf) / 1.5
        return self.estimator.min_face or default_min_face(height, width)

    def _find(self, image: ReducedImage, pixels: Pixels, boxes: np.ndarray | None) -> Heads:
        if self.are_framed and self.classifier.framing_:
            from fastpose.datasets.faces import largest_head

            return largest_head(self.estimator, pixels)  # It may prove to be a whole photo.
        if self.are_crops:
            return self.estimator.estimate_crops([pixels])
        if image.reduction == 1:
            return self.estimator.estimate(pixels, boxes)
        size, reduction, camera = (image.height, image.width), image.reduction, None
        if self.estimator.camera is not None:
            fx, fy, cx, cy = (
                np.add(self.estimator.camera.intrinsics(*size), (0, 0, 0.5, 0.5)) / reduction
            )
            camera = fastpose.Camera(fx=fx, fy=fy, cx=cx - 0.5, cy=cy - 0.5)
        if boxes is not None:
            return self.estimator.replace(camera=camera).estimate(pixels, boxes / reduction)
        min_face = self._least_face(*size, None) / reduction
        return self.estimator.replace(camera=camera, min_face=min_face).estimate(pixels)

    def _classify(
        self, pixels: Pixels, heads: Heads, boxes: np.ndarray | None
    ) -> list[dict[str, Any]]:
        from fastpose.datasets.axes import nose_angles
        from fastpose.datasets.faces import is_whole_photo

        model = self.classifier
        if self.are_framed and not (model.framing_ and is_whole_photo(pixels, heads)):
            probabilities = model.predict_proba([pixels])
            labels = model.predict([pixels])
            angles = model.predict_angles([pixels]) if model.axes_ else None
        else:
            found = (
                model.predict_heads(pixels, heads)
                if boxes is None
                else model.estimate(pixels, heads.boxes)
            )
            labels, probabilities, angles = found.labels, found.probabilities, found.angles
        columns = {} if angles is None else nose_angles(model.axes_, angles)
        columns.update(label=labels, probability=probabilities.max(axis=1))
        lists = {name: column.tolist() for name, column in columns.items()}
        if labels.ndim == 2:  # as a class folder would be named
            lists["label"] = [f"{first:g}_{second:g}" for first, second in labels]
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]


def _rounded(name: str, value: Any) -> Any:
    return round(value, _DIGITS.get(name, 2)) + 0.0 if type(value) is float else value
