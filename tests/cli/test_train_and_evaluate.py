import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from scipy.io import savemat

import fastpose
from tests.classifiers.synthetic import draw_heads, pose_grid

METHODS = ["two-stage", "correlation"]
POSES = pose_grid(each=6)


def write_table(name, header, rows):
    Path(name).write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))


def scores():
    return json.loads(Path("fastpose-evaluation/scores.json").read_text())


@pytest.fixture
def drawn(command):
    """labels.csv, for drawn heads of three people in class folders."""
    rows = []
    for number, (crop, (pan, tilt)) in enumerate(zip(draw_heads(POSES), POSES, strict=True)):
        path = Path("heads", {-30: "right", 0: "ahead", 30: "left"}[pan], f"{number:02}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(crop).save(path)
        rows.append((path, pan, tilt, "ABC"[number // 12]))
    write_table("labels.csv", "file,pan,tilt,person", rows)
    return rows


@pytest.fixture
def rolled(command, portrait):
    """A real face at known rolls, with its boxes, and the bundled model's angles for them."""
    files = [f"image{number:05}.jpg" for number in range(10)]
    for file, roll in zip(files, np.linspace(-25, 25, 10), strict=True):
        portrait.rotate(-roll, Image.BILINEAR).save(file, quality=95)
    boxes = np.array([fastpose.estimate(file).boxes[0] for file in files])
    return files, boxes, fastpose.Estimator().estimate_batch(files, boxes).angles


@pytest.mark.parametrize("method", METHODS)
def test_a_trained_model_runs_on_new_crops(command, drawn, method):
    write_table("labels.csv", "file,yaw,pitch,person", drawn)
    status, out, _ = command("train", "labels.csv", "--method", method, "-o", "new/model.npz")
    assert (status, out.split(".")[0]) == (0, "Trained on 36 images in 6 classes")
    Image.fromarray(draw_heads([(-30, 20)], seed=9)[0]).save("new.png")
    outcome = command("estimate", "new.png", "--crops", "--model", "new/model.npz")
    assert outcome.rows[0]["label"] == "'-30_20"
    expected = fastpose.load("new/model.npz").predict_angles(["new.png"])
    np.testing.assert_allclose(outcome.numbers("yaw", "pitch"), expected, atol=0.006)


def test_class_folders_train_a_model_of_names(command, drawn):
    command("train", "heads", "--method", "correlation", "--set", "shape=24,24", "-o", "model.npz")
    assert fastpose.load("model.npz").shape == (24, 24)
    rows = command("estimate", "heads/left", "--crops", "--model", "model.npz").rows
    assert {(row["label"], row["yaw"]) for row in rows} == {("left", "")}
    assert command("evaluate", "heads", "--model", "model.npz").status == 0
    assert (scores()["faces"], scores()["accuracy"]) == (36, 100)
    assert "needs names" in command("evaluate", "labels.csv", "--model", "model.npz").err


def test_whole_photos_without_boxes_are_cut_down_to_their_faces(command, portrait):
    places = np.random.default_rng(0).integers(0, 240, (16, 2)).tolist()
    rows = [(f"{number:02}.png", ["plain", "mirrored"][number % 2]) for number in range(16)]
    for (file, label), place in zip(rows, places, strict=True):
        photo = Image.new("L", (480, 480), "grey")
        photo.paste(portrait if label == "plain" else ImageOps.mirror(portrait), place)
        photo.save(file, compress_level=1)
    write_table("train.csv", "file,label", rows[:6])
    write_table("test.csv", "file,label", rows[6:])
    command("train", "train.csv", "--method", "correlation", "-o", "model.npz")
    assert fastpose.load("model.npz").framing_.height < 1.5
    for options in (["--model", "model.npz"], ["--method", "correlation", "--folds", 2]):
        assert command("evaluate", "test.csv", *options).status == 0
        assert scores()["accuracy"] == 100
    found = command("estimate", ".", "--crops", "--model", "model.npz").rows[:16]
    assert [row["label"] for row in found] == [label for _, label in rows]


def test_things_that_are_not_faces_are_cut_at_their_boxes(command):
    rows = []
    for number in range(12):
        scene = np.random.default_rng(number).integers(0, 256, (90, 90), np.uint8)
        scene[20:60, 20:60] = np.indices((40, 40))[number % 2] % 8 * 30
        Image.fromarray(scene).save(f"{number:02}.png")
        rows.append((f"{number:02}.png", ["level", "upright"][number % 2], 20, 20, 60, 60))
    write_table("labels.csv", "file,label,x1,y1,x2,y2", rows)
    command("train", "labels.csv", "--method", "correlation", "-o", "model.npz")
    found = command("estimate", ".", "--model", "model.npz", "--boxes", "labels.csv").rows
    assert [row["label"] for row in found] == [row[1] for row in rows]
    assert "not trained on faces" in command("estimate", ".", "--model", "model.npz").err


@pytest.mark.parametrize("method", METHODS)
def test_evaluation_prints_a_table_and_writes_scores_and_a_map(command, drawn, method):
    status, out, _ = command("evaluate", "labels.csv", "--method", method)
    assert status == 0
    assert "3 folds split by person" in out
    assert f"{scores()['mean_error']:.2f} |" in out
    assert scores()["accuracy"] > 95
    assert [pose["faces"] for pose in scores()["poses"]] == [6] * 6
    assert Image.open("fastpose-evaluation/error-map.png").width > 500


@pytest.mark.parametrize("method", METHODS)
def test_paper_hands_pointing04_to_the_methods_experiments(command, monkeypatch, method):
    Path("Person01").mkdir()
    Path("Person01/person01146+0+15.jpg").touch()
    Path("Person01/person01146+0+15.txt").write_text("Face 148 138 120 121")
    calls = []
    experiments = f"fastpose.evaluation.{method.replace('-', '_')}_paper.reproduce"
    monkeypatch.setattr(experiments, lambda data, out: calls.append((len(data), out.is_dir())))
    assert command("evaluate", ".", "--paper", "--method", method, "-o", "new").status == 0
    assert calls == [(1, True)]


def test_a_person_is_never_on_both_sides_unless_asked(command, drawn):
    write_table("own.csv", "file,pan,person", [(path, pan, pan) for path, pan, *_ in drawn])
    command("evaluate", "own.csv", "--method", "correlation")
    assert scores()["accuracy"] == 0
    command("evaluate", "own.csv", "--method", "correlation", "--split", "random", "--folds", 4)
    assert scores()["accuracy"] > 95
    assert len(scores()["folds"]) == 4


def test_an_aflw2000_folder_scores_the_bundled_model_by_the_standard_protocol(command, rolled):
    files, boxes, angles = rolled
    labels = angles + np.array([1, -2, 3])
    labels[0, 1] = 100
    for file, box, (yaw, pitch, roll) in zip(files, boxes, labels, strict=True):
        landmarks = np.linspace([*box[:2], 0], [*box[2:], 0], 68).T
        pose = np.radians([[pitch, yaw, roll, 0, 0, 0, 1]])
        savemat(file.replace("jpg", "mat"), {"Pose_Para": pose, "pt3d_68": landmarks})
    assert command("evaluate", ".").status == 0
    found = [scores()[key] for key in ("faces", "yaw_error", "pitch_error", "roll_error")]
    np.testing.assert_allclose(found, [9, 1, 2, 3], atol=0.01)


def test_adapting_learns_a_tilted_camera(command, rolled):
    files, _, angles = rolled
    rows = [(file, *row) for file, row in zip(files, angles + np.array([0, 12, 0]), strict=True)]
    write_table("labels.csv", "file,yaw,pitch,roll", rows)
    command("evaluate", "labels.csv")
    assert scores()["pitch_error"] == pytest.approx(12, abs=1)
    command("evaluate", "labels.csv", "--method", "adapt")
    assert scores()["pitch_error"] < 2
    command("train", "labels.csv", "--method", "adapt", "-o", "model.npz")
    found = command("estimate", *files, "--model", "model.npz").numbers("face", "pitch")
    assert np.abs(found[found[:, 0] == 0, 1] - angles[:, 1] - 12).mean() < 2


@pytest.mark.parametrize("model", METHODS)
def test_a_bundled_classifier_is_scored_on_whole_photos(command, rolled, model):
    files = rolled[0]
    angles = np.array([fastpose.load(model).estimate(file).angles[0] for file in files]) + 5
    write_table("labels.csv", "file,pan,tilt", zip(files, *angles.T, strict=True))
    assert command("evaluate", "labels.csv", "--model", model).status == 0
    assert scores()["mean_error"] == pytest.approx(5, abs=1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train missing.csv -o m.npz", "missing.csv: No such file"),
        ("train labels.csv -o labels.csv", "ends in .npz"),
        ("train heads/left -o m.npz", "not in a class folder"),
        ("train . -o m.npz", "just the classes ['heads']"),
        ("train heads --set mirror=no -o m.npz", "true or false"),
        ("evaluate heads -o scores.json", "names a folder"),
        ("evaluate heads --seed -1", "--seed"),
        ("train heads --mirror -o m.npz", "mirror"),
        ("train heads --set colour=red -o m.npz", "no setting colour"),
        ("train heads --set ridge=high -o m.npz", "ridge"),
        ("train heads --method adapt -o m.npz", "the labels are names"),
        ("evaluate heads --split person", "person column"),
        ("evaluate heads --folds 1", "at least 2"),
        ("evaluate heads --model estimator", "these labels are names"),
        ("evaluate heads --model estimator --folds 3", "as it is"),
        ("evaluate heads --paper", "no Pointing'04 images"),
    ],
)
def test_mistakes_name_their_cause(command, drawn, arguments, cause):
    status, _, err = command(*arguments.split())
    assert status == 1
    assert cause in err


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [(lambda path: path.write_bytes(b"?"), "not an image"), (Image.new("L", (9, 9)).save, "blank")],
)
def test_a_bad_training_image_is_named(command, drawn, spoil, cause):
    spoil(drawn[7][0])
    err = command("train", "labels.csv", "-o", "model.npz").err
    assert "07.png" in err
    assert cause in err
    assert not Path("model.npz").exists()
