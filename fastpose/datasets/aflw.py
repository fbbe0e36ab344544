"""Folders in the format of AFLW2000 and 300W-LP (Zhu et al., 2016)."""

import os
import re
from pathlib import Path

import numpy as np
from tqdm import tqdm

from fastpose.datasets.dataset import Dataset, from_rotations
from fastpose.io.folders import find_files

_MOST_DEGREES = 99
_RENDERED = re.compile(r"(?P<photo>(AFW|HELEN|IBUG|LFPW)_.+)_\d+")


def aflw_images(folder: str | os.PathLike[str]) -> list[Path]:
    return [path for path in find_files([folder], [".jpg"]) if path.with_suffix(".mat").is_file()]


def load_aflw(folder: str | os.PathLike[str]) -> Dataset:
    """Read each .jpg that has a .mat, less those with an angle beyond 99°, as is standard.

    Boxes are tight round the 68 landmarks. 300W-LP's renderings of one photo are one person.
    """
    paths = np.array(aflw_images(folder))
    if not len(paths):
        raise ValueError(f"{folder} has no .jpg with a .mat beside it")
    progress = tqdm(paths, desc="Labels", unit="file", disable=None, leave=False)
    labels = np.array([_read_angles_and_box(path.with_suffix(".mat")) for path in progress])
    photos = [match["photo"] for path in paths if (match := _RENDERED.fullmatch(path.stem))]
    people = np.array(photos) if len(photos) == len(paths) else None
    kept = np.abs(labels[:, :3]).max(axis=1) <= _MOST_DEGREES
    if not kept.any():
        raise ValueError(f"every face in {folder} has an angle beyond {_MOST_DEGREES}°")
    return from_rotations(paths, labels[:, :3], labels[:, 3:], people).subset(kept)


def _read_angles_and_box(path: Path) -> np.ndarray:
    from scipy.io import loadmat

    try:
        with path.open("rb") as file:
            labels = loadmat(file, variable_names=("Pose_Para", "pt3d_68", "pt2d"))
        pitch, yaw, roll = np.degrees(labels["Pose_Para"].ravel()[:3])
        x, y = labels["pt3d_68" if "pt3d_68" in labels else "pt2d"][:2]
        values = np.array([yaw, pitch, roll, x.min(), y.min(), x.max(), y.max()], float)
    except Exception as error:  # SciPy raises many types for a damaged file.
        raise ValueError(f"cannot read Pose_Para and landmarks from {path}: {error!r}") from None
    if not np.isfinite(values).all():
        raise ValueError(f"{path} holds NaN or infinite labels")
    return values
