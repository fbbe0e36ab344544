"""Finding the labelled faces in images that come without boxes."""

from dataclasses import replace

import numpy as np

from fastpose.datasets.dataset import Dataset
from fastpose.estimation.estimator import Estimator
from fastpose.estimation.heads import Heads
from fastpose.pixels import Pixels

_SAMPLE_SIZE = 24
_LOOSEST_CROP = 2.2  # an image's longer side, in those of its face's tight box


def labelled_head(estimator: Estimator, dataset: Dataset, row: int, pixels: Pixels) -> Heads:
    """The head in the row's box, or without boxes the largest."""
    if dataset.boxes is None:
        return largest_head(estimator, pixels)
    return estimator.estimate(pixels, dataset.boxes[row])


def largest_head(estimator: Estimator, pixels: Pixels) -> Heads:
    """The largest face found, or else the image taken as a crop."""
    if heads := estimator.estimate(pixels):
        return heads[[int(np.argmax(heads.boxes[:, 3] - heads.boxes[:, 1]))]]
    return estimator.estimate_crops([pixels])


def is_whole_photo(pixels: Pixels, head: Heads) -> bool:
    """Whether the image's one head is a face, and too small for the image to be its crop."""
    side = (head.boxes[:, 2:] - head.boxes[:, :2]).max()
    return bool(head.confidence[0] > 0.5 and max(pixels.shape[:2]) > _LOOSEST_CROP * side)


def with_found_faces(dataset: Dataset) -> Dataset:
    """Give each image its largest face's box, if there are no boxes and most are whole photos."""
    if dataset.boxes is not None:
        return dataset
    estimator = Estimator()

    def find(row: int, pixels: Pixels) -> tuple[bool, np.ndarray]:
        head = largest_head(estimator, pixels)
        return is_whole_photo(pixels, head), head.boxes[0]

    sample = dataset.subset(np.random.default_rng(0).permutation(len(dataset))[:_SAMPLE_SIZE])
    if np.mean([is_photo for is_photo, _ in sample.map_images(find)]) <= 0.5:
        return dataset
    return replace(dataset, boxes=np.array([box for _, box in dataset.map_images(find)]))
