"""Reads the labelled faces and the scenes from the data folder."""

import csv
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

# Parts of the training splits that no model sees: settings and calibrations are chosen on them.
FACES_HELD_OUT = slice(None, None, 32)
SCENES_HELD_OUT = slice(None, None, 8)


class Faces(NamedTuple):
    images: list[np.ndarray]
    labels: dict[str, np.ndarray]


class Scene(NamedTuple):
    image: np.ndarray
    faces: np.ndarray  # (N, 5): YuNet's x1, y1, x2, y2 and score


def _decode(data: bytes) -> np.ndarray:
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE)


def _part(count: int, split: str, held_out: slice) -> np.ndarray:
    """The rows of "train", of "held-out" (both from the training split) or of "val"."""
    rows = np.arange(count)
    return {"train": np.delete(rows, held_out), "held-out": rows[held_out], "val": rows}[split]


def _labels(path: Path, split: str, held_out: slice) -> dict[str, np.ndarray]:
    labels = dict(np.load(path))
    del labels["node_names"]
    rows = np.flatnonzero(labels["split"] == ("val" if split == "val" else "train"))
    rows = rows[_part(len(rows), split, held_out)]
    return {name: column[rows] for name, column in labels.items()}


def read_node_names(data: Path) -> list[str]:
    return np.load(data / "fairface/labels.npz")["node_names"].tolist()


def read_fairface(data: Path, split: str) -> Faces:
    labels = _labels(data / "fairface/labels.npz", split, FACES_HELD_OUT)
    archives = {name: zipfile.ZipFile(data / "fairface" / name) for name in set(labels["archive"])}
    places = zip(labels["archive"], labels["image"], strict=True)
    return Faces([_decode(archives[archive].read(name)) for archive, name in places], labels)


def read_pointing(data: Path, split: str) -> Faces:
    labels = _labels(data / "pointing04-labels.npz", split, slice(0))
    return Faces([_decode((data / "pointing04" / n).read_bytes()) for n in labels["image"]], labels)


def read_scenes(data: Path, split: str) -> list[Scene]:
    faces = defaultdict(list)
    with (data / "scenes/faces.csv").open() as file:
        for name, *numbers in list(csv.reader(file))[1:]:
            faces[name].append([float(number) for number in numbers])
    paths = sorted((data / "scenes").glob("val*.zip" if split == "val" else "train*.zip"))
    members = [
        (zipped, name) for zipped in map(zipfile.ZipFile, paths) for name in zipped.namelist()
    ]
    return [
        Scene(_decode(zipped.read(name)), np.array(faces[name]).reshape(-1, 5))
        for zipped, name in (members[row] for row in _part(len(members), split, SCENES_HELD_OUT))
    ]


def tight_boxes(nodes: np.ndarray) -> np.ndarray:
    """Boxes from brows to chin: round every node but the first, the forehead."""
    return np.concatenate([nodes[:, 1:].min(1), nodes[:, 1:].max(1)], 1) + 0.5
