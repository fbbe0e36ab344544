import json

from fastpose.datasets import load_pointing04
from fastpose.evaluation import correlation_paper


def test_the_default_reaches_90_percent_by_the_papers_protocol(
    data_folder, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(correlation_paper, "VARIANTS", {})
    monkeypatch.setattr(correlation_paper, "TUNING_TILTS", (15,))
    correlation_paper.reproduce(load_pointing04(data_folder / "pointing04"), tmp_path)
    means = json.loads((tmp_path / "correlation-paper.json").read_text())["means"]
    assert means["Default"]["7 pans"] >= 90
    assert 80 < means["The paper's form"]["7 pans"] < means["Default"]["7 pans"]
    assert f"{means['Default']['13 pans']:.1f}" in capsys.readouterr().out
    assert (tmp_path / "correlation-filters.png").exists()
