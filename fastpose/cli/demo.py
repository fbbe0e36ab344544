"""Estimate the pose in a public-domain photo by each of the three methods, and draw it."""

import argparse
from pathlib import Path

import fastpose
from fastpose.cli.common import import_extra
from fastpose.cli.drawing_folder import save_picture
from fastpose.evaluation.text_table import format_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("fastpose-demo.png"),
        metavar="PICTURE",
        help="where to write the annotated photo (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> int:
    photo = import_extra("skimage.data", "demo").astronaut()
    heads = fastpose.estimate(photo)
    head = heads[0]
    rows: list[tuple[object, ...]] = [("estimator", head.pan, head.tilt, head.roll)]
    for name in ("two-stage", "correlation"):
        rows.append((name, *fastpose.load(name).predict_heads(photo, heads).angles[0], ""))
    print("Eileen Collins, photographed by NASA\n")
    print(format_table(("Method", "Pan °", "Tilt °", "Roll °"), rows))
    save_picture(fastpose.draw(photo, heads), arguments.output)
    print(f"\nWrote {arguments.output}")
    return 0
