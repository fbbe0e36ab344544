import csv
import json
import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fastpose.export.resume import FinishedFiles
from fastpose.export.rows import open_rows

COLUMNS = ("file", "face", "yaw")


def written(path, rows, append=False):
    with open_rows(path, COLUMNS, append=append) as writer:
        writer.write(rows)
    return path


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))[1:]


@pytest.mark.parametrize("start", "=+-@\t")
def test_text_that_looks_like_a_formula_stays_text_and_numbers_stay_numbers(tmp_path, start):
    table = written(tmp_path / "rows.csv", [(Path(f"{start}1.jpg"), f"{start}x", -1.5)])
    assert read_csv(table) == [[f"./{start}1.jpg", f"'{start}x", "-1.5"]]


@settings(derandomize=True, deadline=None)
@given(text=st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_any_text_reads_back(tmp_path_factory, text):
    folder, rows = tmp_path_factory.getbasetemp(), [(f"a{text}", None, float("nan"))]
    assert read_csv(written(folder / "any.csv", rows)) == [[f"a{text}", "", ""]]
    record = json.loads(written(folder / "any.jsonl", rows).read_bytes())
    assert record == {"file": f"a{text}", "face": None, "yaw": None}


def test_rows_are_on_disk_before_the_table_is_closed(tmp_path):
    with open_rows(tmp_path / "rows.csv", COLUMNS) as writer:
        writer.write([("a", 0, 1.0)])
        assert read_csv(tmp_path / "rows.csv") == [["a", "0", "1.0"]]


@pytest.mark.parametrize("row_format", ["csv", "jsonl"])
def test_a_table_cut_at_any_byte_resumes_to_the_same_table(tmp_path, monkeypatch, row_format):
    monkeypatch.chdir(tmp_path)
    files = list(map(Path, ["=a.jpg", 'two\n"lines".jpg', "é.jpg", "é.jpg", "caf\udce9", "z"]))
    monkeypatch.setattr(Path, "exists", lambda path: True)  # Some systems refuse such names.

    def rows_of(files):
        for file in files:
            yield from (
                [(file, None, None)] if file.name == "z" else [(file, 0, 1.5), (file, 1, 2.5)]
            )

    table = Path(f"rows.{row_format}")
    whole = written(table, rows_of(files)).read_bytes()
    for size in range(len(whole) + 1):
        os.truncate(table, size)
        finished = FinishedFiles(table, COLUMNS, row_format, files)
        assert written(table, rows_of(finished.leave_out(files)), True).read_bytes() == whole
    assert len(finished) == len(files) - 1


@pytest.mark.parametrize("row_format", ["csv", "jsonl"])
@pytest.mark.parametrize("text", ["name,age\nAna,7\n", '{"name": "Ana"}\n', "a note"])
def test_another_file_is_not_resumed_or_touched(tmp_path, row_format, text):
    (tmp_path / "mine").write_text(text)
    with pytest.raises(ValueError, match="cannot resume"):
        FinishedFiles(tmp_path / "mine", COLUMNS, row_format, [])
    assert (tmp_path / "mine").read_text() == text


def test_resuming_from_another_folder_is_refused(tmp_path):
    table = written(tmp_path / "rows.csv", [("gone/a.jpg", 0, 1.0), ("gone/b.jpg", 0, 1.0)])
    with pytest.raises(ValueError, match="folder where it first ran"):
        FinishedFiles(table, COLUMNS, "csv", [])
