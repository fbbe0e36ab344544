"""The experiments of Wu and Trivedi (2005), on Pointing'04 in place of their own images."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from tqdm import tqdm

from fastpose.classifiers.two_stage import PAPER_SETTINGS, TwoStageClassifier
from fastpose.classifiers.two_stage.neighbours import grid_steps
from fastpose.datasets import Dataset
from fastpose.evaluation.error_map import mean_by_pose, plot_error_map
from fastpose.evaluation.splits import random_folds
from fastpose.evaluation.text_table import format_table

SIDES = (1, 3, 5)
SHIFTS = (-16, -8, -6, -4, -2, 0, 2, 4, 6, 8, 16)
DIMENSIONS = {"pca": 64, "mda": 24, "kpca": 64, "kda": 24}
PUBLISHED_TABLE_1 = {
    "PCA": (36.4, 86.6, 96.9),
    "MDA": (40.1, 88.0, 97.3),
    "KPCA": (42.0, 90.2, 99.2),
    "KDA": (50.3, 94.0, 97.9),
}
PUBLISHED_TABLE_3 = {
    "KDA + BG": 75.4,
    "PCA + MDA": 43.1,
    "MDA + MDA": 44.0,
    "KPCA + MDA": 47.3,
    "KDA + MDA": 53.4,
}


class Halves:
    """One random half of each pose to train on, with its mirror images, and one to test on."""

    def __init__(self, dataset: Dataset) -> None:
        classes = np.unique(dataset.labels, axis=0, return_inverse=True)[1].ravel()
        if np.bincount(classes).min() < 2:
            raise ValueError("the paper's experiments need at least two images of every pose")
        tested = random_folds(classes, 2, seed=0) == 0
        self.training, self.test = dataset.subset(~tested), dataset.subset(tested)
        self.training_crops, self.test_crops = self.training.crops(), self.test.crops()

    def fit(self, **settings: Any) -> TwoStageClassifier:
        model = TwoStageClassifier(mirror=self.training.mirror, **settings)
        return model.fit(self.training_crops, self.training.labels, self.training.crop_nodes())

    def within(self, model: TwoStageClassifier, predicted: np.ndarray, side: int = 1) -> np.ndarray:
        """Whether each true pose is among the side × side round the predicted one."""
        found, true = (
            (poses[:, None] == model.classes_).all(axis=2).argmax(axis=1)
            for poses in (predicted, model.snap(self.test.labels))
        )
        return grid_steps(model.classes_)[found, true] <= side // 2


def reproduce(dataset: Dataset, output_folder: Path) -> dict[str, Any]:
    """Print Tables 1 to 3, draw Figures 8 and 9, and write all the numbers as JSON."""
    if dataset.labels.ndim != 2 or dataset.boxes is None:
        raise ValueError("the paper's experiments need Pointing'04, with its poses and boxes")
    halves = Halves(dataset)
    crops, truth = halves.test_crops, halves.test.labels
    published = PAPER_SETTINGS | {"folds": 0}  # its decisions need no learnt weights
    table_1, table_3 = {}, {}
    for subspace, size in tqdm(DIMENSIONS.items(), "Subspaces", disable=None, leave=False):
        settings = published | {"subspace": subspace, "dimensions": size, "refine": "mda"}
        model, name = halves.fit(**settings), subspace.upper()
        coarse = model.predict_coarse(crops)
        table_1[name] = [100 * halves.within(model, coarse, side).mean() for side in SIDES]
        table_3[f"{name} + MDA"] = 100 * model.score(crops, truth)

    model, default = halves.fit(**published), halves.fit()
    right = halves.within(model, model.predict(crops))
    table_3 |= {"KDA + BG": 100 * right.mean(), "Default": 100 * default.score(crops, truth)}
    pans, tilts, table_2 = mean_by_pose(truth, 100 * right)
    missed = ~halves.within(model, model.predict_coarse(crops), 3)
    plot_error_map(truth, missed, output_folder / "two-stage-errors.png", "Stage 1 (KDA), p = 3")
    shifted = _shift_accuracies(halves, model, default)
    _draw_shifts(shifted, output_folder / "two-stage-shifts.png")

    results = {
        "nodes": "grid" if dataset.nodes is None else "face",
        "table_1": table_1,
        "table_2": {
            f"{tilt:g}": {f"{pan:g}": x for pan, x in zip(pans, row, strict=True) if x == x}
            for tilt, row in zip(tilts[::-1], table_2[::-1], strict=True)
        },
        "table_3": table_3,
        "figure_9": {"shifts": SHIFTS, **shifted},
    }
    (output_folder / "two-stage-paper.json").write_text(json.dumps(results, indent=2) + "\n")
    _print_tables(results, [f"{pan:g}" for pan in pans])
    return results


def _shift_accuracies(
    halves: Halves, published: TwoStageClassifier, default: TwoStageClassifier
) -> dict[str, dict[str, list[float]]]:
    accuracies: dict[str, dict[str, list[float]]] = {}
    for direction, (x, y) in {"horizontal": (1, 0), "vertical": (0, 1)}.items():
        curves = accuracies[direction] = {}
        for crops in halves.test.shifted_crops([(x * shift, y * shift) for shift in SHIFTS]):
            coarse = published.predict_coarse(crops)
            for name, right in {
                "Stage 1, p = 3": halves.within(published, coarse, 3),
                "Stage 1, p = 1": halves.within(published, coarse),
                "KDA + BG": halves.within(published, published.predict(crops)),
                "Default": halves.within(default, default.predict(crops)),
            }.items():
                curves.setdefault(name, []).append(100 * right.mean())
    return accuracies


def _draw_shifts(accuracies: dict[str, dict[str, list[float]]], path: Path) -> None:
    figure = Figure(figsize=(9, 6), layout="constrained")
    rows = figure.subplots(2, 2, sharex=True)
    for (absolute, relative), (direction, curves) in zip(rows, accuracies.items(), strict=True):
        for (name, curve), marker in zip(curves.items(), "xos^", strict=True):
            absolute.plot(SHIFTS, curve, marker=marker, label=name)
            relative.plot(SHIFTS, np.divide(curve, curve[SHIFTS.index(0)] or np.nan), marker=marker)
        label = f"{direction.capitalize()} shift (pixels)"
        absolute.set(xlabel=label, ylabel="Accuracy (%)", ylim=(0, 102))
        relative.set(xlabel=label, ylabel="Relative to no shift", ylim=(0, None))
    figure.legend(*rows[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.savefig(path, dpi=90)


def _print_tables(results: dict[str, Any], pans: list[str]) -> None:
    def show(title: str, header: list[Any], rows: Any) -> None:
        print(f"{title}\n\n{format_table(header, rows)}\n")

    print(f"Random halves, with {results['nodes']} nodes. The paper's figures are for its data.\n")
    show(
        "Table 1: true pose within p × p of stage 1's (%), and the paper's figure",
        ["Subspace", *(f"p = {side}" for side in SIDES)],
        (
            [name, *map("{:.1f} ({})".format, row, PUBLISHED_TABLE_1[name])]
            for name, row in results["table_1"].items()
        ),
    )
    show(
        "Table 2: accuracy (%) of KDA and bunch graphs at each pose",
        ["Tilt, pan", *pans],
        (
            [tilt, *(f"{row[pan]:.0f}" if pan in row else "" for pan in pans)]
            for tilt, row in results["table_2"].items()
        ),
    )
    show(
        "Table 3: accuracy (%) of each refinement",
        ["Stages", "Here", "Paper"],
        ([name, x, PUBLISHED_TABLE_3.get(name, "")] for name, x in results["table_3"].items()),
    )
    for direction in ("horizontal", "vertical"):
        curves = results["figure_9"][direction]
        rows = ([name, *curve] for name, curve in curves.items())
        show(f"Figure 9: accuracy (%) by {direction} shift in pixels", ["", *SHIFTS], rows)
