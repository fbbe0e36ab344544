import io
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

import fastpose
from fastpose.cli import main
from fastpose.io.video import VideoFile
from tests.tracking.clips import FakeCamera, scene, write_clip

SEEN = np.r_[:10, 15:30]
COMMAND = sys.executable, "-m", "fastpose", "track"


@pytest.fixture(autouse=True)
def _in_a_folder_with_the_clip(clip, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(fastpose.__file__).parents[1]))
    monkeypatch.chdir(tmp_path)
    shutil.copy(clip, "clip.avi")


@pytest.fixture
def run(capsys):
    """Runs a command line, checks its status, and returns what it printed."""

    def run(line, status=0):
        found = main(["track", *line.split()])
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed

    return run


@pytest.fixture
def table(run):
    return lambda line: pd.read_csv(io.StringIO(run(line).out))


def tracked(fov=None, **settings):
    """The clip's head in each frame that has it, from the library."""
    tracker = fastpose.Tracker(fastpose.Estimator(camera=fov and fastpose.Camera(fov)), **settings)
    return [head for s, frame in VideoFile("clip.avi") for head in tracker.update(frame, s)]


@pytest.mark.parametrize(("option", "settings"), [("", {}), ("--smoothing none", {"smoothing": 0})])
def test_every_frame_has_a_row_at_its_time(table, option, settings):
    rows = table(f"clip.avi {option}")
    assert rows.frame.tolist() == list(range(30))
    np.testing.assert_allclose(rows.seconds, np.arange(30) / 30, atol=1e-4)
    assert rows.id.dropna().to_dict() == dict.fromkeys(SEEN, 0)
    assert rows.iloc[10:15, 2:].isna().all(axis=None)
    wanted = [[*head.angles, *head.box] for head in tracked(**settings)]
    found = rows.loc[SEEN, ["yaw", "pitch", "roll", "x1", "y1", "x2", "y2"]]
    np.testing.assert_allclose(found, wanted, atol=0.006)


def test_json_lines_hold_the_same_rows(run, table):
    run("clip.avi --fov 70 -o rows.jsonl")
    rows = pd.read_json("rows.jsonl", lines=True)
    pd.testing.assert_frame_equal(rows, table("clip.avi --fov 70"))
    assert rows.z_mm[0] == pytest.approx(tracked(70)[0].position[2], abs=0.01)


def test_lag_free_rows_trail_less(table):
    plain, causal, both = (
        table(f"clip.avi --smoothing {s}").x1 for s in ("none", "causal", "lag-free")
    )
    assert both.isna().equals(plain.isna())
    assert abs((plain - both).mean()) < (plain - causal).mean() / 3


def test_options_reach_the_tracker(table, anna):
    assert table("clip.avi --max-gap 0.1").id.max() == 1
    assert table("clip.avi --region 0 0 60 240").id.isna().all()
    assert table("clip.avi --min-face 230").id.isna().all()
    assert table("clip.avi --recenter 0").loc[0, "yaw":"tilt"].tolist() == [0] * 5
    write_clip("two.avi", [scene((anna, 150, 200), (anna, 450, 200))] * 3)
    assert (len(table("two.avi")), len(table("two.avi --max-faces 1"))) == (6, 3)


def test_a_saved_model_tracks_with_its_own_camera(table):
    frames = [frame for _, frame in VideoFile("clip.avi")][:10]
    estimator = fastpose.Estimator(camera=fastpose.Camera(40))
    estimator.adapt(frames, [(25, 0, 0)] * 10).save("mine.npz")
    rows = table("clip.avi --model mine.npz --format openface")
    assert np.degrees(rows.pose_Ry[9]) == pytest.approx(25, abs=6)
    assert rows.pose_Tz[9] == pytest.approx(tracked(40)[9].position[2], rel=0.02)


