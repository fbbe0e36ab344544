import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from fastpose.features import gabor_transform, sample_jets


@pytest.mark.parametrize("shape", [(5, 8, 20, 31), (1, 2, 1, 1), (3, 6, 2, 1), (2, 8, 1, 7)])
def test_matches_scipys_interpolation_inside_and_outside(target, shape):
    random = np.random.default_rng(0)
    transform, points = random.random(shape, np.float32), random.uniform(-3, 34, (50, 2))
    expected = [
        ndimage.map_coordinates(plane, points.T[::-1], order=1, mode="nearest")
        for plane in transform.reshape(-1, *shape[2:])
    ]
    np.testing.assert_allclose(sample_jets(transform, points), np.transpose(expected), atol=1e-6)


@given(st.integers(0, 12), st.integers(0, 9))
def test_a_strided_transform_gives_the_full_ones_jets_on_its_lattice(column, row):
    image, point = np.random.default_rng(1).random((20, 25)), (2 * column, 2 * row)
    jet = sample_jets(gabor_transform(image, stride=2), point, stride=2)
    np.testing.assert_allclose(jet, gabor_transform(image)[..., 2 * row, 2 * column].ravel(), 1e-4)


def test_any_memory_layout_and_any_shape_of_points_work():
    transform = np.random.default_rng(2).random((2, 4, 9, 9), np.float32)
    points = np.random.default_rng(3).uniform(0, 4, (2, 3, 5)).T[..., ::-1]
    for view in (transform[::-1, ::-1, ::-1], transform[..., ::2], transform.swapaxes(2, 3)):
        assert np.array_equal(sample_jets(view, points), sample_jets(view.copy(), points.copy()))
    assert sample_jets(transform, points).shape == (5, 3, 8)
    assert sample_jets(transform, np.empty((0, 2))).shape == (0, 8)


def test_hidden_points_give_nan_and_infinite_ones_an_edge():
    transform = np.arange(8.0).reshape(1, 2, 2, 2)
    jets = sample_jets(transform, [(np.nan, 1), (np.inf, -np.inf)])
    np.testing.assert_array_equal(jets, [(np.nan, np.nan), (1, 5)])


@pytest.mark.parametrize(
    ("shape", "points", "stride", "cause"),
    [
        ((8, 5, 5), [1, 1], 1, "a transform must have shape"),
        ((1, 8, 0, 5), [1, 1], 1, "a transform must have shape"),
        ((1, 8, 5, 5), [1, 1, 1], 1, "points must have shape"),
        ((1, 8, 5, 5), [1, 1], 0, "stride must be positive"),
    ],
)
def test_bad_arguments_are_named(shape, points, stride, cause):
    with pytest.raises(ValueError, match=cause):
        sample_jets(np.ones(shape), points, stride)
