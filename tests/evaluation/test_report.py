import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fastpose.evaluation.error_map import mean_by_pose
from fastpose.evaluation.report import Report, errors_by_axis
from fastpose.evaluation.splits import random_folds


def test_neighbours_are_steps_on_an_uneven_grid_and_errors_wrap():
    truth = np.array([(0, 0), (0, 15), (15, 30), (0, 60.0)])
    predicted = np.array([(0, 0), (0, 60), (0, 60), (0, 60.0)])
    errors = errors_by_axis(("pan", "tilt"), truth, truth + np.array([358, 4]))
    assert Report(truth, predicted, errors).scores() == {
        "faces": 4,
        "accuracy": 50,
        "neighbour_accuracy": 75,
        "pan_error": 2,
        "tilt_error": 4,
        "mean_error": 3,
    }


def test_the_map_has_holes_where_there_are_no_faces():
    pans, tilts, means = mean_by_pose([(0, 90), (0, 90), (-15, 0)], [True, False, True])
    assert (pans.tolist(), tilts.tolist()) == ([-15, 0], [0, 90])
    np.testing.assert_array_equal(means, [[1, np.nan], [np.nan, 0.5]])


@given(st.lists(st.integers(0, 5), min_size=2), st.integers(2, 6))
def test_random_folds_share_out_every_class_evenly(classes, count):
    classes = np.array(classes)
    folds = random_folds(classes, count, seed=0)
    for rows in [slice(None), *(classes == value for value in classes)]:
        assert np.ptp(np.bincount(folds[rows], minlength=count)) <= 1
