"""A trained model's arrays, and the compiled pipeline that reads them."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..._kernels.bunch_graph import BunchGraphs
from ..._kernels.jets import LATTICE_STRIDE
from ..._kernels.subspace import ByteLayers, Embedding, Prototypes
from ..._kernels.two_stage import Pipeline
from ...io.model_file import ModelFile
from ...parallel import run_in_chunks
from ..crops import Crops, blank_crop_error
from .graphs import Bunches
from .settings import Settings
from .subspaces import Reduction, Subspaces

_CROPS_PER_CALL = 128  # bounds the memory of the evidence, and lets Ctrl-C through
_CROPS_PER_THREAD = 4
_LARGEST_VALUE = 1e10


class LocalSubspaces(NamedTuple):
    """An MDA for each class's neighbourhood."""

    local_projections: NDArray[np.float32]
    local_prototypes: NDArray[np.float32]


class Decision(NamedTuple):
    """How distances and similarities become a class."""

    neighbours: NDArray[np.int32]  # (classes, candidates)
    band_ends: NDArray[np.int32]  # band i measures distance in this many dimensions
    # Weights have a row for strangers and a row for familiar faces.
    coarse_weights: NDArray[np.float32]  # of the bands, for stage 1's class
    final_weights: NDArray[np.float32]  # of the bands and of stage 2, for the scores
    ramp: NDArray[np.float32]  # the familiarities between which a crop gets a mix of the two rows
    sharpness: NDArray[np.float32]  # (1,) the power of the probabilities that weigh the angles


class Outcome(NamedTuple):
    """What `Pipeline.classify` returns."""

    coarse: NDArray[np.int32]
    familiarity: NDArray[np.float32]
    scores: NDArray[np.float32]
    evidence: NDArray[np.float32]
    places: NDArray[np.float32]


_STORED_AS: dict[type, tuple[tuple[type, int], ...]] = {
    Reduction: ((np.int8, 3), (np.float32, 2), (np.float32, 2)),
    Subspaces: ((np.int8, 3), (np.float32, 1), (np.float32, 3), (np.float32, 3)),
    Decision: ((np.int32, 2), (np.int32, 1), *[(np.float32, 2)] * 2, *[(np.float32, 1)] * 2),
    Bunches: ((np.uint8, 4), (np.int16, 4), (np.int32, 2), (np.bool_, 2), (np.bool_, 3)),
    LocalSubspaces: ((np.float32, 4), (np.float32, 4)),
}


@dataclass(frozen=True)
class Stages:
    """Immutable, so threads can share it."""

    settings: Settings
    reduction: Reduction
    subspaces: Subspaces
    decision: Decision
    refinement: Bunches | LocalSubspaces | None

    @cached_property
    def pipeline(self) -> Pipeline:
        """Raises ValueError unless every shape and index is safe for the kernels."""
        settings, subspaces, decision = self.settings, self.subspaces, self.decision
        describer, graphs, local = settings.describer(), None, None
        if isinstance(self.refinement, Bunches):
            search = settings.search // LATTICE_STRIDE
            graphs = BunchGraphs(
                *self.refinement, describer.rows, describer.columns, search, settings.stiffness
            )
        elif self.refinement is not None:
            projections, prototypes = self.refinement
            local = Prototypes(projections, prototypes, np.array(prototypes.shape[2:3], np.int32))
        return Pipeline(
            describer,
            Embedding(ByteLayers(*self.reduction), subspaces.basis, subspaces.rates),
            Prototypes(
                subspaces.projections[None],
                subspaces.prototypes[None],
                decision.band_ends,
                angular=settings.dimensions is None,
            ),
            graphs,
            local,
            decision.neighbours,
            decision.coarse_weights,
            decision.final_weights,
            decision.ramp,
            settings.blend,
        )

    def run(
        self,
        crops: Crops,
        read: Callable[[Outcome], NDArray[Any]],
        threads: int | None,
        refine: bool | None = None,
    ) -> NDArray[Any]:
        """Classify the crops and join what `read` takes from each batch.

        By default stage 2 runs only where it has any weight.
        """
        pipeline = self.pipeline

        def work(start: int, stop: int) -> list[NDArray[Any]]:
            results = []
            for first in range(start, max(stop, 1), _CROPS_PER_CALL):
                batch = crops[first : min(first + _CROPS_PER_CALL, stop)]
                found = pipeline.classify(batch, refine)
                if isinstance(found, int):
                    raise blank_crop_error(first + found)
                results.append(read(Outcome(*found)))
            return results

        chunks = run_in_chunks(work, len(crops), threads, _CROPS_PER_THREAD)
        results = [result for chunk in chunks for result in chunk]
        return results[0] if len(results) == 1 else np.concatenate(results)

    def arrays(self) -> dict[str, NDArray[Any]]:
        groups = (self.reduction, self.subspaces, self.decision, self.refinement)
        return {name: array for group in groups if group for name, array in group._asdict().items()}

    @classmethod
    def from_file(cls, file: ModelFile, settings: Settings, class_count: int) -> Self:
        def read(group: Any) -> Any:
            stored = zip(group._fields, _STORED_AS[group], strict=True)
            return group(*(file.array(name, kind, (None,) * axes) for name, (kind, axes) in stored))

        refinement = {"graph": Bunches, "mda": LocalSubspaces, None: None}[settings.refine]
        decision = read(Decision)
        stages = cls(
            settings, read(Reduction), read(Subspaces), decision, refinement and read(refinement)
        )
        if not (
            len(decision.neighbours) == stages.subspaces.prototypes.shape[2] == class_count
            and decision.sharpness.shape == (1,)
            and decision.sharpness[0] > 0
        ):
            raise ValueError("the weights and prototypes do not fit the classes")
        for name, array in stages.arrays().items():
            if array.dtype.kind == "f" and (np.abs(array) > _LARGEST_VALUE).any():
                raise ValueError(f"{name!r} holds values so large that scores would overflow")
        _ = stages.pipeline
        return stages

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Stages, tuple(getattr(self, field.name) for field in fields(self))
