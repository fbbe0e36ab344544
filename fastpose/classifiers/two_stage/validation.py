"""Learning the scores' weights from crops that trial models have not seen."""

from collections.abc import Callable
from dataclasses import replace
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..crops import Crops
from ..labels import Labels
from .sampling import deal_folds
from .stages import Stages
from .weights import choose_sharpness, fit_weights, prior_weights

_MOST_HELD_OUT = 1000  # of each kind in each fold: plenty for six weights
_FAMILIAR_SHARE = 0.125  # of a fold's own people's crops, held out too
_FEWEST_FAMILIAR = 30


class Trial(NamedTuple):
    """Stages trained without some crops, and those crops."""

    stages: Stages
    present: NDArray[np.intp]  # the classes that the stages know
    rows: NDArray[np.intp]
    crops: Crops
    truths: NDArray[np.intp]  # indices into `present`


def validate(
    stages: Stages,
    fit_stages: Callable[[NDArray[np.intp]], Stages],
    crops: Crops,
    labels: Labels,
    people: NDArray[np.intp] | None,
    threads: int | None,
) -> Stages:
    """Return the stages with learnt weights. `fit_stages` trains on some rows of `labels`.

    A bunch graph helps with strangers, but finds a familiar face in the wrong pose. So folds by
    person also hold out some crops of the people they keep, and each kind gets its own weights.
    """
    random = np.random.default_rng(stages.settings.random_state)
    classes, copies = labels.indices[: len(crops)], len(labels.indices) // len(crops)
    folds = deal_folds(classes, people, stages.settings.folds, random)
    share = _FAMILIAR_SHARE if people is not None and people.any() else 0
    trials: list[Trial] = []
    familiar: list[Trial] = []
    for fold in np.unique(folds):
        spared = (folds != fold) & (random.random(len(crops)) < share)
        kept = np.flatnonzero(np.tile((folds != fold) & ~spared, copies))
        present = np.unique(labels.indices[kept])
        known = np.isin(classes, present)
        if not (known & (folds == fold)).any():
            continue
        trained = fit_stages(kept)
        for kind, held in ((trials, folds == fold), (familiar, spared)):
            rows = random.permutation(np.flatnonzero(held & known))[:_MOST_HELD_OUT]
            if len(rows):
                truths = np.searchsorted(present, classes[rows])
                kind.append(Trial(trained, present, rows, [crops[i] for i in rows], truths))

    learnt = _learn_weights(stages, trials, threads)
    if trials and labels.class_angles is not None and labels.angles is not None:
        class_angles = labels.class_angles.reshape(len(labels.classes), -1)
        sharpness = choose_sharpness(
            _run(trials, "scores", None, threads, learnt),
            [class_angles[trial.present] for trial in trials],
            [labels.angles[trial.rows] for trial in trials],
        )
        learnt["sharpness"] = np.array([sharpness], np.float32)
    if sum(len(trial.rows) for trial in familiar) >= _FEWEST_FAMILIAR:
        start, end = (
            np.quantile(np.concatenate(_run(kind, "familiarity", False, threads, {})), quantile)
            for kind, quantile in ((trials, 0.75), (familiar, 0.5))
        )
        if start < end:
            learnt["ramp"] = np.array([start, end], np.float32)
            for name, weights in _learn_weights(stages, familiar, threads).items():
                learnt[name][1] = weights[1]
    return _with(stages, learnt)


def _learn_weights(
    stages: Stages, trials: list[Trial], threads: int | None
) -> dict[str, NDArray[np.float32]]:
    """Stage 1's weights, then both stages' together, each in two like rows."""
    truths, prior = [trial.truths for trial in trials], stages.decision.final_weights[0]
    evidence = _run(trials, "evidence", False, threads, {})
    weights = fit_weights(evidence, truths, prior_weights(len(prior) - 1))
    learnt = {"coarse_weights": np.array([weights[:-1]] * 2)}
    if stages.refinement is not None:
        both = fit_weights(_run(trials, "evidence", True, threads, learnt), truths, prior)
        weights = both if both[-1] > 0 else weights
    return learnt | {"final_weights": np.array([weights] * 2)}


def _run(
    trials: list[Trial],
    field: str,
    refine: bool | None,
    threads: int | None,
    learnt: dict[str, Any],
) -> list[NDArray[Any]]:
    read = attrgetter(field)
    return [_with(trial.stages, learnt).run(trial.crops, read, threads, refine) for trial in trials]


def _with(stages: Stages, learnt: dict[str, Any]) -> Stages:
    return replace(stages, decision=stages.decision._replace(**learnt))
