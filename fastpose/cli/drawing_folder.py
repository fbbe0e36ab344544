"""Where annotated copies go, without ever replacing anyone's own pictures."""

import os
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from fastpose.io.atomic import atomic_path
from fastpose.io.folders import find_files
from fastpose.io.images import IMAGE_SUFFIXES
from fastpose.pixels import Pixels

_MARKER = ".fastpose-drawings"
_QUICK_TO_WRITE = (".jpg", ".jpeg", ".png", ".bmp", ".webp")


class DrawingFolder:
    """A folder whose layout repeats the inputs'. It holds no images but those drawn into it."""

    def __init__(self, folder: Path, inputs: Sequence[Path]) -> None:
        self._folder = folder.resolve()
        for path in inputs:
            if path.resolve().is_relative_to(self._folder):
                raise ValueError(f"--draw {folder} holds the input {path}: name another folder")
        if folder.is_dir() and not (folder / _MARKER).exists():
            for image in find_files([folder], IMAGE_SUFFIXES):
                raise ValueError(
                    f"--draw {folder} holds images, such as {image}: name a new folder"
                )
        roots = [_absolute(path if path.is_dir() else path.parent) for path in inputs]
        self._root = Path(os.path.commonpath(roots))
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _MARKER).touch()

    def save(self, picture: Pixels, source: Path) -> None:
        """Write the annotated copy of `source`. Formats that are slow to write gain `.jpg`."""
        target = self._folder / _absolute(source).relative_to(self._root)
        if target.suffix.lower() not in _QUICK_TO_WRITE:
            target = target.with_name(f"{target.name}.jpg")
        if target.is_symlink() or source.resolve().is_relative_to(self._folder):
            raise ValueError(f"drawing {target} could replace an input through a link")
        target.parent.mkdir(parents=True, exist_ok=True)
        save_picture(picture, target)


def save_picture(picture: Pixels, path: Path) -> None:
    """Write RGB pixels, whole or not at all, in the format that the suffix names."""
    with atomic_path(path) as partial:
        Image.fromarray(picture).save(partial, quality=92, compress_level=1)


def _absolute(path: Path) -> Path:
    """Without `..`, but with links left as they are named."""
    return Path(os.path.abspath(path))  # noqa: PTH100
