"""The two classifiers that ship with the package."""

from pathlib import Path

import numpy as np
import pytest

import fastpose
from fastpose.estimation.rotations import pan_and_tilt_of, rotations_of
from fastpose.io.model_file import BUNDLED_FOLDER

NAMES = ("two-stage", "correlation")


def test_together_they_take_five_megabytes_at_most():
    assert sum(Path(BUNDLED_FOLDER, f"{name}.npz").stat().st_size for name in NAMES) <= 5e6


@pytest.mark.parametrize("name", NAMES)
def test_they_agree_with_the_estimator_on_a_photo(name, astronaut, target):
    found = fastpose.load(name).estimate(astronaut)
    np.testing.assert_allclose(found.angles[0], (found.heads.pan[0], found.heads.tilt[0]), atol=8)


@pytest.mark.parametrize(("name", "most_error"), [("two-stage", 4), ("correlation", 6.5)])
def test_they_follow_turned_heads_of_people_they_never_saw(name, most_error, data_folder):
    labels = dict(np.load(data_folder / "pointing04-labels.npz"))
    usable = (labels["split"] == "val") & (labels["spread"] < 8) & np.isfinite(labels["box"][:, 0])
    rows, model = np.flatnonzero(usable)[::4], fastpose.load(name)
    found = [
        model.estimate(data_folder / "pointing04" / image, box).angles[0]
        for image, box in zip(labels["image"][rows], labels["box"][rows], strict=True)
    ]
    assert np.abs(found - pan_and_tilt_of(rotations_of(labels["angles"][rows]))).mean() < most_error
