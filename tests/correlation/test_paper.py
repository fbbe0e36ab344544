import json

import pytest

from fastpose.classifiers.correlation import PAPER_SETTINGS
from fastpose.datasets import load_pointing04
from fastpose.evaluation import correlation_paper


@pytest.fixture(scope="module")
def level_heads(data_folder):
    dataset = load_pointing04(data_folder / "pointing04")
    return dataset.subset(dataset.labels[:, 1] == 0)


def test_the_default_reaches_90_percent_by_the_papers_protocol(level_heads):
    seven = level_heads.subset(level_heads.labels[:, 0] % 30 == 0)
    data = seven.crops(), seven.labels[:, 0], seven.people
    assert correlation_paper.class_accuracies({}, *data)[0].mean() >= 90
    assert correlation_paper.class_accuracies(PAPER_SETTINGS, *data)[0].mean() >= 80


def test_the_tables_are_printed_and_written(level_heads, tmp_path, monkeypatch, capsys):
    for name, value in {"VARIANTS": {}, "TUNING_TILTS": (0,), "REPEATS": 1}.items():
        monkeypatch.setattr(correlation_paper, name, value)
    correlation_paper.reproduce(level_heads.subset(level_heads.people <= 2), tmp_path)
    means = json.loads((tmp_path / "correlation-paper.json").read_text())["means"]
    assert f"{means['Default']['13 pans']:.1f}" in capsys.readouterr().out
    assert (tmp_path / "correlation-filters.png").exists()