@pytest.mark.parametrize(("option", "fov"), [("", 60), ("--fov 90", 90)])
def test_openface_columns(table, option, fov):
    rows, heads = table(f"clip.avi --format openface {option}"), tracked(fov)
    assert " ".join(rows) == (
        "frame face_id timestamp confidence success pose_Tx pose_Ty pose_Tz pose_Rx pose_Ry pose_Rz"
    )
    assert rows.frame.tolist() == list(range(1, 31))
    assert np.flatnonzero(rows.success).tolist() == SEEN.tolist()
    rotations = Rotation.from_euler("XYZ", rows.loc[SEEN, "pose_Rx":].to_numpy(copy=True))
    np.testing.assert_allclose(rotations.as_matrix(), [h.rotation for h in heads], atol=2e-4)
    positions = rows.loc[SEEN, "pose_Tx":"pose_Tz"]
    np.testing.assert_allclose(positions, [head.position for head in heads], atol=0.06)


def test_opentrack_packets_come_in_real_time(run):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(5)
        start = time.perf_counter()
        run(f"clip.avi --udp 127.0.0.1:{listener.getsockname()[1]}")
        assert time.perf_counter() - start > 0.9
        packets = np.array([struct.unpack("<6d", listener.recv(100)) for _ in SEEN])
    heads = tracked(60)
    np.testing.assert_allclose(packets[:, :3], [h.position * (0.1, -0.1, 0.1) for h in heads])
    rotations = Rotation.from_euler("YXZ", packets[:, 3:] * (1, -1, 1), degrees=True)
    np.testing.assert_allclose(rotations.as_matrix(), [h.rotation for h in heads], atol=1e-9)


@pytest.mark.parametrize("smoothing", ["causal", "lag-free"])
def test_the_annotated_video_and_the_plot(run, smoothing):
    run(f"clip.avi --draw new/drawn.mp4 --plot new/angles.png --smoothing {smoothing}")
    pairs = zip(VideoFile("clip.avi"), VideoFile("new/drawn.mp4"), strict=True)
    changed = [(cv2.absdiff(plain, drawn) > 60).sum() for (_, plain), (_, drawn) in pairs]
    assert np.flatnonzero(np.array(changed) > 300).tolist() == SEEN.tolist()
    red, _, blue = np.asarray(Image.open("new/angles.png").convert("RGB"), int).T
    assert (blue - red > 80).sum() > 500


@pytest.mark.parametrize("smoothing", ["causal", "lag-free"])
def test_a_cut_file_keeps_its_rows_and_says_so(run, smoothing):
    os.truncate("clip.avi", Path("clip.avi").stat().st_size * 3 // 4)
    printed = run(f"clip.avi -o rows.csv --draw drawn.mp4 --smoothing {smoothing}", status=1)
    assert "clip.avi ended early" in printed.err
    assert 15 < len(pd.read_csv("rows.csv")) == len(list(VideoFile("drawn.mp4"))) < 30


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    "line", ["long.avi -o out/long.csv --draw drawn/long.mp4", "long.avi -o out --draw drawn"]
)
def test_ctrl_c_leaves_valid_files(run, anna, line):
    write_clip("long.avi", [scene((anna, 80, 60))[:128, :160]] * 1500)
    rows = Path("out/long.csv")
    with subprocess.Popen([*COMMAND, *line.split()], stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (rows.exists() and rows.stat().st_size > 1000):
            time.sleep(0.002)
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1] == "fastpose: interrupted\n"
    assert process.returncode == 130
    assert len(pd.read_csv(rows).dropna()) == len(list(VideoFile("drawn/long.mp4"))) < 1500
    if line.endswith("drawn"):
        run("long.avi -o out")
        assert len(pd.read_csv(rows)) == 1500


def test_a_folder_gives_a_table_a_video_and_goes_on_past_a_bad_one(run):
    Path("in/day2").mkdir(parents=True)
    for name in ("a.avi", "a.mkv", "day2/b.AVI"):
        shutil.copy("clip.avi", f"in/{name}")
    Path("in/bad.mp4").write_text("not a video")
    printed = run("in -o in --draw in/drawn --threads 2", status=1)
    assert "bad.mp4 is not a video" in printed.err
    assert "1 of 4 videos failed" in printed.err
    for name in ("a.avi", "a.mkv", "day2/b"):
        assert Path(f"in/{name}.csv").read_text() == run("clip.avi").out
        assert Path(f"in/drawn/{name}.mp4").exists()
    assert "skipped 3 of 4" in run("in -o in --draw in/drawn", status=1).err


