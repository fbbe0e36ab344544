"""The filter on made-up records, where the noise and the movement are exactly known."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from fastpose._kernels.smoothing import Smoother
from fastpose.estimation.heads import ANGLES, BOX, NODES, POSITION, RECORD_WIDTH, ROTATION, Heads
from fastpose.estimation.rotations import rotations_of
from fastpose.tracking import smooth_without_lag
from tests.tracking.clips import Cutout, scene, track, with_noise

TIMES = np.arange(300) / 30


def records_of(angles, x=0.0):
    angles = np.asarray(angles, float)
    records = np.zeros((len(angles), RECORD_WIDTH))
    records[:, ANGLES], records[:, ROTATION] = angles, rotations_of(angles).reshape(-1, 9)
    records[:, BOX] = 0, 0, 80, 80
    for columns in (BOX, NODES, POSITION):
        records[:, columns] += np.reshape(x, (-1, 1))
    return records


def yaws(values):
    return records_of(np.outer(values, (1, 0, 0)))


def causal(records, times=TIMES):
    smoother, records = Smoother(0.5), records.copy()
    for row, seconds in enumerate(times):
        smoother.smooth(records[row : row + 1], [0], seconds)
    return Heads(records, True)


def lag_free(records, times=TIMES):
    frames = zip(
        times, (Heads(row[None], True, ids=np.zeros(1, int)) for row in records), strict=True
    )
    found_times, heads = zip(*smooth_without_lag(frames), strict=True)
    assert list(found_times) == list(times)
    return Heads(np.concatenate([each._records for each in heads]), True)


@pytest.mark.parametrize("smooth", [causal, lag_free])
def test_noise_on_a_still_head_shrinks(smooth):
    noise = np.random.default_rng(0).normal(0, 0.3, (300, 4))
    heads = smooth(records_of(noise[:, :3], noise[:, 3]))[30:]
    for values in (heads.angles, heads.boxes, heads.nodes, heads.positions):
        assert values.std(axis=0).max() < 0.1


@pytest.mark.parametrize("rate", [15, 30, 120])
def test_a_step_is_followed_within_100_ms(rate):
    times = np.arange(2 * rate) / rate
    heads = causal(records_of(np.outer(times > 1, (20, 0, 0)), 30 * (times > 1)), times)
    last = np.flatnonzero(times <= 1.1)[-1]
    assert 18 < heads.yaw[last] <= heads.yaw.max() < 20.01
    assert 27 < heads.positions[last, 0] <= 30


def test_the_frame_rate_hardly_changes_the_lag():
    uneven = np.cumsum(np.random.default_rng(0).uniform(0.005, 0.04, 200))
    lags = [3 * t[-1] - causal(yaws(3 * t), t).yaw[-1] for t in (TIMES, TIMES / 4, uneven)]
    assert lags == pytest.approx([lags[1]] * 3, rel=0.15)


def test_lag_free_smoothing_keeps_a_steady_turn_and_the_time_of_a_nod():
    assert np.abs(lag_free(yaws(5 * TIMES)).yaw - 5 * TIMES)[60:-60].max() < 0.02
    assert (5 * TIMES - causal(yaws(5 * TIMES)).yaw)[60:].min() > 0.3
    nod = 10 * np.exp(-(((TIMES - 5) / 0.2) ** 2))
    smoothed = lag_free(yaws(nod)).yaw
    np.testing.assert_allclose(smoothed[100:150], smoothed[200:150:-1], atol=0.02)
    assert smoothed[150] > 9


def test_lag_free_smoothing_holds_only_a_few_seconds():
    numbers, heads = itertools.count(), Heads(yaws([0]), ids=np.zeros(1, int))
    smoothed = smooth_without_lag((number / 30, heads) for number in numbers)
    assert len(list(itertools.islice(smoothed, 1000))) == 1000
    assert next(numbers) < 1000 + 9 * 30


@given(st.tuples(*[st.floats(-180, 180)] * 3))
def test_smoothing_is_the_same_about_any_pose(angles):
    """As it would not be on angles, in profile or where roll wraps round."""
    turn = Rotation.from_euler("XYZ", angles, degrees=True).as_matrix()
    records = records_of(np.random.default_rng(0).normal(0, 2, (20, 3)))
    turned = records.copy()
    turned[:, ROTATION] = (turn @ records[:, ROTATION].reshape(-1, 3, 3)).reshape(-1, 9)
    heads = causal(turned, TIMES[:20])[1:]
    wanted = turn @ causal(records, TIMES[:20])[1:].rotations
    np.testing.assert_allclose(heads.rotations, wanted, atol=1e-9)
    np.testing.assert_allclose(rotations_of(heads.angles), wanted, atol=1e-6)


def test_each_id_has_its_own_filter_and_starts_afresh_after_a_gap():
    smoother = Smoother(0.5)
    smoother.smooth(yaws([10, -10]), [0, 1], 0)
    smoother.smooth(alone := yaws([-10]), [1], 0.03)
    smoother.smooth(both := yaws([10.5, -10]), [0, 1], 0.06)
    assert [alone[0, 0], *both[:, 0]] == pytest.approx([-10, 10.5, -10])


def test_heads_without_ids_are_refused():
    with pytest.raises(ValueError, match="no ids"):
        list(smooth_without_lag([(0, Heads(yaws([0])))]))


def test_the_tracker_smooths_by_default_and_still_follows_a_step(astronaut, anna):
    frames = list(with_noise(scene((anna, 120, 120))[:240, :240], 90))
    frames += [scene((Cutout(astronaut, roll=20), 120, 120))[:240, :240]] * 3
    plain, smooth = (
        np.array([h.angles[0] for h in track(frames, **s)]) for s in ({"smoothing": 0}, {})
    )
    assert (smooth[30:90].std(axis=0) < plain[30:90].std(axis=0) / 2).all()
    assert smooth[-1, 2] - smooth[89, 2] > 0.9 * (plain[-1, 2] - smooth[89, 2]) > 15
