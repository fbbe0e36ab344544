"""The commands, image files and drawing. Commands run in this process unless the title says not."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image

import fastpose
from fastpose.cli import main
from fastpose.datasets import load_csv
from fastpose.io.images import read_image

PEAK_MEMORY = """
import sys, fastpose.cli
assert fastpose.cli.main(sys.argv[1:]) == 0
print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
"""


def command(*arguments):
    def run():
        assert main(list(map(str, arguments))) == 0

    return run


def new_process(*arguments):
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def folder_of(picture, count, folder):
    """JPEGs with a sensor's noise, which is most of what decoding costs."""
    pixels = np.asarray(picture)
    noise = np.random.default_rng(0).normal(0, 4, (*pixels.shape[:2], 1)).astype(np.int16)
    folder.mkdir()
    files = [folder / f"IMG_{number:06}.jpg" for number in range(count)]
    for number, file in enumerate(files):
        if number % 10_000 == 0:  # A file has only so many links.
            Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8)).save(file, quality=92)
        else:
            os.link(files[number - number % 10_000], file)
    return files


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def scene(astronaut):
    return Image.fromarray(astronaut[:384])


@pytest.fixture
def face(astronaut):
    return Image.fromarray(astronaut[60:184, 162:286])


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("name", "size", "count"), [("12-megapixel", (4032, 3024), 12), ("640×480", (640, 480), 100)]
)
def test_estimate_photos(race, tmp_path, scene, name, size, count, threads):
    files = folder_of(scene.resize(size), count, tmp_path / "photos")

    def decode():
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda file: cv2.imread(str(file)).shape, files))

    ours = command("estimate", "photos", "-o", os.devnull, "--threads", threads)
    title = f"`fastpose estimate`, {name} JPEGs, {threads} of 2 threads, a file"
    race(title, ours, {"cv2.imread alone": decode}, items=count)


@pytest.mark.parametrize("threads", [1, 2])
def test_estimate_crops(race, tmp_path, face, threads):
    folder_of(face, 20_000, tmp_path / "crops")
    ours = command("estimate", "crops", "--crops", "-o", os.devnull, "--threads", threads)
    race(
        f"`fastpose estimate --crops`, {threads} of 2 threads, a file of 20,000",
        ours,
        items=20_000,
        rounds=1,
    )


@pytest.mark.parametrize("model", ["two-stage", "correlation"])
def test_estimate_with_a_classifier(race, tmp_path, scene, model):
    folder_of(scene.resize((640, 480)), 100, tmp_path / "photos")
    ours = command("estimate", "photos", "--model", model, "-o", os.devnull, "--threads", 1)
    race(f"`fastpose estimate --model {model}`, 640×480 JPEGs, a file", ours, items=100)


def test_start(race, scene):
    scene.save("photo.jpg")
    ours = new_process("-m", "fastpose", "estimate", "photo.jpg")
    peer = new_process("-c", "import cv2; cv2.imread('photo.jpg')")
    race("`fastpose estimate`, one photo, a new process", ours, {"cv2.imread alone": peer})


def test_demo(race):
    race("`fastpose demo`, a new process", new_process("-m", "fastpose", "demo"), rounds=3)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_estimate_memory(note, tmp_path, face):
    peaks = []
    for count in (1000, 100_000):
        folder_of(face, count, tmp_path / str(count))
        run = new_process(
            "-c", PEAK_MEMORY, "estimate", str(count), "--crops", "--threads=1", "-o", os.devnull
        )
        peaks.append(f"{int(run().stdout) / 1024:.0f} MB for {count:,} files")
    note(f"`fastpose estimate` on one folder and one thread peaks at {' and '.join(peaks)}")


@pytest.mark.parametrize("method", ["two-stage", "correlation", "adapt"])
def test_train(race, data_folder, method):
    ours = command("train", data_folder / "pointing04", "--method", method, "-o", "model.npz")
    race(f"`fastpose train --method {method}`, Pointing'04", ours, rounds=1)


@pytest.mark.parametrize("option", ["--method correlation", "--model estimator"])
def test_evaluate(race, data_folder, option):
    ours = command("evaluate", data_folder / "pointing04", *option.split())
    race(f"`fastpose evaluate {option}`, Pointing'04", ours, rounds=1)


@pytest.mark.parametrize("size", [(640, 480), (4032, 3024)])
def test_read_image(race, tmp_path, scene, size):
    (file,) = folder_of(scene.resize(size), 1, tmp_path / "photos")
    peers = {"cv2.imread": lambda: cv2.imread(str(file))}
    race(f"`read_image`, a {size[0]}×{size[1]} JPEG in colour", lambda: read_image(file), peers)


def test_load_csv(race, tmp_path):
    (tmp_path / "a.jpg").touch()
    (tmp_path / "labels.csv").write_text("file,pan,tilt\n" + "a.jpg,12.5,-3.25\n" * 10_000)
    race("`load_csv`, a row", lambda: load_csv("labels.csv"), items=10_000)


@pytest.mark.parametrize("size", [(640, 480), (4032, 3024)])
def test_draw(race, scene, size):
    frame = np.asarray(scene.resize(size))
    heads = fastpose.estimate(frame)[:1]
    race(f"`draw`, one head, {size[0]}×{size[1]}", lambda: fastpose.draw(frame, heads))
