"""Clips composed from stills, in which the truth is known."""

import shutil
import subprocess
import time

import cv2
import numpy as np
import pytest

import fastpose

RATE = 30


class Cutout:
    """The largest head of a photo, cut out along an ellipse, at `height` from forehead to chin."""

    def __init__(self, photo, height=80, roll=0):
        head = max(fastpose.estimate(photo), key=lambda head: head.confidence)
        middle = (head.nodes[0] + head.nodes[20]) / 2
        scale = height / np.linalg.norm(head.nodes[0] - head.nodes[20])
        shrink = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        photo = cv2.resize(
            np.ascontiguousarray(photo), None, fx=scale, fy=scale, interpolation=shrink
        )
        self.half = half = round(0.8 * height)
        matrix = cv2.getRotationMatrix2D((middle * scale).tolist(), -roll, 1)
        matrix[:, 2] += half - middle * scale
        side = 2 * half, 2 * half
        self.pixels = cv2.warpAffine(photo, matrix, side, borderMode=cv2.BORDER_REPLICATE)
        self.mask = np.zeros(side, np.uint8)
        cv2.ellipse(self.mask, (half, half), (round(0.72 * half), half - 1), roll, 0, 360, 1, -1)

    def paste(self, frame, x, y):
        left, top = round(x) - self.half, round(y) - self.half
        shown = np.s_[
            max(top, 0) : max(top + 2 * self.half, 0), max(left, 0) : max(left + 2 * self.half, 0)
        ]
        window = frame[shown]
        own = np.s_[max(-top, 0) :, max(-left, 0) :]
        height, width = window.shape[:2]
        mask = self.mask[own][:height, :width, None] > 0
        np.copyto(window, self.pixels[own][:height, :width], where=mask)


def wall(height=480, width=640):
    """A plain, unevenly lit background."""
    light = 110 + np.add.outer(np.linspace(30, 0, height), np.linspace(0, 40, width))
    return np.repeat(light[:, :, None], 3, axis=2).astype(np.uint8)


def scene(*heads, background=None):
    """A frame with each (cutout, x, y); the later are in front."""
    frame = (_WALL if background is None else background).copy()
    for cutout, x, y in heads:
        cutout.paste(frame, x, y)
    return frame


def with_noise(frame, count, sigma=3, seed=0):
    """Frames with fresh sensor noise: the same in each channel, so that grey has all of it."""
    random = np.random.default_rng(seed)
    for _ in range(count):
        noise = sigma * random.standard_normal((*frame.shape[:2], 1), np.float32)
        yield (frame + (noise + 0.5)).clip(0, 255).astype(np.uint8)


def track(frames, rate=RATE, tracker=None, **settings):
    tracker = tracker or fastpose.Tracker(**settings)
    return [tracker.update(frame, number / rate) for number, frame in enumerate(frames)]


def id_at(heads, x, y, within=30):
    """The id of the head nearest to a place, or None if none is near."""
    distances = np.hypot(*((heads.boxes[:, :2] + heads.boxes[:, 2:]) / 2 - (x, y)).T)
    return heads[distances.argmin()].id if len(heads) and distances.min() < within else None


def crossing(behind, in_front, seconds=2.0, offset=0, background=None):
    """Frames in which two heads trade places: `behind` from x = 140 to 500, at y = 240."""
    for x in np.linspace(140, 500, round(seconds * RATE)):
        yield scene((behind, x, 240), (in_front, 640 - x, 240 + offset), background=background)


def write_clip(path, frames, codec="MJPG"):
    height, width = frames[0].shape[:2]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), RATE, (width, height))
    for frame in frames:
        writer.write(np.ascontiguousarray(frame))
    writer.release()
    return path


def ffmpeg(*arguments):
    """Makes the files that OpenCV cannot write."""
    if not shutil.which("ffmpeg"):
        pytest.skip("needs the ffmpeg program")
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", *map(str, arguments)], check=True)
    return arguments[-1]


class FakeCamera:
    """Stands in for `cv2.VideoCapture(number)`, and is unplugged after its frames."""

    def __init__(self, frames):
        self.frames, self.count, self.is_released = frames, 0, False

    def isOpened(self):
        return len(self.frames) > 0

    def get(self, _):
        return RATE

    def read(self):
        time.sleep(0.005)
        self.count += 1
        return (
            (True, self.frames[self.count - 1]) if self.count <= len(self.frames) else (False, None)
        )

    def release(self):
        self.is_released = True


_WALL = wall()
