"""From labelled crops to trained stages."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..._kernels.jets import FEATURE_COUNT, JET_SIZE, LATTICE_STRIDE, PACKED_LENGTH
from ...parallel import run_in_chunks
from ..crops import Crops, blank_crop_error
from ..labels import Labels
from .graphs import Bunches, gather_bunches
from .neighbours import neighbour_table
from .nodes import Nodes
from .settings import Settings
from .stages import Decision, LocalSubspaces, Stages
from .subspaces import Reduction, fit_local_discriminants, fit_reduction, fit_subspaces
from .validation import validate
from .weights import prior_weights

_BAND_ENDS = (4, 8, 16, 32, 64)
_CROPS_PER_CALL = 256
_UNBLENDED_WEIGHTS = {"graph": 100.0, "mda": 5.0, None: 0.0}


@dataclass(frozen=True)
class Examples:
    """What training keeps of each row: a crop or its mirror image."""

    settings: Settings
    labels: Labels
    people: NDArray[np.intp]
    nodes: Nodes
    jets: NDArray[np.uint8]
    reduction: Reduction
    reduced: NDArray[np.int8]

    def band_ends(self) -> NDArray[np.int32]:
        most = self.settings.dimensions or _BAND_ENDS[-1]
        if self.settings.subspace in ("mda", "kda"):
            most = min(most, max(len(self.labels.classes) - 1, 1))
        nested = () if self.settings.dimensions else _BAND_ENDS
        return np.array([end for end in nested if end < most] + [most], np.int32)

    def fit_stages(self, rows: NDArray[np.intp]) -> Stages:
        """Train on these rows, with prior weights. Only the classes among them are numbered."""
        settings, ends, reduced = self.settings, self.band_ends(), self.reduced[:, rows]
        present, classes = np.unique(self.labels.indices[rows], return_inverse=True)
        subspaces = fit_subspaces(reduced, classes, ends[-1], settings)
        neighbours = neighbour_table(
            self.labels.classes[present], settings.neighbourhood, subspaces.prototypes
        )
        refinement: Bunches | LocalSubspaces | None = None
        if settings.refine == "graph":
            refinement = gather_bunches(
                self.jets[rows], self.nodes[rows], classes, self.people[rows], settings
            )
        elif settings.refine == "mda":
            refinement = LocalSubspaces(*fit_local_discriminants(reduced, classes, neighbours))
        prior = prior_weights(
            len(ends), 0 if settings.blend else _UNBLENDED_WEIGHTS[settings.refine]
        )
        weights, ramp = np.array([prior, prior]), np.array([0, 1], np.float32)
        decision = Decision(
            neighbours, ends, weights[:, :-1].copy(), weights, ramp, np.ones(1, np.float32)
        )
        return Stages(settings, self.reduction, subspaces, decision, refinement)


def train(
    crops: Crops,
    labels: Labels,
    nodes: Nodes,
    people: NDArray[np.intp] | None,
    settings: Settings,
    threads: int | None,
) -> Stages:
    """Rows of `labels` and `nodes` past the last crop are the mirror images."""
    copies = len(labels.indices) // len(crops)
    features, jets = _describe(crops, nodes, settings, threads)
    reduction = fit_reduction(features, settings)
    owners = np.tile(np.arange(len(crops)) if people is None else people, copies)
    examples = Examples(settings, labels, owners, nodes, jets, reduction, reduction.apply(features))
    del features
    stages = examples.fit_stages(np.arange(len(owners)))
    if settings.folds:
        stages = validate(stages, examples.fit_stages, crops, labels, people, threads)
    return stages


def _describe(
    crops: Crops, nodes: Nodes, settings: Settings, threads: int | None
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Each row's pooled features, and its jets as bytes."""
    describer, count = settings.describer(), len(crops)
    features = np.empty((len(nodes), FEATURE_COUNT), np.uint8)
    jets = np.empty((*nodes.shape[:2], JET_SIZE), np.uint8)

    def work(start: int, stop: int) -> None:
        for first in range(start, stop, _CROPS_PER_CALL):
            rows = range(first, min(first + _CROPS_PER_CALL, stop))
            images = (crops[row] if row < count else crops[row - count][:, ::-1] for row in rows)
            places = np.divide(nodes[rows], LATTICE_STRIDE, order="C")
            features[rows], sampled, blank = describer.describe(images, places)
            if blank.any():
                raise blank_crop_error(rows[blank.argmax()] % count)
            lengths = np.sqrt(np.einsum("rnc,rnc->rn", sampled, sampled).clip(1e-6))
            jets[rows] = np.rint(sampled * (PACKED_LENGTH / lengths[..., None]))

    run_in_chunks(work, len(nodes), threads, _CROPS_PER_CALL)
    return features, jets
