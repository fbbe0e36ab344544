"""Follow heads through video files or a live camera, and write a row for each in every frame.

With several videos or a folder, -o, --draw and --plot name folders; the videos run in parallel,
and those that an earlier run finished are skipped.
"""

import argparse
import math
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from pathlib import Path

import cv2
from tqdm import tqdm

import fastpose
from fastpose.cli import describe
from fastpose.cli.common import positive_float, positive_int, progress, warn
from fastpose.cli.preview import check_display
from fastpose.cli.video_batch import Receipt, fingerprint, plan
from fastpose.cli.video_job import TYPICAL_FOV, Outputs, VideoJob
from fastpose.export.angle_plot import PLOT_SUFFIXES
from fastpose.export.rows import FORMATS, check_table_name
from fastpose.io.video import CODECS, VIDEO_SUFFIXES, LiveCamera, VideoFile
from fastpose.parallel import thread_count
from fastpose.tracking.tracker import START_CONFIDENCE

_FILE_SUFFIXES = (".csv", ".json", ".jsonl", ".ndjson", *VIDEO_SUFFIXES, *PLOT_SUFFIXES)
# The options that change a video's rows.
_SETTINGS = (
    *("format", "smoothing", "recenter", "fov", "min_face"),
    *("max_faces", "max_gap", "region", "start_confidence"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources", nargs="+", metavar="SOURCE", help="a camera's number, or videos and folders"
    )
    add = parser.add_argument_group("outputs").add_argument
    add("-o", "--output", type=Path, metavar="PATH", help="write here, not to standard output")
    add("--format", choices=(*FORMATS, "openface"), help="default: csv, or jsonl if PATH says so")
    add("--draw", type=Path, metavar="PATH", help="write an annotated video")
    add("--plot", type=Path, metavar="PATH", help="plot the angles over time")
    add("--preview", action="store_true", help="show a window: c recenters, q quits")
    add("--udp", type=_address, metavar="HOST:PORT", help="send opentrack the first head's pose")
    add("--overwrite", action="store_true", help="replace outputs that exist, finished or not")

    add = parser.add_argument_group("poses").add_argument
    smoothings = "causal", "lag-free", "none"
    add("--smoothing", choices=smoothings, default="causal", help="default: causal")
    add("--recenter", type=_seconds, metavar="S", help="take the pose at this time as neutral")
    assumed = f"openface and --udp otherwise assume {TYPICAL_FOV} along the longer side"
    add("--fov", type=positive_float, metavar="DEG", help=f"horizontal field of view; {assumed}")
    add("--model", default="estimator", help="a saved estimator, such as an adapted one")

    add = parser.add_argument_group("faces").add_argument
    add("--max-faces", type=positive_int, metavar="N", help="follow no more, the largest first")
    corners = "X1", "Y1", "X2", "Y2"
    add("--region", type=float, nargs=4, metavar=corners, help="follow only the faces in here")
    add("--min-face", type=positive_float, metavar="PX", help="the smallest face to look for")
    add("--max-gap", type=_seconds, default=1.0, metavar="S", help="an id outlasts this; default 1")
    sure = f"that a new track needs; default {START_CONFIDENCE}"
    add("--start-confidence", type=float, default=START_CONFIDENCE, metavar="P", help=sure)
    parser.add_argument("--threads", type=positive_int, metavar="N", help="default: one a core")


def run(arguments: argparse.Namespace) -> int:
    getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # silent; OpenCV 4 moved this function
    estimator = _load_estimator(arguments)
    outputs = Outputs(arguments.output, arguments.draw, arguments.plot)
    sources, table = arguments.sources, outputs.table
    if any(map(_is_camera, sources)) and len(sources) > 1:
        raise ValueError(
            "a number that names no file or folder is a camera, and a camera runs alone"
        )
    is_batch = not _is_camera(sources[0]) and (
        len(sources) > 1
        or Path(sources[0]).is_dir()
        or (table is not None and (table.is_dir() or not (table.suffix or table.exists())))
    )
    with _stop_on_signals() as stop:
        status = (_track_many if is_batch else _track_one)(arguments, estimator, outputs, stop)
    if stop.is_set():
        raise KeyboardInterrupt
    return status


def _track_one(
    arguments: argparse.Namespace,
    estimator: fastpose.Estimator,
    outputs: Outputs,
    stop: threading.Event,
) -> int:
    name = arguments.sources[0]
    _check_files(outputs, [Path(name), Path(arguments.model)], arguments.overwrite)
    if _is_camera(name) and arguments.smoothing == "lag-free":
        raise ValueError("lag-free smoothing waits for later frames, so it is for files only")
    if arguments.preview:
        check_display()
    source = LiveCamera(int(name)) if _is_camera(name) else VideoFile(name, arguments.threads or 0)
    # Rows on the terminal show the progress themselves, and a bar would break them up.
    has_bar = sys.stderr.isatty() and not (outputs.table is None and sys.stdout.isatty())
    with tqdm(total=source.stated_count, unit="frame", leave=False, disable=not has_bar) as bar:
        VideoJob(arguments, estimator, stop).run(source, outputs, bar.update)
    return 0


def _track_many(
    arguments: argparse.Namespace,
    estimator: fastpose.Estimator,
    folders: Outputs,
    stop: threading.Event,
) -> int:
    if folders.table is None:
        raise ValueError("each video gets a table of its own: name a folder for them with -o")
    if arguments.preview or arguments.udp:
        raise ValueError("--preview and --udp need one camera, or one video with -o naming a file")
    for option, path in zip(("-o", "--draw", "--plot"), folders, strict=True):
        if path and path.suffix.lower() in _FILE_SUFFIXES and not path.is_dir():
            raise ValueError(
                f"with several videos, or a folder for -o, {option} names a folder, not {path}"
            )
    arguments.format = arguments.format or "csv"
    suffix = ".jsonl" if arguments.format == "jsonl" else ".csv"
    videos = plan([Path(source) for source in arguments.sources], folders, suffix)
    _refuse_inputs([path for outputs in videos.values() for path in outputs], videos)
    settings = {name: getattr(arguments, name) for name in _SETTINGS}
    settings["model"] = Path(arguments.model).is_file() and fingerprint(Path(arguments.model))
    threads = thread_count(arguments.threads)

    def track(video: Path) -> str:
        if stop.is_set():
            return "stopped"
        try:
            receipt = Receipt(video, videos[video], settings)
            if not arguments.overwrite:
                if receipt.is_finished():
                    return "skipped"
                receipt.check_outputs_are_ours()
            source = VideoFile(video, max(threads // len(videos), 1))
            receipt.write(is_finished=False)
            VideoJob(arguments, estimator, stop).run(source, videos[video], lambda: None)
            receipt.write(is_finished=not stop.is_set())
        except (OSError, ValueError) as error:
            problem = describe(error)
            warn(problem if str(video) in problem else f"{video}: {problem}")
            return "failed"
        return "done"

    with ThreadPoolExecutor(threads) as pool:
        ended: Iterable = as_completed([pool.submit(track, video) for video in videos])
        shown = progress(ended, len(videos), 0) if sys.stderr.isatty() else ended
        outcomes = [future.result() for future in shown]
    if skipped := outcomes.count("skipped"):
        warn(f"skipped {skipped} of {len(videos)} videos: already finished")
    if failed := outcomes.count("failed"):
        warn(f"{failed} of {len(videos)} videos failed")
    return 1 if failed else 0


def _is_camera(source: str) -> bool:
    return source.isdecimal() and not Path(source).exists()


def _load_estimator(arguments: argparse.Namespace) -> fastpose.Estimator:
    model = fastpose.load(arguments.model)
    if not isinstance(model, fastpose.Estimator):
        raise ValueError(f"{arguments.model} is a classifier, and tracking needs an estimator")
    settings = {"min_face": arguments.min_face} if arguments.min_face else {}
    if arguments.fov:
        settings["camera"] = fastpose.Camera(fov=arguments.fov)
    return model.replace(**settings)


def _check_files(outputs: Outputs, inputs: list[Path], may_overwrite: bool) -> None:
    table, video, plot = outputs
    _refuse_inputs(outputs, inputs)
    if table and table.suffix.lower() in VIDEO_SUFFIXES + PLOT_SUFFIXES:
        raise ValueError(f"-o names a table, not {table}: for pictures use --draw or --plot")
    if table:
        check_table_name(table)
    for option, path, suffixes in ("--draw", video, CODECS), ("--plot", plot, PLOT_SUFFIXES):
        if path and path.suffix.lower() not in suffixes:
            raise ValueError(f"{option} {path} must end in one of {', '.join(suffixes)}")
    for path in filter(None, outputs):
        if path.is_file() and path.stat().st_size and not may_overwrite:
            raise ValueError(f"{path} exists: add --overwrite to replace it")


def _refuse_inputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    def identity(path: Path) -> tuple[int, int]:
        status = path.stat()
        return status.st_dev, status.st_ino

    taken = {identity(path) for path in inputs if path.is_file()}
    for path in outputs:
        if path and path.is_file() and identity(path) in taken:
            raise ValueError(f"{path} is an input: name another output")


@contextmanager
def _stop_on_signals() -> Iterator[threading.Event]:
    """Let Ctrl-C finish the frame in hand and close the files. A second one does not wait."""

    def request_stop(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        stop.set()

    stop = threading.Event()
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    before = {number: signal.signal(number, request_stop) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _seconds(text: str) -> float:
    if not 0 <= float(text) <= math.inf:
        raise argparse.ArgumentTypeError(f"expected 0 or more seconds, not {text!r}")
    return float(text)


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not (host and port.isdecimal() and 0 < int(port) < 2**16):
        raise argparse.ArgumentTypeError(f"expected HOST:PORT (opentrack's is 4242), not {text!r}")
    return host.strip("[]"), int(port)
