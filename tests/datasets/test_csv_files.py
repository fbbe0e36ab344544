import csv

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from fastpose.datasets import load_csv
from fastpose.datasets.csv_files import load_boxes
from fastpose.io import tables

CLEAN = """file,pan,tilt,x1,y1,x2,y2,person
faces/a.jpg,-22.5,15,10,20,110.5,140,Ana
faces/b.jpg,30,-7.25,0,0,1200,1300,Bo
"""
SEMICOLONS = CLEAN.replace(",", ";").replace(".5", ",5").replace(".25", ",25")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    (folder / "faces").mkdir()
    for name in ("a.jpg", "b.jpg"):
        (folder / "faces" / name).touch()
    return folder


def saved(folder, text):
    (folder / "labels.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / "labels.csv"


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(CLEAN, id="clean"),
        pytest.param(SEMICOLONS, id="semicolons and decimal commas"),
        pytest.param("sep=;\n" + SEMICOLONS, id="separator hint"),
        pytest.param(CLEAN.replace("-22.5", '"-22,5"'), id="quoted decimal comma"),
        pytest.param(CLEAN.replace(",", "\t"), id="tabs"),
        pytest.param(CLEAN.replace(",", " , "), id="spaces"),
        pytest.param("\ufeff" + CLEAN.replace("\n", "\r\n"), id="BOM and CRLF"),
        pytest.param(CLEAN.replace("\n", "\r"), id="CR"),
        pytest.param(CLEAN.replace("file,pan,tilt", "Image Path,PAN (°),Tilt_deg"), id="names"),
        pytest.param("Poses, by file,,\n\n" + CLEAN, id="title"),
        pytest.param(CLEAN.replace("\n", ",,\n,,,,\n\n"), id="empty rows and columns"),
        pytest.param(CLEAN.replace("/", "\\"), id="backslashes"),
        pytest.param(CLEAN.replace("-22.5", "−22.5°").replace(",30,", ",+3E1,"), id="typeset"),
        pytest.param(CLEAN.replace("-22.5", "337.5"), id="0 to 360"),
        pytest.param(
            CLEAN.replace("x1,y1,x2,y2", "x,y,w,h").replace("110.5,140", "100.5,120"), id="sizes"
        ),
    ],
)
def test_a_table_as_spreadsheets_save_it(folder, text):
    dataset = load_csv(saved(folder, text))
    assert list(dataset.paths) == [folder / "faces/a.jpg", folder / "faces/b.jpg"]
    assert dataset.labels.tolist() == [[-22.5, 15], [30, -7.25]]
    assert dataset.boxes.tolist() == [[10, 20, 110.5, 140], [0, 0, 1200, 1300]]
    assert dataset.people.tolist() == ["Ana", "Bo"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header row"),
        (CLEAN.split("\n", 1)[1], "no header row"),
        (CLEAN.split("\n")[0], "no rows"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("-22.5", "-22,5"), "line 2: there are more cells"),
        (CLEAN.replace("-22.5", "NaN"), "line 2: the pan 'NaN' is not"),
        (CLEAN.replace("-7.25", ""), "line 3: the tilt is empty"),
        (CLEAN.replace("-7.25", "725"), "line 3: the tilt 725 is beyond"),
        (CLEAN.replace("1200", '"1,200"'), "line 3: the x2 '1,200' could be thousands"),
        (SEMICOLONS.replace("1200", "1.200"), "line 3: the x2 '1.200' could be thousands"),
        (CLEAN.replace("b.jpg", "c.jpg"), r"line 3: there is no file .*c\.jpg"),
        (CLEAN.replace("110.5", "5"), "line 2: the box is empty or inverted"),
        (CLEAN.replace("10,20,110.5,140", ".1,.1,.5,.6"), "line 2: .* not fractions"),
        (CLEAN.replace("y2", "z"), "lacks y2"),
        (CLEAN.replace("tilt", "Pan"), "more than one column for the pan"),
        (CLEAN.replace("tilt", "tilt (rad)"), "tilt in radians"),
        (CLEAN.replace("pan,tilt", "a,b"), "needs the columns pan and tilt"),
        (CLEAN.replace("Ana", '"Ana'), "quotation mark"),
        ("file,pan\n" + "".join(f"faces/a.jpg,0.{n}1\n" for n in range(12)), "like radians"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(folder, text, cause):
    with pytest.raises(ValueError, match=rf"(?=.*labels\.csv).*{cause}"):
        load_csv(saved(folder, text))


def test_a_table_past_the_limit_is_refused(folder, monkeypatch):
    monkeypatch.setattr(tables, "MAX_BYTES", 20)
    with pytest.raises(ValueError, match="past the limit"):
        load_csv(saved(folder, CLEAN))


def test_names_that_differ_in_case_are_one_class_and_one_person(folder):
    text = "file,class,subject\nfaces/a.jpg,Left mirror,Ana\nfaces/b.jpg,left  Mirror,ANA\n"
    dataset = load_csv(saved(folder, text))
    assert dataset.labels.tolist() == ["Left mirror"] * 2
    assert dataset.people.tolist() == ["Ana"] * 2
    assert dataset.axes == ()


def test_accents_match_however_they_are_composed_and_empty_columns_are_ignored(folder):
    (folder / "\u00e9.jpg").touch()
    dataset = load_csv(saved(folder, "file,pan,person\ne\u0301.jpg,15,\n"))
    assert dataset.paths[0].samefile(folder / "\u00e9.jpg")
    assert dataset.people is None


def test_three_angles_give_the_pan_and_tilt_of_the_same_rotation(folder):
    dataset = load_csv(saved(folder, "file,roll,pitch,yaw\nfaces/a.jpg,10,30,50\n"))
    pan, down, _ = Rotation.from_euler("XYZ", [-30, 50, 10], True).as_euler("YXZ", True)
    assert dataset.angles.tolist() == [[50, 30, 10]]
    np.testing.assert_allclose(dataset.labels, [[pan, -down]], atol=1e-3)


def test_boxes_are_grouped_by_file_and_may_be_empty(folder):
    text = "file,x1,y1,x2,y2\na.jpg,0,0,9,9\nb.jpg,,,,\nfaces/a.jpg,5,5,20,20\n"
    boxes = load_boxes(saved(folder, text), [folder / "faces"])
    assert list(boxes) == [(folder / "faces/a.jpg").resolve()]
    assert next(iter(boxes.values())).tolist() == [[0, 0, 9, 9], [5, 5, 20, 20]]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    rows=st.lists(st.tuples(st.integers(-9000, 9000), st.integers(400, 9000)), min_size=1),
    delimiter=st.sampled_from(",;\t"),
    mark=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    note=st.text(st.characters(codec="utf-8", exclude_characters="\0")),
)
def test_whatever_a_csv_writer_saves_reads_back(folder, rows, delimiter, mark, quoting, note):
    angles = np.array(rows) / 100
    with (folder / "labels.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, quoting=quoting)
        writer.writerow(["note", "file", "pan", "tilt"])
        for pair in angles:
            writer.writerow([note, "faces/a.jpg", *(str(v).replace(".", mark) for v in pair)])
    np.testing.assert_array_equal(load_csv(folder / "labels.csv").labels, angles)


PIECES = [b'"', b",", b";", b"\n", b"\r", b"\0", b"-", b"e99", b"nan", b"\\", b"x" * 140_000]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    edits=st.lists(
        st.tuples(
            st.integers(0, len(CLEAN)),
            st.integers(0, 8),
            st.sampled_from(PIECES) | st.binary(max_size=4) | st.text(max_size=3).map(str.encode),
        ),
        max_size=4,
    )
)
def test_a_mangled_table_gives_sound_rows_or_a_message_that_names_it(folder, edits):
    content = bytearray(CLEAN.encode())
    for start, length, piece in edits:
        content[start : start + length] = piece
    try:
        dataset = load_csv(saved(folder, bytes(content)))
    except ValueError as error:
        assert "labels.csv" in str(error)
    else:
        assert len(dataset.labels) == len(dataset.paths) > 0
        assert (np.abs(dataset.labels) <= 180).all()
        assert dataset.boxes is None or (dataset.boxes[:, 2:] > dataset.boxes[:, :2]).all()


def one_row(folder, header, cells):
    (folder / "a.jpg").touch()
    (folder / "one.csv").write_text(f"image_name,{header}\na.jpg,{cells}\n")
    return load_csv(folder / "one.csv")


@pytest.mark.parametrize(
    "header", ["bbox_x,bbox_y,bbox_w,bbox_h", "Face Left,Face Top,Face Width,Face Height"]
)
def test_a_boxs_columns_may_have_a_prefix(tmp_path, header):
    assert one_row(tmp_path, f"pan,{header}", "5,1,2,30,40").boxes.tolist() == [[1, 2, 31, 42]]


def test_a_label_marked_as_text_is_still_a_pose(tmp_path):
    assert one_row(tmp_path, "label", "'-30_15").labels.tolist() == [[-30, 15]]


@pytest.mark.parametrize(
    ("header", "cells", "cause"),
    [
        ("yaw,ptich,roll", "5,3,1", "yaw and pitch"),
        ("pan,x,y,z,width,height", "5,10,20,600,640,480", "a position"),
    ],
)
def test_columns_that_would_be_misread_are_refused(tmp_path, header, cells, cause):
    with pytest.raises(ValueError, match=cause):
        one_row(tmp_path, header, cells)
