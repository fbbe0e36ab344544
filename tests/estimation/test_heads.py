import json
import pickle

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import fastpose


@pytest.fixture
def heads(astronaut, face_box):
    estimator = fastpose.Estimator(camera=fastpose.Camera(60))
    return estimator.estimate_batch(
        [astronaut] * 3, [face_box, [0, 400, 90, 490], np.add(face_box, 4)]
    )


def test_a_head_is_a_row(heads):
    plurals = {
        "box": "boxes",
        "rotation": "rotations",
        "quaternion": "quaternions",
        "position": "positions",
    }
    names = ["angles", "yaw", "pitch", "roll", "pan", "tilt", "nodes", "confidence", "uncertainty"]
    for name in [*names, "image_index", *plurals]:
        rows = [getattr(head, name) for head in heads]
        np.testing.assert_array_equal(rows, getattr(heads, plurals.get(name, name)))


def test_every_form_is_the_same_rotation(heads):
    yaw, pitch, roll = heads.angles.T
    from_angles = Rotation.from_euler("XYZ", np.c_[-pitch, yaw, roll], degrees=True)
    np.testing.assert_allclose(from_angles.as_matrix(), heads.rotations, atol=1e-9)
    np.testing.assert_allclose(
        Rotation.from_quat(heads.quaternions).as_matrix(), heads.rotations, atol=1e-9
    )


def test_indexing(heads):
    assert heads[heads.confidence > 0.5].image_index.tolist() == [0, 2]
    assert heads[[2, 0]].yaw.tolist() == [heads[-1].yaw, heads[np.int64(0)].yaw]
    assert len(heads[1:]) == 2
    assert not heads[[]]
    with pytest.raises(IndexError, match="3 were found"):
        heads[3]


def test_records_repr_and_pickle(heads):
    records = json.loads(json.dumps(pickle.loads(pickle.dumps(heads)).to_records()))
    assert records[2]["image_index"] == 2
    assert (records[2]["pitch"], records[2]["z_mm"]) == (heads[2].pitch, heads[2].position[2])
    assert f"yaw={heads[0].yaw:.1f}" in repr(heads)
    assert "and 20 more" in repr(heads[[0] * 30])


def test_no_camera_no_position(astronaut, face_box):
    heads = fastpose.estimate(astronaut, face_box)
    assert (heads.positions, heads[0].position, heads.ids, heads[0].id) == (None,) * 4
    assert "z_mm" not in heads.to_records()[0]
