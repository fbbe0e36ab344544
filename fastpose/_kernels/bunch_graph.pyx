"""Stage 2: semi-rigid bunch graphs (Wu and Trivedi, 2005, section 4.2). Units are lattice steps."""

from libc.math cimport NAN
from libc.string cimport memcpy, memset

from .cpu cimport LANES, target, whole_vectors
from .jets cimport JET_BYTES, JET_LENGTH, JET_WORDS, pack_jets

import numpy as np


cdef extern from "bunch_graph.h" nogil:
    void (*copy_window[])(const int32_t*, ptrdiff_t, int, int, int32_t*, ptrdiff_t) noexcept
    void (*correlate_bunch[])(const int32_t*, ptrdiff_t, int, const uint8_t*, int, float*) noexcept
    float (*scan_rigid_graph[])(const float* const*, const int*, int, int, float*) noexcept


cdef enum:
    MOST_NODES = 256
    FARTHEST_SEARCH = (LANES - 1) // 2
    SHORTEST_EDGE = 2  # the floor under eq. 13's denominator: nodes nearly coincide in profile

MAX_NODES = MOST_NODES
MAX_SEARCH = FARTHEST_SEARCH


cdef struct Graph:
    # One pose's visible nodes. A node's similarity to the jet at (x, y) is maps[y * stride + x].
    int count
    const int32_t* nodes
    const float* maps[MOST_NODES]
    int strides[MOST_NODES]
    int x[MOST_NODES]
    int y[MOST_NODES]


cdef struct Point:
    int x, y


cdef inline float edge_weight(const Graph* graph, int a, int b) noexcept nogil:
    cdef int across = graph.x[a] - graph.x[b], down = graph.y[a] - graph.y[b]
    return 1.0 / max(across * across + down * down, SHORTEST_EDGE * SHORTEST_EDGE)


cdef void place_rigidly(
    Graph* graph, const int16_t* geometries, int count, int nodes, int search
) noexcept nogil:
    """Put the graph at the best shift of the best geometry; ties go to the first."""
    cdef const float* corners[MOST_NODES]
    cdef float sums[LANES * LANES]
    cdef float total, best = -1
    cdef const int16_t* geometry
    cdef const int16_t* node
    cdef int i, m, place
    for i in range(count):
        geometry = geometries + <ptrdiff_t>i * nodes * 2
        for m in range(graph.count):
            node = geometry + 2 * graph.nodes[m]
            corners[m] = graph.maps[m] + (node[1] - search) * graph.strides[m] + node[0] - search
        total = scan_rigid_graph[target](corners, graph.strides, graph.count, 2 * search + 1, sums)
        if total > best:
            best, place = total, 0
            while sums[place] < total:
                place += 1
            for m in range(graph.count):
                node = geometry + 2 * graph.nodes[m]
                graph.x[m] = node[0] + place % LANES - search
                graph.y[m] = node[1] + place // LANES - search


