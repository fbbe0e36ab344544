import contextlib
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastpose
from fastpose.io import model_file
from fastpose.io.model_file import read_model, write_model

BUNDLED = Path(model_file.BUNDLED_FOLDER, "estimator.npz")


def test_round_trip_is_a_plain_npz(tmp_path):
    arrays = {
        "a": np.arange(6).reshape(2, 3).T,
        "names": np.array(["é", "b"]),
        "one": np.float32(2),
    }
    write_model(tmp_path / "m", "kind", {"step": np.float64(1.5)}, arrays)
    file = read_model(tmp_path / "m")
    assert (file.kind, file.settings) == ("kind", {"step": 1.5})
    for name, array in arrays.items():
        np.testing.assert_array_equal(file.arrays[name], array)
        np.testing.assert_array_equal(np.load(tmp_path / "m")[name], array)


def test_a_failed_save_keeps_the_old_file(tmp_path):
    (tmp_path / "m.npz").write_text("old")
    with pytest.raises(ValueError, match="pickle"):
        write_model(tmp_path / "m.npz", "kind", {}, {"a": np.array([object()])})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    header = json.dumps({"format_version": 2, "kind": "estimator", "settings": {}})
    np.savez(tmp_path / "m.npz", header=np.frombuffer(header.encode(), np.uint8))
    with pytest.raises(ValueError, match="upgrade fastpose"):
        fastpose.load(tmp_path / "m.npz")


def test_pickles_false_sizes_and_oversized_files_are_refused(tmp_path, monkeypatch):
    np.savez(tmp_path / "pickle.npz", header=np.array([object()]))
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    )
    with zipfile.ZipFile(tmp_path / "false.npz", "w") as archive:
        archive.writestr("header.npy", header.getvalue())
    for name in "pickle.npz", "false.npz":
        with pytest.raises(ValueError, match=f"{name} is damaged"):
            fastpose.load(tmp_path / name)
    monkeypatch.setattr(model_file, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="limit"):
        fastpose.load(BUNDLED)


@settings(max_examples=150)
@given(
    st.integers(0, 400) | st.integers(-3500, -1), st.binary(min_size=1, max_size=4), st.booleans()
)
def test_damaged_bytes_load_or_are_named(tmp_path_factory, at, junk, cut):
    data = bytearray(BUNDLED.read_bytes())
    data[at : None if cut else at + len(junk)] = junk
    path = tmp_path_factory.getbasetemp() / "fuzzed.npz"
    path.write_bytes(data)
    try:
        assert isinstance(fastpose.load(path), fastpose.Estimator)
    except ValueError as error:
        assert "fuzzed.npz" in str(error)


@settings(max_examples=150)
@given(st.data())
def test_damaged_arrays_never_give_an_improper_head(astronaut, face_box, data):
    file = read_model(BUNDLED)
    file.arrays["correction"] = np.zeros((9, 170))
    file.arrays["needs_camera"] = np.array(False)
    name = data.draw(st.sampled_from(sorted(file.arrays)))
    array = file.arrays[name]
    with np.errstate(all="ignore"):
        changes = [array.ravel()[:-1], array[None], array.astype(float), array * -1 - 1, array * 0]
        changes += [
            np.full_like(array, value)
            for value in np.array([1e5, -1e30, 1e300, np.nan]).astype(array.dtype)
        ]
    file.arrays[name] = data.draw(st.sampled_from(changes))
    with contextlib.suppress(ValueError):
        (head,) = fastpose.Estimator.from_file(file).estimate(astronaut, face_box)
        np.testing.assert_allclose(head.rotation @ head.rotation.T, np.eye(3), atol=1e-6)
