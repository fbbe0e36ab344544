import json
import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import fastpose

ANGLES, BOX = ("yaw", "pitch", "roll"), ("x1", "y1", "x2", "y2")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_rows_come_in_order_and_a_photo_without_a_face_says_so(command, photos):
    rows = command("estimate", "photos").rows
    assert [(Path(row["file"]).name, row["face"], row["status"]) for row in rows] == [
        ("a.jpg", "0", "ok"),
        ("b.png", "", "no face"),
        ("c.png", "0", "ok"),
        ("c.png", "1", "ok"),
    ]
    assert rows[1]["yaw"] == ""


def test_rows_are_the_librarys_heads_in_either_format(command, photos):
    path = photos / "more/c.png"
    heads = fastpose.estimate(path)
    expected = np.c_[heads.angles, heads.boxes, heads.confidence]
    columns = (*ANGLES, *BOX, "confidence")
    np.testing.assert_allclose(command("estimate", path).numbers(*columns), expected, atol=0.006)
    assert command("estimate", path, "-o", "new/rows.jsonl") == (0, "", "")
    records = map(json.loads, Path("new/rows.jsonl").read_text().splitlines())
    np.testing.assert_allclose([[r[c] for c in columns] for r in records], expected, atol=0.006)


def test_many_files_keep_their_order_on_many_threads(command, portrait):
    names = [f"{number}.jpg" for number in np.random.default_rng(0).permutation(150)]
    for number, name in enumerate(names):
        portrait.resize((40 + number, 40 + number)).save(name)
    outcome = command("estimate", *names, "--crops", "--threads", 4)
    assert [row["file"] for row in outcome.rows] == names
    assert outcome == command("estimate", *names, "--crops", "--threads", 1)


def test_unreadable_files_are_named_and_the_rest_go_on(command, photos):
    (photos / "0-cut.jpg").write_bytes((photos / "a.jpg").read_bytes()[:4000])
    status, out, err = command("estimate", "missing.jpg", "photos")
    assert status == 1
    assert all(part in err for part in ("missing.jpg", "0-cut.jpg", "truncated", "2 files failed"))
    assert len(out.splitlines()) == 5


def test_one_picture_gives_one_pose_in_every_kind_of_file(command, portrait):
    Path("kinds").mkdir()
    for suffix in ("png", "jpg", "webp", "bmp", "avif", "heic"):
        portrait.save(f"kinds/colour.{suffix}", quality=90)
    for mode, suffix in (("L", "png"), ("RGBA", "png"), ("CMYK", "jpg"), ("RGB", "tif")):
        portrait.convert(mode).save(f"kinds/{mode}.{suffix}")
    portrait.quantize().save("kinds/palette.png")
    cv2.imwrite("kinds/10-bit.png", np.asarray(portrait, np.uint16) << 2)
    cv2.imwrite("kinds/12-bit.tif", np.asarray(portrait.convert("L"), np.uint16) << 4)
    exif = Image.Exif()
    exif[0x0112] = 6
    portrait.rotate(90).save("kinds/turned.jpg", exif=exif, quality=90)
    errors = command("estimate", "kinds").numbers(*ANGLES) - fastpose.estimate(portrait).angles
    assert len(errors) == 14
    assert np.abs(errors).mean(axis=1).max() < 1


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        (["--min-face", 250], {"min_face": 250}),
        (["--min-face", 120, "--fov", 70], {"min_face": 120, "camera": fastpose.Camera(70)}),
        (["--model", "lens.npz"], {"min_face": 250, "camera": fastpose.Camera(fx=900, cx=200)}),
    ],
)
def test_a_large_jpeg_decoded_small_gives_the_full_images_rows(
    command, portrait, options, settings
):
    portrait.convert("L").resize((1203, 1201)).save("large.jpg", quality=95)
    estimator = fastpose.Estimator(**settings)
    estimator.save("lens.npz")
    heads, outcome = estimator.estimate("large.jpg"), command("estimate", "large.jpg", *options)
    np.testing.assert_allclose(outcome.numbers(*ANGLES), heads.angles, atol=1.5)
    np.testing.assert_allclose(outcome.numbers(*BOX), heads.boxes, atol=12)
    if "camera" in settings:
        positions = outcome.numbers("x_mm", "y_mm", "z_mm")
        np.testing.assert_allclose(positions, heads.positions, rtol=0.03, atol=3)


