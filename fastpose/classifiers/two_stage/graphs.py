"""Training of stage 2: model graphs gathered into bunch graphs (Wu and Trivedi, section 4.1)."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._kernels.jets import JET_SIZE, LATTICE_STRIDE
from .nodes import Nodes, mean_nodes
from .sampling import take_turns
from .settings import Settings

_EDGES_PER_NODE = 4


class MatchedGraph(NamedTuple):
    """The graph of a crop's predicted class, as it fits the crop."""

    label: Any
    nodes: NDArray[np.float64]  # (M, 2) x and y in the crop's own pixels; NaN where hidden
    edges: NDArray[np.intp]  # (E, 2) indices into the nodes


class Bunches(NamedTuple):
    """Every class's bunch graphs, which share their jets and differ in geometry."""

    jets: NDArray[np.uint8]  # (classes, nodes, members, 40)
    geometries: NDArray[np.int16]  # (classes, members, nodes, 2), in lattice steps
    counts: NDArray[np.int32]  # (classes, 2): how many members and geometries are in use
    visible: NDArray[np.bool_]  # (classes, nodes)
    edges: NDArray[np.bool_]  # (classes, nodes, nodes)


def gather_bunches(
    jets: NDArray[np.uint8],
    nodes: Nodes,
    classes: NDArray[np.intp],
    people: NDArray[np.intp],
    settings: Settings,
) -> Bunches:
    """Bunch each class's model graphs: at most `max_bunch`, from as many people as possible."""
    sizes, node_count = np.bincount(classes), nodes.shape[1]
    class_count, width = len(sizes), min(sizes.max(), settings.max_bunch)
    bunches = Bunches(
        np.zeros((class_count, node_count, width, JET_SIZE), np.uint8),
        np.zeros((class_count, width, node_count, 2), np.int16),
        np.ones((class_count, 2), np.int32),
        np.zeros((class_count, node_count), bool),
        np.zeros((class_count, node_count, node_count), bool),
    )
    random = np.random.default_rng(settings.random_state)
    last = (np.array(settings.shape[::-1]) - 1) // LATTICE_STRIDE
    shown = ~np.isnan(nodes[:, :, 0])
    for pose in range(class_count):
        rows = np.flatnonzero((classes == pose) & shown.any(axis=1))
        if not len(rows):  # only in a validation fold: one empty jet, which matches nothing
            bunches.visible[pose, 0] = True
            continue
        rows = rows[take_turns(people[rows], random)[:width]]
        seen = shown[rows].sum(axis=0)
        visible = np.flatnonzero(2 * seen >= seen.max())
        for node in visible:
            having = rows[shown[rows, node]]
            bunches.jets[pose, node, : len(rows)] = jets[np.resize(having, len(rows)), node]
        points = nodes[rows][:, visible] / LATTICE_STRIDE
        geometries = np.unique(np.rint(_centred(points)).clip(0, last), axis=0)
        bunches.geometries[pose][: len(geometries), visible] = geometries
        bunches.counts[pose] = len(rows), len(geometries)
        bunches.visible[pose, visible] = True
        bunches.edges[pose][np.ix_(visible, visible)] = _join_nearest(mean_nodes(points))
    return bunches


def _centred(points: Nodes) -> Nodes:
    """Shift each geometry onto the mean, as the scan finds shifts, and fill its gaps from that."""
    mean = mean_nodes(points)
    centred = points - mean_nodes(points - mean, axis=1)[:, None]
    return np.where(np.isnan(centred), mean, centred)


def _join_nearest(points: Nodes) -> NDArray[np.bool_]:
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    joined = np.zeros(distances.shape, bool)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, : _EDGES_PER_NODE + 1]
    np.put_along_axis(joined, nearest, True, axis=1)
    np.fill_diagonal(joined, False)
    return joined | joined.T
