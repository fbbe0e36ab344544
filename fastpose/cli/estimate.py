"""Find the heads in photos, and write a row for each in the order of the input."""

import argparse
import itertools
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import fastpose
from fastpose.cli.common import (
    BUNDLED_CLASSIFIERS,
    positive_float,
    positive_int,
    progress,
    warn,
)
from fastpose.cli.photo_job import PhotoJob
from fastpose.cli.workers import on_cluster, on_cores
from fastpose.export.resume import FinishedFiles
from fastpose.export.rows import FORMATS, check_table_name, format_of, open_rows
from fastpose.io.folders import find_files
from fastpose.io.images import IMAGE_SUFFIXES
from fastpose.parallel import thread_count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="image files, or folders of them")
    add("-o", "--output", type=Path, metavar="FILE", help="write here, not to standard output")
    add("--format", choices=FORMATS, help="default: jsonl if FILE is named so, otherwise csv")
    earlier = parser.add_mutually_exclusive_group().add_argument
    earlier("--resume", action="store_true", help="keep FILE's rows, and add those it lacks")
    earlier("--overwrite", action="store_true", help="replace FILE if it exists")
    add("--draw", type=Path, metavar="FOLDER", help="write annotated copies of the images here")
    add("--model", default="estimator", help="a saved model, two-stage or correlation")
    faces = parser.add_mutually_exclusive_group().add_argument
    faces("--min-face", type=positive_float, metavar="PX", help="the smallest face to look for")
    faces("--crops", action="store_true", help="take each image as one face")
    faces("--boxes", type=Path, metavar="CSV", help="use these boxes: file, x1, y1, x2, y2")
    add(
        "--fov", type=positive_float, metavar="DEG", help="horizontal field of view; adds positions"
    )
    where = parser.add_mutually_exclusive_group().add_argument
    where("--threads", type=positive_int, metavar="N", help="default: one a core")
    where("--cluster", metavar="ADDRESS", help="run on this Dask scheduler's workers")


def run(arguments: argparse.Namespace) -> int:
    def files() -> Iterator[Path]:
        return find_files(arguments.paths, IMAGE_SUFFIXES, skip=arguments.draw)

    if arguments.output == Path("-"):
        arguments.output = None
    _check_output(arguments)
    if not any(path.exists() for path in arguments.paths):
        raise ValueError(f"there is no file or folder {arguments.paths[0]}")
    job = _make_job(arguments)
    found = files()
    if (first := next(found, None)) is None:
        raise ValueError(f"there are no images in {', '.join(map(str, arguments.paths))}")
    row_format = arguments.format or format_of(arguments.output)
    remaining: Iterator[Path] = itertools.chain([first], found)
    skipped = 0
    if arguments.resume:
        finished = FinishedFiles(arguments.output, job.columns, row_format, files())
        remaining, skipped = finished.leave_out(remaining), len(finished)
    if arguments.cluster:
        results = on_cluster(job, remaining, arguments.cluster)
    else:
        results = on_cores(job, remaining, thread_count(arguments.threads))

    failures = 0
    # Rows on the terminal show the progress themselves, and a bar would break them up.
    has_bar = sys.stderr.isatty() and not (arguments.output is None and sys.stdout.isatty())
    with closing(results):
        # The output is not opened, and so not replaced, unless the work gets under way.
        shown: Iterable[Any] = itertools.chain(list(itertools.islice(results, 1)), results)
        with open_rows(arguments.output, job.columns, row_format, arguments.resume) as writer:
            if has_bar:
                shown = progress(shown, sum(1 for _ in files()), skipped)
            for rows, problem in shown:
                writer.write(rows)
                if problem:
                    failures += 1
                    warn(problem)
    if failures:
        warn(f"{failures} {'file' if failures == 1 else 'files'} failed")
    return 1 if failures else 0


def _check_output(arguments: argparse.Namespace) -> None:
    output = arguments.output
    if output is None:
        if arguments.resume:
            raise ValueError("--resume needs -o FILE, the file to carry on")
        return
    if output.suffix.lower() in IMAGE_SUFFIXES:
        raise ValueError(f"-o names a table, not an image like {output}: for pictures use --draw")
    check_table_name(output)
    if not output.is_file():
        return
    inputs = [*arguments.paths, arguments.boxes, Path(arguments.model)]
    if any(path and path.exists() and path.samefile(output) for path in inputs):
        raise ValueError(f"{output} is an input: name another output")
    if output.stat().st_size and not (arguments.resume or arguments.overwrite):
        raise ValueError(f"{output} exists: add --resume to carry it on, or --overwrite")


def _make_job(arguments: argparse.Namespace) -> PhotoJob:
    model = fastpose.load(arguments.model)
    is_estimator = isinstance(model, fastpose.Estimator)
    settings = {"min_face": arguments.min_face} if arguments.min_face else {}
    if arguments.fov:
        if arguments.crops or not is_estimator:
            raise ValueError("--fov needs whole photos and an estimator, not crops or a classifier")
        settings["camera"] = fastpose.Camera(fov=arguments.fov)
    estimator = (model if is_estimator else fastpose.Estimator()).replace(threads=1, **settings)
    job = PhotoJob(estimator, None if is_estimator else model, arguments.crops)
    job.are_framed = arguments.crops and not (
        is_estimator or arguments.model in BUNDLED_CLASSIFIERS
    )
    if not (is_estimator or model.framing_ or arguments.crops or arguments.boxes):
        raise ValueError(f"{arguments.model} was not trained on faces: add --crops or --boxes")
    if arguments.cluster:
        job.working_folder = Path.cwd()
    if arguments.boxes:
        from fastpose.datasets.csv_files import load_boxes

        folders = {path if path.is_dir() else path.parent: None for path in arguments.paths}
        job.boxes = load_boxes(arguments.boxes, [Path(), *folders])
    if arguments.draw:
        from fastpose.cli.drawing_folder import DrawingFolder

        job.drawings = DrawingFolder(arguments.draw, arguments.paths)
    return job
