"""The compiled stages against plain references, on every target."""

from functools import cache

import numpy as np
import pytest

from fastpose import TwoStageClassifier
from fastpose._kernels import bunch_graph
from fastpose.classifiers.two_stage import PAPER_SETTINGS
from fastpose.classifiers.two_stage.stages import Outcome
from fastpose.features import gabor_transform, sample_jets
from tests.two_stage.heads import PEOPLE, POSES, heads
from tests.two_stage.reference import Reference, unit_jets

VARIANTS = {
    "default": {},
    "published": PAPER_SETTINGS,
    "pca, mda": {"subspace": "pca", "refine": "mda", "blend": False},
    "mda, vote, mda": {"subspace": "mda", "vote": True, "refine": "mda", "neighbourhood": 5},
    "kpca, none": {"subspace": "kpca", "refine": None, "max_basis": 37},
    "no search": {"search": 0, "stiffness": 0, "shape": (16, 17), "max_bunch": 1},
    "wide search": {"search": 14, "stiffness": 0.05, "shape": (70, 81), "components": 20},
}


@cache
def trained(variant):
    model = TwoStageClassifier(**{"components": 48} | VARIANTS[variant])
    crops, nodes = heads(shape=model.shape)
    nodes[POSES[:, 0] > 30, 1] = np.nan
    return model.fit(crops, POSES, nodes, PEOPLE), heads(POSES[:15:2], 1, model.shape)[0]


def classify(model, crops):
    return Outcome(*model._stages.pipeline.classify(crops, True))


@pytest.mark.parametrize(("count", "members"), [(16, 1), (48, 7), (160, 32)])
def test_bunch_correlation_is_the_largest_dot_product(target, count, members):
    random = np.random.default_rng(0)
    jets, bunch = (random.integers(0, 128, (size, 40), np.uint8) for size in (count, members))
    jets[0] = bunch[0] = 127
    found = np.empty(count, np.float32)
    bunch_graph.correlate(jets.view(np.int32).T.copy(), bunch, found)
    assert np.array_equal(found, (jets.astype(int) @ bunch.T).max(axis=1))


@pytest.mark.parametrize("variant", ["default", "no search", "wide search"])
def test_pooled_features_and_sampled_jets(target, variant):
    model, crops = trained(variant)
    reference, points = Reference(model), np.random.default_rng(0).uniform(-2, 45, (1, 9, 2))
    features, jets, blank = reference.settings.describer().describe(crops[:1], points)
    errors = features[0] - reference.features(reference.magnitudes(crops[0])).ravel()
    assert np.abs(errors).max() <= 1 and np.count_nonzero(errors) < 10 and not blank[0]
    transform = gabor_transform(crops[0], stride=2)
    lengths = np.sqrt((transform**2).sum(axis=(0, 1)))
    expected = sample_jets(transform / (lengths + 0.15 * lengths.mean()), points)
    np.testing.assert_allclose(jets, expected, atol=1e-4)


@pytest.mark.parametrize("variant", VARIANTS)
def test_both_stages_match_the_reference(target, variant):
    model, crops = trained(variant)
    reference, found = Reference(model), classify(model, crops)
    for row, crop in enumerate(crops):
        coarse, poses, scores, similarities = reference.classify(crop)
        _, familiarity, distances = reference.stage_1(
            reference.features(reference.magnitudes(crop))
        )
        others = np.setdiff1d(range(15), [] if model.blend else poses)
        assert found.coarse[row] == coarse
        assert found.familiarity[row] == pytest.approx(familiarity, abs=5e-3)
        # A byte that rounds the other way moves a distance by about this much.
        np.testing.assert_allclose(
            -found.evidence[row, :-1][:, others], distances.mean(axis=0)[:, others], atol=0.02
        )
        np.testing.assert_allclose(
            found.evidence[row, -1, poses],
            similarities - similarities[0],
            atol=0.02 if model.refine == "mda" else 3e-4,
        )
        assert found.scores[row].argmax() == poses[scores.argmax()]


@pytest.mark.parametrize("variant", ["default", "no search", "wide search"])
def test_the_matched_nodes_are_the_references(target, variant):
    model, crops = trained(variant)
    reference, found = Reference(model), classify(model, crops)
    for crop, coarse, places in zip(crops, found.coarse, found.places, strict=True):
        poses = [pose for pose in reference.neighbours[coarse] if pose >= 0]
        expected = reference.match(
            gabor_transform(crop, stride=2).reshape(40, -1, -(-crop.shape[1] // 2)), poses
        )[1]
        np.testing.assert_array_equal(places[: len(poses)], expected)


def test_the_similarity_is_equation_13_of_the_matched_graph(target):
    crops, nodes = heads(POSES[:15])
    model = TwoStageClassifier(stiffness=0.03).fit(crops, POSES[:15], nodes)
    crop = heads(POSES[7:8], seed=5)[0][0]
    reference, found = Reference(model), classify(model, [crop])
    jets = unit_jets(reference.magnitudes(crop)) / 127
    poses, expected, strains = reference.neighbours[found.coarse[0]], [], []
    for pose, places in zip(poses, found.places[0].astype(int), strict=True):
        cosines = [jets[y, x] @ reference.jets[pose, m, 0] / 127 for m, (x, y) in enumerate(places)]
        a, b = np.nonzero(np.triu(reference.edges[pose]))
        geometry = reference.geometries[pose, 0]
        edges, model_edges = places[a] - places[b], geometry[a] - geometry[b]
        strains.append(np.mean(((edges - model_edges) ** 2).sum(1) / (model_edges**2).sum(1)))
        expected.append(np.mean(cosines) - 0.03 * strains[-1])
    assert max(strains) > 0.01
    np.testing.assert_allclose(found.evidence[0, -1, poses], expected - expected[0], atol=5e-5)
