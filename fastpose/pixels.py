"""Turns whatever a caller has into the 8-bit pixels that the kernels read."""

import os
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._kernels import resample

ImageLike: TypeAlias = ArrayLike | str | os.PathLike[str]
Pixels: TypeAlias = NDArray[np.uint8]

_UINT8 = np.dtype(np.uint8)
_VALUES_SAMPLED, _STRAY = 20_000, 1000  # one value in a thousand may be a stray
_CORNERS = ("x1 y1 x2 y2", "xmin ymin xmax ymax", "left top right bottom")


def as_pixels(image: ImageLike) -> Pixels:
    """An image as uint8, (H, W) or (H, W, 1, 3 or 4). A uint8 array is never copied.

    Other types are stretched from their darkest value to their brightest, stray pixels aside, which
    serves floats of any range and sensors of any depth. Integers within 0 to 255 stay as they are.
    """
    if type(image) is not np.ndarray:
        image = as_array(image, colour=False)
    _check_shape(image.shape)
    return image if image.dtype == _UINT8 else _to_eight_bits(image)


def _check_shape(shape: tuple[int, ...]) -> None:
    if not (len(shape) == 2 or (len(shape) == 3 and shape[2] in (1, 3, 4))):
        raise ValueError(
            f"an image must have shape (height, width) or (height, width, 1, 3 or 4), not {shape}"
        )
    if 0 in shape:
        raise ValueError(f"the image is empty: its shape is {shape}")


def as_array(image: ImageLike, colour: bool = True) -> NDArray[Any]:
    """An image at its own depth. Where `colour` is not needed, a JPEG file decodes faster."""
    if isinstance(image, str | os.PathLike):
        from .io.images import read_image

        return read_image(image, colour=colour)
    if image is None:
        raise TypeError("the image is None: was its file read successfully?")
    if hasattr(image, "getexif"):
        image = _as_seen(image)
    array = np.asarray(image)
    if array.ndim == 0:
        raise TypeError(f"an image must be a path or an array, not {type(image).__name__}")
    return array


def _as_seen(image: Any) -> Any:
    """A Pillow image upright and in colours, as its file would be read."""
    from PIL import ExifTags, ImageOps

    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    is_coded = image.mode in ("P", "PA", "LA", "CMYK", "YCbCr", "HSV")
    return image.convert("RGB") if is_coded else image


def _to_eight_bits(image: NDArray[Any]) -> Pixels:
    if image.dtype.kind not in "buif":
        raise TypeError(f"an image must hold real numbers, not {image.dtype}")
    if image.ndim == 3:
        image = image[:, :, :3]
    darkest, brightest = float(image.min()), float(image.max())
    if not abs(darkest) + abs(brightest) < 1e38:
        raise ValueError("the image holds NaN, infinite or huge values")
    if image.dtype.kind in "ui" and darkest >= 0 and brightest <= 255:
        return image.astype(np.uint8)
    # One dead or hot pixel must not squeeze the picture into a few levels.
    skip = int((image.size / _VALUES_SAMPLED) ** 0.5) + 1
    sample = np.sort(image[::skip, ::skip], axis=None)
    low, high = float(sample[sample.size // _STRAY]), float(sample[-1 - sample.size // _STRAY])
    if high > low:
        darkest, brightest = max(darkest, 2 * low - high), min(brightest, 2 * high - low)
    levels = np.subtract(image, darkest, dtype=np.result_type(image.dtype, np.float32))
    levels.clip(0, brightest - darkest, out=levels)
    levels /= (brightest - darkest) or 1
    levels *= 255
    return np.rint(levels, out=levels).astype(np.uint8)


def by_column_names(table: Any, layouts: tuple[str, ...]) -> Any:
    """A data frame's columns in the order of the first layout that it has, if it names them."""
    names = {name.lower(): name for name in table.columns if isinstance(name, str)}
    for layout in layouts if names else ():
        if set(layout.split()) <= set(names):
            return table[[names[name] for name in layout.split()]]
    if names:
        raise ValueError(f"the columns {', '.join(names)} must be named as {' or '.join(layouts)}")
    return table


def as_boxes(boxes: Any) -> NDArray[np.float64]:
    """One box or many, or None for none, as a checked, contiguous (N, 4) array."""
    if hasattr(boxes, "columns"):
        boxes = by_column_names(boxes, _CORNERS)
    try:
        array = np.asarray(() if boxes is None else boxes, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"boxes must be rows of four numbers, x1, y1, x2, y2: {error}") from None
    if array.shape == (4,) or array.shape[:1] == (0,):
        array = array.reshape(-1, 4)
    if array.ndim != 2 or array.shape[1] != 4:
        raise ValueError(f"boxes must have shape (N, 4), for x1, y1, x2, y2, not {array.shape}")
    resample.check_boxes(array)
    return array


def crop(image: ImageLike, box: ArrayLike | None, shape: tuple[int, int]) -> NDArray[np.float32]:
    """The grey (0 to 255) of a box, or of the whole image, averaged to (height, width).

    The box is x1, y1, x2, y2. Where it overhangs the image, the edge pixels repeat.
    """
    pixels = as_pixels(image)
    if len(shape) != 2 or min(shape) < 1 or max(shape) > resample.MAX_SIDE:
        raise ValueError(f"a crop's height and width must be 1 to {resample.MAX_SIDE}, not {shape}")
    boxes = [(0, 0, *pixels.shape[1::-1])] if box is None else as_boxes(box)
    if len(boxes) != 1:
        raise ValueError(f"a crop takes one box, not {len(boxes)}")
    left, top, right, bottom = boxes[0]
    out = np.empty(shape, np.float32)
    resample.crop(pixels, left, top, right, bottom, out)
    return out


def as_grey(image: ImageLike) -> NDArray[np.float32]:
    """An image as contiguous floats at its own size. A float array keeps its scale."""
    if not (isinstance(image, np.ndarray) and image.dtype.kind == "f"):
        pixels = as_pixels(image)
        return crop(pixels, None, (pixels.shape[0], pixels.shape[1]))
    _check_shape(image.shape)
    if not abs(image).max() < np.float64(1e15):  # squares must fit a float32
        raise ValueError("the image holds NaN, infinite or huge values")
    if image.ndim == 3:
        image = image[..., 0] if image.shape[2] == 1 else image[..., :3] @ (0.25, 0.5, 0.25)
    return np.ascontiguousarray(image, np.float32)
