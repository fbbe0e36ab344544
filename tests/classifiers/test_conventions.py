"""What both classifiers promise."""

import pickle

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score

import fastpose
from fastpose.io.model_file import read_model, write_model
from tests.classifiers.synthetic import draw_heads, pose_grid

POSES = pose_grid()
CROPS, NEW_CROPS = draw_heads(POSES), draw_heads(POSES, seed=1)
LABELS = {
    "pairs": POSES,
    "angles": POSES[:, 0] * 0.75,
    "names": np.array(["right mirror", "road", "левое"])[(POSES[:, 0] / 30 + 1).astype(int)],
    "numbers": (POSES[:, 0] / 30 + 1).astype(int),
    "booleans": POSES[:, 1] > 0,
}


@pytest.fixture(params=["CorrelationFilterClassifier", "TwoStageClassifier"])
def model(request):
    return getattr(fastpose, request.param)()


@pytest.mark.parametrize("kind", LABELS)
def test_each_kind_of_label_comes_back_as_it_went_in_even_from_a_file(model, kind, tmp_path):
    labels = LABELS[kind]
    model.fit(CROPS, labels).save(tmp_path / "model.npz")
    probabilities = model.predict_proba(NEW_CROPS)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-5)
    assert np.array_equal(model.classes_[probabilities.argmax(axis=1)], labels)
    for copy in (model, fastpose.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        assert copy.get_params() == model.get_params()
        assert np.array_equal(copy.predict_proba(NEW_CROPS), probabilities)
        assert np.array_equal(copy.predict(NEW_CROPS), labels)
        assert copy.predict(NEW_CROPS).dtype == labels.dtype


def test_scikit_learns_model_selection_works(model):
    assert is_classifier(model)
    assert not hasattr(clone(model.fit(CROPS, POSES)), "classes_")
    assert cross_val_score(model, CROPS, POSES, cv=2).min() == 1
    search = GridSearchCV(model, {"step": np.array([10, 20])}, cv=GroupKFold(2))
    search.fit(list(CROPS), POSES, groups=np.arange(len(POSES)) // 6)
    assert search.best_score_ == 1


def test_score_needs_both_angles_right_and_takes_weights(model):
    model.fit(CROPS, POSES)
    truth = POSES[:4] + np.array([(0, 0), (30, 0), (0, 40), (0, 0)])
    assert model.score(NEW_CROPS[:4], truth) == 0.5
    assert model.score(NEW_CROPS[:4], truth, sample_weight=[3, 1, 0, 0]) == 0.75
    with pytest.raises(ValueError, match="4 crops but 2 weights"):
        model.score(NEW_CROPS[:4], truth, sample_weight=[3, 1])
    with pytest.raises(ValueError, match="but these are single angles"):
        model.score(NEW_CROPS, POSES[:, 0])


def test_continuous_labels_give_angles_finer_than_their_bins(model):
    pans, new_pans = np.random.default_rng(0).uniform(-37, 37, (2, 150))
    model.fit(draw_heads(pans), pans)
    assert model.classes_.tolist() == [-30, -15, 0, 15, 30]
    crops = draw_heads(new_pans, seed=1)
    binned_error = np.abs(model.predict(crops) - new_pans).mean()
    assert np.abs(model.predict_angles(crops) - new_pans).mean() < binned_error
    assert model.score(crops, new_pans) > 0.8


def test_radians_are_not_silently_binned_into_one_class(model):
    with pytest.raises(ValueError, match="degrees rather than radians"):
        model.fit(CROPS, np.radians(POSES))


def test_integers_with_gaps_may_be_degrees_and_the_user_is_told(model):
    pans = np.arange(0, 91, 3)
    with pytest.warns(UserWarning, match="if they are degrees, set step"):
        model.fit(draw_heads(pans), pans)


@pytest.mark.parametrize(
    ("mirror", "labels", "cause"),
    [
        (True, LABELS["numbers"], "class numbers, but mirror=True needs angles"),
        (True, pd.Series(POSES[:, 1], name="tilt"), "needs pan, or pan and tilt, not tilt"),
        ("no", POSES, "True or False"),
    ],
)
def test_labels_that_a_mirror_would_falsify_are_refused(model, mirror, labels, cause):
    with pytest.raises(ValueError, match=cause):
        model.set_params(mirror=mirror).fit(CROPS, labels)


def test_tables_give_paths_and_the_names_of_the_angles(model, tmp_path):
    table = pd.DataFrame(POSES[:6], columns=["yaw", "pitch"])
    table["file"] = [tmp_path / f"{row}.png" for row in table.index]
    for path, crop in zip(table["file"], CROPS, strict=False):
        Image.fromarray(crop).save(path)
    assert model.fit(table[["file"]], table[["yaw", "pitch"]]).axes_ == ("yaw", "pitch")
    assert model.score(NEW_CROPS, POSES) == 1
    with pytest.raises(ValueError, match="pass the column of paths"):
        model.predict(table)


def test_score_takes_float32_angles_for_the_same_classes(model):
    assert model.fit(CROPS, POSES / 1.3).score(CROPS, np.float32(POSES / 1.3)) == 1


def test_mirrors_teach_the_side_that_was_never_shown(model):
    left = POSES[:, 0] >= 0
    model.set_params(mirror=True).fit(CROPS[left], POSES[left])
    assert model.score(NEW_CROPS, POSES) == 1


def test_crops_may_be_any_size_type_or_file(model, tmp_path):
    model.fit(CROPS, POSES)
    Image.fromarray(NEW_CROPS[0]).save(tmp_path / "crop.png")
    crops = [
        tmp_path / "crop.png",
        draw_heads(POSES[1:2], (200, 150))[0],
        np.dstack([NEW_CROPS[2]] * 3),
        NEW_CROPS[3] / 255,
        NEW_CROPS[4].astype(np.uint16) * 16,
        Image.fromarray(NEW_CROPS[5]),
    ]
    assert np.array_equal(model.predict(iter(crops)), POSES[:6])
    assert np.array_equal(model.predict(np.stack([NEW_CROPS] * 3, axis=3)), POSES)
    assert model.predict([]).shape == model.predict_angles(CROPS[:0]).shape == (0, 2)
    assert model.predict(np.array([])).shape == (0, 2)


def test_one_class_and_classes_of_one_crop_work(model):
    assert model.fit(CROPS[:1], ["road"]).predict_proba(CROPS[:2]).tolist() == [[1], [1]]
    assert model.fit(CROPS[:6], POSES[:6]).score(NEW_CROPS, POSES) == 1
    assert np.abs(model.predict_angles(NEW_CROPS) - POSES).mean() < 5


@pytest.mark.parametrize(
    ("crops", "cause"),
    [
        (CROPS[:3], "3 crops but 2 labels"),
        (CROPS[0], r"single image as \[image\]"),
        (np.dstack([CROPS[0]] * 3), r"single image as \[image\]"),
        ("photo.jpg", r"single image as \[image\]"),
        ([CROPS[0], None], "crop 1: the image is None"),
        ([CROPS[0], CROPS[0][:0]], "crop 1: the image is empty"),
        ([CROPS[0], CROPS[0] * np.nan], "crop 1: the image holds NaN"),
        ([CROPS[0], np.full((99, 77, 3), (200, 10, 90), np.uint8)], "crop 1 is blank"),
        ([CROPS[0], "absent.jpg"], r"absent\.jpg"),
    ],
)
def test_bad_crops_are_named_and_leave_a_trained_model_whole(model, crops, cause):
    model.fit(CROPS, POSES)
    with pytest.raises((ValueError, OSError), match=cause):
        model.fit(crops, ["a", "b"])
    assert model.score(NEW_CROPS, POSES) == 1


def test_an_untrained_model_and_one_of_names_say_what_they_lack(model, tmp_path):
    for method in (model.predict, model.predict_proba, model.predict_angles):
        with pytest.raises(NotFittedError):
            method(CROPS)
    with pytest.raises(NotFittedError):
        model.save(tmp_path / "model.npz")
    with pytest.raises(ValueError, match="names, not angles"):
        model.fit(CROPS, LABELS["names"]).predict_angles(CROPS)


def test_a_file_keeps_the_names_of_the_angles(model, tmp_path):
    assert model.fit(CROPS, LABELS["names"]).axes_ == ()
    assert model.fit(CROPS, LABELS["angles"]).axes_ == ("pan",)
    model.fit(CROPS, POSES).axes_ = ("yaw", "pitch")
    model.save(tmp_path / "model.npz")
    model.axes_ = ("yaw",)
    with pytest.raises(ValueError, match="tuple of 2 names"):
        model.save(tmp_path / "model.npz")
    assert fastpose.load(tmp_path / "model.npz").axes_ == ("yaw", "pitch")


def test_a_file_holds_the_settings_that_the_model_was_trained_with(model, tmp_path):
    model.set_params(step=(30, 20)).fit(CROPS, POSES).set_params(step=5).save(tmp_path / "m.npz")
    loaded = fastpose.load(tmp_path / "m.npz")
    assert loaded.step == loaded.step_ == (30, 20)


@pytest.mark.parametrize(
    "damage",
    [{"parameters": []}, {"parameters": {"colour": 1}}, {"classes": [1]}, {"step": "x"}],
)
def test_damaged_settings_are_refused(model, tmp_path, damage):
    model.fit(CROPS, POSES).save(tmp_path / "model.npz")
    _, kind, settings, arrays = read_model(tmp_path / "model.npz")
    write_model(tmp_path / "model.npz", kind, settings | damage, arrays)
    with pytest.raises(ValueError, match=r"model\.npz is damaged"):
        fastpose.load(tmp_path / "model.npz")


def test_a_stream_may_reuse_its_buffer(model):
    crops = np.random.default_rng(0).integers(0, 256, (2, 40, 40), np.uint8)
    buffer = np.empty_like(crops[0])

    def stream():
        for crop in crops:
            buffer[:] = crop
            yield buffer

    assert model.fit(stream(), ["a", "b"]).predict(stream()).tolist() == ["a", "b"]
