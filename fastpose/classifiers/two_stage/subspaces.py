"""Training of stage 1: PCA, MDA, KPCA and KDA (Wu and Trivedi, 2005, section 3.1).

All four start from the features' principal components, as bytes. The kernel methods expand on a
bounded basis of training rows, so time grows linearly with the rest.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from sklearn.utils.extmath import randomized_svd

from ..._kernels.memory import whole_vectors
from ..._kernels.subspace import ZERO_LEVEL
from .sampling import take_turns
from .settings import Settings

Matrix = NDArray[np.floating[Any]]

_CHUNK_ROWS = 1024
_REDUCED_DEVIATION = 15  # levels: a byte then holds four deviations on each side
_SHRINKAGE = 0.1  # MDA's ridge, as a share of the within-class scatter's mean eigenvalue
_JITTER = 1e-6  # keeps a Gram matrix of repeated rows positive definite


class Reduction(NamedTuple):
    """For each part, output = weights · features × scales + biases, rounded to 0..127."""

    weights: NDArray[np.int8]
    scales: NDArray[np.float32]
    biases: NDArray[np.float32]

    def apply(self, features: NDArray[np.uint8]) -> NDArray[np.int8]:
        """(parts, rows, components), with zero at 0."""
        parts, components, _ = self.weights.shape
        weights = self.weights.astype(np.float32).swapaxes(1, 2)
        out = np.empty((parts, len(features), components), np.int8)
        for rows in _chunks(len(features)):
            split = features[rows].reshape(-1, parts, weights.shape[1]).swapaxes(0, 1)
            levels = split @ weights * self.scales[:, None] + self.biases[:, None]
            out[:, rows] = np.rint(levels.clip(0, 127)) - ZERO_LEVEL
        return out


class Subspaces(NamedTuple):
    """Each part's kernel, 2 ^ (-rate |z - basis|²), its projection and its prototypes."""

    basis: NDArray[np.int8]  # (parts, points, components); no points for PCA and MDA
    rates: NDArray[np.float32]  # (parts,)
    projections: NDArray[np.float32]  # (parts, points or components, dimensions)
    prototypes: NDArray[np.float32]  # (parts, dimensions, classes)


def fit_reduction(features: NDArray[np.uint8], settings: Settings) -> Reduction:
    """Keep each part's principal components."""
    parts = [_reduce_part(part, settings) for part in np.split(features, settings.parts, axis=1)]
    return Reduction(*map(np.stack, zip(*parts, strict=True)))


def _reduce_part(features: NDArray[np.uint8], settings: Settings) -> tuple[NDArray[Any], ...]:
    count, size = features.shape
    mean = features.mean(axis=0).astype(np.float32)
    kept = min(settings.components, size, count)
    if count <= size:
        spreads, axes = _leading(features - mean, kept, settings.random_state)
        variances = spreads**2 / count
    else:
        scatter = np.zeros((size, size), np.float32)
        for rows in _chunks(count):
            centred = features[rows] - mean
            scatter += centred.T @ centred
        variances, axes = _leading(scatter / count, kept, settings.random_state)

    # A random turn keeps all distances, and spreads the variance so that each byte is well used.
    noise = np.random.default_rng(settings.random_state).normal(size=(whole_vectors(kept), kept))
    turn = np.linalg.qr(noise)[0]
    deviation = math.sqrt(max((turn**2 @ variances).max(), 1e-3))
    exact = turn @ axes.T * (_REDUCED_DEVIATION / deviation)
    scales = (np.abs(exact).max(axis=1) / 127).astype(np.float32)
    weights = np.rint(exact / scales[:, None]).astype(np.int8)
    return weights, scales, (ZERO_LEVEL - scales * (weights @ mean)).astype(np.float32)


def fit_subspaces(
    reduced: NDArray[np.int8], classes: NDArray[np.intp], dimensions: int, settings: Settings
) -> Subspaces:
    """Fit one subspace to each part of `reduced`. The classes are numbered without gaps."""
    in_basis = take_turns(classes, np.random.default_rng(settings.random_state))
    in_basis = in_basis[: settings.max_basis if settings.subspace in ("kpca", "kda") else 0]
    parts = [_fit_part(rows, rows[in_basis], classes, dimensions, settings) for rows in reduced]
    return Subspaces(*map(np.stack, zip(*parts, strict=True)))


def _fit_part(
    rows: NDArray[np.int8],
    basis: NDArray[np.int8],
    classes: NDArray[np.intp],
    dimensions: int,
    settings: Settings,
) -> tuple[Any, ...]:
    variance = sum(column.var() for column in rows.T)
    rate = np.float32(settings.gamma * math.log2(math.e) / max(2 * variance, 1))
    scatter = Scatter.gather(rows, classes, basis, rate)
    if settings.subspace == "pca":
        axes = _leading(scatter.total(), dimensions, settings.random_state)[1]
    elif settings.subspace == "mda":
        axes = scatter.linear_discriminants()
    else:
        gram = gaussian_kernel(basis, basis, rate)
        gram[np.diag_indices_from(gram)] += _JITTER
        if settings.subspace == "kda":
            gram *= max(settings.ridge, _JITTER)
            axes = scatter.discriminants(gram)
        else:
            axes = scatter.kernel_components(gram, dimensions, settings.random_state)
    return basis, rate, *scatter.project(axes, dimensions)


