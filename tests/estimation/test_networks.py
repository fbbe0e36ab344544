import cv2
import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

import fastpose
from fastpose._kernels import cpu
from fastpose._kernels.proposals import ProposalNetwork
from fastpose.io.model_file import BUNDLED_FOLDER, read_model
from tests.estimation import reference


@pytest.mark.parametrize("corner", [(163, 70), (160, 74), (167, 67), (165, 72)])
def test_pose_matches_the_plain_reference(target, astronaut, corner):
    file = read_model(f"{BUNDLED_FOLDER}/estimator.npz")
    file.arrays["calibration"][4] = 1e3  # no second look
    left, top = corner
    face = astronaut[top : top + 122, left : left + 122, 1]
    crop = cv2.resize(face, (64, 64), interpolation=cv2.INTER_AREA)
    matrix, nodes = reference.pose(file.arrays, crop.astype(float))
    u, _, v = np.linalg.svd(matrix)

    (head,) = fastpose.Estimator.from_file(file).estimate_crops([crop])
    # A float32 rounding now and then tips a byte the other way.
    assert np.degrees(Rotation.from_matrix(head.rotation.T @ u @ v).magnitude()) < 0.3
    np.testing.assert_allclose(head.nodes, nodes, atol=0.15)


def test_detector_matches_the_plain_reference(target, astronaut):
    file = read_model(f"{BUNDLED_FOLDER}/detector.npz")
    grey = astronaut[:448:4, ::4, 1][:, :104]
    cells = reference.detector_cells(file.arrays, grey.astype(float))
    logits = cells[..., 0]
    rows, columns = np.nonzero(logits == ndimage.maximum_filter(logits, 3))
    logit, dx, dy, log_size, roll = cells[rows, columns, :5].T
    expected = np.c_[
        logit, 1 + 8 * (columns + dx), 1 + 8 * (rows + dy), 24 * np.exp(log_size), roll
    ]

    _, peaks = ProposalNetwork(file).scan(grey, False, (0, 0, 104, 112), 1, -1e9)
    assert logit.max() > 0
    np.testing.assert_allclose(peaks, expected, atol=0.15)  # a float32 rounding can tip a byte


def test_every_target_gives_the_same_heads(target, astronaut):
    corners = np.random.default_rng(0).uniform([130, 40], [200, 110], (30, 2))
    boxes = np.c_[corners, corners + np.linspace(70, 150, 30)[:, None]]
    tilted = ndimage.rotate(astronaut[:300, 80:380], 35, order=1)

    def run():
        estimator = fastpose.Estimator(camera=fastpose.Camera(70))
        return np.r_[estimator.estimate(astronaut, boxes).angles, estimator.estimate(tilted).angles]

    found = run()
    cpu.use_target("plain")
    np.testing.assert_allclose(found, run(), atol=1e-6)


def test_an_unknown_target_is_refused():
    with pytest.raises(ValueError, match="this CPU runs plain"):
        cpu.use_target("sse9")