def test_only_the_same_video_with_the_same_options_counts_as_finished(run, anna):
    run("clip.avi -o out")
    rows = Path("out/clip.csv")
    written = rows.stat().st_mtime_ns
    assert "skipped 1" in run("clip.avi -o out").err
    assert "add --overwrite" in run("clip.avi -o out --smoothing none", status=1).err
    Path("other").mkdir()
    write_clip("other/clip.avi", [scene((anna, 150, 200))] * 3)
    assert "add --overwrite" in run("other -o out", status=1).err
    assert rows.stat().st_mtime_ns == written
    run("clip.avi -o out --plot plots")
    assert Path("plots/clip.png").exists()
    run("other -o out --overwrite")
    assert len(pd.read_csv(rows)) == 3


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("missing.mp4", "missing.mp4: No such file"),
        ("clip.avi --draw clip.avi --overwrite", "is an input"),
        ("clip.avi -o mine.csv", "exists: add --overwrite"),
        ("clip.avi -o out.mp4", "use --draw"),
        ("clip.avi -o out.tsv", "not as .tsv"),
        ("clip.avi --draw out.gif", "must end in"),
        ("clip.avi --plot out.txt", "must end in"),
        ("clip.avi -o new.csv --region 400 0 500 100", "outside the frame"),
        (".", "name a folder for them with -o"),
        (". -o new.csv", "-o names a folder"),
        ("clip.avi -o out --draw drawn.mp4", "--draw names a folder"),
        (". -o out --plot angles.png", "--plot names a folder"),
        ("20240101120000", "there is no camera"),
        (". -o out --draw .", "holds the input"),
        (". -o out --preview", "need one camera"),
        ("empty -o out", "no videos in empty"),
        ("0 clip.avi", "a camera runs alone"),
        ("0 --smoothing lag-free", "for files only"),
    ],
)
def test_mistakes_are_named_and_change_nothing(run, line, message):
    Path("mine.csv").write_text("precious")
    Path("empty").mkdir()
    before = {path: path.stat().st_mtime_ns for path in Path().iterdir()}
    assert message in run(line, status=1).err
    assert {path: path.stat().st_mtime_ns for path in Path().iterdir()} == before


def test_folders_named_by_numbers_are_not_cameras(run):
    for name in ("01", "02"):
        Path(name).mkdir()
        shutil.copy("clip.avi", name)
    run("01 -o one")
    run("01 02 -o both")
    assert Path("one/clip.csv").read_text() == Path("both/02/clip.csv").read_text()


def test_a_recenter_after_the_end_is_named(run):
    assert "ends before --recenter 5" in run("clip.avi --recenter 5").err
    assert not run("clip.avi --recenter 0.5").err


def test_a_missing_camera_and_an_unplugged_one(run, anna, monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", lambda number: FakeCamera([]))
    assert "cannot open camera 3" in run("3", status=1).err
    monkeypatch.setattr(cv2, "VideoCapture", lambda _: FakeCamera([scene((anna, 150, 200))] * 40))
    assert "camera 3 stopped" in run("3 -o rows.csv", status=1).err
    rows = pd.read_csv("rows.csv")
    assert set(rows.id) == {0}
    assert rows.seconds.is_monotonic_increasing


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_a_missing_display(run, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert "there is no display" in run("clip.avi --preview", status=1).err


def test_the_previews_keys_recenter_and_quit(table, monkeypatch):
    keys, shown = iter([-1, ord("c"), -1, ord("q")]), []
    monkeypatch.setattr("fastpose.cli.track.check_display", lambda: None)
    monkeypatch.setattr(cv2, "imshow", lambda title, picture: shown.append(picture))
    monkeypatch.setattr(cv2, "waitKey", lambda delay: next(keys))
    monkeypatch.setattr(cv2, "getWindowProperty", lambda title, name: 1)
    monkeypatch.setattr(cv2, "destroyAllWindows", lambda: None)
    rows = table("clip.avi --preview --fov 60")
    assert len(rows) == len(shown) == 4
    assert abs(rows.z_mm[2]) < 30 < 300 < rows.z_mm[1]
