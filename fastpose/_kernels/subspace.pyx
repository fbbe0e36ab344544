"""Stage 1: projection onto a subspace for each part of the features, and the nearest prototype.

A part is one scale's features, or all of them.
"""

from libc.math cimport sqrtf
from libc.string cimport memcpy, memset

from .cpu cimport LANES, target, whole_vectors
from .jets cimport FEATURES, weigh_rows
from .layers cimport Weights, dense, read_out

import numpy as np

from .memory import aligned_copy


cdef extern from "subspace.h" nogil:
    float (*raise_two[])(float*, int, float) noexcept
    void (*add_squared_distances[])(const float*, int, const float*, int, float*) noexcept


cdef enum:
    MIDDLE = 64  # the byte that stands for a reduced feature of zero

cdef float HEIGHT_SQUARED = 0.02  # the prototypes have a variance of 1

ZERO_LEVEL = MIDDLE


def _padded(array, *axes, value=0):
    """An aligned copy, with these axes filled out to whole vectors."""
    padding = [
        (0, whole_vectors(size) - size if axis in axes else 0)
        for axis, size in enumerate(array.shape)
    ]
    return aligned_copy(np.pad(array, padding, constant_values=value))


cdef class ByteLayers:
    """A dense layer on bytes for each part, from weights (parts, outputs, inputs).

    Outputs of `padding` follow the last, up to a whole vector.
    """

    def __cinit__(self, weights, scales, biases, padding=0):
        if not (
            weights.size and weights.shape[2] % 4 == 0
            and scales.shape == biases.shape == weights.shape[:2]
        ):
            raise ValueError("a layer's weights, scales and biases do not fit together")
        weights = _padded(weights, 1)
        self.parts, self.outputs, self.inputs = weights.shape
        tiles = weights.reshape(self.parts, -1, LANES, self.inputs // 4, 4).swapaxes(2, 3)
        self.weights = aligned_copy(tiles).reshape(self.parts, -1)
        self.scales = _padded(scales.astype(np.float32), 1)
        self.biases = _padded(biases.astype(np.float32), 1, value=padding)

    cdef Weights layer(self, int part) noexcept nogil:
        return Weights(
            &self.weights[part, 0], &self.scales[part, 0], &self.biases[part, 0], self.outputs, 1,
            self.inputs,
        )


cdef class Embedding:
    """Reduces each part's features to z, then, given a basis, maps it to 2 ^ (-rate |z - b|²).

    `basis` is int8, (parts, points, reduced size); with no points, the embedding is z itself.
    """

    def __cinit__(self, ByteLayers reduction not None, basis, rates):
        self.reduction, self.rates = reduction, rates
        self.parts = reduction.parts
        self.size = self.reduced_size = reduction.outputs
        if (
            reduction.parts * reduction.inputs != FEATURES
            or self.reduced_size > FEATURES
            or basis.shape[::2] != (self.parts, self.reduced_size)
            or rates.shape != (self.parts,)
        ):
            raise ValueError("the reduction and the kernel's basis do not fit the features")
        if basis.size:
            points, rate = basis.astype(np.int32), rates[:, None].astype(np.float64)
            self.basis = ByteLayers(
                basis,
                np.broadcast_to(2 * rate, basis.shape[:2]),
                -rate * (points * (points + 2 * MIDDLE)).sum(axis=2),
                padding=-1e3,
            )
            self.size = self.basis.outputs

    cdef float embed(self, const uint8_t* features, float* reduced, float* out) noexcept nogil:
        """Write `reduced_size` and `size` floats for each part.

        Returns the crop's familiarity: its largest kernel value, as a mean over the parts.
        """
        cdef float familiarity = 0
        cdef uint8_t levels[FEATURES]
        cdef Weights layer
        cdef int part, i, value, square
        for part in range(self.parts):
            layer = self.reduction.layer(part)
            dense(&layer, features + part * self.reduction.inputs, levels)
            square = 0
            for i in range(self.reduced_size):
                value = levels[i] - MIDDLE
                square += value * value
                reduced[i] = value
            if self.basis is None:
                memcpy(out, reduced, self.size * sizeof(float))
            else:
                layer = self.basis.layer(part)
                read_out(&layer, levels, 1, out)
                familiarity += raise_two[target](out, self.size, -self.rates[part] * square)
            reduced += self.reduced_size
            out += self.size
        return familiarity / self.parts


cdef class Prototypes:
    """Sets of subspaces, one a part, with each class's mean in them.

    `projections` is (sets, parts, inputs, dimensions), and `prototypes` is (sets, parts,
    dimensions, classes). Band i measures distance in the first `ends[i]` dimensions.

    If `angular`, distance is between directions, seen from a point a little above the prototypes'
    centre. An unfamiliar face lands short of its prototype, but in the same direction.
    """

    def __cinit__(self, projections, prototypes, ends, bint angular=False):
        if not (
            projections.size and prototypes.size and len(ends)
            and prototypes.shape[:3] == (*projections.shape[:2], projections.shape[3])
            and (np.diff(ends, prepend=0) > 0).all()
            and max(ends) <= projections.shape[3]
        ):
            raise ValueError("the subspaces, their prototypes and their bands do not fit together")
        prototypes = np.ascontiguousarray(prototypes)  # the order of a sum follows the layout
        centres = prototypes.mean(axis=3)
        prototypes = prototypes - centres[..., None]
        squares = np.square(prototypes).cumsum(axis=2)[:, :, np.subtract(ends, 1)]
        self.lengths = np.ascontiguousarray(np.sqrt(squares + HEIGHT_SQUARED), np.float32)
        self.centres, self.angular = _padded(centres, 2), angular
        projections, prototypes = _padded(projections, 2, 3), _padded(prototypes, 3)
        self.projections, self.prototypes = projections, prototypes
        self.ends = np.array(ends, np.int32)
        self.sets, self.parts, self.inputs, self.dimensions = projections.shape
        self.bands, self.width = len(ends), prototypes.shape[3]
        self.scratch_size = self.dimensions + 4 * self.width

    cdef int nearest(
        self, int which, int count, const float* inputs, const float* weights, float* distances,
        float* scratch,
    ) noexcept nogil:
        """The class, of set `which`'s first `count`, with most parts' votes.

        A part votes for the least sum of its bands' distances times `weights`; the least sum over
        all parts settles ties. `distances`, (bands, count), gets the parts' means.
        """
        cdef float* point = scratch
        cdef float* squares = point + self.dimensions
        cdef float* own = squares + self.width
        cdef float* totals = own + self.width
        cdef float* votes = totals + self.width
        cdef float distance, square, length, other, share = 1.0 / self.parts
        cdef int part, band, start, i, best
        memset(distances, 0, self.bands * count * sizeof(float))
        memset(totals, 0, 2 * self.width * sizeof(float))
        for part in range(self.parts):
            weigh_rows[target](
                inputs + part * self.inputs, self.inputs, &self.projections[which, part, 0, 0],
                self.dimensions, self.dimensions, point,
            )
            memset(squares, 0, 2 * self.width * sizeof(float))
            for i in range(self.dimensions):
                point[i] -= self.centres[which, part, i]
            start, square = 0, HEIGHT_SQUARED
            for band in range(self.bands):
                add_squared_distances[target](
                    point + start, self.ends[band] - start,
                    &self.prototypes[which, part, start, 0], self.width, squares,
                )
                for i in range(start, self.ends[band]):
                    square += point[i] * point[i]
                start, length = self.ends[band], sqrtf(square)
                for i in range(count):
                    distance = squares[i]
                    if self.angular:  # the chord between unit vectors, by the law of cosines
                        other = self.lengths[which, part, band, i]
                        distance -= (length - other) * (length - other)
                        distance = max(distance, 0) / (length * other)
                    distance = sqrtf(distance)
                    distances[band * count + i] += share * distance
                    own[i] += weights[band] * distance
            best = 0
            for i in range(count):
                totals[i] += own[i]
                if own[i] < own[best]:
                    best = i
            votes[best] += 1
        best = 0
        for i in range(count):
            if votes[i] > votes[best] or votes[i] == votes[best] and totals[i] < totals[best]:
                best = i
        return best
