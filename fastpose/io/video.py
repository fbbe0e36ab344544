"""Frames with their true times, from video files and cameras, and frames back into a file."""

import errno
import math
import os
import tempfile
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import cv2

from fastpose.io.containers import is_mp4, is_whole
from fastpose.pixels import Pixels

Frames: TypeAlias = Generator[tuple[float, Pixels], None, None]

VIDEO_SUFFIXES = (
    *(".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4"),
    *(".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv"),
)
CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}

_USUAL_RATE = 30.0
_FEWEST_RETRIES, _MOST_RETRIES = 10, 20_000  # a read fails alike at damage and at the end
_MISSING_SECONDS = 0.5  # that a whole file may fall short of its stated length
_MOST_DISORDER = 0.25  # seconds; a stamp that goes further back starts a new stream
_PATIENCE = 2  # seconds to wait for a camera that hangs as it is closed
_LONGEST_STILL = 60  # seconds for which a written frame is repeated


class VideoError(OSError):
    """A video or a camera cannot be read, or could not be read to its end."""


class VideoFile:
    """Iterating gives pairs of seconds, from the first frame, and upright BGR frames.

    A cut or damaged file gives all the frames that it can, and then raises `VideoError`.
    """

    def __init__(self, path: str | os.PathLike[str], threads: int = 0) -> None:
        self.path, self._threads = Path(path), threads
        if self.path.exists() and not self.path.is_file():
            raise VideoError(f"{path} is a folder, a pipe or a device, not a video file")
        self.path.open("rb").close()  # so that the system says what is wrong
        with self._open() as capture:
            self.rate = _rate_of(capture)
            """Frames a second, as the file states it: a mean at best."""
            self.stated_count = max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
            """Often a guess, and 0 if the file does not say."""

    def __iter__(self) -> Frames:
        clock, count, failures, skipped = _Clock(1 / self.rate), 0, 0, 0
        # A cut MP4 still lists the frames that it lost, and FFmpeg would complain of each.
        held = 0 if is_mp4(self.path) and not is_whole(self.path) else self.stated_count
        with self._open(cv2.CAP_PROP_N_THREADS, self._threads) as capture:
            capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
            stretch = _stretch_of(capture)
            while failures < min(max(held - count, _FEWEST_RETRIES), _MOST_RETRIES):
                is_read, frame = capture.read()
                if not is_read:
                    failures += 1
                    continue
                count, skipped, failures = count + 1, skipped + failures, 0
                if stretch:
                    frame = cv2.resize(frame, None, fx=stretch[0], fy=stretch[1])
                yield clock.time_of(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000), frame  # type: ignore[misc]
        if not count:
            raise VideoError(f"{self.path} has no frame that can be read")
        if skipped:
            raise VideoError(f"{self.path} is damaged: about {skipped} frames could not be read")
        if not is_whole(self.path) or self._lacks_frames(count, clock.seconds):
            raise VideoError(
                f"{self.path} ended early or lacks frames: it is cut or damaged, "
                f"and gave {count} frames, up to {clock.seconds:.2f} s"
            )

    def _lacks_frames(self, count: int, seconds: float) -> bool:
        shortfall = (self.stated_count - 1) / self.rate - seconds
        if count >= self.stated_count or shortfall < _MISSING_SECONDS or not is_mp4(self.path):
            return False
        # A file trimmed without encoding it again counts frames that it holds but does not show.
        with self._open(cv2.CAP_PROP_FORMAT, -1) as packets:
            return sum(1 for _ in iter(packets.grab, False)) < self.stated_count

    @contextmanager
    def _open(self, *settings: int) -> Iterator[cv2.VideoCapture]:
        with _plain_name(self.path) as name:
            capture = cv2.VideoCapture(name, cv2.CAP_FFMPEG, settings)
        try:
            if not capture.isOpened():
                raise VideoError(f"{self.path} is not a video, or is cut before its index")
            yield capture
        finally:
            capture.release()


class _Clock:
    """Makes time stamps grow: some are missing, some out of order, and joined streams restart."""

    def __init__(self, period: float) -> None:
        self._period, self._stamp, self._offset = period, math.inf, 0.0
        self.seconds = -period

    def time_of(self, stamp: float) -> float:
        if stamp == 0 and self.seconds >= 0:  # what OpenCV says of a frame with no stamp
            self.seconds += self._period
            return self.seconds
        if stamp < self._stamp - _MOST_DISORDER:
            self._offset = self.seconds + self._period - stamp
        self._stamp, self.seconds = stamp, max(stamp + self._offset, self.seconds + 1e-4)
        return self.seconds


