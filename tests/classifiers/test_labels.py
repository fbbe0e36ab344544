import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from fastpose.classifiers.labels import check_labels, encode_labels, mean_angles, snap

poses = arrays(float, st.tuples(st.integers(1, 30), st.just(2)), elements=st.floats(-90, 90))


@pytest.mark.parametrize(
    "labels",
    [
        [-22.5, 0, 22.5, 67.5],
        [[0, -60], [0, -30], [15, -30], [90, 15]],
        ["left mirror", "road", "road", "2"],
        pd.Series(["a", "b"]),
        pd.DataFrame({"pan": [10, 20], "tilt": [0.0, 7.0]}),
        [0.0, 1.0, 2.0, 3.0],
        np.array([2, 1, 0], np.uint8),
        np.arange(93),
        np.arange(13.0),
        [True, False],
        [-1, 0, 1],
        [[-2, 0], [1, -1], [0, 0]],
    ],
)
def test_labels_that_are_classes_already_stay_as_they_are(labels):
    encoded = encode_labels(labels)
    assert encoded.step is None
    assert encoded.classes[encoded.indices].tolist() == np.asarray(labels).tolist()


def test_a_sensors_readings_are_binned_and_kept():
    encoded = encode_labels([-1.0, 2.0, 13.0, 19.0, 40.0])
    assert encoded.classes.tolist() == [0, 15, 45]
    assert encoded.class_angles.tolist() == [0.5, 16, 40]
    assert encoded.angles.ravel().tolist() == [-1, 2, 13, 19, 40]


@pytest.mark.parametrize(
    "pans",
    [np.arange(91.0), pd.Series(range(91), name="Pan"), pd.DataFrame({"yaw": range(91)})],
)
def test_whole_degrees_to_one_side_are_binned(pans):
    assert encode_labels(pans).classes.tolist() == list(range(0, 91, 15))


def test_pairs_may_come_from_zip():
    assert check_labels(zip([1, 2], [3, 4], strict=True)).tolist() == [[1, 3], [2, 4]]


@pytest.mark.parametrize(
    ("angles", "mean"),
    [
        ([350, 10, 180], 355),
        ([10, 310, 180], 355),
        ([-175, 145, 0], 175),
        ([-90, 90, 0], -45),
        ([[350, -20], [10, 20], [180, 0]], [355, -10]),
    ],
)
def test_angles_are_averaged_the_short_way_round(angles, mean):
    np.testing.assert_allclose(mean_angles(np.array([[0.75, 0.25, 0]]), np.array(angles)), [mean])


def test_pan_and_tilt_can_have_their_own_steps():
    assert encode_labels([[12, 12]], step=(10, 20)).classes.tolist() == [[10, 20]]


@given(poses, st.floats(0.1, 45))
def test_binning_moves_half_a_step_at_most_and_only_once(values, step):
    binned = snap(values, step)
    assert np.abs(binned - values).max() <= step / 2 + 1e-9
    assert np.array_equal(snap(binned, step), binned)


@given(poses.map(lambda values: np.round(values / 7.5) * 7.5))
def test_mirror_images_fall_in_mirrored_bins_even_from_a_bins_edge(values):
    encoded = encode_labels(values, step=15, mirror=True)
    sources, mirrors = np.split(encoded.classes[encoded.indices], 2)
    assert np.array_equal(mirrors, sources * (-1, 1))
    assert not np.signbit(encoded.classes[encoded.classes == 0]).any()


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([], "no labels"),
        (None, "missing"),
        ([0, np.nan], "label 1 is missing or NaN"),
        (np.array([[0, 0], [0, np.inf]]), "label 1 is NaN or infinite"),
        (pd.Series(["a", None]), "label 1 is missing"),
        (pd.Series([1, pd.NA], dtype=object), "label 1 is missing"),
        (["a", np.nan], "label 1 is missing"),
        (["a", 3], "mix names and numbers"),
        ([[0, 0], [0]], "differ in length"),
        (np.zeros((4, 3)), r"shape \(4, 3\)"),
        (pd.DataFrame({"tilt": [0], "pan": [0]}), "put pan first"),
        ([1j], "numbers or strings"),
    ],
)
def test_bad_labels_are_named(labels, cause):
    with pytest.raises(ValueError, match=cause):
        check_labels(labels)


@pytest.mark.parametrize(
    ("labels", "settings", "cause"),
    [
        (["a"], {"mirror": True}, "mirror=True needs angles"),
        ([10, 350], {"mirror": True}, "from -180 to 180"),
        (["a"], {"step": 15}, "labels are names"),
        ([1], {"step": 0}, "positive"),
        ([1], {"step": (5, 5)}, "must be a number"),
        ([1], {"step": "fine"}, "must be a number"),
    ],
)
def test_settings_that_do_not_suit_the_labels_are_named(labels, settings, cause):
    with pytest.raises(ValueError, match=cause):
        encode_labels(labels, **settings)
