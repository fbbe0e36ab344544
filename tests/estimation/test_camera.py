import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import fastpose

MATRIX = np.array([[600, 0, 639.5], [0, 600, 479.5], [0, 0, 1]])


def seen_by_a_turned_camera(astronaut, turn):
    """The face, on the optical axis at first, in a 1280 x 960 frame after the scene is turned."""
    centred = np.array([[600, 0, 225], [0, 600, 132], [0, 0, 1]])
    return cv2.warpPerspective(astronaut, MATRIX @ turn @ np.linalg.inv(centred), (1280, 960))


@pytest.mark.parametrize("degrees", [(0, 35, 0), (0, -38, 0), (25, 0, 0), (-20, 28, 0)])
def test_turning_the_camera_turns_pose_and_position_alike(astronaut, degrees):
    estimator = fastpose.Estimator(camera=fastpose.Camera(matrix=MATRIX))
    turn = Rotation.from_rotvec(degrees, degrees=True).as_matrix()
    ahead = estimator.estimate(seen_by_a_turned_camera(astronaut, np.eye(3)))[0]
    aside = estimator.estimate(seen_by_a_turned_camera(astronaut, turn))[0]
    difference = Rotation.from_matrix(aside.rotation.T @ turn @ ahead.rotation)
    assert np.degrees(difference.magnitude()) < 3.5
    assert np.linalg.norm(aside.position - turn @ ahead.position) < 0.05 * ahead.position[2]


def test_distance_follows_the_focal_length_and_the_eyes(astronaut, face_box):
    (head,) = fastpose.Estimator(camera=fastpose.Camera(fx=1000)).estimate(astronaut, face_box)
    eye_corners = np.linalg.norm(head.nodes[8] - head.nodes[5])
    assert head.position[2] == pytest.approx(1000 * 90 / eye_corners, rel=0.12)
    assert head.position[0] < 0
    assert head.position[1] < 0


def test_a_field_of_view_spans_the_width():
    assert fastpose.Camera(90).intrinsics(480, 640) == pytest.approx((320, 320, 319.5, 239.5))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"fov": 180},
        {"fov": 1.05},
        {"fov": MATRIX},
        {"fov": np.nan},
        {"fov": 60, "fx": 500},
        {"cx": 3},
        {"fx": 0},
        {"matrix": MATRIX.T},
    ],
)
def test_bad_cameras_are_refused(settings):
    with pytest.raises(ValueError, match=r"fov|fx"):
        fastpose.Camera(**settings)


def test_a_drawn_nose_points_where_the_face_looks(astronaut):
    frame = seen_by_a_turned_camera(
        astronaut, Rotation.from_euler("y", 35, degrees=True).as_matrix()
    )
    heads = fastpose.Estimator(camera=fastpose.Camera(matrix=MATRIX)).estimate(frame)[:1]
    picture = fastpose.draw(np.zeros_like(frame), heads, box=False, graph=False).astype(int)
    _, columns = np.nonzero(picture[..., 2] > picture[..., :2].max(2) + 60)
    assert heads[0].yaw > 25
    assert np.ptp(columns) < 25
