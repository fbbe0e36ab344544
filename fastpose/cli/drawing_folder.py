"""Where annotated copies go, without ever replacing anyone's own pictures."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from fastpose.cli.common import check_draw_folder
from fastpose.io.atomic import atomic_path
from fastpose.io.folders import absolute, common_folder, find_files
from fastpose.io.images import IMAGE_SUFFIXES
from fastpose.pixels import Pixels

_MARKER = ".fastpose-drawings"
_QUICK_TO_WRITE = (".jpg", ".jpeg", ".png", ".bmp", ".webp")


class DrawingFolder:
    """A folder whose layout repeats the inputs'. It holds no images but those drawn into it."""

    def __init__(self, folder: Path, inputs: Sequence[Path]) -> None:
        self._folder = folder.resolve()
        check_draw_folder(folder, inputs)
        if folder.is_dir() and not (folder / _MARKER).exists():
            for image in find_files([folder], IMAGE_SUFFIXES):
                raise ValueError(
                    f"--draw {folder} holds images, such as {image}: name a new folder"
                )
        self._root = common_folder(inputs)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _MARKER).touch()

    def save(self, picture: Pixels, source: Path) -> None:
        """Write the annotated copy of `source`. Formats that are slow to write gain `.jpg`."""
        target = self._folder / absolute(source).relative_to(self._root)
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
