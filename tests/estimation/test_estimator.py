import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.transform import Rotation

import fastpose
from fastpose.estimation.rotations import rotations_of


def degrees_between(a, b):
    return np.degrees(Rotation.from_matrix(np.swapaxes(a, -1, -2) @ b).magnitude())


def test_a_frontal_face(astronaut, face_box):
    (head,) = fastpose.estimate(astronaut, face_box)
    assert max(abs(head.angles)) < 12
    assert head.confidence > 0.9
    assert 0.3 < head.uncertainty < 3
    assert head.box.tolist() == face_box
    assert np.hypot(*(head.nodes[10] - [224, 127])) < 6  # the tip of the nose


def test_a_wall_is_no_face(astronaut):
    heads = fastpose.estimate(
        astronaut, [[400, 20, 480, 100], [0, 400, 90, 490], [900, 900, 990, 990]]
    )
    assert heads.confidence.max() < 0.5


@pytest.mark.parametrize("roll", [-55, -30, 15, 45])
def test_rolling_the_image_clockwise_rolls_the_head(astronaut, face_box, roll):
    turn = cv2.getRotationMatrix2D((225, 132), -roll, 1)
    rolled = fastpose.estimate(cv2.warpAffine(astronaut, turn, (512, 512)), face_box)
    expected = rotations_of([0, 0, roll]) @ fastpose.estimate(astronaut, face_box).rotations
    assert degrees_between(rolled.rotations, expected) < 4


def test_a_mirror_negates_yaw_and_roll(astronaut, face_box):
    left, top, right, bottom = face_box
    mirrored = fastpose.estimate(astronaut[:, ::-1], [512 - right, top, 512 - left, bottom])
    angles = fastpose.estimate(astronaut, face_box).angles
    np.testing.assert_allclose(mirrored.angles * [-1, 1, -1], angles, atol=3.5)


def test_loose_and_shifted_boxes_agree(astronaut, face_box):
    boxes = np.add(face_box, [[0, 0, 0, 0], [-30, -30, 30, 30], [15, -15, 15, -15], [9, 9, -9, -9]])
    heads = fastpose.estimate(astronaut, boxes)
    assert degrees_between(heads.rotations, heads.rotations[0]).max() < 4


def test_channel_order_and_layout_change_nothing(astronaut, face_box):
    expected = fastpose.estimate(astronaut, face_box).angles
    with_alpha = np.dstack([astronaut, astronaut[..., 0]])
    for image in astronaut[..., ::-1], np.asfortranarray(astronaut), with_alpha, astronaut / 255:
        np.testing.assert_array_equal(fastpose.estimate(image, face_box).angles, expected)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_batch_equals_single_calls(astronaut, face_box, tmp_path, threads):
    cv2.imwrite(str(tmp_path / "face.png"), astronaut)
    images = [astronaut, tmp_path / "face.png", astronaut[..., 0], astronaut / 255] * 12
    boxes = [np.add(face_box, np.arange(i % 3)[:, None] + i / 9) for i in range(len(images))]
    estimator = fastpose.Estimator(threads=threads, camera=fastpose.Camera(60))
    heads = estimator.estimate_batch(iter(images), iter(boxes))
    singles = [estimator.estimate(image, box) for image, box in zip(images, boxes, strict=True)]
    np.testing.assert_array_equal(heads.angles, np.concatenate([h.angles for h in singles]))
    np.testing.assert_array_equal(heads.positions, np.concatenate([h.positions for h in singles]))
    assert heads.image_index.tolist() == [i for i, h in enumerate(singles) for _ in h]


def test_crops_of_any_margin(astronaut, face_box):
    crops = [astronaut[88 - m : 176 + m, 178 - m : 272 + m] for m in (0, 15, 30, 50)]
    heads = fastpose.Estimator().estimate_crops(crops)
    assert (
        degrees_between(heads.rotations, fastpose.estimate(astronaut, face_box).rotations).max() < 4
    )
    assert heads.image_index.tolist() == [0, 1, 2, 3]


def test_nothing_in_gives_nothing_out(astronaut):
    estimator = fastpose.Estimator()
    for heads in (
        estimator.estimate(astronaut, []),
        estimator.estimate_batch([]),
        estimator.estimate_batch([], []),
        estimator.estimate_batch([astronaut], [[]]),
        estimator.estimate_crops([]),
    ):
        assert (heads.angles.shape, heads.nodes.shape, heads.to_records()) == (
            (0, 3),
            (0, 25, 2),
            [],
        )


def test_threads_share_an_estimator_and_it_pickles(astronaut, face_box):
    estimator = fastpose.Estimator(min_face=60, camera=fastpose.Camera(fx=600))
    copy = pickle.loads(pickle.dumps(estimator))
    boxes = [np.add(face_box, shift / 20) for shift in range(200)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda box: estimator.estimate(astronaut, box).angles[0], boxes))
    np.testing.assert_array_equal(found, copy.estimate(astronaut, boxes).angles)
    assert repr(copy) == repr(estimator)


