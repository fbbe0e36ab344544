"""Real faces: a part of Pointing'04, to be quick. bench/two_stage_accuracy.py uses it all."""

import json

import numpy as np
import pytest

from fastpose import TwoStageClassifier
from fastpose.datasets import load_pointing04
from fastpose.evaluation.splits import random_folds
from fastpose.evaluation.two_stage_paper import SHIFTS, reproduce


@pytest.fixture(scope="module")
def dataset(data_folder):
    whole = load_pointing04(data_folder / "pointing04")
    return whole.subset((np.abs(whole.labels) <= (30, 30)).all(axis=1))


def test_stage_2_helps_with_strangers_and_stands_aside_for_familiar_faces(dataset):
    crops, poses, nodes = dataset.crops(), dataset.labels, dataset.crop_nodes()
    strangers = dataset.people % 3 == 0
    familiar = ~strangers & (random_folds(poses @ (1000, 1), 5, seed=0) == 0)
    known = ~strangers & ~familiar
    both, first = (
        TwoStageClassifier(mirror=True, refine=refine, components=256).fit(
            crops[known], poses[known], nodes[known], dataset.people[known]
        )
        for refine in ("graph", None)
    )

    def log_loss(model):
        is_true = (poses[strangers, None] == model.classes_).all(axis=2)
        return -np.log(model.predict_proba(crops[strangers])[is_true]).mean()

    assert both.weights_["strangers"]["stage 2"] > both.weights_["familiar"]["stage 2"]
    assert log_loss(both) < log_loss(first)
    assert both.score(crops[strangers], poses[strangers]) > 0.35
    alone = first.score(crops[familiar], poses[familiar])
    assert both.score(crops[familiar], poses[familiar]) > alone - 0.02 > 0.75


def test_the_papers_tables_and_figures_are_reproduced(dataset, tmp_path, capsys):
    small = dataset.subset((np.abs(dataset.labels) <= 15).all(axis=1) & (dataset.people < 7))
    reproduce(small, tmp_path)
    results = json.loads((tmp_path / "two-stage-paper.json").read_text())
    assert all(row == sorted(row) for row in results["table_1"].values())
    assert results["table_1"]["KDA"][0] > results["table_1"]["PCA"][0]
    by_pose = [value for row in results["table_2"].values() for value in row.values()]
    assert np.mean(by_pose) == pytest.approx(results["table_3"]["KDA + BG"])
    curve = results["figure_9"]["horizontal"]["Stage 1, p = 1"]
    assert curve[0] < curve[SHIFTS.index(0)] == pytest.approx(results["table_1"]["KDA"][0])
    assert f"{results['table_3']['Default']:.1f}" in capsys.readouterr().out
    assert len(list(tmp_path.glob("*.png"))) == 2
