"""A model's answers beside the truth, as a table, JSON and an error map."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fastpose.estimation.rotations import angle_errors
from fastpose.evaluation.text_table import format_table


@dataclass(frozen=True)
class Report:
    """One row a face. A classifier has `predicted`; whatever gives angles has `errors`."""

    poses: np.ndarray  # the true classes, or the true pan and tilt on a grid
    predicted: np.ndarray | None
    errors: dict[str, np.ndarray]  # absolute degrees, by angle
    folds: np.ndarray | None = None

    @classmethod
    def of_folds(cls, reports: Sequence["Report"]) -> "Report":
        """Join the reports of a cross-validation."""
        predicted = [report.predicted for report in reports if report.predicted is not None]
        return cls(
            np.concatenate([report.poses for report in reports]),
            np.concatenate(predicted) if predicted else None,
            {
                axis: np.concatenate([report.errors[axis] for report in reports])
                for axis in reports[0].errors
            },
            np.repeat(range(len(reports)), [len(report.poses) for report in reports]),
        )

    def scores(self, rows: Any = slice(None)) -> dict[str, Any]:
        """Accuracies in percent and mean absolute errors in degrees, over some or all rows."""
        scores: dict[str, Any] = {"faces": len(self.poses[rows])}
        return scores | {name: float(values[rows].mean()) for name, values in self._by_face.items()}

    def table(self) -> str:
        scores = {f"Fold {fold}": row for fold, row in enumerate(self._fold_scores(), 1)}
        scores["All"] = self.scores()
        header = ["", *map(_heading, scores["All"])]
        return format_table(
            header,
            (
                [name, *(f"{v:.2f}" if key.endswith("error") else v for key, v in row.items())]
                for name, row in scores.items()
            ),
        )

    def write(self, folder: Path, title: str) -> list[Path]:
        """Write the scores as JSON, and the error map, and return their paths."""
        from fastpose.evaluation.error_map import plot_error_map

        by_face = self._by_face
        poses, pose_of_face = np.unique(self.poses, axis=0, return_inverse=True)
        by_pose = [
            {"pose": pose, **self.scores(pose_of_face.ravel() == index)}
            for index, pose in enumerate(poses.tolist())
        ]
        scores = {"title": title, **self.scores(), "folds": self._fold_scores(), "poses": by_pose}
        paths = [folder / "scores.json", folder / "error-map.png"]
        paths[0].write_text(json.dumps(scores, indent=2) + "\n")
        errors = by_face["mean_error"] if self.predicted is None else by_face["accuracy"] == 0
        plot_error_map(self.poses, errors, paths[1], title)
        return paths

    def _fold_scores(self) -> list[dict[str, Any]]:
        folds = () if self.folds is None else np.unique(self.folds)
        return [self.scores(self.folds == fold) for fold in folds]

    @cached_property
    def _by_face(self) -> dict[str, np.ndarray]:
        values = {}
        if self.predicted is not None:
            steps = _grid_steps(self.poses, self.predicted)
            values["accuracy"] = 100.0 * (steps == 0)
            if self.errors:
                values["neighbour_accuracy"] = 100.0 * (steps <= 1)
        values |= {f"{axis}_error": errors for axis, errors in self.errors.items()}
        if self.errors:
            values["mean_error"] = np.mean(list(self.errors.values()), axis=0)
        return values


def errors_by_axis(
    axes: Sequence[str], truth: np.ndarray, found: np.ndarray
) -> dict[str, np.ndarray]:
    """Absolute errors in degrees for each named column."""
    errors = angle_errors(found.reshape(-1, len(axes)), truth.reshape(-1, len(axes)))
    return dict(zip(axes, errors.T, strict=True))


def _grid_steps(truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """How many rows or columns of the pose grid, which may be uneven, lie between two poses."""
    both = np.concatenate([truth, predicted]).reshape(2 * len(truth), -1)
    ranks = np.array([np.unique(axis, return_inverse=True)[1] for axis in both.T])
    return np.abs(ranks[:, : len(truth)] - ranks[:, len(truth) :]).max(axis=0)


def _heading(key: str) -> str:
    headings = {"faces": "Faces", "accuracy": "Exact %", "neighbour_accuracy": "Within a step %"}
    return headings.get(key) or f"{key.replace('_', ' ').capitalize()} °"
