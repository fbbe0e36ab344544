"""The experiment of Ziou et al. (2015), on Pointing'04 in place of CMU PIE."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from fastpose.classifiers.correlation import PAPER_SETTINGS, CorrelationFilterClassifier
from fastpose.datasets import Dataset
from fastpose.evaluation.splits import person_folds, random_folds
from fastpose.evaluation.text_table import format_table

REPEATS = 10
PERSON_FOLDS = 5
SEVEN_PANS = tuple(range(-90, 91, 30))
THIRTEEN_PANS = tuple(range(-90, 91, 15))
# The defaults were chosen on these tilts, which leaves tilt 0 as a test.
TUNING_TILTS = (-30, -15, 15, 30)

METHODS: dict[str, dict[str, Any]] = {
    "Default": {},
    "Default with mirrors": {"mirror": True},
    "The paper's form": PAPER_SETTINGS,
}
VARIANTS: dict[str, dict[str, Any]] = {
    'decision="origin"': {"decision": "origin"},
    'decision="psr"': {"decision": "psr"},
    'channels="codes"': {"channels": "codes"},
    "margin=0": {"margin": 0},
    "sigma=0": {"sigma": 0},
    "calibrate=False": {"calibrate": False},
}


def reproduce(dataset: Dataset, output_folder: Path) -> dict[str, Any]:
    """Print the tables, and write them as JSON beside a picture of the filters."""
    if dataset.people is None or dataset.labels.ndim != 2:
        raise ValueError("the paper's experiment needs Pointing'04, with its people and poses")
    dataset = dataset.subset(np.isin(dataset.labels[:, 1], (0, *TUNING_TILTS)))
    crops = dataset.crops()

    def accuracies(settings: dict[str, Any], pans: tuple[int, ...], tilt: int = 0) -> np.ndarray:
        rows = (dataset.labels[:, 1] == tilt) & np.isin(dataset.labels[:, 0], pans)
        part = dataset.subset(rows)
        if len(np.unique(part.labels[:, 0])) < len(pans) or part.people is None:
            raise ValueError(f"the paper's experiment needs the pans {pans} at tilt {tilt}")
        return class_accuracies(settings, crops[rows], part.labels[:, 0], part.people)

    by_class, means = {}, {}
    for name, settings in tqdm((METHODS | VARIANTS).items(), disable=None, leave=False):
        seven, thirteen = accuracies(settings, SEVEN_PANS), accuracies(settings, THIRTEEN_PANS)
        tuning = [accuracies(settings, SEVEN_PANS, tilt)[0] for tilt in TUNING_TILTS]
        means[name] = {
            "7 pans": seven[0].mean(),
            "7 pans, by person": seven[1].mean(),
            "13 pans": thirteen[0].mean(),
            "13 pans, by person": thirteen[1].mean(),
            "7 pans, other tilts": np.mean(tuning),
        }
        if name in METHODS:
            columns = (f"{pan}°" for pan in SEVEN_PANS)
            by_class[name] = {"Mean": seven[0].mean(), **dict(zip(columns, seven[0], strict=True))}

    _print_table(f"Accuracy (%) at tilt 0 over {REPEATS} two-fold splits, by pan", by_class)
    _print_table("Mean accuracy (%); each setting is changed alone from the default", means)
    results = {"by_class": by_class, "means": means}
    (output_folder / "correlation-paper.json").write_text(json.dumps(results, indent=2) + "\n")
    _draw_filters(dataset, crops, output_folder / "correlation-filters.png")
    return results


def class_accuracies(
    settings: dict[str, Any], crops: np.ndarray, pans: np.ndarray, people: np.ndarray
) -> np.ndarray:
    """Each class's accuracy in percent: one row over random halves, and one for unseen people."""

    def hits(folds: np.ndarray) -> np.ndarray:
        right = np.empty(len(pans))
        for fold in np.unique(folds):
            test = folds == fold
            model = CorrelationFilterClassifier(**settings).fit(crops[~test], pans[~test])
            right[test] = model.predict(crops[test]) == pans[test]
        return right

    halves = np.mean([hits(random_folds(pans, 2, seed)) for seed in range(REPEATS)], axis=0)
    both = np.array([halves, hits(person_folds(people, PERSON_FOLDS))])
    return 100 * np.array([both[:, pans == pan].mean(axis=1) for pan in np.unique(pans)]).T


def _print_table(title: str, rows: dict[str, dict[str, Any]]) -> None:
    header = ["", *next(iter(rows.values()))]
    table = format_table(header, ([name, *row.values()] for name, row in rows.items()))
    print(f"{title}\n\n{table}\n")


def _draw_filters(dataset: Dataset, crops: np.ndarray, path: Path) -> None:
    """Show the response to a face at 30 degrees that was left out of training."""
    pans, tilts = dataset.labels.T
    rows = np.flatnonzero((tilts == 0) & np.isin(pans, SEVEN_PANS))
    shown = rows[pans[rows] == 30][0]
    rows = rows[rows != shown]
    CorrelationFilterClassifier().fit(crops[rows], pans[rows]).plot(crops[shown]).savefig(path)
