"""Both stages of the two-stage classifier, from pixels to class scores, in one call."""

from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int32_t, uint8_t

from .bunch_graph cimport BunchGraphs
from .cpu cimport whole_vectors
from .jets cimport FEATURES, Batch, Describer
from .resample cimport Pixels
from .subspace cimport Embedding, Prototypes

import numpy as np

cdef float NUDGE = 1e-3  # keeps a vote's loser just behind its winner

cdef enum:
    MOST_BANDS = 15


cdef struct Verdict:
    int coarse  # stage 1's class, or -1 for a blank crop
    float familiarity
    float weights[MOST_BANDS + 1]


cdef void* data_of(array) except? NULL:
    """Of a contiguous array that the caller keeps alive. Far cheaper than a memoryview."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_WRITABLE)
    cdef void* data = view.buf
    PyBuffer_Release(&view)
    return data


cdef void mix_rows(const float* rows, int count, float second_share, float* out) noexcept nogil:
    cdef int i
    second_share = min(second_share, 1) if second_share > 0 else 0
    for i in range(count):
        out[i] = (1 - second_share) * rows[i] + second_share * rows[count + i]


cdef class Pipeline:
    """A trained classifier. Row i of `neighbours` lists class i's candidates, then -1s.

    Stage 2 is `graphs`, or `local`, a set of subspaces for each row of `neighbours`, or neither.
    Unless `blend`, stage 2 alone ranks the candidates. `coarse_weights` weigh stage 1's bands, and
    `final_weights` those and stage 2. Each has a row for strangers and one for familiar faces; a
    crop moves from one to the other as its familiarity goes from `ramp[0]` to `ramp[1]`.
    """

    cdef Describer describer
    cdef Embedding embedding
    cdef Prototypes prototypes, local
    cdef BunchGraphs graphs
    cdef const int32_t[:, ::1] neighbours
    cdef const int32_t[::1] neighbour_counts
    cdef const float[:, ::1] coarse_weights, final_weights
    cdef float ramp_start, ramp_end
    cdef int classes, bands
    cdef bint blend
    cdef size_t reduced_at, spare_at, scratch_size  # floats, after the magnitudes

    def __cinit__(
        self, Describer describer not None, Embedding embedding not None,
        Prototypes prototypes not None, BunchGraphs graphs, Prototypes local, neighbours,
        coarse_weights, final_weights, ramp, bint blend,
    ):
        self.describer, self.embedding, self.prototypes = describer, embedding, prototypes
        self.graphs, self.local, self.blend = graphs, local, blend
        self.coarse_weights, self.final_weights = coarse_weights, final_weights
        self.neighbours, (self.ramp_start, self.ramp_end) = neighbours, ramp
        self.classes, self.bands = len(neighbours), prototypes.bands
        listed = neighbours >= 0
        self.neighbour_counts = listed.sum(axis=1, dtype=np.int32)
        if not (
            neighbours.size and neighbours.max() < self.classes
            and (neighbours[:, 0] == np.arange(self.classes)).all()
            and (np.diff(listed.astype(int)) <= 0).all()
        ):
            raise ValueError("the table of neighbouring classes is wrong")
        if not (
            prototypes.parts == embedding.parts and prototypes.inputs == embedding.size
            and prototypes.width >= self.classes and self.bands <= MOST_BANDS
            and coarse_weights.shape == (2, self.bands) and ramp[0] < ramp[1]
            and final_weights.shape == (2, self.bands + 1)
            and (graphs is None or (
                graphs.classes == self.classes and graphs.rows == describer.rows
                and graphs.columns == describer.columns
            ))
            and (local is None or (
                local.sets == self.classes and local.parts == embedding.parts and local.bands == 1
                and local.inputs == embedding.reduced_size and local.width >= neighbours.shape[1]
            ))
        ):
            raise ValueError("the two stages do not fit together")
        self.reduced_at = whole_vectors(neighbours.shape[1])
        self.spare_at = self.reduced_at + embedding.parts * embedding.reduced_size
        self.scratch_size = self.spare_at + max(
            describer.scratch_size,
            embedding.parts * embedding.size + prototypes.scratch_size,
            0 if graphs is None else graphs.lattice_size + graphs.scratch_size,
            0 if local is None else local.scratch_size,
        )

    def classify(self, crops, refine):
        """Run stage 2 if `refine`, or if that is None, for the crops where it has any weight.

        Returns the number of the first blank crop, if there is one. Otherwise five arrays, with a
        row for each crop: stage 1's class; its familiarity; the classes' scores, of which the best
        is 0; the evidence that they weigh, (bands + 1, classes), which is minus each band's
        distance, then stage 2's similarity less that of stage 1's class; each candidate's nodes.
        """
        cdef bint can_refine = self.graphs is not None or self.local is not None
        cdef bint always = can_refine and bool(refine), if_useful = can_refine and refine is None
        cdef Batch batch = Batch(crops, self.describer.magnitudes_size + self.scratch_size)
        cdef int nodes = 1 if self.graphs is None else self.graphs.nodes
        results = (
            np.empty(batch.count, np.int32),
            np.empty(batch.count, np.float32),
            np.empty((batch.count, self.classes), np.float32),
            np.zeros((batch.count, self.bands + 1, self.classes), np.float32),
            np.empty((batch.count, self.neighbours.shape[1], nodes, 2), np.float32),
        )
        cdef int32_t* coarse = <int32_t*>data_of(results[0])
        cdef float* familiarities = <float*>data_of(results[1])
        cdef float* scores = <float*>data_of(results[2])
        cdef float* evidence = <float*>data_of(results[3])
        cdef float* places = <float*>data_of(results[4])
        cdef Verdict verdict
        cdef Py_ssize_t i
        cdef int candidates
        with nogil:
            for i in range(batch.count):
                self.run_stage_1(batch.images + i, &verdict, evidence, batch.scratch)
                if verdict.coarse < 0:
                    with gil:
                        return i
                coarse[i], familiarities[i] = verdict.coarse, verdict.familiarity
                candidates = 1
                if always or if_useful and verdict.weights[self.bands] > 0:
                    candidates = self.neighbour_counts[verdict.coarse]
                    self.run_stage_2(verdict.coarse, evidence, places, batch.scratch)
                self.score(verdict.coarse, candidates, verdict.weights, evidence, scores)
                scores += self.classes
                evidence += (self.bands + 1) * self.classes
                places += self.neighbours.shape[1] * nodes * 2
        return results

    cdef int run_stage_1(
        self, const Pixels* image, Verdict* verdict, float* evidence, float* magnitudes
    ) except -1 nogil:
        cdef uint8_t features[FEATURES]
        cdef float weights[MOST_BANDS]
        cdef float* scratch = magnitudes + self.describer.magnitudes_size
        cdef float* spare = scratch + self.spare_at
        cdef int i
        verdict.coarse, verdict.familiarity = -1, 0
        self.describer.transform(image, magnitudes, spare)
        if not self.describer.level(magnitudes, spare):
            return 0
        self.describer.pool(magnitudes, features, spare)
        verdict.familiarity = self.embedding.embed(features, scratch + self.reduced_at, spare)
        cdef float known = (
            (verdict.familiarity - self.ramp_start) / (self.ramp_end - self.ramp_start)
        )
        mix_rows(&self.coarse_weights[0, 0], self.bands, known, weights)
        mix_rows(&self.final_weights[0, 0], self.bands + 1, known, verdict.weights)
        verdict.coarse = self.prototypes.nearest(
            0, self.classes, spare, weights, evidence,
            spare + self.embedding.parts * self.embedding.size,
        )
        for i in range(self.bands * self.classes):
            evidence[i] = -evidence[i]
        return 0

    cdef void run_stage_2(
        self, int coarse, float* evidence, float* places, float* magnitudes
    ) noexcept nogil:
        cdef float* similarities = magnitudes + self.describer.magnitudes_size
        cdef float* spare = similarities + self.spare_at
        cdef const int32_t* candidates = &self.neighbours[coarse, 0]
        cdef int count = self.neighbour_counts[coarse], i, band, winner
        cdef float least, one = 1
        if self.graphs is not None:
            self.graphs.pack(magnitudes, <int32_t*>spare)
            for i in range(count):
                similarities[i] = self.graphs.match(
                    candidates[i], <int32_t*>spare, places + 2 * i * self.graphs.nodes,
                    spare + self.graphs.lattice_size,
                )
        else:
            winner = self.local.nearest(
                coarse, count, similarities + self.reduced_at, &one, similarities, spare
            )
            least = similarities[winner]
            for i in range(count):
                similarities[i] = -(least if i == winner else max(similarities[i], least + NUDGE))

        # A class that was not matched counts as the worst of those that were.
        least = similarities[0]
        for i in range(count):
            least = min(least, similarities[i])
        for i in range(self.classes):
            evidence[self.bands * self.classes + i] = least - similarities[0]
        for i in range(count):
            evidence[self.bands * self.classes + candidates[i]] = similarities[i] - similarities[0]
            if not self.blend:
                for band in range(self.bands):
                    evidence[band * self.classes + candidates[i]] = (
                        evidence[band * self.classes + coarse]
                    )

    cdef void score(
        self, int coarse, int count, const float* weights, const float* evidence, float* scores
    ) noexcept nogil:
        """Weigh the evidence, and hold every class behind the best of `count` candidates."""
        cdef int i, band, best = coarse
        for i in range(self.classes):
            scores[i] = 0
        for band in range(self.bands + 1):
            for i in range(self.classes):
                scores[i] += weights[band] * evidence[band * self.classes + i]
        for i in range(count):
            if scores[self.neighbours[coarse, i]] > scores[best]:
                best = self.neighbours[coarse, i]
        cdef float top = scores[best]
        for i in range(self.classes):
            scores[i] = 0 if i == best else min(scores[i] - top, -NUDGE)
