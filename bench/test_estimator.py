import subprocess
import sys

import cv2
import numpy as np
import pytest

import fastpose
from bench import peers
from fastpose.tracking import smooth_without_lag
from training import sources, trials

ESTIMATOR = fastpose.Estimator(threads=1, min_face=48)


def frame_with_face(astronaut, size, width=640, height=480):
    """A colour frame whose face has a tight box of about `size` pixels, and that box."""
    scale = size / 91
    move = np.array([[scale, 0, width / 2 - 225 * scale], [0, scale, height / 2 - 132 * scale]])
    frame = cv2.warpAffine(astronaut, move, (width, height), borderMode=cv2.BORDER_REPLICATE)
    return frame, fastpose.estimate(frame).boxes[:1].copy()


@pytest.fixture(scope="module")
def fsa_net(peers_folder):
    return peers.FsaNet(peers_folder)


@pytest.mark.parametrize(
    ("size", "frame_size"), [(150, (640, 480)), (40, (640, 480)), (1000, (4000, 3000))]
)
def test_one_face(race, target, astronaut, fsa_net, size, frame_size):
    frame, _ = frame_with_face(astronaut, size, *frame_size)
    boxes = np.tile(frame_size, (1, 2)) / 2 + size / 91 * np.array([-47, -44, 47, 44])
    box = boxes[0].tolist()
    race(
        f"`estimate`, one {size} px face with its box",
        lambda: fastpose.estimate(frame, boxes),
        {"FSA-Net": lambda: fsa_net(frame, box)},
    )


def test_against_the_most_accurate_peer(race, astronaut, peers_folder):
    frame, boxes = frame_with_face(astronaut, 150)
    opentrack, box = peers.Opentrack(peers_folder), boxes[0].tolist()
    race(
        "`estimate`, one 150 px face with a found box",
        lambda: fastpose.estimate(frame, boxes),
        {"opentrack": lambda: opentrack(frame, box)},
    )


def test_batch(race, target, astronaut, fsa_net):
    frame, boxes = frame_with_face(astronaut, 150)
    frames, many, box = [frame] * 256, np.repeat(boxes, 256, 0), boxes[0].tolist()
    race(
        "`estimate_batch`, a 150 px face, of 256",
        lambda: ESTIMATOR.estimate_batch(frames, many),
        {"FSA-Net": lambda: [fsa_net(frame, box) for frame in frames]},
        items=256,
    )


def test_varied_faces(race, target, data_folder, fsa_net):
    trial = trials.plain(sources.read_fairface(data_folder, "val")).rows(np.arange(256))
    crops, boxes = [np.dstack([image] * 3) for image in trial.images], trial.boxes
    fsa = {"FSA-Net": lambda: list(map(fsa_net, crops, boxes.tolist()))}
    race(
        "`estimate_batch`, a FairFace face, of 256",
        lambda: ESTIMATOR.estimate_batch(crops, boxes),
        fsa,
        items=256,
    )


def test_crops(race, target, astronaut, fsa_net):
    crop = frame_with_face(astronaut, 86, 112, 112)[0]
    crops = [crop.copy() for _ in range(256)]
    race(
        "`estimate_crops`, a 112 px crop, of 256",
        lambda: ESTIMATOR.estimate_crops(crops),
        {"FSA-Net": lambda: [fsa_net(crop, (13, 13, 99, 99)) for crop in crops]},
        items=256,
    )


@pytest.mark.parametrize("searching", [False, True])
def test_two_threads(race, astronaut, searching):
    frame, boxes = frame_with_face(astronaut, 150)
    count = 100 if searching else 2000
    frames, many = [frame] * count, None if searching else np.repeat(boxes, count, 0)
    two = ESTIMATOR.replace(threads=2)
    race(
        f"`estimate_batch` on two threads, {'a 640×480 frame' if searching else 'a face'}",
        lambda: two.estimate_batch(frames, many),
        {"one thread": lambda: ESTIMATOR.estimate_batch(frames, many)},
        items=count,
    )


@pytest.mark.parametrize(("width", "height"), [(640, 480), (1920, 1080)])
def test_detection_and_pose(race, target, astronaut, peers_folder, width, height):
    frame, _ = frame_with_face(astronaut, 150, width, height)
    peer = peers.YuNetAndFsaNet(peers_folder, frame)
    assert len(peer(frame)) == len(ESTIMATOR.estimate(frame)) == 1
    race(
        f"`estimate`, finding faces from 48 px in {width}×{height}",
        lambda: ESTIMATOR.estimate(frame),
        {"YuNet at half size and FSA-Net": lambda: peer(frame)},
    )


def test_adapt(race, astronaut):
    frame, boxes = frame_with_face(astronaut, 150)
    random = np.random.default_rng(0)
    many, labels = boxes + random.normal(0, 4, (1000, 4)), random.normal(0, 5, (1000, 3))
    race("`adapt`, 1,000 frames", lambda: ESTIMATOR.adapt([frame] * 1000, labels, many))


@pytest.mark.parametrize("dtype", ["uint16", "float32"])
def test_deep_frames(race, astronaut, fsa_net, dtype):
    frame, boxes = frame_with_face(astronaut, 150)
    deep, box = frame[..., 1].astype(dtype) * 4, boxes[0].tolist()
    race(
        f"`estimate`, one face in a grey {dtype} frame of 640×480",
        lambda: fastpose.estimate(deep, boxes),
        {"FSA-Net on uint8": lambda: fsa_net(frame, box)},
    )


@pytest.mark.parametrize("name", ["estimator", "two-stage", "correlation"])
def test_load_and_save(race, tmp_path, name):
    race(
        f"`load` and `save`, the bundled {name}",
        lambda: fastpose.load(name).save(tmp_path / "m"),
        rounds=3,
    )


def test_lag_free_smoothing(race, astronaut):
    heads = fastpose.Tracker(smoothing=0).update(astronaut, 0)
    frames = [(frame / 30, heads[:]) for frame in range(1000)]
    race(
        "Tracks through `smooth_without_lag`, a frame",
        lambda: list(smooth_without_lag(frames)),
        items=1000,
    )


def test_first_result(benchmark, note):
    code = (
        "import time, numpy; frame = numpy.zeros((480, 640, 3), 'B'); start = time.perf_counter();"
        "import fastpose; fastpose.estimate(frame, [200, 150, 350, 300]);"
        "print(time.perf_counter() - start)"
    )
    seconds = []
    benchmark.pedantic(
        lambda: seconds.append(float(subprocess.check_output([sys.executable, "-c", code]))),
        rounds=9,
    )
    note(f"`import fastpose` and the first result, beyond NumPy: {1e3 * np.median(seconds):.0f} ms")
