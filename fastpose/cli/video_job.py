"""One video or camera to all of its outputs."""

import argparse
import itertools
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

from fastpose.cli.common import warn
from fastpose.cli.preview import Preview
from fastpose.drawing import draw
from fastpose.estimation.camera import Camera
from fastpose.estimation.estimator import Estimator
from fastpose.estimation.heads import Heads
from fastpose.export import openface
from fastpose.export.angle_plot import AnglePlot
from fastpose.export.opentrack import OpentrackSender
from fastpose.export.rows import open_rows
from fastpose.io.video import Frames, LiveCamera, VideoError, VideoFile, VideoWriter
from fastpose.pixels import Pixels
from fastpose.tracking import Tracker, smooth_without_lag
from fastpose.tracking.smoothing import DEFAULT_SMOOTHING

TYPICAL_FOV = 60  # degrees along the longer side, as on most webcams and phones

_POSE = ("yaw", "pitch", "roll", "pan", "tilt", "confidence", "uncertainty", "x1", "y1", "x2", "y2")
_POSITION = ("x_mm", "y_mm", "z_mm")


class Outputs(NamedTuple):
    table: Path | None
    video: Path | None
    plot: Path | None


class VideoJob:
    """Tracks until its source ends or `stop` is set. Either way, it leaves valid files."""

    def __init__(
        self, options: argparse.Namespace, estimator: Estimator, stop: threading.Event
    ) -> None:
        self._options, self._estimator, self._stop = options, estimator, stop
        self._damage: VideoError | None = None
        self._has_missed_recenter = False

    def run(
        self, source: VideoFile | LiveCamera, outputs: Outputs, on_frame: Callable[[], Any]
    ) -> None:
        options = self._options
        with ExitStack() as stack:

            def opened(resource: Any) -> Any:
                return stack.enter_context(closing(resource))

            sender = options.udp and opened(OpentrackSender(*options.udp))
            frames = opened(iter(source))
            first = next(frames)
            height, width = first[1].shape[:2]
            tracker = self._make_tracker(height, width)
            tracked = self._track(tracker, itertools.chain([first], frames))
            if options.smoothing == "lag-free":
                is_drawn = outputs.video or options.preview
                tracked = _without_lag(tracked, opened(iter(source)) if is_drawn else None)
            if isinstance(source, VideoFile) and (sender or options.preview):
                tracked = self._in_real_time(tracked)

            first_tracked = next(tracked)  # before any file is made: the options may not suit it
            columns, rows_of = _layout(options.format, first_tracked[1])
            row_format = "csv" if options.format == "openface" else options.format
            table = stack.enter_context(open_rows(outputs.table, columns, row_format))
            plot = outputs.plot and opened(AnglePlot(outputs.plot))
            video = outputs.video and opened(VideoWriter(outputs.video, source.rate, height, width))
            preview = options.preview and opened(Preview())

            for number, (seconds, heads, frame) in enumerate(
                itertools.chain([first_tracked], tracked)
            ):
                if sender and len(heads):
                    sender.send(heads[0])
                table.write(rows_of(number, seconds, heads))
                if plot:
                    plot.add(seconds, heads)
                if video or preview:
                    picture = draw(frame, heads, bgr=True)
                if video:
                    video.write(seconds, picture)
                key = preview and preview.show(picture)
                if key == "c":
                    tracker.recenter()
                on_frame()
                if key == "q" or self._stop.is_set():
                    return
        if self._damage:
            raise self._damage
        if self._has_missed_recenter and isinstance(source, VideoFile):
            warn(f"{source.path} ends before --recenter {options.recenter:g}, which had no effect")

    def _make_tracker(self, height: int, width: int) -> Tracker:
        options, estimator = self._options, self._estimator
        if estimator.camera is None and (options.format == "openface" or options.udp):
            focal = max(height, width) / 2 / math.tan(math.radians(TYPICAL_FOV / 2))
            estimator = estimator.replace(camera=Camera(fx=focal))
        return Tracker(
            estimator,
            smoothing=DEFAULT_SMOOTHING if options.smoothing == "causal" else 0,
            max_gap=options.max_gap,
            max_faces=options.max_faces,
            region=options.region,
            start_confidence=options.start_confidence,
        )

    def _track(
        self, tracker: Tracker, frames: Iterator[tuple[float, Pixels]]
    ) -> Iterator[tuple[float, Heads, Any]]:
        recenter_at = math.inf if self._options.recenter is None else self._options.recenter
        try:
            for seconds, frame in frames:
                if seconds >= recenter_at:
                    tracker.recenter()
                    recenter_at = math.inf
                yield seconds, tracker.update(frame, seconds), frame
        except VideoError as error:  # held back until the frames before it are all written
            self._damage = error
        self._has_missed_recenter = recenter_at < math.inf

    def _in_real_time(self, tracked: Iterator[Any]) -> Iterator[Any]:
        start = None
        for item in tracked:
            start = start or time.perf_counter()
            # Not stop.wait(), whose lock the signal handler needs.
            while (wait := start + item[0] - time.perf_counter()) > 0 and not self._stop.is_set():
                time.sleep(min(wait, 0.1))
            yield item


def _without_lag(
    tracked: Iterator[tuple[float, Heads, Any]], again: Frames | None
) -> Iterator[tuple[float, Heads, Any]]:
    """Heads come seconds late, and that many frames would fill memory: decode them `again`."""
    for seconds, heads in smooth_without_lag(item[:2] for item in tracked):
        yield seconds, heads, None if again is None else next(again)[1]


def _layout(
    row_format: str | None, sample: Heads
) -> tuple[tuple[str, ...], Callable[[int, float, Heads], list[list[Any]]]]:
    """A table's columns, and what makes a frame's rows."""
    if row_format == "openface":
        return openface.COLUMNS, openface.rows_of
    names = _POSE if sample.positions is None else _POSE + _POSITION
    digits = [(name, 3 if name == "confidence" else 2) for name in names]

    def rows_of(frame: int, seconds: float, heads: Heads) -> list[list[Any]]:
        when = frame, round(seconds, 4)
        return [
            [*when, record["id"], *[round(record[name], places) for name, places in digits]]
            for record in heads.to_records()
        ] or [[*when, None, *[None] * len(names)]]

    return ("frame", "seconds", "id", *names), rows_of
