"""The bundled model's public face: checks arguments and hands the work to the kernels."""

import math
import os
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._kernels.pose import FEATURE_COUNT, PoseModel
from ..features.gabor import gabor_taps
from ..io.model_file import BUNDLED_FOLDER, ModelFile, read_model, write_model
from ..parallel import run_in_chunks, thread_count
from ..pixels import ImageLike, Pixels, as_array, as_boxes, as_pixels, by_column_names
from .batches import NO_BOXES, as_list, flatten_boxes, for_each
from .camera import Camera, Intrinsics
from .heads import RECORD_WIDTH, Doubles, Heads
from .search import LEAST_MIN_FACE, bundled_search

_NO_RECORDS = np.empty((0, RECORD_WIDTH))
_FACES_PER_THREAD = 16


class Estimator:
    """Finds faces and tells their poses. It never changes, so threads may share one.

    Parameters
    ----------
    min_face : the height, forehead to chin, of the smallest face to look for: 12 pixels or more.
        The default grows with the image: 44 at 640 × 480, and 126 at 24 megapixels.
    threads : how many a batch may use; by default, one a core.
    camera : with one, rotations are in the camera's frame and heads have positions. Without,
        rotations are relative to the line from the camera to each face.
    detector : finds faces in place of the bundled one. It gets the image as an array and returns
        rows of x1, y1, x2, y2. A batch calls it from one thread.
    min_confidence : the bundled detector's faces are at least this confident.
    """

    def __init__(
        self,
        *,
        min_face: float | None = None,
        threads: int | None = None,
        camera: Camera | None = None,
        detector: Callable[[Any], ArrayLike | None] | None = None,
        min_confidence: float = 0.5,
    ) -> None:
        if min_face is not None and not LEAST_MIN_FACE <= min_face <= 1e6:
            raise ValueError(
                f"min_face must be {LEAST_MIN_FACE} to a million pixels, not {min_face}"
            )
        if not 0 < min_confidence < 1:
            raise ValueError(f"min_confidence must be between 0 and 1, not {min_confidence}")
        if not isinstance(camera, Camera | None):
            raise TypeError(f"camera must be a fastpose.Camera, not {type(camera).__name__}")
        if detector is not None and not callable(detector):
            raise TypeError(f"detector must be callable, not {type(detector).__name__}")
        thread_count(threads)
        self.min_face, self.threads, self.camera = min_face, threads, camera
        self.detector, self.min_confidence = detector, min_confidence
        self._file, self._model = _bundled_model()

    def estimate(self, image: ImageLike, boxes: ArrayLike | None = None) -> Heads:
        """A head for each box (x1, y1, x2, y2), in order; or else each face found, best first."""
        if boxes is None:
            return Heads(self._find(image), self.camera is not None)
        pixels = as_pixels(image)
        records = self._model.estimate([pixels], [self._lens(pixels)], as_boxes(boxes))
        return Heads(records, self.camera is not None)

    def estimate_batch(
        self, images: Iterable[ImageLike], boxes: Iterable[ArrayLike] | None = None
    ) -> Heads:
        """The heads of all the images, in order, with `image_index`.

        `boxes` has an entry for each image: one box, or any number of them.
        """
        images = as_list(images, "images")
        if boxes is None:
            threads = self.threads if self.detector is None else 1
            chunks = run_in_chunks(
                lambda start, stop: for_each(self._find, images, start, stop),
                len(images),
                threads,
            )
            found = [records for chunk in chunks for records in chunk]
            records, counts = np.concatenate([_NO_RECORDS, *found]), [len(r) for r in found]
            image_index = np.repeat(np.arange(len(images)), counts)
        else:
            flat, image_index = flatten_boxes(boxes, len(images))
            records = self._fit(images, image_index, flat, self.camera)
        return Heads(records, self.camera is not None, image_index)

    def estimate_crops(self, crops: Iterable[ImageLike]) -> Heads:
        """One head for each face crop, tight or loose, in order. The camera plays no part."""
        _check_camera(self._model, None)
        crops = as_list(crops, "crops")
        image_index = np.arange(len(crops))
        return Heads(self._fit(crops, image_index, None, None), False, image_index)

    def adapt(
        self,
        images: Iterable[ImageLike],
        angles: ArrayLike,
        boxes: Iterable[ArrayLike] | None = None,
    ) -> "Estimator":
        """A new estimator, with the last read-out refitted to labelled images of one face each.

        `angles` has rows of yaw, pitch and roll, or of pan and tilt. Without `boxes`, each image's
        largest face is taken, and images in which none is found are left out.
        """
        from .adaptation import check_faces_and_units, fit_correction, wanted_rotations

        if hasattr(angles, "columns"):
            angles = by_column_names(angles, ("yaw pitch roll", "pan tilt"))
        images, labels = as_list(images, "images"), np.asarray(angles, float)
        if labels.shape not in ((len(images), 3), (len(images), 2)) or not images:
            raise ValueError(
                f"angles must have a row of yaw, pitch, roll, or of pan, tilt, for each of the "
                f"{len(images)} images, not shape {labels.shape}"
            )
        if not np.isfinite(labels).all():
            raise ValueError(f"row {np.argmin(np.isfinite(labels).all(1))} of angles is not finite")
        if boxes is None:
            heads = self.estimate_batch(images)
            heads = heads[np.argsort(heads.boxes[:, 1] - heads.boxes[:, 3])]
            image_index, largest = np.unique(heads.image_index, return_index=True)
            flat = heads.boxes[largest]
            if 2 * len(flat) <= len(images):
                raise ValueError(
                    f"faces were found in {len(flat)} of {len(images)} images: give boxes"
                )
        else:
            flat, image_index = flatten_boxes(boxes, len(images))
            if not np.array_equal(image_index, np.arange(len(images))):
                raise ValueError("to adapt, each image must have exactly one box")

        arrays = {name: array for name, array in self._file.arrays.items() if name != "correction"}
        unadapted = _restore(self._file._replace(arrays=arrays), self._settings())
        features = np.empty((len(flat), FEATURE_COUNT))
        heads = Heads(unadapted._fit(images, image_index, flat, self.camera, features))
        check_faces_and_units(heads, labels[image_index])
        correction = fit_correction(
            features, wanted_rotations(labels[image_index], heads.rotations)
        )
        learnt = {"correction": correction, "needs_camera": np.array(self.camera is not None)}
        return _restore(self._file._replace(arrays=arrays | learnt), self._settings())

    def replace(self, **settings: Any) -> "Estimator":
        """The same model, adapted or not, with some of the constructor's settings changed."""
        estimator = Estimator(**{**self._settings(), **settings})
        _check_camera(self._model, estimator.camera)
        estimator._file, estimator._model = self._file, self._model
        return estimator

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, its camera, `min_face` and `min_confidence`, for `fastpose.load`."""
        settings = {
            "min_face": self.min_face,
            "min_confidence": self.min_confidence,
            "camera": self.camera and self.camera.settings(),
        }
        write_model(path, "estimator", settings, self._file.arrays, compress=False)

    @classmethod
    def from_file(cls, file: ModelFile) -> "Estimator":
        try:
            camera = file.settings.get("camera")
            estimator = cls(**{**file.settings, "camera": camera and Camera(**camera)})
        except (TypeError, ValueError, OverflowError) as error:
            raise file.damaged(f"its settings are wrong: {error}") from None
        return _restore(file, estimator._settings())

    def __reduce__(self) -> tuple[Any, ...]:
        is_bundled = self._file is _bundled_model()[0]
        return _restore, (None if is_bundled else self._file, self._settings())

    def __repr__(self) -> str:
        given = [
            f"{name}={value!r}" for name, value in self._settings().items() if value is not None
        ]
        return f"Estimator({', '.join(given)})" + ", adapted" * ("correction" in self._file.arrays)

    def _settings(self) -> dict[str, Any]:
        names = "min_face", "threads", "camera", "detector", "min_confidence"
        return {name: getattr(self, name) for name in names}

    def _lens(self, pixels: Pixels) -> Intrinsics | None:
        return None if self.camera is None else self.camera.intrinsics(*pixels.shape[:2])

    def _find(self, image: ImageLike) -> Doubles:
        if self.detector is None:
            return self._search(as_pixels(image))
        image = as_array(image)
        pixels = as_pixels(image)
        boxes = as_boxes(self.detector(image))
        return self._model.estimate([pixels], [self._lens(pixels)], boxes)

    def _search(
        self, pixels: Pixels, known: Doubles = NO_BOXES, part: int = 0, parts: int = 1
    ) -> Doubles:
        """Records of the faces outside the `known` boxes, from one of a search's `parts`."""
        limits = self.min_face, self.min_confidence
        return bundled_search().find(
            self._model, pixels, self._lens(pixels), *limits, known, part, parts
        )

    def _fit(
        self,
        images: list[ImageLike],
        image_index: np.ndarray[Any, Any],
        boxes: Doubles | None,
        camera: Camera | None,
        features: Doubles | None = None,
    ) -> Doubles:
        """Records of faces in their images, whose indices are in order, on all the threads."""

        def fit_faces(start: int, stop: int) -> Doubles:
            if start == stop:
                return _NO_RECORDS
            first, last = image_index[start], image_index[stop - 1]
            pixels = for_each(as_pixels, images, first, last + 1)
            lenses = [camera.intrinsics(*p.shape[:2]) if camera else None for p in pixels]
            return self._model.estimate(
                pixels,
                lenses,
                None if boxes is None else boxes[start:stop],
                image_index[start:stop] - first,
                None if features is None else features[start:stop],
            )

        def fit_images(start: int, stop: int) -> Doubles:
            edges = np.searchsorted(image_index, np.arange(start, stop + 1)).tolist()
            return np.concatenate([_NO_RECORDS, *map(fit_faces, edges, edges[1:])])

        if all(isinstance(image, np.ndarray) and image.dtype == np.uint8 for image in images):
            chunks = run_in_chunks(fit_faces, len(image_index), self.threads, _FACES_PER_THREAD)
        else:  # what must be decoded or converted goes one at a time, so that memory stays flat
            chunks = run_in_chunks(fit_images, len(images), self.threads)
        return np.concatenate(chunks)


def estimate(image: ImageLike, boxes: ArrayLike | None = None) -> Heads:
    """The heads in an image, a path or an array: one for each box, or else each face found."""
    return _default_estimator().estimate(image, boxes)


def _check_camera(model: PoseModel, camera: Camera | None) -> None:
    if model.needs_camera and camera is None:
        raise ValueError("this model was adapted with a camera: it needs one, and whole frames")


def _compile(file: ModelFile) -> tuple[ModelFile, PoseModel]:
    return file, PoseModel(file, gabor_taps(4, 8, sigma=1.7 * math.pi / 2, radius=3))


def _restore(file: ModelFile | None, settings: dict[str, Any]) -> Estimator:
    estimator = Estimator(**settings)
    if file is not None:
        estimator._file, estimator._model = _compile(file)
        _check_camera(estimator._model, estimator.camera)
    return estimator


@cache
def _bundled_model() -> tuple[ModelFile, PoseModel]:
    return _compile(read_model(f"{BUNDLED_FOLDER}/estimator.npz"))


@cache
def _default_estimator() -> Estimator:
    return Estimator()