def fit_local_discriminants(
    reduced: NDArray[np.int8], classes: NDArray[np.intp], neighbours: NDArray[np.int32]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """MDA within each row of `neighbours`: projections and prototypes, (classes, parts, ...)."""
    parts, _, components = reduced.shape
    widest = neighbours.shape[1]
    dimensions = max(widest - 1, 1)
    projections = np.zeros((len(neighbours), parts, components, dimensions), np.float32)
    prototypes = np.zeros((len(neighbours), parts, dimensions, widest), np.float32)
    for centre, listed in enumerate(neighbours):
        rows, slots = np.nonzero(classes[:, None] == listed)
        for part in range(parts):
            scatter = Scatter.gather(reduced[part, rows], slots)
            axes, means = scatter.project(scatter.linear_discriminants(), dimensions)
            projections[centre, part], prototypes[centre, part, :, : means.shape[1]] = axes, means
    return projections, prototypes


def gaussian_kernel(rows: NDArray[np.int8], basis: NDArray[np.int8], rate: Any) -> Matrix:
    # Sums of byte products are exact in float32.
    left, right = rows.astype(np.float32), basis.astype(np.float32)
    squares = left @ (-2 * right.T)
    squares += (left**2).sum(axis=1)[:, None]
    squares += (right**2).sum(axis=1)
    exponents = np.multiply(squares, -rate, dtype=np.float64)
    return np.exp2(exponents, out=exponents)


@dataclass
class Scatter:
    """Class sizes, class means, and the within-class scatter's upper triangle (eq. 3 and 10)."""

    counts: NDArray[np.intp]
    means: Matrix
    within: Matrix

    @classmethod
    def gather(
        cls,
        rows: NDArray[np.int8],
        classes: NDArray[np.intp],
        basis: NDArray[np.int8] | None = None,
        rate: Any = 0,
    ) -> "Scatter":
        """Of the rows themselves or, given a basis, of their kernel values."""
        basis = rows[:0] if basis is None else basis
        size, counts = len(basis) or rows.shape[1], np.bincount(classes)
        members = sparse.eye_array(len(counts), format="csc")[:, classes]
        sums = np.zeros((len(counts), size))
        products: Matrix = np.zeros((size, size), order="F")
        for chunk in _chunks(len(rows)):
            values = gaussian_kernel(rows[chunk], basis, rate) if len(basis) else 1.0 * rows[chunk]
            sums += members[:, chunk] @ values
            products = _add_products(products, values, 1)
        within = _add_products(products, sums / np.sqrt(counts)[:, None], -1)
        return cls(counts, sums / counts[:, None], within)

    def spread(self) -> Matrix:
        """B, for which the between-class scatter (eq. 4 and 9) is BᵀB."""
        centre = self.counts @ self.means / self.counts.sum()
        return (self.means - centre) * np.sqrt(self.counts)[:, None]

    def total(self) -> Matrix:
        upper = _add_products(self.within.copy(order="F"), self.spread(), 1)
        return upper + np.triu(upper, 1).T

    def discriminants(self, ridge: Matrix) -> Matrix:
        """The axes that maximise eq. 5, best first. Overwrites `ridge`, which is added to S_W."""
        ridge += self.within.T
        factor = linalg.cho_factor(ridge.T, overwrite_a=True, check_finite=False)
        # S_B has the rank of the classes, so the eigenproblem shrinks to their number.
        spread = self.spread()
        solved = linalg.cho_solve(factor, spread.T, check_finite=False)
        ratios, mixes = linalg.eigh(spread @ solved)
        kept = np.flatnonzero(ratios > max(1e-9 * ratios[-1], 1e-12))[::-1]
        return solved @ (mixes[:, kept] / np.sqrt(ratios[kept]))

    def linear_discriminants(self) -> Matrix:
        size = len(self.within)
        return self.discriminants(np.eye(size) * (_SHRINKAGE * np.trace(self.within) / size + 1))

    def kernel_components(self, gram: Matrix, count: int, seed: int | None) -> Matrix:
        """The directions of most variance, of unit length in the kernel's space (eq. 7)."""
        root = linalg.cholesky(gram, lower=True, overwrite_a=True, check_finite=False)
        whitened = linalg.lapack.dsygst(self.total(), root, lower=1)[0]
        whitened = np.tril(whitened) + np.tril(whitened, -1).T
        return linalg.solve_triangular(root, _leading(whitened, count, seed)[1], "T", lower=True)

    def project(self, axes: Matrix, dimensions: int) -> tuple[Matrix, Matrix]:
        """Exactly `dimensions` axes, scaled so that the prototypes' variance is 1, and those."""
        axes = np.pad(axes[:, :dimensions], ((0, 0), (0, max(dimensions - axes.shape[1], 0))))
        deviation = math.sqrt((self.means @ axes).var(axis=0).sum())
        projection = (axes / (deviation if deviation > 1e-6 else 1)).astype(np.float32)
        return projection, (self.means @ projection).T.astype(np.float32)


def _add_products(upper: Matrix, rows: Matrix, sign: int) -> Matrix:
    return linalg.blas.dsyrk(sign, rows.T, beta=1, c=upper, overwrite_c=True)


def _leading(matrix: Matrix, count: int, seed: int | None) -> tuple[Matrix, Matrix]:
    """At most `count` singular values, largest first, and their right vectors as columns."""
    _, values, vectors = randomized_svd(
        matrix,
        count,
        n_oversamples=32,
        n_iter=2,
        power_iteration_normalizer="LU",
        random_state=seed,
    )
    return values, vectors.T


def _chunks(count: int) -> Iterator[slice]:
    return (slice(start, start + _CHUNK_ROWS) for start in range(0, count, _CHUNK_ROWS))
