import os
import shutil
import time

import cv2
import numpy as np
import pytest

from fastpose.io.video import LiveCamera, VideoError, VideoFile, VideoWriter, _Clock
from tests.tracking.clips import FakeCamera, ffmpeg

H264 = "-c:v", "libx264", "-preset", "veryfast", "-pix_fmt", "yuv420p"


def times_in(path):
    return [seconds for seconds, _ in VideoFile(path)]


@pytest.fixture(scope="module")
def mp4(clip):
    return ffmpeg("-i", clip, *H264, "-g", 10, "-movflags", "faststart", clip.with_name("h264.mp4"))


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".ts", ".avi", ".flv"])
def test_a_whole_file_gives_every_frame_at_its_time(clip, tmp_path, suffix):
    path = ffmpeg("-i", clip, *H264, tmp_path / f"clip{suffix}")
    assert times_in(path) == pytest.approx(np.arange(30) / 30, abs=2e-3)


def test_a_stream_without_time_stamps_goes_by_its_rate(mp4, tmp_path):
    video = VideoFile(ffmpeg("-i", mp4, "-c", "copy", tmp_path / "bare.h264"))
    assert [seconds for seconds, _ in video] == pytest.approx(np.arange(30) / video.rate)


def test_joined_streams_carry_on_in_time(mp4, tmp_path):
    path = ffmpeg("-i", mp4, "-c", "copy", tmp_path / "joined.ts")
    path.write_bytes(path.read_bytes() * 2)
    assert times_in(path) == pytest.approx(np.arange(60) / 30, abs=2e-3)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_variable_rate_is_kept(clip, tmp_path, suffix):
    keep = "select='lt(n,10)+not(mod(n,4))'"
    path = ffmpeg("-i", clip, "-vf", keep, "-vsync", "vfr", *H264, tmp_path / f"uneven{suffix}")
    assert times_in(path) == pytest.approx(np.r_[:10, 12:30:4] / 30, abs=1e-3)


