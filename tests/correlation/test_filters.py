"""The mathematics of the filters."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastpose import CorrelationFilterClassifier
from fastpose.classifiers.correlation import PAPER_SETTINGS
from tests.classifiers.synthetic import draw_heads
from tests.correlation.reference import correlator, lbp_planes

PANS = np.repeat([-40, 0, 40], 5)


def noise(count, shape, seed=0):
    crops = np.random.default_rng(seed).integers(0, 256, (count, *shape), np.uint8)
    crops[:, 0, :2] = 0, 255
    return crops


def correlation_matrix(plane):
    """Row (y, x) is the plane moved so that a product with a filter is their correlation there."""
    return np.array([np.roll(plane, (-y, -x), (0, 1)).ravel() for y, x in np.ndindex(plane.shape)])


def derivative_matrix(size):
    frequencies = 2j * np.pi * np.fft.fftfreq(size)
    return np.fft.ifft(frequencies[:, None] * np.fft.fft(np.eye(size), axis=0), axis=0)


@pytest.mark.parametrize("shape", [(6, 8), (7, 5)])
@pytest.mark.parametrize(("lambda1", "lambda2", "sigma"), [(0.5, 0.5, 1), (2, 0.1, 0), (0, 0, 2)])
def test_the_closed_form_is_the_least_squares_solution_of_equation_4(
    target, shape, lambda1, lambda2, sigma
):
    crops, labels = noise(12, shape), np.repeat([0, 1, 2], [3, 4, 5])
    settings = PAPER_SETTINGS | {"lambda1": lambda1, "lambda2": lambda2, "sigma": sigma}
    model = CorrelationFilterClassifier(shape=shape, **settings).fit(crops, labels)

    y, x = (np.minimum(np.arange(size), size - np.arange(size)) for size in shape)
    squares = (y[:, None] ** 2 + x**2).ravel()
    peak = np.exp(-squares / (2 * sigma**2)) if sigma else 1.0 * (squares == 0)
    down = np.kron(derivative_matrix(shape[0]), np.eye(shape[1]))
    across = np.kron(np.eye(shape[0]), derivative_matrix(shape[1]))
    matrices = [correlation_matrix(plane) for plane in lbp_planes(crops, "codes", 0)[:, 0]]
    for label, found in enumerate(model.filters_):
        terms = []
        for matrix, own in zip(matrices, labels == label, strict=True):
            if own:
                terms += [(matrix, peak)]
                terms += [(lambda2**0.5 * slope @ matrix, 0 * peak) for slope in (down, across)]
            else:
                terms += [(lambda1**0.5 * matrix, 0 * peak)]
        left, right = map(np.concatenate, zip(*terms, strict=True))
        expected = np.linalg.lstsq(left, right, rcond=1e-5)[0].real
        np.testing.assert_allclose(found.ravel(), expected, atol=1e-4 * np.abs(expected).max())


@pytest.mark.parametrize("shape", [(32, 32), (4, 5), (9, 13), (35, 18)])
@pytest.mark.parametrize(("channels", "margin"), [("bits", 0.15), ("bits", 0), ("codes", 0.3)])
def test_planes_match_scipy(target, shape, channels, margin):
    model = CorrelationFilterClassifier(shape=shape, channels=channels, margin=margin)
    model.fit(noise(15, shape), PANS)
    crops = noise(21, shape, seed=1)
    expected = correlator(model.filters_)(lbp_planes(crops, channels, margin))
    np.testing.assert_allclose(
        model.correlate(crops), np.fft.fftshift(expected, (2, 3)), atol=1e-4 * expected.max()
    )


@given(st.integers(-7, 7), st.integers(-7, 7), st.sampled_from([{}, PAPER_SETTINGS]))
def test_moving_a_face_moves_its_planes_and_changes_no_score(right, down, settings):
    faces = np.pad(draw_heads(PANS, (16, 16)), ((0, 0), (8, 8), (8, 8)))
    model = CorrelationFilterClassifier(**settings).fit(faces, PANS)
    moved = np.roll(faces, (down, right), (1, 2))
    expected = np.roll(model.correlate(faces), (down, right), (2, 3))
    np.testing.assert_allclose(model.correlate(moved), expected, atol=1e-5)
    np.testing.assert_allclose(model.class_scores(moved), model.class_scores(faces), atol=1e-5)
    assert np.array_equal(model.peak_offsets(moved), model.peak_offsets(faces) + np.r_[right, down])
    assert not model.peak_offsets(faces).any()


def test_each_decision_rule_reads_the_planes_as_it_says():
    crops = np.roll(draw_heads(PANS, (32, 32), seed=1), 3, axis=2)

    def trained(**settings):
        model = CorrelationFilterClassifier(calibrate=False, **settings)
        return model.fit(draw_heads(PANS), PANS)

    def sidelobe_ratio(plane):
        corner = 2 - np.array(np.unravel_index(plane.argmax(), plane.shape))
        sidelobe = np.ones(plane.shape, bool)
        sidelobe[:5, :5] = False
        values = np.roll(plane, corner, (0, 1))[sidelobe]
        return (plane.max() - values.mean()) / values.std()

    planes = trained().correlate(crops)
    near = planes[:, :, [16, 15, 17, 16, 16], [16, 16, 16, 15, 17]]
    for settings, expected in [
        ({"decision": "peak"}, planes.max(axis=(2, 3))),
        ({"decision": "origin"}, planes[:, :, 16, 16]),
        ({"decision": "psr"}, [list(map(sidelobe_ratio, row)) for row in planes]),
        ({"max_shift": 1}, near.max(axis=2)),
    ]:
        np.testing.assert_allclose(trained(**settings).class_scores(crops), expected, rtol=1e-4)


def test_a_rare_class_is_not_drowned_by_its_common_neighbours():
    pans = np.repeat([-8, 0, 8], [150, 2, 150])
    model = CorrelationFilterClassifier().fit(draw_heads(pans), pans)
    assert model.score(draw_heads(np.zeros(40), seed=1), np.zeros(40)) >= 0.9


def test_a_dim_crop_scores_as_a_bright_one():
    dim = draw_heads(PANS, (32, 32)) // 8
    model = CorrelationFilterClassifier().fit(draw_heads(PANS), PANS)
    np.testing.assert_allclose(model.class_scores(dim * 8 + 5), model.class_scores(dim), atol=1e-6)


@pytest.mark.parametrize("settings", [{}, PAPER_SETTINGS, {"decision": "psr"}, {"margin": 100}])
def test_crops_that_lack_most_frequencies_give_finite_probabilities(settings):
    ramp = np.tile(np.arange(32, dtype=np.uint8), (32, 1))
    model = CorrelationFilterClassifier(**settings).fit([ramp, ramp, ramp.T], ["a", "a", "b"])
    np.testing.assert_allclose(model.predict_proba([ramp, *draw_heads([0])]).sum(axis=1), 1)