def test_boxes_come_from_a_table_and_are_echoed(command, photos, portrait):
    portrait.convert("L").resize((1200, 1200)).save(photos / "large.jpg", quality=95)
    Path("boxes.csv").write_text("file,x,y,w,h\nlarge.jpg,391,401,450,450\n")
    outcome = command("estimate", "photos/large.jpg", "--boxes", "boxes.csv")
    assert outcome.numbers(*BOX).tolist() == [[391, 401, 841, 851]]
    heads = fastpose.estimate(photos / "large.jpg", [391, 401, 841, 851])
    np.testing.assert_allclose(outcome.numbers(*ANGLES), heads.angles, atol=0.5)
    statuses = [row["status"] for row in command("estimate", photos, "--boxes", "boxes.csv").rows]
    assert statuses == ["no face", "no face", "ok", "no face"]


def test_its_own_rows_serve_as_boxes_and_odd_names_stay_text(command, portrait):
    portrait.save("=SUM(1,2).png")
    command("estimate", ".", "-o", "first.csv")
    (row,) = command("estimate", ".", "--boxes", "first.csv").rows
    assert (row["file"], row["status"]) == ("./=SUM(1,2).png", "ok")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_its_own_rows_serve_as_boxes_for_a_name_that_is_not_utf8(command, portrait):
    portrait.save(os.fsdecode(b"caf\xe9.png"))
    command("estimate", ".", "-o", "first.csv")
    assert [row["status"] for row in command("estimate", ".", "--boxes", "first.csv").rows] == [
        "ok"
    ]


def test_crops_are_one_face_each(command, portrait):
    portrait.crop((70, 60, 180, 185)).save("crop.png")
    expected = fastpose.Estimator().estimate_crops(["crop.png"]).angles
    found = command("estimate", "crop.png", "--crops").numbers(*ANGLES)
    np.testing.assert_allclose(found, expected, atol=0.006)


@pytest.mark.parametrize("model", ["two-stage", "correlation"])
@pytest.mark.parametrize("options", [[], ["--crops"]])
def test_bundled_classifiers_run_on_photos_and_crops(command, portrait, model, options):
    portrait.crop((50, 40, 200, 200)).save("face.png")
    outcome = command("estimate", "face.png", "--model", model, *options)
    expected = fastpose.load(model).estimate("face.png").angles
    np.testing.assert_allclose(
        outcome.numbers("pan", "tilt"), expected, atol=5 if options else 0.01
    )
    assert outcome.rows[0]["roll"] == ""
    assert 0 < outcome.numbers("probability") <= 1


