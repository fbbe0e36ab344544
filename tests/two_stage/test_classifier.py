"""What the two-stage classifier adds to the conventions that both classifiers keep."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.special import softmax

import fastpose
from fastpose import TwoStageClassifier
from fastpose.classifiers.two_stage import PAPER_SETTINGS
from fastpose.classifiers.two_stage.neighbours import grid_steps
from fastpose.classifiers.two_stage.weights import fit_weights, prior_weights
from fastpose.io.model_file import read_model, write_model
from tests.two_stage.heads import PEOPLE, POSES, heads

CROPS, NODES = heads()
NEW_CROPS = heads(seed=1)[0]
NOISE = np.random.default_rng(0).integers(0, 256, (40, 30, 30), np.uint8)


@pytest.fixture(scope="module")
def model():
    return TwoStageClassifier(blend=False).fit(CROPS, POSES, NODES, PEOPLE)


@pytest.mark.parametrize("refine", ["graph", "mda", None])
@pytest.mark.parametrize("subspace", ["pca", "mda", "kpca", "kda"])
def test_each_published_form_learns_and_survives_a_file(subspace, refine, tmp_path):
    model = TwoStageClassifier(**PAPER_SETTINGS, subspace=subspace, refine=refine, folds=0)
    model.set_params(components=32).fit(CROPS, POSES).save(tmp_path / "model.npz")
    assert model.score(NEW_CROPS, POSES) > 0.8
    loaded = fastpose.load(tmp_path / "model.npz")
    assert np.array_equal(loaded.predict_proba(NEW_CROPS), model.predict_proba(NEW_CROPS))
    if refine is None:
        assert np.array_equal(model.predict(NOISE), model.predict_coarse(NOISE))


@pytest.mark.parametrize("refine", ["graph", "mda"])
@pytest.mark.parametrize("subspace", ["pca", "mda", "kpca", "kda"])
def test_degenerate_training_sets_give_sound_probabilities(subspace, refine):
    model = TwoStageClassifier(subspace=subspace, refine=refine)
    assert model.fit(CROPS[:1], [0]).predict_proba(NOISE[:1]).tolist() == [[1]]
    twins = model.fit([CROPS[0]] * 4, list("aabb")).predict_proba(CROPS[:2])
    np.testing.assert_allclose(twins, 0.5, atol=0.01)
    model.fit(CROPS[:4], list("aabb"), groups=["Ann", "Ann", "Bo", "Bo"])
    assert model.predict(CROPS[:4]).shape == (4,)


def test_stage_2_chooses_within_stage_1s_neighbourhood(model):
    final = model.predict_proba(NOISE).argmax(axis=1)
    coarse = (model.predict_coarse(NOISE)[:, None] == model.classes_).all(axis=2).argmax(axis=1)
    assert grid_steps(model.classes_)[final, coarse].max() == 1


def test_threads_and_batches_change_nothing(model):
    crops = np.tile(NEW_CROPS, (4, 1, 1))
    expected = np.tile([model.predict_proba([crop])[0] for crop in NEW_CROPS], (4, 1))
    with ThreadPoolExecutor(3) as pool:
        for found in pool.map(model.predict_proba, [crops] * 3):
            assert np.array_equal(found, expected)
    again = TwoStageClassifier(blend=False, threads=1).fit(CROPS, POSES, NODES, PEOPLE)
    assert np.array_equal(again.predict_proba(crops), expected)


def test_a_blank_crop_deep_in_a_batch_is_named(model):
    crops = np.tile(NEW_CROPS, (4, 1, 1))
    crops[301] = 255
    with pytest.raises(ValueError, match="crop 301 is blank"):
        model.predict(crops)


def test_weights_are_recovered_and_misleading_evidence_gets_none():
    random = np.random.default_rng(0)
    evidence = random.normal(size=(4000, 3, 6)).astype(np.float32) * np.float32([[1], [1], [0.01]])

    def fitted(weights):
        chances = softmax(weights @ evidence, axis=1)
        truths = (chances.cumsum(axis=1) < random.random((4000, 1))).sum(axis=1)
        return fit_weights([evidence], [truths], prior_weights(2))

    np.testing.assert_allclose(fitted(np.array([2, 0.5, 80])), [2, 0.5, 80], rtol=0.12)
    assert fitted(np.array([2, 0.5, -80]))[2] == 0


@pytest.mark.parametrize(
    "setting",
    [
        {"subspace": "lda"},
        {"refine": "none"},
        {"graph": "mesh"},
        {"vote": "yes"},
        {"dimensions": 0},
        {"components": 1.5},
        {"max_basis": 10**6},
        {"max_bunch": 0},
        {"neighbourhood": 4},
        {"search": 16},
        {"stiffness": np.inf},
        {"gamma": 0},
        {"ridge": -1},
        {"folds": 1},
        {"shape": 64},
        {"shape": (8, 64)},
        {"random_state": -1},
        {"threads": 0},
    ],
    ids=str,
)
def test_bad_settings_are_named(setting):
    with pytest.raises(ValueError, match=f"{next(iter(setting))} must"):
        TwoStageClassifier(**setting).fit(CROPS, POSES)


def test_other_misuse_is_named():
    with pytest.raises(ValueError, match="one person for each of 90 crops"):
        TwoStageClassifier().fit(CROPS, POSES, groups=PEOPLE[1:])
    with pytest.raises(ValueError, match="2049 classes, past the limit"):
        TwoStageClassifier().fit([CROPS[0]] * 2049, np.arange(2049))
    with pytest.raises(ValueError, match='refine="graph"'):
        TwoStageClassifier(refine=None, folds=0).fit(CROPS, POSES).match_graphs(CROPS)


def damaged_copies(array):
    """Copies with each axis cut, emptied or doubled, and with extreme values."""
    for axis, size in enumerate(array.shape):
        for kept in (range(size - 1), [], [*range(size)] * 2):
            yield array.take(np.array(kept, int), axis)
    limits = {"f": (-3e38, 0, 3e38), "b": (0, 1)}.get(array.dtype.kind)
    for value in limits or (np.iinfo(array.dtype).min, 0, 100, np.iinfo(array.dtype).max):
        yield np.full_like(array, value)


@pytest.mark.parametrize("refine", ["graph", "mda"])
def test_a_file_with_a_damaged_array_is_refused_or_still_gives_probabilities(refine, tmp_path):
    path, refused = tmp_path / "model.npz", set()
    model = TwoStageClassifier(refine=refine, blend=False, components=16, folds=0)
    model.fit(CROPS[:30], POSES[:30], NODES[:30]).save(path)
    _, kind, settings, arrays = read_model(path)
    for name, array in arrays.items():
        for damaged in damaged_copies(array):
            write_model(path, kind, settings, arrays | {name: damaged}, compress=False)
            try:
                found = fastpose.load(path).predict_proba(CROPS[:2])
            except ValueError as error:
                assert "damaged" in str(error)
                refused.add(name)
            else:
                np.testing.assert_allclose(found.sum(axis=1), 1, err_msg=name)
    assert refused == set(arrays)
