"""Both stages of the two-stage classifier, from pixels to class scores, in one call."""

from libc.stdint cimport int32_t, uint8_t

from .bunch_graph cimport BunchGraphs
from .cpu cimport whole_vectors
from .jets cimport FEATURES, Batch, Describer
from .resample cimport Pixels
from .subspace cimport Embedding, Prototypes

import numpy as np

cdef float NUDGE = 1e-3  # keeps a vote's loser just behind its winner


cdef class Pipeline:
    """A trained classifier. Row i of `neighbours` lists class i's candidates, then -1s.

    Stage 2 is `graphs`, or `local`, a set of subspaces for each row of `neighbours`, or neither.
    `coarse_weights` weigh stage 1's bands. Unless `blend`, stage 2 alone ranks the candidates.
    """

    cdef Describer describer
    cdef Embedding embedding
    cdef Prototypes prototypes, local
    cdef BunchGraphs graphs
    cdef const int32_t[:, ::1] neighbours
    cdef const int32_t[::1] neighbour_counts
    cdef const float[::1] coarse_weights
    cdef int classes, bands
    cdef bint blend
    cdef size_t reduced_at, spare_at, scratch_size  # floats, after the magnitudes

    def __cinit__(
        self, Describer describer not None, Embedding embedding not None,
        Prototypes prototypes not None, BunchGraphs graphs, Prototypes local, neighbours,
        coarse_weights, bint blend,
    ):
        self.describer, self.embedding, self.prototypes = describer, embedding, prototypes
        self.graphs, self.local, self.blend = graphs, local, blend
        self.neighbours, self.coarse_weights = neighbours, coarse_weights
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
            and prototypes.width >= self.classes and len(coarse_weights) == self.bands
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

    def classify(self, crops, const float[::1] weights, bint refine):
        """Return four arrays with a row for each crop.

        Stage 1's class, or -1 if the crop is blank. The classes' scores, which are `weights`
        times the evidence. The evidence, (bands + 1, classes): minus each band's distance, then
        stage 2's similarity relative to stage 1's class. Each candidate's nodes on the lattice.
        """
        if weights.shape[0] != self.bands + 1:
            raise ValueError("there must be a weight for each band and one for stage 2")
        refine = refine and not (self.graphs is None and self.local is None)
        cdef Batch batch = Batch(crops, self.describer.magnitudes_size + self.scratch_size)
        cdef int nodes = 1 if self.graphs is None else self.graphs.nodes
        results = (
            np.empty(batch.count, np.int32),
            np.empty((batch.count, self.classes), np.float32),
            np.zeros((batch.count, self.bands + 1, self.classes), np.float32),
            np.empty((batch.count, self.neighbours.shape[1], nodes, 2), np.float32),
        )
        cdef int32_t[::1] coarse = results[0]
        cdef float[:, ::1] scores = results[1]
        cdef float[:, :, ::1] evidence = results[2]
        cdef float[:, :, :, ::1] places = results[3]
        cdef Py_ssize_t i
        with nogil:
            for i in range(batch.count):
                if not self.run_stage_1(
                    batch.images + i, &coarse[i], &evidence[i, 0, 0], batch.scratch
                ):
                    continue
                if refine:
                    self.run_stage_2(
                        coarse[i], &evidence[i, 0, 0], &places[i, 0, 0, 0], batch.scratch
                    )
                self.score(
                    coarse[i], self.neighbour_counts[coarse[i]] if refine else 1, &weights[0],
                    &evidence[i, 0, 0], &scores[i, 0],
                )
        return results

    cdef int run_stage_1(
        self, const Pixels* image, int32_t* coarse, float* evidence, float* magnitudes
    ) except -1 nogil:
        """Return whether the crop shows anything."""
        cdef uint8_t features[FEATURES]
        cdef float* scratch = magnitudes + self.describer.magnitudes_size
        cdef float* spare = scratch + self.spare_at
        cdef int i
        coarse[0] = -1
        self.describer.transform(image, magnitudes, spare)
        if not self.describer.pool(magnitudes, features, spare):
            return False
        self.embedding.embed(features, scratch + self.reduced_at, spare)
        coarse[0] = self.prototypes.nearest(
            0, self.classes, spare, &self.coarse_weights[0], evidence,
            spare + self.embedding.parts * self.embedding.size,
        )
        for i in range(self.bands * self.classes):
            evidence[i] = -evidence[i]
        return True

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
