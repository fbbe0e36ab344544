"""The options that choose what `train` and `evaluate` train."""

import argparse
import ast
from pathlib import Path
from typing import Any

import fastpose
from fastpose.cli.common import positive_float
from fastpose.datasets import Dataset

_CLASSIFIERS = {"two-stage": "TwoStageClassifier", "correlation": "CorrelationFilterClassifier"}


def add_method_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "data",
        type=Path,
        metavar="DATA",
        help="a CSV file, a folder of class folders, or Pointing'04, AFLW2000 or 300W-LP",
    )
    add("--method", choices=[*_CLASSIFIERS, "adapt"], help="what to train (default: two-stage)")
    add("--step", type=positive_float, metavar="DEG", help="bin the angles to this grid")
    add(
        "--mirror",
        action=argparse.BooleanOptionalAction,
        help="also train on mirror images (default: only for Pointing'04)",
    )
    add(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="any other setting of the classifier, such as subspace=pca; may be repeated",
    )


def has_classifier_options(arguments: argparse.Namespace) -> bool:
    return bool(arguments.step or arguments.set or arguments.mirror is not None)


def untrained_model(arguments: argparse.Namespace, dataset: Dataset) -> Any:
    """The classifier that the options describe, or the estimator to adapt."""
    if arguments.method == "adapt":
        if has_classifier_options(arguments):
            raise ValueError("--step, --mirror and --set are for classifiers, not --method adapt")
        return fastpose.Estimator()
    classifier = getattr(fastpose, _CLASSIFIERS[arguments.method or "two-stage"])
    mirror = dataset.mirror if arguments.mirror is None else arguments.mirror
    model, settings = classifier(mirror=mirror, step=arguments.step), dict(arguments.set)
    if unknown := settings.keys() - model.get_params():
        raise ValueError(f"there is no setting {min(unknown)}: try {', '.join(model.get_params())}")
    for name, value in settings.items():
        if isinstance(getattr(model, name), bool) and value not in (True, False):
            raise ValueError(f"{name} must be true or false, not {value!r}")
    return model.set_params(**settings)


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    try:
        return name, ast.literal_eval(value.capitalize())  # So true and none need no capital.
    except (ValueError, SyntaxError):
        return name, value
