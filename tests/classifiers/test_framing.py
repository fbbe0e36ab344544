"""Classifiers on whole photos."""

import numpy as np
import pytest

import fastpose
from fastpose.classifiers.framing import Framing, fit_framing, measure_framing
from fastpose.datasets import load_pointing04
from fastpose.io.model_file import read_model, write_model
from fastpose.pixels import crop
from tests.classifiers.synthetic import draw_heads

TIGHT, LOOSE = (175, 70, 275, 180), (120, 20, 380, 230)


def cut(image, window, shape):
    return np.rint(crop(image, window, shape)).astype(np.uint8)


@pytest.fixture(scope="module")
def photo(astronaut):
    return astronaut[:260, :400]


@pytest.fixture(scope="module", params=["CorrelationFilterClassifier", "TwoStageClassifier"])
def model(request, photo):
    """Tells the astronaut from her mirror image, in crops far looser than a face's box."""
    windows = LOOSE + np.random.default_rng(0).uniform(-4, 4, (6, 4))
    crops = [
        cut(image, window, (105, 130)) for image in (photo, mirror(photo)) for window in windows
    ]
    return getattr(fastpose, request.param)().fit(crops, np.repeat(["as taken", "mirrored"], 6))


def mirror(photo):
    """Mirrored about her face, which therefore stays in place."""
    return np.roll(photo[:, ::-1], 50, axis=1)


@pytest.mark.parametrize(
    ("window", "shape"), [(TIGHT, (33, 30)), (TIGHT, (220, 200)), (LOOSE, (84, 104))]
)
def test_the_framing_finds_the_window_that_cut_a_crop(photo, window, shape):
    heads = fastpose.estimate(photo)[:1]
    framing = measure_framing([cut(photo, window, shape)], mirror=False)
    found = framing.windows(heads.nodes, heads.rotations)[0]
    np.testing.assert_allclose(found, window, atol=0.06 * (window[2] - window[0]))


def test_mirrors_centre_the_framing(photo):
    crops = [cut(photo, LOOSE, (105, 130))]
    assert measure_framing(crops, mirror=False).right > 0.15
    assert measure_framing(crops, mirror=True).right == pytest.approx(0)


def test_the_fit_follows_a_box_that_moves_with_the_nose_and_ignores_false_alarms():
    pans = np.radians(np.linspace(-90, 90, 48))
    samples = np.zeros((48, 7))
    samples[:, 0], samples[:, 2], samples[:, 3] = np.sin(pans), np.cos(pans) - 1, -np.sin(pans) / 4
    samples[:, 5:] = np.log(1.5)
    samples[::10, 3:] += 2
    framing = fit_framing(samples)
    np.testing.assert_allclose(framing[:4], (0, 0, 1.5, 1.5), atol=0.01)
    np.testing.assert_allclose(framing.slopes, np.eye(12)[0] / -4, atol=0.01)


def test_each_face_is_cropped_as_in_training_whatever_its_size_or_box(model, photo, tmp_path):
    model.save(tmp_path / "model.npz")
    loaded = fastpose.load(tmp_path / "model.npz")
    assert loaded.framing_ == model.framing_
    pair = cut(np.hstack([photo, mirror(photo)]), None, (390, 1200))
    found = loaded.estimate(pair, estimator=fastpose.Estimator(min_face=100))
    assert found.labels[found.heads.boxes[:, 0].argsort()].tolist() == ["as taken", "mirrored"]
    assert found.angles is None
    boxed = loaded.estimate(photo, [TIGHT, (160, 50, 295, 200)])
    assert boxed.labels.tolist() == ["as taken"] * 2


def test_a_photo_without_faces_gives_no_rows(model):
    found = model.estimate(np.zeros((120, 160), np.uint8))
    assert (len(found), found.probabilities.shape) == (0, (0, 2))


def test_a_model_of_other_things_needs_boxes_and_crops_them_as_they_are():
    stripes = np.tile(np.arange(64, dtype=np.uint8) // 4 % 2 * 200, (64, 1))
    model = fastpose.CorrelationFilterClassifier().fit([stripes, stripes.T], [0, 90])
    assert model.framing_ is None
    image = np.hstack([stripes.T, stripes])
    found = model.estimate(image, [(0, 0, 64, 64), (64, 0, 128, 64)])
    np.testing.assert_allclose(found.angles, [90, 0], atol=1)
    with pytest.raises(ValueError, match="no faces were found in this model's training crops"):
        model.estimate(image)


def test_partial_fit_weighs_each_batchs_framing_by_its_size(photo):
    tight, loose = ([cut(photo, window, (96, 96))] for window in (TIGHT, (140, 35, 310, 205)))
    model = fastpose.CorrelationFilterClassifier().fit(tight * 3, [0] * 3).partial_fit(loose, [0])
    widths = [measure_framing(crops, False).width for crops in (tight, loose)]
    assert model.framing_.width == pytest.approx(0.75 * widths[0] + 0.25 * widths[1])


@pytest.mark.parametrize(
    "framing",
    [[], Framing(0, 0, -1, 1), Framing(np.nan, 0, 1, 1), Framing(0, 0, 1, 1, (1e9,) * 12), "wide"],
)
def test_a_damaged_framing_is_refused(framing, tmp_path):
    path = tmp_path / "model.npz"
    fastpose.CorrelationFilterClassifier().fit(draw_heads([0]), [0]).save(path)
    _, kind, settings, arrays = read_model(path)
    write_model(path, kind, settings | {"framing": framing}, arrays)
    with pytest.raises(ValueError, match="is damaged"):
        fastpose.load(path)


def test_whole_frames_do_nearly_as_well_as_crops_from_the_data_sets_own_boxes(data_folder):
    dataset = load_pointing04(data_folder / "pointing04")
    dataset = dataset.subset(np.isin(dataset.labels[:, 1], (-30, 0, 30)))
    train, test = (dataset.subset((dataset.people % 5 == 0) == held) for held in (False, True))
    model = fastpose.TwoStageClassifier(folds=0).fit(train.crops(), train.labels)
    whole = [model.estimate(*face).angles[0] for face in zip(test.paths, test.boxes, strict=True)]
    cropped = model.predict_angles(test.crops())
    assert np.abs(whole - test.labels).mean() < np.abs(cropped - test.labels).mean() + 1
