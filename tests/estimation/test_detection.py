import cv2
import numpy as np
import pytest

import fastpose


def centres(boxes):
    return (np.reshape(boxes, (-1, 4))[:, :2] + np.reshape(boxes, (-1, 4))[:, 2:]) / 2


@pytest.mark.parametrize("scale", [0.3, 0.42, 0.6, 1, 1.4, 2, 6])
def test_the_face_comes_once_at_any_size(astronaut, face_box, scale):
    heads = fastpose.estimate(
        cv2.resize(astronaut, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    )
    assert len(heads) == 1
    np.testing.assert_allclose(heads.boxes[0] / scale, face_box, atol=10)


@pytest.mark.parametrize(
    "part", [np.s_[85:180, 178:272], np.s_[:, 195:], np.s_[:, :255], np.s_[90:], np.s_[:160]]
)
def test_a_face_that_fills_the_image_or_is_cut(astronaut, part):
    assert len(fastpose.estimate(astronaut[part])) == 1


@pytest.mark.parametrize("roll", [-45, 45])
def test_a_rolled_face(astronaut, roll):
    (head,) = fastpose.estimate(
        cv2.warpAffine(astronaut, cv2.getRotationMatrix2D((225, 132), -roll, 1), (512, 512))
    )
    assert head.roll == pytest.approx(roll + fastpose.estimate(astronaut)[0].roll, abs=4)


def test_a_crowd(astronaut):
    heads = fastpose.Estimator(min_face=50).estimate(
        np.tile(astronaut[30:222:2, 130:322:2], (9, 12, 1))
    )
    assert sorted(map(tuple, centres(heads.boxes) // 96)) == [
        (x, y) for x in range(12) for y in range(9)
    ]


def test_min_face_leaves_out_small_faces(astronaut):
    assert len(fastpose.Estimator(min_face=110).estimate(astronaut)) == 1
    assert len(fastpose.Estimator(min_face=200).estimate(astronaut)) == 0


@pytest.mark.parametrize("shape", [(1, 1), (1, 3000), (3000, 2), (480, 640)])
def test_noise_and_blank_images_hold_no_face(shape):
    assert not fastpose.estimate(np.random.default_rng(0).integers(0, 256, shape, np.uint8))
    assert not fastpose.estimate(np.zeros(shape))


def test_the_parts_of_a_search_find_what_the_whole_does(astronaut):
    crowd = np.tile(astronaut[30:222:2, 130:322:2], (5, 2, 1))
    estimator = fastpose.Estimator(min_face=50)
    known = np.empty((0, 4))
    for part in range(4):
        known = np.r_[known, fastpose.Heads(estimator._search(crowd, known, part, 4)).boxes]
    assert len(known) == len(estimator.estimate(crowd)) == 10


def test_too_large_a_search_is_refused():
    with pytest.raises(ValueError, match="raise min_face"):
        fastpose.Estimator(min_face=12).estimate(np.broadcast_to(np.uint8(0), (20000, 20000)))


def test_any_callable_can_detect(astronaut, face_box):
    estimator = fastpose.Estimator(detector=lambda image: [face_box] if image.any() else None)
    heads = estimator.estimate_batch([np.zeros((9, 9), np.uint8), astronaut])
    assert heads.image_index.tolist() == [1]
    np.testing.assert_array_equal(heads.angles, fastpose.estimate(astronaut, face_box).angles)


def test_the_group_photo_has_eight_heads(data_folder):
    assert len(fastpose.estimate(data_folder / "samples/group.jpg")) == 8
