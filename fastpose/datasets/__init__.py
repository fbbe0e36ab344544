"""Labelled images on disk, in the layouts that people keep them in."""

import os
from pathlib import Path

from fastpose.datasets.aflw import aflw_images, load_aflw
from fastpose.datasets.class_folders import load_class_folders
from fastpose.datasets.csv_files import load_csv
from fastpose.datasets.dataset import Dataset
from fastpose.datasets.faces import with_found_faces
from fastpose.datasets.pointing04 import load_pointing04, pointing04_images

__all__ = [
    "Dataset",
    "load_aflw",
    "load_class_folders",
    "load_csv",
    "load_dataset",
    "load_pointing04",
    "with_found_faces",
]


def load_dataset(path: str | os.PathLike[str]) -> Dataset:
    """Read a CSV file, or a folder of Pointing'04, AFLW2000, 300W-LP or class folders."""
    path = Path(path)
    if not path.is_dir():
        return load_csv(path)
    if pointing04_images(path):
        return load_pointing04(path)
    return load_aflw(path) if aflw_images(path) else load_class_folders(path)
