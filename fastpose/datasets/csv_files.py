"""CSV files that list images with their labels or their boxes."""

import os
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

import numpy as np

from fastpose.datasets.dataset import Dataset, from_names, from_rotations
from fastpose.io.tables import Table, read_table

_FILE = {
    "file": (
        "path",
        "image",
        "filename",
        "filepath",
        "imagepath",
        "imagefile",
        "imagename",
        "img",
        "imgpath",
    )
}
_BOX_NAMES = {
    "x1": ("xmin", "left"),
    "y1": ("ymin", "top"),
    "x2": ("xmax", "right"),
    "y2": ("ymax", "bottom"),
    "x": (),
    "y": (),
    "width": ("w",),
    "height": ("h",),
}
_BOX: dict[str, list[str]] = {
    name: [prefix + other for prefix in ("", "box", "bbox", "face") for other in (name, *others)]
    for name, others in _BOX_NAMES.items()
} | {"z": []}
_LABELS = {
    **dict.fromkeys(("pan", "tilt", "yaw", "pitch", "roll"), ()),
    "label": ("class",),
    "person": ("subject", "personid", "subjectid", "participant"),
}
_CORNERS = ("x1", "y1", "x2", "y2")
_MOST_DEGREES = 360
_MOST_PIXELS = 1e6
_ENOUGH_TO_TELL_RADIANS = 10


def load_csv(path: str | os.PathLike[str]) -> Dataset:
    """Read a table with a row a face. Its files are relative to its own folder.

    Columns: `file`; then `yaw, pitch, roll`, or `pan[, tilt]`, or `yaw[, pitch]`, or `label`;
    and optionally `person` and a box.
    """
    table = read_table(path, _FILE | _LABELS | _BOX)
    paths = np.array(table.files("file", [table.path.parent]))
    table = table.without_empty_columns()
    boxes = _boxes(table) if _box_columns(table) else None
    people = _names(table.texts("person")) if table.has("person") else None
    if table.has("yaw", "pitch", "roll"):
        return from_rotations(paths, _angles(table, "yaw", "pitch", "roll"), boxes, people)
    if (
        table.has("roll")
        and table.has("yaw") != table.has("pitch")
        and not (table.has("pan") or table.has("tilt"))
    ):
        raise ValueError(f"{path} has a roll, so it needs both the columns yaw and pitch")
    for pair in (("pan", "tilt"), ("yaw", "pitch"), ("pan", "pitch"), ("yaw", "tilt")):
        if table.has(*pair):
            axes = pair if pair == ("yaw", "pitch") else ("pan", "tilt")
            return Dataset(paths, _angles(table, *pair), boxes, people, axes=axes)
    for axis in ("pan", "yaw"):
        if table.has(axis):
            return Dataset(paths, _angles(table, axis)[:, 0], boxes, people, axes=(axis,))
    if not table.has("label"):
        raise ValueError(f"{path} needs the columns pan and tilt, or yaw and pitch, or label")
    labels = [label.removeprefix("'") for label in table.texts("label")]  # a mark of text
    return from_names(paths, _names(labels), boxes, people)


def load_boxes(path: Path, folders: Sequence[Path]) -> dict[Path, np.ndarray]:
    """Read a detector's boxes, (N, 4) for each resolved file. A row may leave its box empty.

    Files are relative to the table's own folder, or else to one of `folders`.
    """
    table = read_table(path, _FILE | _BOX)
    if not (names := _box_columns(table)):
        raise ValueError(f"{path} needs the columns x1, y1, x2, y2, or x, y, width, height")
    filled = map(any, zip(*(table.columns[name] for name in names), strict=True))
    table = table.subset([row for row, has_box in enumerate(filled) if has_box])
    rows: dict[Path, list[int]] = {}
    for row, file in enumerate(table.files("file", [path.parent, *folders])):
        rows.setdefault(file.resolve(), []).append(row)
    boxes = _boxes(table)
    return {file: boxes[its_rows] for file, its_rows in rows.items()}


def _box_columns(table: Table) -> tuple[str, ...]:
    """The names of the box's columns. A width and height alone would be the image's."""
    for names in (_CORNERS, ("x1", "y1", "width", "height"), ("x", "y", "width", "height")):
        if table.has(*names):
            if "x" in names and table.has("z"):
                raise ValueError(
                    f"in {table.path}, x, y and z look like a position: rename them, "
                    "or if x and y are the box's corner, name them left and top"
                )
            return names
    if any(map(table.has, _CORNERS)):
        missing = ", ".join(name for name in _CORNERS if not table.has(name))
        raise ValueError(f"{table.path} has part of a box: it lacks {missing}")
    return ()


def _boxes(table: Table) -> np.ndarray:
    names = _box_columns(table)
    boxes = table.numbers(*names, limit=_MOST_PIXELS)
    if names != _CORNERS:
        boxes[:, 2:] += boxes[:, :2]
    sides = (boxes[:, 2:] - boxes[:, :2]).min(axis=1)
    if (sides <= 0).any():
        problem = "the box is empty or inverted; if it is x, y, width, height, name its columns so"
        raise table.error(int(np.argmax(sides <= 0)), problem)
    if (sides <= 1).any():
        problem = "the box is under a pixel across: give pixels, not fractions of the image"
        raise table.error(int(np.argmax(sides <= 1)), problem)
    return boxes


def _angles(table: Table, *names: str) -> np.ndarray:
    """Degrees from -180 to 180, since some sensors count from 0 to 360."""
    angles = table.numbers(*names, limit=_MOST_DEGREES)
    if np.abs(angles).max() <= np.pi and len(np.unique(angles % 1)) >= _ENOUGH_TO_TELL_RADIANS:
        raise ValueError(f"every angle in {table.path} is within ±π, like radians: give degrees")
    return angles - 360 * np.round(angles / 360)


def _names(cells: list[str]) -> np.ndarray:
    """Names that differ only in case or spacing are one name, spelt as it first was."""
    spellings: dict[str, str] = {}
    keys = (" ".join(normalize("NFKC", cell).casefold().split()) for cell in cells)
    return np.array(list(map(spellings.setdefault, keys, cells)))
