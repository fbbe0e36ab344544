"""The two-stage method as a scikit-learn classifier."""

from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._kernels.jets import LATTICE_STRIDE
from ...estimation.estimator import Estimator
from ...io.model_file import ModelFile
from ...parallel import thread_count
from ..base import PoseClassifier, all_or_nothing
from ..crops import as_crops
from ..labels import Step
from .graphs import Bunches, MatchedGraph
from .nodes import grid_nodes, training_nodes
from .settings import Settings
from .stages import Outcome, Stages
from .training import train
from .weights import probabilities

MAX_CLASSES = 2048


class TwoStageClassifier(PoseClassifier):
    """Finds a coarse pose in a subspace of Gabor features, then refines it with bunch graphs.

    After Wu and Trivedi, "An Integrated Two-stage Framework for Robust Head Pose Estimation"
    (2005). `TwoStageClassifier(**PAPER_SETTINGS)` is the method as published.

    Args:
        shape: The height and width that crops are resized to.
        subspace: Stage 1's projection: "pca", "mda", "kpca" or "kda".
        vote: Give each scale its own subspace and a vote, instead of one subspace for all.
        dimensions: The subspace's size. None measures angles instead of Euclidean distances,
            in the first 4, 8, 16, 32 and 64 dimensions, and lets validation weigh them.
        components: How many principal components of the features each subspace starts from.
        max_basis: The most training images that the kernel methods expand on.
        gamma: The kernel is exp(-gamma d² / mean d²).
        ridge: KDA's penalty on the length of an axis in the kernel's space.
        neighbourhood: Stage 2 chooses within this many poses squared, round stage 1's.
        refine: Stage 2: "graph" for bunch graphs, "mda" for an MDA of the neighbourhood, or None.
        graph: The nodes when `fit` is given none: a regular "grid", or the "face" landmarks that
            the bundled estimator finds in each training crop.
        blend: Add the stages' scores, with weights from validation. False lets stage 2 decide.
        max_bunch: The most model graphs in a class's bunch.
        search: How many pixels of the resized crop a graph may shift each way.
        stiffness: λ, the penalty on stretching a graph's edges.
        folds: How many folds of the training set to validate on; 0 keeps fixed weights.
        mirror: Also train on mirror images, with pan negated.
        step: The grid in degrees to bin labels to, or one each for pan and tilt. None bins only
            continuous labels, at 15.
        random_state: Seeds the folds, the kernel's basis and the bunches; None is a fresh seed.
        threads: How many threads a large batch may use; None is one a core.
    """

    _kind = "two-stage"

    def __init__(
        self,
        *,
        shape: tuple[int, int] = (67, 55),
        subspace: str = "kda",
        vote: bool = False,
        dimensions: int | None = None,
        components: int = 512,
        max_basis: int = 4096,
        gamma: float = 0.5,
        ridge: float = 0.01,
        neighbourhood: int = 3,
        refine: str | None = "graph",
        graph: str = "grid",
        blend: bool = True,
        max_bunch: int = 32,
        search: int = 6,
        stiffness: float = 0.5,
        folds: int = 3,
        mirror: bool = False,
        step: Step = None,
        random_state: int | None = 0,
        threads: int | None = None,
    ) -> None:
        self.shape = shape
        self.subspace = subspace
        self.vote = vote
        self.dimensions = dimensions
        self.components = components
        self.max_basis = max_basis
        self.gamma = gamma
        self.ridge = ridge
        self.neighbourhood = neighbourhood
        self.refine = refine
        self.graph = graph
        self.blend = blend
        self.max_bunch = max_bunch
        self.search = search
        self.stiffness = stiffness
        self.folds = folds
        self.mirror = mirror
        self.step = step
        self.random_state = random_state
        self.threads = threads

    @all_or_nothing
    def fit(
        self,
        X: Iterable[Any],
        y: ArrayLike,
        nodes: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Train on crops of any size, labelled with (N, 2) pan and tilt, N angles or N names.

        Args:
            nodes: (N, M, 2) x and y of the same M landmarks in each crop's own pixels, NaN where
                hidden. With no NaN at all, the pan says which are hidden. None follows `graph`.
            groups: Each crop's person. With them, validation also tunes for people who are not in
                the training set; without, only for more images of those who are.
        """
        settings = Settings.from_parameters(self.get_params())
        thread_count(self.threads)
        crops, labels = self._start_fit(X, y)
        if len(labels.classes) > MAX_CLASSES:
            raise ValueError(
                f"there are {len(labels.classes)} classes, past the limit of {MAX_CLASSES}: "
                "bin angles with a larger step"
            )
        people = None if groups is None else _number_people(groups, len(crops))
        if nodes is None and settings.graph == "face":
            nodes = Estimator(threads=self.threads).estimate_crops(crops).nodes
        if nodes is None:
            places = grid_nodes(len(labels.indices), settings.shape)
        else:
            places = training_nodes(nodes, crops, labels, settings.shape)
        self._stages = train(crops, labels, places, people, settings, self.threads)
        return self

    @property
    def weights_(self) -> dict[str, dict[int | str, float]]:
        """For "strangers" and "familiar" faces, the weight of each distance and of "stage 2".

        A distance is named by its number of dimensions.
        """
        self._check_fitted()
        decision = self._stages.decision
        names = [*decision.band_ends.tolist(), "stage 2"]
        rows = [dict(zip(names, row, strict=True)) for row in decision.final_weights.tolist()]
        return {"strangers": rows[0], "familiar": rows[1]}

    def predict(self, X: Iterable[Any]) -> NDArray[Any]:
        """Return each crop's class, as a row of `classes_`."""
        best = self._run(X, lambda outcome: outcome.scores.argmax(axis=1))
        return self.classes_[best]

    def predict_coarse(self, X: Iterable[Any]) -> NDArray[Any]:
        """Return each crop's class by stage 1 alone."""
        best = self._run(X, lambda outcome: outcome.coarse, refine=False)
        return self.classes_[best]

    def predict_proba(self, X: Iterable[Any]) -> NDArray[np.float64]:
        """Return each crop's class probabilities, (N, K), in the order of `classes_`."""
        return self._run(X, lambda outcome: probabilities(outcome.scores))

    def match_graphs(self, X: Iterable[Any]) -> list[MatchedGraph]:
        """Return each crop's class, and that class's graph as it fits the crop."""
        self._check_fitted()
        stages, crops = self._stages, as_crops(X)
        if not isinstance(stages.refinement, Bunches):
            raise ValueError('only a model trained with refine="graph" has graphs')

        def read(outcome: Outcome) -> NDArray[Any]:
            best = outcome.scores.argmax(axis=1)
            is_best = stages.decision.neighbours[outcome.coarse] == best[:, None]
            places = outcome.places[is_best]
            return np.rec.fromarrays([best, places], [("", int), ("", float, places.shape[1:])])

        graphs = []
        found = stages.run(crops, read, self.threads, refine=True)
        for crop, (best, places) in zip(crops, found, strict=True):
            zoom = np.divide(crop.shape[:2], stages.settings.shape)[::-1]
            edges = np.argwhere(np.triu(stages.refinement.edges[best]))
            nodes = (places * LATTICE_STRIDE + 0.5) * zoom - 0.5
            graphs.append(MatchedGraph(self.classes_[best], nodes, edges))
        return graphs

    @property
    def _sharpness(self) -> float:
        return float(self._stages.decision.sharpness[0])

    def _run(
        self, X: Iterable[Any], read: Callable[[Outcome], NDArray[Any]], refine: bool | None = None
    ) -> NDArray[Any]:
        self._check_fitted()
        return self._stages.run(as_crops(X), read, self.threads, refine)

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return self._stages.arrays()

    def _restore(self, model_file: ModelFile) -> None:
        settings = Settings.from_parameters(self.get_params())
        self._stages = Stages.from_file(model_file, settings, len(self.classes_))


def _number_people(groups: ArrayLike, count: int) -> NDArray[np.intp]:
    names = np.asarray(groups)
    if names.shape != (count,):
        raise ValueError(
            f"groups must name one person for each of {count} crops, not {names.shape}"
        )
    return np.unique(names.astype(str) if names.dtype == object else names, return_inverse=True)[1]