def test_drawings_repeat_the_folders_layout_and_are_not_read_again(command, photos):
    before, plain = contents(photos), command("estimate", "photos")
    for _ in range(2):
        assert command("estimate", "photos", "--draw", "photos/drawn") == plain
    assert before.items() <= contents(photos).items()
    expected = fastpose.draw(photos / "more/c.png", fastpose.estimate(photos / "more/c.png"))
    np.testing.assert_array_equal(Image.open("photos/drawn/more/c.png"), expected)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("photos --draw photos", "holds the input"),
        ("photos/a.jpg --draw .", "holds the input"),
        ("photos --draw photos/more", "holds images"),
        ("photos -o photos/a.jpg --overwrite", "not an image"),
        ("photos --boxes rows.csv -o rows.csv --overwrite", "is an input"),
        ("photos -o rows.csv", "--resume"),
        ("photos -o rows.csv --resume", "cannot resume"),
        ("photos --resume", "needs -o"),
        ("photos --model rows.csv", "rows.csv"),
        ("photos --min-face 2", "min_face"),
        ("photos --crops --fov 60", "--fov"),
        ("empty", "no images"),
        ("phots -o rows.csv --overwrite --draw new", "no file or folder phots"),
        ("photos -o rows.xlsx", "not as .xlsx"),
        ("photos --model twostage", "two-stage"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(command, photos, arguments, cause):
    Path("empty").mkdir()
    Path("rows.csv").write_text("file,x1,y1,x2,y2\n")
    before = contents(photos.parent)
    status, out, err = command("estimate", *arguments.split())
    assert (status, out) == (1, "")
    assert cause in err
    assert contents(photos.parent) == before


def test_an_interrupted_run_resumes_to_the_same_table(command, photos):
    command("estimate", "photos", "-o", "rows.csv")
    whole = Path("rows.csv").read_bytes()
    os.truncate("rows.csv", len(whole) - 20)
    (photos / "a.jpg").write_bytes(b"finished files are not read again")
    assert command("estimate", photos.name, "-o", "rows.csv", "--resume").status == 0
    assert Path("rows.csv").read_bytes() == whole


@pytest.mark.parametrize("table", ["rows.csv", "rows.jsonl"])
def test_resuming_keeps_the_rows_of_files_that_are_no_longer_inputs(command, photos, table):
    command("estimate", "photos", "-o", f"all-{table}")
    command("estimate", "photos/a.jpg", "-o", table)
    command("estimate", "photos/b.png", "-o", table, "--resume")
    (photos / "b.png").unlink()
    command("estimate", "photos/b.png", "photos", "-o", table, "--resume")
    assert Path(table).read_text() == Path(f"all-{table}").read_text()


def test_an_output_is_not_replaced_by_a_run_that_cannot_start(command, photos, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    Path("rows.csv").write_text("earlier rows")
    outcome = command("estimate", "photos", "-o", "rows.csv", "--overwrite", "--cluster", "unused")
    assert "fastpose-head[dask]" in outcome.err
    assert Path("rows.csv").read_text() == "earlier rows"


def test_a_dash_is_standard_output(command, photos):
    assert command("estimate", "photos", "-o", "-") == command("estimate", "photos")


def test_a_classifiers_drawing_shows_its_own_pose(command, photos, monkeypatch):
    drawn, draw = [], fastpose.draw
    monkeypatch.setattr(fastpose, "draw", lambda *a, **k: drawn.append(a[1]) or draw(*a, **k))
    outcome = command("estimate", "photos/a.jpg", "--model", "correlation", "--draw", "drawn")
    (heads,) = drawn
    np.testing.assert_allclose(
        np.c_[heads.pan, heads.tilt], outcome.numbers("pan", "tilt"), atol=0.01
    )


def test_the_command_imports_only_what_it_uses(photos):
    script = "import sys, fastpose.cli; fastpose.cli.main(sys.argv[1:]); print(*sys.modules)"
    run = [sys.executable, "-c", script, "estimate", photos]
    modules = set(subprocess.check_output(run, text=True).split())
    assert "PIL" in modules
    assert not modules & {"cv2", "scipy", "sklearn", "matplotlib", "tqdm", "distributed"}


@pytest.mark.parametrize("model", ["estimator", "correlation"])
def test_processes_give_the_rows_and_errors_of_threads(command, photos, monkeypatch, model):
    (photos / "broken.jpg").write_text("not a picture")
    arguments = "estimate", "photos", "--threads", 2, "--model", model
    on_threads = command(*arguments)
    monkeypatch.setattr("fastpose.cli.workers._FILES_WORTH_PROCESSES", 2)
    assert command(*arguments) == on_threads
    assert on_threads.out.count(",ok,") == 3
    assert "broken.jpg" in on_threads.err
