"""A file of format 1, with patterns for weights so that it is small. Never regenerate it."""

from pathlib import Path

import numpy as np

import fastpose


def test_an_adapted_estimator_of_format_1_opens_whole(astronaut):
    estimator = fastpose.load(Path(__file__).with_name("saved.npz"))
    heads = estimator.estimate(astronaut, [[178, 88, 272, 176], [300, 300, 400, 400]])
    assert (estimator.min_face, estimator.min_confidence) == (60, 0.6)
    assert estimator.camera == fastpose.Camera(70)
    np.testing.assert_allclose(heads.angles, [[-1.34, -25.85, 1.5], [15.76, 5.86, -0.45]], atol=0.1)
    np.testing.assert_allclose(
        heads.positions, [[-50.0, -221.0, 620.0], [147.0, 135.0, 564.0]], atol=2
    )
