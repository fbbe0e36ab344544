"""Train a classifier on labelled images, or adapt the bundled estimator to them, and save it."""

import argparse
from pathlib import Path

from fastpose.cli.common import working
from fastpose.cli.methods import add_method_arguments, untrained_model
from fastpose.datasets import load_dataset, with_found_faces


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_method_arguments(parser)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="MODEL.npz", help="the file to write"
    )


def run(arguments: argparse.Namespace) -> int:
    output = arguments.output
    if output.suffix != ".npz":
        raise ValueError(f"a model's file name ends in .npz, unlike {output}")
    dataset = load_dataset(arguments.data)
    model = untrained_model(arguments, dataset)
    output.parent.mkdir(parents=True, exist_ok=True)
    if arguments.method == "adapt":
        from fastpose.evaluation.estimators import adapt

        with working("Adapting"):
            model = adapt(model, dataset)
        summary = f"Adapted the estimator to {len(dataset)} images"
    else:
        from fastpose.evaluation.classifiers import fit, training_crops

        dataset = with_found_faces(dataset)
        crops = training_crops(dataset)
        with working("Training"):
            fit(model, dataset, crops)
        binned = f", binned to {model.step_}°" if model.step_ else ""
        summary = f"Trained on {len(dataset)} images in {len(model.classes_)} classes{binned}"
    model.save(output)
    print(f"{summary}. Wrote {output}")
    return 0