def test_arrays_need_numpy_alone():
    code = (
        "import sys, numpy, fastpose; fastpose.estimate(numpy.zeros((99, 99), 'B'));"
        "print([m for m in ('scipy', 'cv2', 'PIL', 'sklearn', 'torch') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@given(
    arrays(np.uint8, st.tuples(st.integers(1, 9), st.integers(1, 40), st.sampled_from([1, 3, 4]))),
    st.tuples(st.floats(-1e8, 1e8), st.floats(-50, 50)),
    st.tuples(st.floats(1e-6, 1e8), st.floats(1e-9, 50)),
    st.none() | st.floats(4, 179).map(fastpose.Camera),
)
def test_any_image_and_box_give_a_proper_rotation(image, corner, size, camera):
    assume(max(map(abs, corner)) > 1.5)
    estimator = fastpose.Estimator(camera=camera)
    (head,) = estimator.estimate(image, [*corner, *np.add(corner, size)])
    np.testing.assert_allclose(head.rotation @ head.rotation.T, np.eye(3), atol=1e-9)
    assert np.linalg.det(head.rotation) > 0
    assert np.isfinite([*head.nodes.ravel(), head.uncertainty, head.confidence]).all()
    assert np.isfinite(estimator.estimate(image).angles).all()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda image: fastpose.Estimator(min_face=2), "min_face"),
        (lambda image: fastpose.Estimator(min_face=np.nan), "min_face"),
        (lambda image: fastpose.Estimator(threads=0), "threads"),
        (lambda image: fastpose.Estimator(camera=60), "fastpose.Camera"),
        (lambda image: fastpose.Estimator(detector="yunet"), "callable"),
        (lambda image: fastpose.estimate(image, [178, 88, 94, 88]), "x, y, width, height"),
        (lambda image: fastpose.Estimator().estimate_batch(image), "is one image"),
        (lambda image: fastpose.Estimator().estimate_crops([image, image[:0]]), "image 1: .*empty"),
        (lambda image: fastpose.Estimator().estimate_batch([image, None]), "image 1: .*None"),
        (lambda image: fastpose.Estimator().estimate_crops("a.jpg"), "one path"),
        (lambda image: fastpose.Estimator().estimate_batch([image], []), "1 images but 0"),
        (lambda image: fastpose.Estimator().estimate_batch([image], [[9, 9, 1, 1]]), "image 0"),
    ],
)
def test_bad_arguments_are_named(astronaut, call, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        call(astronaut)


def test_a_stream_may_reuse_its_buffer(astronaut):
    faces, buffer = (
        [astronaut[70:190, 165:285], astronaut[70:190, 285:165:-1]],
        np.empty((120, 120, 3), "B"),
    )

    def stream():
        for face in faces:
            buffer[:] = face
            yield buffer

    estimator = fastpose.Estimator()
    np.testing.assert_array_equal(
        estimator.estimate_crops(stream()).angles, estimator.estimate_crops(faces).angles
    )


def test_boxes_as_other_tools_give_them(astronaut, face_box):
    estimator = fastpose.Estimator()
    table = (
        pd.DataFrame([face_box] * 2, columns=["x1", "y1", "x2", "y2"]).assign(score=1).iloc[:, ::-1]
    )
    assert estimator.estimate_batch([astronaut] * 2, table).boxes.tolist() == [face_box] * 2
    heads = estimator.estimate_batch([astronaut] * 3, [None, np.empty((0, 5)), table])
    assert heads.image_index.tolist() == [2, 2]


@pytest.mark.parametrize("scale", [3, 4, 9])
def test_a_large_face_reads_as_the_small_one_does(astronaut, face_box, scale):
    large = cv2.resize(astronaut[:256], None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    small, found = (
        fastpose.estimate(astronaut, face_box),
        fastpose.estimate(large, np.multiply(face_box, scale)),
    )
    np.testing.assert_allclose(found.angles, small.angles, atol=1)
    assert abs((found.nodes + 0.5) / scale - 0.5 - small.nodes).mean() < 0.3


def test_a_table_of_widths_and_heights_is_not_taken_for_corners(astronaut):
    with pytest.raises(ValueError, match="x1 y1 x2 y2"):
        fastpose.estimate(
            astronaut, pd.DataFrame([[178, 88, 200, 200]], columns=["x", "y", "width", "height"])
        )


def test_a_stream_may_reuse_its_list_of_boxes(astronaut, face_box):
    box = list(face_box)

    def stream():
        for left in 170, 180:
            box[0] = left
            yield box

    assert fastpose.Estimator().estimate_batch([astronaut] * 2, stream()).boxes[:, 0].tolist() == [
        170,
        180,
    ]
