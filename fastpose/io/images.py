"""Image files to upright arrays, whole or decoded small and grey."""

from __future__ import annotations

import os
import re
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

MAX_PIXELS = 2**28  # 268 megapixels
IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".gif", ".pgm", ".ppm"}
    | {".webp", ".tif", ".tiff", ".avif", ".heic", ".heif", ".hif"}
)
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "WEBP", "TIFF", "AVIF", "HEIF")
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_DEEP_TILE = re.compile(r";16[BLN]|'RGB', 65535")
_SEPARATE_PLANES, _WHITE_IS_ZERO = 2, 0  # values of TIFF's tags
_pillow_limit_lock = threading.Lock()
if hasattr(os, "register_at_fork"):  # or a child could start with the lock held for ever
    os.register_at_fork(
        before=_pillow_limit_lock.acquire,
        after_in_parent=_pillow_limit_lock.release,
        after_in_child=_pillow_limit_lock.release,
    )

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


class ImageFileError(OSError, ValueError):
    """A file that is not a whole image within the limits. The message names the file."""


class ReducedImage(NamedTuple):
    """An upright image at 1 / `reduction` of its file's size, which is `height` by `width`."""

    pixels: np.ndarray
    reduction: int
    height: int
    width: int


def read_image(path: str | os.PathLike[str], colour: bool = True) -> np.ndarray:
    """Read an image file, upright: (H, W) if it is grey, otherwise (H, W, 3) RGB.

    Values are uint8, or the file's own uint16 or float32. Alpha is dropped. Without
    `colour`, a JPEG is decoded grey, in less than half the time.
    """
    with _opened(path) as image:
        if not colour:
            image.draft("L", image.size)
        return _decode(image, path)


def read_reduced(
    path: str | os.PathLike[str], most_reduction: Callable[[int, int], float]
) -> ReducedImage:
    """Read an image file as cheaply as its format allows, for analysis and not for display.

    A JPEG skips its colour and shrinks by 2, 4 or 8 as it is decoded, though by no more than
    `most_reduction(height, width)`. Other formats come as from `read_image`.
    """
    with _opened(path) as image:
        stored_width, stored_height = image.size
        sideways = image.format in ("JPEG", "MPO") and _orientation(image) in (5, 6, 7, 8)
        width, height = image.size[::-1] if sideways else image.size
        step = int(max(1, min(most_reduction(height, width), 8, width, height)))
        drafted = image.draft("L", (stored_width // step, stored_height // step))
        pixels = _decode(image, path)
        if drafted is None:
            return ReducedImage(pixels, 1, *pixels.shape[:2])
        return ReducedImage(pixels, round(stored_width / drafted[1][2]), height, width)


@contextmanager
def _opened(path: str | os.PathLike[str]) -> Iterator[ImageFile.ImageFile]:
    """Open a file that is within the pixel limit, and name it in any error from decoding."""
    with Path(path).open("rb") as file:
        try:
            with _without_pillow_limit():
                image = Image.open(file, formats=_FORMATS)
                count = image.width * image.height
            if count > MAX_PIXELS:
                raise ValueError(
                    f"{image.width}x{image.height} is past the limit of "
                    f"{MAX_PIXELS // 10**6} megapixels"
                )
            past_pillow_limit = count > (Image.MAX_IMAGE_PIXELS or 0)
            checks_again = image.format == "TIFF" and past_pillow_limit
            with _without_pillow_limit() if checks_again else nullcontext():
                yield image
        except UnidentifiedImageError:
            cause = "it is empty, damaged or not an image of a kind that fastpose reads"
            raise ImageFileError(f"cannot read {os.fspath(path)}: {cause}") from None
        except Exception as error:  # Decoders raise a dozen types for a damaged file.
            cause = str(error).strip() or type(error).__name__
            raise ImageFileError(f"cannot read {os.fspath(path)}: {cause}") from error


@contextmanager
def _without_pillow_limit() -> Iterator[None]:
    """Pillow's limit is below a phone's photos, but it is global and guards the caller too."""
    with _pillow_limit_lock:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def _orientation(image: Image.Image) -> int:
    try:
        return image.getexif().get(ExifTags.Base.Orientation, 1)
    except (SyntaxError, struct.error):  # The tags are damaged, but the picture may be whole.
        return 1


def _decode(file: ImageFile.ImageFile, path: str | os.PathLike[str]) -> np.ndarray:
    tags = getattr(file, "tag_v2", {})
    deep_colour = file.mode in ("RGB", "RGBA") and (
        16 in tags.get(ExifTags.Base.BitsPerSample, ())
        or any(_DEEP_TILE.search(str(tile.args)) for tile in file.tile)
    )
    if deep_colour and tags.get(ExifTags.Base.PlanarConfiguration) == _SEPARATE_PLANES:
        raise ValueError("its 16-bit colours are in separate planes: save them interleaved")
    if not (deep_colour and file.format == "PPM"):  # Pillow would loop over those in Python.
        file.load()
    if deep_colour:
        return _decode_deep_colour(path)
    turn = _TURNS.get(_orientation(file))
    image = file if turn is None else file.transpose(turn)
    if image.mode.startswith("I;16"):
        pixels = np.asarray(image).astype(np.uint16, copy=False)
        is_negative = tags.get(ExifTags.Base.PhotometricInterpretation) == _WHITE_IS_ZERO
        return ~pixels if is_negative else pixels
    if image.mode in ("I", "F"):
        return np.asarray(image, dtype=np.float32)
    image.info.pop("transparency", None)
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _decode_deep_colour(path: str | os.PathLike[str]) -> np.ndarray:
    """Pillow keeps the high byte of 16-bit colour, which leaves 10-bit sensor data black."""
    import cv2

    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    if pixels is None:
        raise ValueError("its 16-bit colour is damaged")
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