cdef float adjust_nodes(Graph* graph, const int32_t* joined, float stiffness) noexcept nogil:
    """Move each node in turn by at most a step, if that raises eq. 13, and return eq. 13.

    Node m's neighbours are joined[joined[m]:joined[m + 1]].
    """
    cdef Point moves[MOST_NODES]
    cdef float node_share = 1.0 / (graph.count * JET_LENGTH * JET_LENGTH)
    cdef float edge_share = 2 * stiffness / max(joined[graph.count] - joined[0], 1)
    cdef float weight, total_weight, pull_x, pull_y, gain, best, score = 0
    cdef const float* centre
    cdef int m, i, x, y, step, best_step
    memset(moves, 0, graph.count * sizeof(Point))
    for m in range(graph.count):
        # A move u adds weight * (|u - v|² - |v|²) for each neighbour, which has moved by v.
        total_weight = pull_x = pull_y = 0
        for i in range(joined[m], joined[m + 1]):
            weight = edge_share * edge_weight(graph, m, joined[i])
            total_weight += weight
            pull_x += weight * moves[joined[i]].x
            pull_y += weight * moves[joined[i]].y
        centre = graph.maps[m] + graph.y[m] * graph.strides[m] + graph.x[m]
        best, best_step = node_share * centre[0], 4
        for step in range(9):
            x, y = step % 3 - 1, step // 3 - 1
            gain = node_share * centre[y * graph.strides[m] + x] - (
                total_weight * (x * x + y * y) - 2 * (x * pull_x + y * pull_y)
            )
            best_step = step if gain > best else best_step
            best = max(best, gain)
        moves[m] = Point(best_step % 3 - 1, best_step // 3 - 1)
        score += best
    for m in range(graph.count):
        graph.x[m] += moves[m].x
        graph.y[m] += moves[m].y
    return score


def _list_edges(edges, visible):
    """A row for each pose, as `adjust_nodes` reads it, that numbers only the visible nodes."""
    poses, nodes = visible.shape
    table = np.zeros((poses, nodes + 1 + edges.sum(axis=(1, 2)).max()), np.int32)
    for row, joined, shown in zip(table, edges, visible):
        starts, ends = joined[shown][:, shown].nonzero()
        row[:nodes + 1] = nodes + 1 + starts.searchsorted(np.arange(nodes + 1))
        row[nodes + 1:][:len(ends)] = ends
    return table


cdef class BunchGraphs:
    """Each pose's bunch graphs, for a lattice of (rows, columns).

    `jets` is (poses, nodes, members, 40) and `geometries` (poses, members, nodes, 2). `counts`
    holds how many of each a pose uses. `visible` is (poses, nodes), `edges` (poses, nodes, nodes).
    """

    def __cinit__(
        self, jets, geometries, counts, visible, edges, int rows, int columns, int search,
        float stiffness,
    ):
        poses, nodes, members = jets.shape[:3]
        if not (
            jets.size and nodes <= MOST_NODES and jets.shape[3] == JET_BYTES
            and geometries.shape == (poses, members, nodes, 2) and counts.shape == (poses, 2)
            and visible.shape == (poses, nodes) and edges.shape == (poses, nodes, nodes)
        ):
            raise ValueError("the bunch graphs' arrays do not fit together")
        if not (
            jets.max() <= JET_LENGTH and 1 <= counts.min() <= counts.max() <= members
            and geometries.min() >= 0 and (geometries < (columns, rows)).all()
            and visible.any(axis=1).all() and 0 <= search <= FARTHEST_SEARCH
        ):
            raise ValueError("the bunch graphs hold values out of range")
        self.classes, self.nodes, self.rows, self.columns = poses, nodes, rows, columns
        self.search, self.margin, self.stiffness = search, search + 1, stiffness
        self.jets, self.geometries, self.joined = jets, geometries, _list_edges(edges, visible)
        self.members, self.geometry_counts = counts.T.astype(np.int32, order="C")
        self.node_counts = visible.sum(axis=1, dtype=np.int32)
        self.visible = np.argsort(~visible, axis=1, kind="stable").astype(np.int32)

        # A node's window, left, top, width and height, holds every place that it can reach.
        in_use = np.arange(members)[:, None, None] < counts[:, 1, None, None, None]
        used = np.where(in_use, geometries, geometries[:, :1]).astype(np.int32)
        corners = used.min(axis=1) - self.margin
        sides = used.max(axis=1) + self.margin + 1 - corners
        self.windows = np.concatenate([corners, sides], axis=2)
        self.window_size = whole_vectors(sides.prod(axis=2).max()) + LANES
        self.stride = whole_vectors(columns + 2 * self.margin) + LANES
        self.lattice_size = (rows + 2 * self.margin) * JET_WORDS * self.stride
        self.scratch_size = (JET_WORDS + nodes) * self.window_size

    cdef void pack(self, const float* magnitudes, int32_t* lattice) noexcept nogil:
        """Pack the jets as [row][word][column], inside a margin that repeats the edges."""
        cdef ptrdiff_t row_size = JET_WORDS * self.stride
        cdef int width = whole_vectors(self.columns), margin = self.margin, y, _word, x
        cdef int32_t* top = lattice + margin * row_size
        cdef int32_t* bottom = top + (self.rows - 1) * row_size
        cdef int32_t* run
        for y in range(self.rows):
            run = top + y * row_size + margin
            pack_jets[target](magnitudes + y * JET_BYTES * width, width, run, self.stride)
            for _word in range(JET_WORDS):
                for x in range(margin):
                    run[-1 - x] = run[0]
                    run[self.columns + x] = run[self.columns - 1]
                run += self.stride
        for y in range(1, margin + 1):
            memcpy(top - y * row_size, top, row_size * sizeof(int32_t))
            memcpy(bottom + y * row_size, bottom, row_size * sizeof(int32_t))

    cdef float match(
        self, int pose, const int32_t* lattice, float* places, float* scratch
    ) noexcept nogil:
        """Return a pose's graph similarity, and write its nodes' places: NaN for hidden ones."""
        cdef int32_t* window_jets = <int32_t*>scratch
        cdef float* maps = scratch + JET_WORDS * self.window_size
        cdef const int32_t* window
        cdef Graph graph
        cdef int m, count
        graph.count, graph.nodes = self.node_counts[pose], &self.visible[pose, 0]
        lattice += self.margin * (JET_WORDS * self.stride + 1)
        for m in range(graph.count):
            window = &self.windows[pose, graph.nodes[m], 0]
            count = whole_vectors(window[2] * window[3])
            copy_window[target](
                lattice + window[1] * JET_WORDS * self.stride + window[0], self.stride,
                window[2], window[3], window_jets, self.window_size,
            )
            correlate_bunch[target](
                window_jets, self.window_size, count, &self.jets[pose, graph.nodes[m], 0, 0],
                self.members[pose], maps,
            )
            graph.maps[m], graph.strides[m] = maps - window[1] * window[2] - window[0], window[2]
            maps += count
        memset(maps, 0, LANES * sizeof(float))  # the scan's idle lanes read this far

        place_rigidly(
            &graph, &self.geometries[pose, 0, 0, 0], self.geometry_counts[pose], self.nodes,
            self.search,
        )
        cdef float score = adjust_nodes(&graph, &self.joined[pose, 0], self.stiffness)
        for m in range(2 * self.nodes):
            places[m] = NAN
        for m in range(graph.count):
            places[2 * graph.nodes[m]], places[2 * graph.nodes[m] + 1] = graph.x[m], graph.y[m]
        return score


def correlate(const int32_t[:, ::1] jets, const uint8_t[:, ::1] bunch, float[::1] out):
    """Each packed jet's largest dot product with a bunch. `jets` is (10, whole vectors)."""
    if not (
        jets.shape[0] == JET_WORDS and jets.shape[1] == out.shape[0] and out.shape[0] % LANES == 0
        and bunch.shape[1] == JET_BYTES
    ):
        raise ValueError("the jets, the bunch and the output do not fit together")
    with nogil:
        correlate_bunch[target](
            &jets[0, 0], jets.shape[1], jets.shape[1], &bunch[0, 0], bunch.shape[0], &out[0]
        )
