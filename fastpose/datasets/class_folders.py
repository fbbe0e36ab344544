"""A folder with a subfolder of crops for each class."""

import os

import numpy as np

from fastpose.datasets.dataset import Dataset, from_names
from fastpose.io.folders import find_files
from fastpose.io.images import IMAGE_SUFFIXES

_SPLITS = {"train", "training", "val", "valid", "validation", "dev", "test", "testing"}


def load_class_folders(folder: str | os.PathLike[str]) -> Dataset:
    """Label each image with its subfolder's name: a word, an angle, or a pan and a tilt."""
    paths = list(find_files([folder], IMAGE_SUFFIXES))
    places = [path.relative_to(folder).parts for path in paths]
    if not paths:
        raise ValueError(f"{folder} holds no images")
    if loose := [path for path, place in zip(paths, places, strict=True) if len(place) < 2]:
        raise ValueError(
            f"{loose[0]} is not in a class folder: put each class's images in a subfolder, "
            "or give a CSV file of labels"
        )
    names = [place[0] for place in places]
    distinct = sorted(set(names))
    if len(distinct) == 1 or _SPLITS.issuperset(map(str.lower, distinct)):
        raise ValueError(
            f"{folder} would have just the classes {distinct}: "
            "name the folder that holds the class folders, or a CSV file of labels"
        )
    return from_names(np.array(paths), np.array(names), None, None)
