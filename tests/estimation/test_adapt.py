import pickle

import cv2
import numpy as np
import pandas as pd
import pytest

import fastpose
from fastpose.estimation.rotations import angles_of, rotations_of


@pytest.fixture(scope="module")
def frames(astronaut):
    turns = [cv2.getRotationMatrix2D((225, 132), angle, 1) for angle in np.linspace(-25, 25, 30)]
    return [cv2.warpAffine(astronaut, turn, (400, 300)) for turn in turns]


def test_learns_a_camera_mounted_to_one_side(frames, tmp_path):
    estimator = fastpose.Estimator(min_face=60, min_confidence=0.8)
    before = estimator.estimate_batch(frames)
    labels = angles_of(rotations_of([25, -15, 0]) @ before.rotations)
    adapted = estimator.adapt(frames[::2], labels[::2])
    adapted.save(tmp_path / "adapted.npz")

    loaded = fastpose.load(tmp_path / "adapted.npz")
    assert loaded.min_face == 60
    for model in adapted, loaded, pickle.loads(pickle.dumps(adapted)), adapted.replace(threads=1):
        assert abs(model.estimate_batch(frames[1::2]).angles - labels[1::2]).mean() < 0.6
    np.testing.assert_array_equal(estimator.estimate_batch(frames).angles, before.angles)


def test_pan_and_tilt_labels_leave_the_roll_alone(frames, face_box):
    boxes = [face_box] * len(frames)
    before = fastpose.Estimator().estimate_batch(frames, boxes)
    adapted = fastpose.Estimator().adapt(frames, np.c_[before.pan + 10, before.tilt - 5], boxes)
    after = adapted.estimate_batch(frames, boxes)
    np.testing.assert_allclose(
        np.c_[after.pan - before.pan, after.tilt - before.tilt] - [10, -5], 0, atol=0.5
    )
    np.testing.assert_allclose(after.roll, before.roll, atol=3)


def test_one_frame_is_enough_for_an_offset(frames):
    adapted = fastpose.Estimator().adapt(frames[:1], [[0, 0, 0]])
    np.testing.assert_allclose(adapted.estimate(frames[0]).angles, 0, atol=1.5)


def test_bad_labels_are_named(frames, face_box):
    adapt = fastpose.Estimator().adapt
    with pytest.raises(ValueError, match="each of the 30 images"):
        adapt(frames, np.zeros((29, 3)))
    with pytest.raises(ValueError, match="row 1"):
        adapt(frames[:2], [[0, 0, 0], [np.nan, 0, 0]])
    with pytest.raises(ValueError, match="found in 0 of 1"):
        adapt([np.zeros((99, 99))], [[0, 0, 0]])
    with pytest.raises(ValueError, match="exactly one box"):
        adapt(frames[:1], [[0, 0, 0]], [[face_box, face_box]])


def test_radians_and_faceless_boxes_are_refused(frames):
    estimator = fastpose.Estimator(min_face=60, min_confidence=0.8)
    angles = estimator.estimate_batch(frames).angles
    with pytest.raises(ValueError, match="radians"):
        estimator.adapt(frames, np.radians(angles))
    with pytest.raises(ValueError, match="no face"):
        estimator.adapt(frames, angles, [[500, 500, 590, 590]] * len(frames))


def test_the_labels_frame_outlasts_a_change_of_camera(astronaut, face_box):
    camera, label = fastpose.Camera(90), [-30, 5, 0]
    adapted = fastpose.Estimator().adapt([astronaut], [label], [face_box])
    (head,) = adapted.replace(camera=camera).estimate(astronaut, face_box)
    np.testing.assert_allclose(head.angles, label, atol=3)
    assert head.position[2] > 0

    adapted = fastpose.Estimator(camera=camera).adapt([astronaut], [label], [face_box])
    np.testing.assert_allclose(adapted.estimate(astronaut, face_box).angles[0], label, atol=0.1)
    for call in lambda: adapted.replace(camera=None), lambda: adapted.estimate_crops([astronaut]):
        with pytest.raises(ValueError, match="adapted with a camera"):
            call()


def test_a_tracker_follows_a_model_whose_labels_are_turned(astronaut, face_box):
    tracker = fastpose.Tracker(fastpose.Estimator().adapt([astronaut], [[0, 0, 120]], [face_box]))
    rolls = [tracker.update(astronaut, frame / 30).roll for frame in range(5)]
    np.testing.assert_allclose(rolls, np.full((5, 1), 120), atol=3)


def test_a_data_frame_of_labels_is_read_by_name(astronaut, face_box):
    labels = pd.DataFrame([[10, 30, 0]], columns=["Pitch", "Yaw", "Roll"])
    adapted = fastpose.Estimator().adapt([astronaut], labels, [face_box])
    np.testing.assert_allclose(
        adapted.estimate(astronaut, face_box).angles, [[30, 10, 0]], atol=0.1
    )
    with pytest.raises(ValueError, match="pan tilt"):
        fastpose.Estimator().adapt([astronaut], labels[["Yaw", "Pitch"]], [face_box])
