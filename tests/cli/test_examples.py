import multiprocessing
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import fastpose
from tests.classifiers.synthetic import draw_heads

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(name, *arguments):
    command = [sys.executable, EXAMPLES / name, *arguments]
    return subprocess.check_output(command, text=True, timeout=120).strip().splitlines()


def test_opencv_loop(tmp_path, portrait):
    video = cv2.VideoWriter(
        str(tmp_path / "a.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (240, 240)
    )
    for _ in range(3):
        video.write(cv2.cvtColor(np.asarray(portrait), cv2.COLOR_RGB2BGR))
    video.release()
    rows = np.loadtxt(run("opencv_loop.py", tmp_path / "a.avi"))
    np.testing.assert_allclose(rows[:, 0], [0, 0.1, 0.2])
    assert np.abs(rows[:, 1:] - fastpose.estimate(portrait).angles).max() < 3


def test_other_detector(photos):
    angles = np.loadtxt(run("other_detector.py", photos / "a.jpg"), ndmin=2)
    np.testing.assert_allclose(angles, fastpose.estimate(photos / "a.jpg").angles, atol=3)


def test_into_pandas(photos):
    header, *rows = run("into_pandas.py", photos / "b.png", photos / "more/c.png")
    assert header == "file,yaw,pitch,roll,confidence"
    assert [row.split(",")[0] for row in rows] == [str(photos / "more/c.png")] * 2


def test_grid_search(tmp_path):
    pans = [-30, 0, 30] * 6
    for number, (pan, crop) in enumerate(zip(pans, draw_heads(pans), strict=True)):
        (tmp_path / str(pan)).mkdir(exist_ok=True)
        Image.fromarray(crop).save(tmp_path / str(pan) / f"{number}.png")
    assert float(run("grid_search.py", tmp_path)[0].split()[0]) > 0.9


@pytest.mark.parametrize(
    "start", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_process_pool(photos, start):
    files = [photos / "more/c.png", photos / "b.png", photos / "a.jpg"]
    expected = fastpose.Estimator().estimate_batch(files).angles
    np.testing.assert_allclose(
        np.loadtxt(run("process_pool.py", start, *files)), expected, atol=0.06
    )
