import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from fastpose.estimation import rotations

ANGLES = st.tuples(st.floats(-89, 89), st.floats(-179, 179), st.floats(-179, 179))


@given(ANGLES)
def test_conversions_agree_with_scipy(angles):
    yaw, pitch, roll = angles
    expected = Rotation.from_euler("XYZ", [-pitch, yaw, roll], degrees=True)
    matrices = rotations.rotations_of(angles)
    np.testing.assert_allclose(matrices[0], expected.as_matrix(), atol=1e-12)
    np.testing.assert_allclose(rotations.angles_of(matrices)[0], angles, atol=1e-8)
    assert abs(rotations.quaternions_of(matrices)[0] @ expected.as_quat()) > 1 - 1e-12


@given(st.floats(-179, 179), st.floats(-89, 89), st.floats(-180, 180))
def test_pan_and_tilt_ignore_the_twist(pan, tilt, twist):
    matrix = Rotation.from_euler("YXZ", [pan, -tilt, twist], degrees=True).as_matrix()
    np.testing.assert_allclose(rotations.pan_and_tilt_of(matrix[None])[0], [pan, tilt], atol=1e-8)


@given(st.sampled_from([-90, 90]), st.floats(-90, 90), st.floats(-90, 90))
def test_angles_at_full_profile_still_give_the_rotation(yaw, pitch, roll):
    matrices = rotations.rotations_of([yaw, pitch, roll])
    np.testing.assert_allclose(
        rotations.rotations_of(rotations.angles_of(matrices)), matrices, atol=1e-9
    )


def test_the_nearest_rotation_matches_the_polar_decomposition():
    noise = np.random.default_rng(0).normal(0, 0.15, (200, 3, 3))
    matrices = 0.7 * (Rotation.random(200, 0).as_matrix() + noise)
    u, _, v = np.linalg.svd(matrices)
    found = Rotation.from_quat(rotations.quaternions_of(matrices))
    np.testing.assert_allclose(found.as_matrix(), u @ v, atol=1e-9)


def test_errors_go_the_short_way_round():
    assert rotations.angle_errors([179, -10], [-179, 10]).tolist() == [2, 20]
