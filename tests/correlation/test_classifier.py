"""What the correlation filter offers beyond the conventions that both classifiers keep."""

import multiprocessing
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastpose
from fastpose import CorrelationFilterClassifier
from fastpose.classifiers.correlation import fourier
from fastpose.io.model_file import read_model, write_model
from tests.classifiers.synthetic import draw_heads, pose_grid

POSES = pose_grid()
CROPS = draw_heads(POSES)
READINGS = np.random.default_rng(0).uniform(-40, 40, POSES.shape)


@pytest.fixture(scope="module")
def model():
    return CorrelationFilterClassifier().fit(CROPS, POSES)


@given(
    st.sets(st.integers(1, len(POSES) - 1), max_size=5),
    st.sampled_from(["poses", "readings", "pans", "names"]),
    st.booleans(),
)
def test_partial_fit_in_any_batches_is_fit(cuts, kind, mirror):
    names = np.array([f"pose {pan:g}" for pan in POSES[:, 0]])
    labels = {"poses": POSES, "readings": READINGS, "pans": READINGS[:, 0], "names": names}[kind]
    mirror = mirror and kind != "names"
    whole = CorrelationFilterClassifier(mirror=mirror).fit(CROPS, labels)
    parts = CorrelationFilterClassifier(mirror=mirror)
    for rows in np.split(np.arange(len(labels)), sorted(cuts)):
        parts.partial_fit(CROPS[rows], labels[rows])
    assert np.array_equal(parts.classes_, whole.classes_)
    np.testing.assert_allclose(parts.predict_proba(CROPS), whole.predict_proba(CROPS), atol=1e-5)
    if kind != "names":
        np.testing.assert_allclose(parts.class_angles_, whole.class_angles_, atol=1e-9)


def test_a_stream_may_start_within_one_bin():
    model = CorrelationFilterClassifier().partial_fit(CROPS[:2], [0.5, 1.5])
    assert model.partial_fit(CROPS[2:3], [31.0]).class_angles_.tolist() == [1, 31]


def test_more_crops_do_not_make_a_larger_model():
    model = CorrelationFilterClassifier().fit(CROPS, POSES)
    size = len(pickle.dumps(model))
    for _ in range(5):
        model.partial_fit(CROPS, POSES)
    assert len(pickle.dumps(model)) < size + 100


def test_a_saved_model_goes_on_learning(model, tmp_path):
    CorrelationFilterClassifier().fit(CROPS[:9], POSES[:9]).save(tmp_path / "half.npz")
    resumed = fastpose.load(tmp_path / "half.npz").partial_fit(CROPS[9:], POSES[9:])
    np.testing.assert_allclose(resumed.class_scores(CROPS), model.class_scores(CROPS), atol=1e-4)


def test_a_refused_batch_leaves_no_trace():
    model = CorrelationFilterClassifier().fit(CROPS, POSES)
    before = model.class_scores(CROPS)
    with pytest.raises(ValueError, match="crop 1 is blank"):
        model.partial_fit([CROPS[0], 0 * CROPS[0]], [(60, 0), (60, 0)])
    with pytest.raises(ValueError, match="pairs of pan and tilt, but these are names"):
        model.partial_fit(CROPS[:1], ["left"])
    with pytest.raises(ValueError, match="mirror has changed"):
        model.set_params(mirror=True).partial_fit(CROPS, POSES)
    with pytest.raises(ValueError, match="margin has changed"):
        model.set_params(margin=0).partial_fit(CROPS, POSES)
    assert np.array_equal(model.class_scores(CROPS), before)


def test_threads_that_share_a_model_get_their_own_answers(model):
    batches = [CROPS[start : start + 4] for start in range(20)]
    expected = [model.class_scores(batch) for batch in batches]
    with ThreadPoolExecutor(8) as pool:
        assert np.array_equal(list(pool.map(model.class_scores, batches * 50)), expected * 50)


def test_a_batch_on_threads_is_its_crops_one_by_one():
    model = CorrelationFilterClassifier(threads=3).fit(CROPS, POSES)
    singly = np.vstack([model.class_scores([crop]) for crop in CROPS])
    batch = np.tile(CROPS, (41, 1, 1))
    np.testing.assert_allclose(model.class_scores(batch), np.tile(singly, (41, 1)), atol=1e-6)
    batch[901] = 7
    with pytest.raises(ValueError, match="crop 901 is blank"):
        model.predict(batch)


def _train_and_check():
    assert CorrelationFilterClassifier(shape=(30, 26)).fit(CROPS, POSES).score(CROPS, POSES) == 1


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_forked_while_a_thread_makes_plans_can_make_its_own():
    stop = threading.Event()

    def keep_planning():
        while not stop.is_set():
            for side in range(4, 300):
                with fourier.borrow((1, side, 11)):
                    pass

    planner = threading.Thread(target=keep_planning)
    planner.start()
    try:
        for _ in range(5):
            child = multiprocessing.get_context("fork").Process(target=_train_and_check)
            child.start()
            child.join(30)
            child.kill()
            assert child.exitcode == 0
    finally:
        stop.set()
        planner.join()


def test_idle_plans_do_not_pile_up():
    for side in range(500, 540):
        with fourier.borrow((2, side, 512)):
            pass
    assert sum(plan.planes.nbytes for home in fourier._idle.values() for plan in home) < 40e6


def test_the_plot_shows_each_filter_and_plane_and_marks_the_best(model, tmp_path):
    figure = model.plot(CROPS[1])
    assert sum(len(axes.images) for axes in figure.axes) == 2 * len(model.classes_)
    assert [axes.get_title() for axes in figure.axes if axes.title.get_color() == "red"] == [
        "-30°, 20°"
    ]
    named = CorrelationFilterClassifier(channels="codes").fit(CROPS[:2], ["$x^$", "road"])
    named.plot().savefig(tmp_path / "filters.png")


@pytest.mark.parametrize(
    "setting",
    [
        {"shape": 32},
        {"shape": (3, 32)},
        {"shape": (32, 10**6)},
        {"channels": "grey"},
        {"decision": None},
        {"margin": -1},
        {"lambda1": np.nan},
        {"sigma": "wide"},
        {"max_shift": -1},
        {"threads": 0},
    ],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=f"{next(iter(setting))} must be"):
        CorrelationFilterClassifier(**setting).fit(CROPS, POSES)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("spectra", lambda array: array[:, :4]),
        ("spectra", lambda array: array * 1e20),
        ("power", np.negative),
        ("power", lambda array: array + 1e38),
        ("counts", np.zeros_like),
    ],
)
def test_damaged_sums_are_refused(model, tmp_path, name, damage):
    model.save(tmp_path / "model.npz")
    _, kind, settings, arrays = read_model(tmp_path / "model.npz")
    write_model(tmp_path / "model.npz", kind, settings, arrays | {name: damage(arrays[name])})
    with pytest.raises(ValueError, match=r"model\.npz is damaged"):
        fastpose.load(tmp_path / "model.npz")
