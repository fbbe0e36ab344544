"""The tracker beside FSA-Net, which only reads a pose from a box that it is given."""

import contextlib
import io
import itertools
import time

import cv2
import numpy as np
import psutil
import pytest

import fastpose
from bench.peers import FsaNet
from fastpose.cli import main
from fastpose.io.video import VideoFile
from tests.tracking.clips import RATE, Cutout, scene


@pytest.fixture(scope="module")
def webcam(data_folder):
    """Two seconds of the webcam clip at 640 × 480, there and back, so that it loops smoothly."""
    frames = itertools.islice(VideoFile(data_folder / "samples/webcam.mp4"), 2 * RATE)
    frames = [cv2.resize(frame, (640, 480)) for _, frame in frames]
    return frames + frames[::-1]


def player(frames, **settings):
    """A function that tracks the next frame of a loop."""
    tracker, numbers = fastpose.Tracker(**settings), itertools.count()

    def next_frame():
        number = next(numbers)
        return tracker.update(frames[number % len(frames)], number / RATE)

    return next_frame


def fsa_net(peers_folder, frames):
    peer, boxes = (
        FsaNet(peers_folder),
        [heads.boxes.tolist() for heads in map(fastpose.estimate, frames)],
    )
    count = len(player(frames)())
    turns = itertools.cycle(zip(frames, boxes, strict=True))

    def next_frame():
        frame, boxes = next(turns)
        return [peer(frame, box) for box in boxes[:count]]

    return {"FSA-Net": next_frame}


def times_of(next_frame, count):
    """Microseconds of this thread's own CPU time, which other programs do not add to."""
    times = np.full(count, np.nan)
    for number in range(count):
        start = time.thread_time()
        next_frame()
        times[number] = time.thread_time() - start
    return times * 1e6


def test_one_head(race, note, webcam, peers_folder, target):
    assert len(player(webcam)()) == 1
    race("Track one head at 640 × 480, a frame", player(webcam), fsa_net(peers_folder, webcam))
    times = times_of(player(webcam), 1500)
    note(
        f"Tracking one head on {target}: mean {times.mean():.0f} µs, median "
        f"{np.median(times):.0f} µs, 99th percentile {np.percentile(times, 99):.0f} µs"
    )


def test_one_subject(race, webcam, peers_folder):
    race("The same with max_faces=1", player(webcam, max_faces=1), fsa_net(peers_folder, webcam))


def test_full_hd(race, webcam, peers_folder):
    frames = [cv2.resize(frame[60:420], (1920, 1080)) for frame in webcam[:20]]
    frames += frames[::-1]
    race("Track one head at 1920 × 1080, a frame", player(frames), fsa_net(peers_folder, frames))


def test_twelve_heads(race, astronaut, peers_folder):
    head, places = Cutout(astronaut), list(itertools.product((90, 240, 390, 540), (90, 240, 390)))
    frames = [scene(*((head, x + shift, y) for x, y in places)) for shift in (0, 1, 2, 1)]
    assert len(player(frames)()) == 12
    race("Track 12 heads at 640 × 480, a frame", player(frames), fsa_net(peers_folder, frames))


def test_command(race, data_folder):
    path = data_folder / "samples/webcam.mp4"

    def decode():
        capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        return sum(1 for _ in iter(lambda: capture.read()[0], False))

    def command():
        with contextlib.redirect_stdout(io.StringIO()):
            assert main(["track", str(path), "--threads", "1"]) == 0

    title = "`fastpose track` on a 320 × 240 file, a frame"
    race(title, command, {"decoding alone": decode}, items=decode(), rounds=3)


def test_long_run(race, note, webcam):
    # The head leaves for long enough to come back under a new id, again and again.
    next_frame = player(webcam * 4 + [scene()] * 45)
    process, stretches = psutil.Process(), []
    for _ in range(10):
        mean = times_of(next_frame, 10_000).mean()
        stretches.append((mean, process.memory_info().rss / 2**20))
    (first_time, first_memory), (last_time, last_memory) = stretches[0], stretches[-1]
    note(
        f"Tracking 100,000 frames, in which a head comes and goes: {first_time:.0f} µs a frame in "
        f"the first tenth and {last_time:.0f} µs in the last; memory grows by "
        f"{last_memory - first_memory:.1f} MB"
    )
    race("Track a frame with no face", player([scene()]))
