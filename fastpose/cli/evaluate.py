"""Cross-validate a method, or score a trained model, on labelled images.

With neither --method nor --model, data that has yaw, pitch and roll scores the bundled estimator,
and other data cross-validates the two-stage classifier.
"""

import argparse
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

import fastpose
from fastpose.cli.common import BUNDLED_CLASSIFIERS, positive_int
from fastpose.cli.methods import add_method_arguments, has_classifier_options, untrained_model
from fastpose.datasets import Dataset, load_dataset, load_pointing04, with_found_faces
from fastpose.evaluation import estimators
from fastpose.evaluation.report import Report
from fastpose.evaluation.splits import person_folds, random_folds

_PAPERS = {"two-stage": "two_stage_paper", "correlation": "correlation_paper"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_method_arguments(parser)
    add = parser.add_argument
    add("--split", choices=["person", "random"], help="default: by person, if people are known")
    add("--folds", type=positive_int, metavar="N", help="default: 5")
    add("--seed", type=int, default=0, help="of a random split")
    instead = parser.add_mutually_exclusive_group().add_argument
    instead("--model", help="score a saved model, or estimator, two-stage or correlation")
    instead("--paper", action="store_true", help="run the method's published experiments")
    add(
        "-o",
        "--output",
        type=Path,
        default=Path("fastpose-evaluation"),
        metavar="FOLDER",
        help="for the JSON and the figures (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.output.suffix.lower() in (".json", ".csv", ".png"):
        raise ValueError(f"-o names a folder for the scores and figures, not {arguments.output}")
    is_tuned = has_classifier_options(arguments) or arguments.split or arguments.folds
    if arguments.paper:
        if is_tuned or arguments.method == "adapt":
            raise ValueError("--paper takes only -o, and --method two-stage or correlation")
        dataset = load_pointing04(arguments.data)
        arguments.output.mkdir(parents=True, exist_ok=True)
        paper = import_module(f"fastpose.evaluation.{_PAPERS[arguments.method or 'two-stage']}")
        paper.reproduce(dataset, arguments.output)
        return 0
    if arguments.model and (is_tuned or arguments.method):
        raise ValueError("--model scores a model as it is: leave out the options for training")
    dataset = load_dataset(arguments.data)
    arguments.output.mkdir(parents=True, exist_ok=True)
    if arguments.model or (dataset.angles is not None and not (is_tuned or arguments.method)):
        title, report = _score(arguments.model or "estimator", dataset)
    else:
        title, report = _cross_validate(arguments, dataset)
    print(f"{title}\n\n{report.table()}\n", flush=True)
    print("Wrote", " and ".join(map(str, report.write(arguments.output, title))))
    return 0


def _score(name: str, dataset: Dataset) -> tuple[str, Report]:
    model = fastpose.load(name)
    title = f"Model: {Path(name).name}"
    if isinstance(model, fastpose.Estimator):
        return title, estimators.score(model, dataset)
    from fastpose.evaluation import classifiers

    dataset = dataset.labelled_by(model.axes_)
    if name not in BUNDLED_CLASSIFIERS:
        dataset = with_found_faces(dataset) if model.framing_ else dataset
        if dataset.boxes is None:
            return title, classifiers.score(model, dataset, dataset.classifier_crops())
    return title, classifiers.score_photos(model, dataset)


def _cross_validate(arguments: argparse.Namespace, dataset: Dataset) -> tuple[str, Report]:
    model = untrained_model(arguments, dataset)
    folds, by_person = _deal(arguments, dataset, getattr(model, "step", None))
    if arguments.method == "adapt":
        reports = estimators.cross_validate(model, dataset, folds)
    else:
        from fastpose.evaluation import classifiers

        reports = classifiers.cross_validate(model, with_found_faces(dataset), folds, by_person)
    count = len(np.unique(folds))
    shown = tqdm(reports, "Folds", count, leave=False, unit="fold", disable=None)
    split = "by person" if by_person else "at random"
    title = f"Method: {arguments.method or 'two-stage'}, {count} folds split {split}"
    return title, Report.of_folds(list(shown))


def _deal(arguments: argparse.Namespace, dataset: Dataset, step: Any) -> tuple[np.ndarray, bool]:
    """Each face's fold, and whether the split is by person."""
    from fastpose.classifiers.labels import encode_labels

    count, people = arguments.folds or 5, dataset.people
    if count < 2:
        raise ValueError("--folds must be at least 2")
    if arguments.seed < 0:
        raise ValueError("--seed must not be negative")
    if people is not None and len(np.unique(people)) > 1 and arguments.split != "random":
        return person_folds(people, count), True
    if arguments.split == "person":
        raise ValueError("a split by person needs a person column that names two people or more")
    classes = encode_labels(dataset.labels, step).indices
    return random_folds(classes, count, arguments.seed), False
