import numpy as np
import pytest

import fastpose
from training import sources, trials


@pytest.fixture(scope="module")
def faces(data_folder):
    return trials.well_labelled(sources.read_fairface(data_folder, "val"))


def test_fairface(faces):
    trial, estimator = trials.plain(faces), fastpose.Estimator()
    heads = trial.run(estimator)
    errors = trial.errors(heads)
    doubtful = heads.uncertainty > np.quantile(heads.uncertainty, 0.9)
    assert errors.mean() <= 1.5
    assert errors[doubtful].mean() >= 2 * errors[~doubtful].mean()
    assert heads.uncertainty.mean() == pytest.approx(errors.mean(), rel=0.2)
    assert np.mean(heads.confidence > 0.5) >= 0.98
    assert trial.errors(trial.run(estimator, faces.labels["box"])).mean() <= 1.75


def test_fairface_rolled(faces):
    trial = trials.plain(faces).rows(np.arange(1000))
    trial = trials.rolled(trial, np.random.default_rng(0).uniform(-45, 45, 1000))
    assert trial.errors(trial.run(fastpose.Estimator())).mean() <= 2


def test_scenes(data_folder):
    scenes = sources.read_scenes(data_folder, "val")
    found, false_alarms = trials.match_scenes(fastpose.Estimator(min_face=32), scenes, 40)
    assert np.mean(found > 0) >= 0.82
    assert len(false_alarms) <= 0.03 * len(scenes)