class LiveCamera:
    """Iterating gives pairs of seconds and BGR frames: always the newest, and none twice."""

    stated_count = 0

    def __init__(self, number: int) -> None:
        self._number = number
        if not 0 <= number < 2**31:
            raise VideoError(f"there is no camera {number}")
        self._capture = cv2.VideoCapture(number)
        if not self._capture.isOpened():
            raise VideoError(
                f"cannot open camera {number}: is it plugged in, free of other programs, "
                "and allowed for this one?"
            )
        self.rate = _rate_of(self._capture)

    def __iter__(self) -> Frames:
        newest: list[tuple[float, Any]] = []
        changed, is_over = threading.Condition(), threading.Event()

        def read() -> None:
            try:
                while not is_over.is_set() and (result := self._capture.read())[0]:
                    with changed:
                        newest[:] = [(time.perf_counter(), result[1])]
                        changed.notify()
            finally:
                with changed:
                    is_over.set()
                    changed.notify()
                self._capture.release()

        reader, start = threading.Thread(target=read, daemon=True), None
        reader.start()
        try:
            while True:
                with changed:
                    changed.wait_for(lambda: newest or is_over.is_set())
                    if not newest:
                        raise VideoError(f"camera {self._number} stopped sending frames")
                    taken, frame = newest.pop()
                start = taken if start is None else start
                yield taken - start, frame
        finally:
            is_over.set()
            reader.join(_PATIENCE)


class VideoWriter:
    """Writes BGR frames at a steady rate, repeating or dropping some to keep each at its time."""

    def __init__(self, path: Path, rate: float, height: int, width: int) -> None:
        self._rate, self._count = round(rate, 2), 0  # MPEG-4 cannot state a finer rate
        self._last: Pixels | None = None
        path.parent.mkdir(parents=True, exist_ok=True)
        path.open("wb").close()  # so that the system says what is wrong
        codec = cv2.VideoWriter.fourcc(*CODECS[path.suffix.lower()])
        with _plain_name(path) as name:
            self._writer = cv2.VideoWriter(name, cv2.CAP_FFMPEG, codec, self._rate, (width, height))
        if not self._writer.isOpened():
            raise VideoError(f"cannot write a video of {width} × {height} pixels to {path}")
        self._path = path

    def write(self, seconds: float, frame: Pixels) -> None:
        place = round(seconds * self._rate)
        for _ in range(min(place - self._count, round(_LONGEST_STILL * self._rate))):
            self._writer.write(frame if self._last is None else self._last)
        if place >= self._count:
            self._writer.write(frame)
            self._count = place + 1
        self._last = frame

    def close(self) -> None:
        self._writer.release()
        # OpenCV keeps quiet about writes that fail.
        if self._count and not (self._path.stat().st_size and is_whole(self._path)):
            raise OSError(errno.EIO, "the video was not all written: is the disk full?", self._path)


def _rate_of(capture: cv2.VideoCapture) -> float:
    rate = capture.get(cv2.CAP_PROP_FPS)
    return rate if 0.01 <= rate < 1000 else _USUAL_RATE  # 1000 is a clock's rate, not the frames'


def _stretch_of(capture: cv2.VideoCapture) -> tuple[float, float] | None:
    """What makes a camcorder's or a DVD's pixels square."""
    across, down = capture.get(cv2.CAP_PROP_SAR_NUM), capture.get(cv2.CAP_PROP_SAR_DEN)
    if min(across, down) <= 0 or not 0.01 < abs(math.log(across / down)) < 1.5:
        return None
    is_on_its_side = capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180 == 90
    return (1, across / down) if is_on_its_side else (across / down, 1)


@contextmanager
def _plain_name(path: Path) -> Iterator[str]:
    """A name that FFmpeg cannot take for a URL, and that is UTF-8, since others crash OpenCV."""
    with ExitStack() as stack:
        name = path.absolute()
        if any("\ud800" <= letter <= "\udfff" for letter in str(name)):
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            name = Path(folder, "video" + path.suffix * path.suffix.isascii())
            name.symlink_to(path.absolute())
        yield str(name)
