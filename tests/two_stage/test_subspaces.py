"""The four subspaces against scikit-learn and the paper's own equations."""

import numpy as np
import pytest
from scipy import linalg
from scipy.spatial.distance import cdist, pdist
from sklearn.decomposition import PCA, KernelPCA

from fastpose import TwoStageClassifier
from fastpose.classifiers.two_stage.settings import Settings
from fastpose.classifiers.two_stage.subspaces import fit_reduction, fit_subspaces

RANDOM = np.random.default_rng(0)
CLASSES = np.arange(90) % 5
ROWS = RANDOM.normal(0, 9, (5, 16))[CLASSES] + RANDOM.normal(0, np.linspace(4, 14, 16), (90, 16))
ROWS = ROWS.round().astype(np.int8)


def settings(**changes):
    return Settings.from_parameters(TwoStageClassifier(**changes).get_params())


def project(subspace, rows=ROWS, classes=CLASSES, dimensions=3, **changes):
    fitted = fit_subspaces(rows[None], classes, dimensions, settings(subspace=subspace, **changes))
    basis, rate, projection, prototypes = (array[0] for array in fitted)
    inputs = np.exp2(-rate * cdist(rows, basis, "sqeuclidean")) if len(basis) else rows
    return inputs @ projection, prototypes.T


def assert_same_shape(found, expected):
    """The same points, but for a shift, reflections and one scale."""
    found, expected = pdist(found), pdist(expected)
    np.testing.assert_allclose(found / found.mean(), expected / expected.mean(), atol=5e-3)


def fisher_axes(columns, ridge):
    """Eq. 5, or eq. 11 for the columns of a Gram matrix, solved as written."""
    means = np.array([columns[label == CLASSES].mean(axis=0) for label in range(5)])[CLASSES]
    within, between = columns - means, means - columns.mean(axis=0)
    scatter = within.T @ within
    return linalg.eigh(between.T @ between, scatter + ridge(scatter))[1][:, -3:]


def gram():
    squares = cdist(ROWS, ROWS, "sqeuclidean")
    return np.exp(-0.5 * squares / squares.mean())


def test_pca():
    assert_same_shape(project("pca")[0], PCA(3).fit_transform(ROWS))


def test_kpca():
    assert_same_shape(project("kpca")[0], KernelPCA(3, kernel="precomputed").fit_transform(gram()))


def test_mda():
    axes = fisher_axes(ROWS, lambda scatter: (0.1 * scatter.diagonal().mean() + 1) * np.eye(16))
    assert_same_shape(project("mda")[0], ROWS @ axes)


def test_kda():
    assert_same_shape(project("kda")[0], gram() @ fisher_axes(gram(), lambda _: 0.01 * gram()))


@pytest.mark.parametrize("subspace", ["pca", "mda", "kpca", "kda"])
def test_prototypes_are_class_means_even_with_repeated_rows_past_the_basis(subspace):
    rows, classes = np.tile(ROWS, (13, 1)), np.tile(CLASSES, 13)
    points, prototypes = project(subspace, rows, classes, max_basis=200, ridge=0)
    means = [points[classes == label].mean(axis=0) for label in range(5)]
    np.testing.assert_allclose(prototypes, means, atol=1e-4)
    assert prototypes.var(axis=0).sum() == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(("subspace", "separates"), [("mda", False), ("kda", True)])
def test_only_a_kernel_separates_rings(subspace, separates):
    angles, classes = np.linspace(0, 2 * np.pi, 100, endpoint=False), np.arange(100) % 2
    rings = np.c_[np.cos(angles), np.sin(angles)] * np.where(classes, 50, 20)[:, None]
    points, prototypes = project(subspace, rings.round().astype(np.int8), classes, 1)
    assert (cdist(points, prototypes).argmin(axis=1) == classes).all() == separates


@pytest.mark.parametrize(("count", "vote"), [(60, False), (500, True)])
def test_the_reduction_to_bytes_keeps_distances(count, vote):
    random = np.random.default_rng(1)
    sources = random.normal(size=(count, 12)) * np.geomspace(5, 0.5, 12)
    features = (60 + sources @ random.normal(size=(12, 2240))).round().astype(np.uint8)
    reduced = fit_reduction(features, settings(components=64, vote=vote)).apply(features)
    for found, part in zip(reduced, np.split(features, len(reduced), axis=1), strict=True):
        assert np.corrcoef(pdist(found), pdist(part))[0, 1] > 0.999
