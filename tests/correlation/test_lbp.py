import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from skimage.feature import local_binary_pattern

from fastpose.features import lbp_image
from tests.correlation.reference import lbp_codes


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(1, 70), st.integers(1, 140), st.sampled_from([0, 1, 7, 128, 255]))
def test_codes_match_numpy_at_any_size_and_margin(target, height, width, margin):
    levels = [0, 1, 2, 7, 127, 128, 129, 248, 249, 254, 255]
    image = np.random.default_rng(width).choice(levels, (height, width)).astype(np.uint8)
    assert np.array_equal(lbp_image(image, margin), lbp_codes(image[None], margin)[0])


def test_bits_of_the_side_neighbours_match_scikit_image(target, astronaut):
    grey = astronaut[..., 1]
    differences = lbp_image(grey) ^ local_binary_pattern(grey, 8, 1).astype(np.uint8)
    assert not (differences[1:-1, 1:-1] & 0b01010101).any()


def test_a_worked_example():
    assert lbp_image(np.array([[9, 1, 5], [4, 5, 6], [0, 7, 2]]))[1, 1] == 0b01001011


def test_codes_ignore_any_brightening_that_keeps_the_order(astronaut):
    dark = astronaut[..., 1] // 4
    curve = np.cumsum(np.random.default_rng(0).integers(1, 4, 64)).astype(np.uint8)
    assert np.array_equal(lbp_image(curve[dark]), lbp_image(dark))


def test_colour_strided_and_wide_images_give_the_codes_of_their_grey(astronaut):
    grey = np.rint(astronaut @ [0.25, 0.5, 0.25]).astype(np.uint8)
    for image in (astronaut, astronaut[..., ::-1], grey / 255, grey.astype(np.uint16) * 16):
        assert np.array_equal(lbp_image(image), lbp_image(grey))
    assert np.array_equal(lbp_image(grey[::-2, ::3]), lbp_codes(grey[None, ::-2, ::3])[0])


@pytest.mark.parametrize("margin", [-1, 256, 0.5, None])
def test_a_bad_margin_is_named(margin):
    with pytest.raises(ValueError, match="margin must be"):
        lbp_image(np.zeros((3, 3), np.uint8), margin)
