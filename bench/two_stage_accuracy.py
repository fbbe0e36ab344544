"""The two-stage classifier's accuracy on Pointing'04, as docs/two-stage.md gives it.

python -m bench.two_stage_accuracy {splits,nodes}
"""

import argparse
import os
from pathlib import Path

import numpy as np

from fastpose import TwoStageClassifier
from fastpose.datasets import load_pointing04
from fastpose.evaluation.splits import person_folds, random_folds
from fastpose.evaluation.text_table import format_table

UNSEEN_BY_THE_ESTIMATOR = (5, 10, 15)


def measure(dataset, crops, tests, by_person, labelled_nodes=True, **settings):
    """Exact accuracy, mean absolute error and log loss over the masks in `tests`."""
    right, errors, losses = [], [], []
    for test in tests:
        training, truth = dataset.subset(~test), dataset.labels[test]
        model = TwoStageClassifier(mirror=True, **settings).fit(
            crops[~test],
            training.labels,
            nodes=training.crop_nodes() if labelled_nodes else None,
            groups=training.people if by_person else None,
        )
        is_true = (truth[:, None] == model.classes_).all(axis=2)
        right.extend((model.predict(crops[test]) == truth).all(axis=1))
        errors.extend(np.abs(model.predict_angles(crops[test]) - truth))
        losses.extend(-np.log(model.predict_proba(crops[test])[is_true]))
    return f"{np.mean(right):.1%}", f"{np.mean(errors):.2f}°", f"{np.mean(losses):.2f}"


def splits(dataset, crops):
    classes = np.unique(dataset.labels, axis=0, return_inverse=True)[1].ravel()
    for name, count in (("Random 5-fold", 5), ("Random halves", 2)):
        tests = random_folds(classes, count, 0) == np.arange(count)[:, None]
        yield name, *measure(dataset, crops, tests, False)
    tests = person_folds(dataset.people, 5) == np.arange(5)[:, None]
    for name, options in {
        "Unseen people": {},
        "Unseen people, grid nodes": {"labelled_nodes": False},
        "Unseen people, stage 1 alone": {"refine": None},
    }.items():
        yield name, *measure(dataset, crops, tests, True, **options)


def nodes(dataset, crops):
    tests = [np.isin(dataset.people, UNSEEN_BY_THE_ESTIMATOR)]
    for name, options in {
        "Stage 1 alone": {"refine": None},
        "Grid": {"labelled_nodes": False},
        "The bundled estimator's nodes": {"labelled_nodes": False, "graph": "face"},
        "The data set's model-labelled nodes": {},
    }.items():
        yield name, *measure(dataset, crops, tests, True, **options)


if __name__ == "__main__":
    tables = {"splits": splits, "nodes": nodes}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    table = tables[parser.parse_args().table]
    pointing = load_pointing04(Path(os.environ["FASTPOSE_DATA"], "pointing04"))
    rows = table(pointing, np.array(pointing.classifier_crops()))
    print(format_table(["", "Exact class", "Mean absolute error", "Log loss"], rows))