def test_files_that_overstate_their_length_are_not_called_cut(clip, mp4, tmp_path):
    sound = "-f", "lavfi", "-i", "sine=d=3", "-c:v", "copy", "-c:a", "aac"
    assert len(times_in(ffmpeg("-i", mp4, *sound, tmp_path / "long-sound.mkv"))) == 30
    assert len(times_in(ffmpeg("-i", mp4, *sound, tmp_path / "long-sound.flv"))) == 30
    one_key_frame = ffmpeg("-i", clip, *H264, "-sc_threshold", 0, tmp_path / "whole.mp4")
    trimmed = ffmpeg("-ss", 0.7, "-i", one_key_frame, "-c", "copy", tmp_path / "trimmed.mp4")
    assert len(times_in(trimmed)) == 9
    live = ffmpeg("-i", mp4, "-c", "copy", "-live", 1, tmp_path / "live.mkv")
    assert len(times_in(live)) == 30
    piped = ffmpeg("-i", clip, "-c", "copy", "-seekable", 0, tmp_path / "piped.avi")
    assert len(times_in(piped)) == 30
    (tmp_path / "trailer.mp4").write_bytes(mp4.read_bytes() + b"a phone's own notes")
    assert len(times_in(tmp_path / "trailer.mp4")) == 30


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi", ".ts", ".flv"])
@pytest.mark.parametrize("damage", ["cut", "hole"])
def test_a_damaged_file_gives_what_it_can_and_then_says_so(clip, tmp_path, suffix, damage):
    path = ffmpeg("-i", clip, *H264, "-g", 1, "-movflags", "faststart", tmp_path / f"bad{suffix}")
    whole = path.read_bytes()
    middle, fifth = len(whole) // 2 | 1, len(whole) // 5
    rest = b"" if damage == "cut" else bytes(fifth) + whole[middle + fifth :]
    path.write_bytes(whole[:middle] + rest)
    times = []
    with pytest.raises(VideoError, match=r"bad.*damaged"):
        times.extend(seconds for seconds, _ in VideoFile(path))
    assert 5 < len(times) < 30
    assert times[:5] == pytest.approx(np.arange(5) / 30, abs=2e-3)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("camcorder.m2ts", H264),
        ("windows.wmv", ()),
        ("first.mpg", ()),
        ("dvd.vob", ()),
        ("disc.mpg", ("-f", "vcd")),
        ("free.ogv", ()),
        ("studio.mxf", ()),
    ],
)
def test_older_containers_are_told_whole_from_cut(clip, tmp_path, name, options):
    path = ffmpeg("-i", clip, *options, "-q:v", 2, "-g", 1, tmp_path / name)
    assert len(times_in(path)) == 30
    os.truncate(path, path.stat().st_size * 2 // 3 + 101)
    with pytest.raises(VideoError, match="damaged"):
        times_in(path)


@pytest.mark.parametrize(
    ("stamps", "wanted"),
    [
        ([0, 5, 0, 7, 8], [0, 5, 6, 7, 8]),
        ([0, 1, 3, 2, 4, 5], [0, 1, 3, 3, 4, 5]),
        ([0, 1, 1, 2], [0, 1, 1, 2]),
        ([50, 52, 0, 1, 3], [0, 2, 3, 4, 6]),
    ],
    ids=["missing", "swapped", "repeated", "restarted"],
)
def test_a_bad_time_stamp_does_not_shift_the_frames_after_it(stamps, wanted):
    clock = _Clock(1 / 30)
    times = np.array([clock.time_of(stamp / 30) for stamp in stamps])
    assert times * 30 == pytest.approx(wanted, abs=0.01)
    assert (np.diff(times) > 0).all()


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_phones_video_comes_upright(mp4, tmp_path, turns):
    # The track header's matrix, in 16.16 fixed point, tells a player to turn the picture clockwise.
    content, one = bytearray(mp4.read_bytes()), 2**16
    cosine, sine = [(0, one), (-one, 0), (0, -one)][turns - 1]
    start = content.index(b"tkhd") + 44
    content[start : start + 20] = np.array([cosine, sine, 0, -sine, cosine], ">i4").tobytes()
    (tmp_path / "phone.mp4").write_bytes(content)
    (_, stored), (_, shown) = (next(iter(VideoFile(p))) for p in (mp4, tmp_path / "phone.mp4"))
    np.testing.assert_array_equal(shown, np.rot90(stored, -turns))


def test_wide_pixels_are_made_square(clip, tmp_path):
    path = ffmpeg("-i", clip, "-vf", "scale=240:240,setsar=4/3", *H264, tmp_path / "dvd.mp4")
    assert next(iter(VideoFile(path)))[1].shape == (240, 320, 3)


@pytest.mark.parametrize(
    "name", ["vidéo 顔.avi", "12:30.avi", "50%d.avi", os.fsdecode(b"caf\xe9.avi")]
)
def test_any_file_name_is_read_and_written(clip, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    shutil.copy(clip, name)
    writer = VideoWriter(tmp_path / f"copy of {name}", 30, 240, 320)
    for seconds, frame in VideoFile(name):
        writer.write(seconds, frame)
    writer.close()
    assert len(times_in(f"copy of {name}")) == 30


def test_what_is_not_a_video_is_named(tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    with pytest.raises(VideoError, match=r"notes\.mp4 is not a video"):
        VideoFile(tmp_path / "notes.mp4")
    with pytest.raises(FileNotFoundError):
        VideoFile(tmp_path / "missing.mp4")
    with pytest.raises(VideoError, match="a folder"):
        VideoFile(tmp_path)


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".avi"])
def test_written_frames_stay_at_their_times(tmp_path, suffix):
    writer = VideoWriter(path := tmp_path / f"out{suffix}", 10, 48, 64)
    for seconds, level in (0, 0), (0.1, 60), (0.12, 120), (0.2, 180), (0.5, 240):
        writer.write(seconds, np.full((48, 64, 3), level, np.uint8))
    writer.close()
    levels = [frame.mean() for _, frame in VideoFile(path)]
    assert levels == pytest.approx([0, 60, 180, 180, 180, 240], abs=8)


def test_a_slow_reader_of_a_camera_gets_the_newest_frame(monkeypatch):
    camera = FakeCamera(range(10**6))
    monkeypatch.setattr(cv2, "VideoCapture", lambda number: camera)
    frames = iter(LiveCamera(0))
    assert next(frames)[0] == 0
    while camera.count < 20:
        time.sleep(0.01)
    seconds, number = next(frames)
    later_seconds, later_number = next(frames)
    assert 18 <= number < later_number
    assert 0 < seconds < later_seconds
    frames.close()
    assert camera.is_released
