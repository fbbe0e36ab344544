import numpy as np
import pytest

from fastpose.datasets.axes import nose_angles


@pytest.mark.parametrize(("axis", "names"), [("pan", {"yaw", "pan"}), ("tilt", {"pitch", "tilt"})])
def test_a_lone_angle_keeps_its_direction(axis, names):
    assert set(nose_angles((axis,), np.array([20.0]))) == names
