"""Checks a batch's images and boxes, and names the image that is at fault."""

import os
from collections.abc import Callable, Iterable
from copy import deepcopy
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..pixels import ImageLike, as_boxes
from .heads import Doubles

Result = TypeVar("Result")

NO_BOXES = np.empty((0, 4))


def as_list(images: Iterable[ImageLike], name: str) -> list[ImageLike]:
    if isinstance(images, str | os.PathLike):
        raise TypeError(f"{name} must be a list of images, not one path")
    if (
        isinstance(images, np.ndarray)
        and images.dtype.kind in "buif"
        and (images.ndim == 2 or (images.ndim == 3 and images.shape[2] in (1, 3, 4)))
    ):
        raise ValueError(f"{name} must be a list of images, but shape {images.shape} is one image")
    return gather(images)


def flatten_boxes(boxes: Iterable[ArrayLike], image_count: int) -> tuple[Doubles, NDArray[np.intp]]:
    """All the boxes, and the image of each."""
    is_table = getattr(boxes, "ndim", 0) == 2
    entries: Any = boxes if is_table else gather(boxes)
    if len(entries) != image_count:
        raise ValueError(f"there are {image_count} images but {len(entries)} entries of boxes")
    if is_table:
        return as_boxes(boxes), np.arange(image_count)
    checked = for_each(as_boxes, entries, 0, image_count)
    counts = [len(entry) for entry in checked]
    return np.concatenate([NO_BOXES, *checked]), np.repeat(np.arange(image_count), counts)


def for_each(
    work: Callable[[Any], Result], items: list[Any], start: int, stop: int
) -> list[Result]:
    """`work` of each item from `start` to `stop`. An error gains the number of its image."""
    results: list[Result] = []
    try:
        for item in items[start:stop]:
            results.append(work(item))
    except (TypeError, ValueError) as error:
        if type(error) not in (TypeError, ValueError):  # a file's own error names it
            raise
        raise type(error)(f"image {start + len(results)}: {error}") from error
    return results


def gather(items: Iterable[Any]) -> list[Any]:
    """A stream may hand over the same buffer each time, refilled, so its items are copied."""
    if isinstance(items, list | tuple | np.ndarray):
        return list(items)
    return [deepcopy(item) for item in items]
