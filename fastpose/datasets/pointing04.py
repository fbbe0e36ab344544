"""The Pointing'04 Head Pose Image Database (Gourier, Hall and Crowley, 2004)."""

from __future__ import annotations

import os
import re
from pathlib import Path

import numpy as np

from fastpose.datasets.dataset import Dataset

_NAME = re.compile(r"person(?:ne)?(?P<person>\d\d)\d{3}(?P<tilt>[+-]\d+)(?P<pan>[+-]\d+)\.jpg")
_LEAST_SIDE = 100  # A few published boxes are far too small: one is 17 pixels high.


def pointing04_images(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("Person*/*.jpg") if _NAME.fullmatch(path.name))


def load_pointing04(folder: str | os.PathLike[str]) -> Dataset:
    """Read the database as published: labels are (pan, tilt) and people are numbered from 1.

    Nodes come from a file `<folder>-labels.npz` beside the folder, if there is one.
    """
    folder = Path(folder)
    paths = pointing04_images(folder)
    if not paths:
        raise ValueError(
            f"{folder} has no Pointing'04 images, such as Person01/person01146+0+0.jpg"
        )
    names = [match for path in paths if (match := _NAME.fullmatch(path.name))]
    centres_and_heights = np.array([_read_box(path.with_suffix(".txt")) for path in paths])
    centres = centres_and_heights[:, :2]
    halves = np.maximum(centres_and_heights[:, 2:], _LEAST_SIDE) / 2
    return Dataset(
        paths=np.array(paths),
        labels=np.array([(float(name["pan"]), float(name["tilt"])) for name in names]),
        boxes=np.hstack([centres - halves, centres + halves]),
        people=np.array([int(name["person"]) for name in names]),
        nodes=_read_nodes(folder, paths),
        mirror=True,
    )


def _read_box(path: Path) -> tuple[int, int, int]:
    """Centre and height. The width is dropped because it hints at the pose."""
    try:
        x, y, _, height = map(int, path.read_bytes().split()[-4:])
    except ValueError:
        raise ValueError(f"{path} should end with the face's centre, width and height") from None
    return x, y, height


def _read_nodes(folder: Path, paths: list[Path]) -> np.ndarray | None:
    labels_path = Path(f"{folder.absolute()}-labels.npz")
    if not labels_path.exists():
        return None
    with np.load(labels_path) as labels:
        nodes = dict(
            zip((Path(name).name for name in labels["image"]), labels["nodes"], strict=True)
        )
    if missing := [path for path in paths if path.name not in nodes]:
        raise ValueError(f"{labels_path} has no nodes for {missing[0]}")
    return np.array([nodes[path.name] for path in paths])
