import gc
import itertools
import tracemalloc

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from skimage import data

import fastpose
from fastpose.io.video import VideoFile
from tests.tracking.clips import RATE, Cutout, crossing, id_at, scene, track, with_noise


def ids_of(run):
    return [heads.ids.tolist() for heads in run]


@pytest.fixture
def searches(monkeypatch):
    """The part and the number of parts of each search that is made."""
    calls, search = [], fastpose.Estimator._search

    def spy(self, pixels, *arguments):
        if arguments:  # those of a tracker
            calls.append(arguments[1:] or (0, 1))
        return search(self, pixels, *arguments)

    monkeypatch.setattr(fastpose.Estimator, "_search", spy)
    return calls


def test_a_moving_head_reads_as_it_does_in_each_photo(anna, target):
    frames = [scene((anna, 100 + 14 * n, 150 + 5 * n)) for n in range(30)]
    run = track(frames, smoothing=0)
    assert ids_of(run) == [[0]] * 30
    photos = fastpose.Estimator().estimate_batch(frames)
    assert np.abs([heads.angles[0] for heads in run] - photos.angles).mean() < 2
    assert np.abs([heads.boxes[0] for heads in run] - photos.boxes).mean() < 3


def test_a_head_is_followed_right_round(astronaut):
    rolls = range(0, 360, 5)
    run = track([scene((Cutout(astronaut, roll=roll), 320, 240)) for roll in rolls])
    assert ids_of(run) == [[0]] * len(rolls)
    found = Rotation.from_matrix([heads.rotations[0] for heads in run])
    wanted = Rotation.from_euler("z", np.c_[rolls], degrees=True) * found[0]
    assert np.degrees((found * wanted.inv()).magnitude()).max() < 8


def test_a_tracks_first_pose_is_like_the_rest(anna, bea):
    run = track([scene((anna, 200, 240), (bea, 450, 240))] * 10, smoothing=0)
    assert np.abs(run[0].angles - np.mean([heads.angles for heads in run], axis=0)).max() < 1


def test_many_heads_keep_their_ids(anna):
    places = list(itertools.product((80, 230, 380, 530), (90, 240, 390)))
    run = track([scene(*((anna, x + 2 * n, y) for x, y in places)) for n in range(20)])
    assert ids_of(run) == [list(range(12))] * 20
    assert all(id_at(run[0], x, y) == id_at(run[-1], x + 38, y) for x, y in places)


@pytest.mark.parametrize(("seconds", "offset"), [(1, 0), (2, 30), (3, 10)])
@pytest.mark.parametrize("are_twins", [False, True])
def test_ids_survive_a_crossing(anna, bea, seconds, offset, are_twins):
    first, *_, last = track(crossing(anna, anna if are_twins else bea, seconds, offset))
    assert last.ids.tolist() == [0, 1]
    assert id_at(first, 140, 240) == id_at(last, 500, 240)


@pytest.mark.parametrize(
    ("absent", "settings", "wanted"),
    [(30, {}, 0), (33, {}, 1), (75, {"max_gap": 3}, 0), (3, {"max_gap": 0}, 1)],
)
def test_an_id_outlasts_a_gap_of_the_set_length(anna, absent, settings, wanted):
    frames = [scene((anna, 300, 240))] * 5 + [scene()] * absent + [scene((anna, 350, 250))] * 15
    ids = ids_of(track(frames, **settings))
    assert ids[5 : 5 + absent] == [[]] * absent
    assert ids[-1] == [wanted]


def test_a_jump_is_caught_in_the_same_frame(anna):
    run = track([scene((anna, 100, 100))] * 5 + [scene((anna, 500, 380))])
    assert id_at(run[-1], 500, 380) == 0


def test_a_track_does_not_stay_on_the_background(anna):
    gravel = np.dstack([data.gravel()] * 3)
    run = track([scene((anna, 250, 250), background=gravel)] * 5 + [gravel] * 5)
    assert ids_of(run) == [[0]] * 5 + [[]] * 5


def test_a_track_ends_when_its_head_leaves_the_frame(anna):
    run = track([scene((anna, x, 240)) for x in range(540, 740, 5)])
    assert ids_of(run)[0] == [0]
    assert ids_of(run)[-10:] == [[]] * 10


@pytest.mark.parametrize("rate", [3, 5, 12.5, 30, 60])
@pytest.mark.parametrize(("height", "y"), [(56, 60), (56, 240), (56, 420), (200, 240)])
def test_a_newcomer_is_found_within_half_a_second(astronaut, rate, height, y):
    empty, entered = scene(), scene((Cutout(astronaut, height), 320, y))
    for delay in range(1, max(round(rate / 2), 4), 2 if rate > 5 else 1):
        assert len(track([empty] * delay + [entered] * int(rate / 2), rate)[-1]) == 1


def test_searches_go_by_the_clock_and_in_slices(anna, searches):
    frame, counts = scene((anna, 300, 240)), []
    for rate in (30, 120):
        searches.clear()
        track([frame] * 2 * rate, rate)
        assert searches[0] == (0, 1)
        assert {part for part, _ in searches[1:]} == set(range(searches[1][1])) != {0}
        counts.append(len(searches))
    assert counts[0] == pytest.approx(counts[1], abs=2)


def test_whole_frames_are_searched_after_a_loss(anna, searches):
    track([scene((anna, 300, 240))] + [scene()] * 10)
    assert searches == [(0, 1)] * 11


def test_max_faces_keeps_to_the_largest_through_a_gap(astronaut, bea, searches):
    subject, other = (Cutout(astronaut, 120), 160, 240), (bea, 520, 240)
    both = scene(subject, other)
    run = track([both] * 20, max_faces=1)
    assert len(searches) == 1
    run = track([both] * 5 + [scene(other)] * 20 + [both] * 5, max_faces=1)
    assert ids_of(run) == [[0]] * 5 + [[]] * 20 + [[0]] * 5
    assert id_at(run[-1], 160, 240) == 0


def test_a_region_leaves_out_the_faces_outside_it(anna, bea):
    frames = [scene((anna, x, 120), (bea, 500, 360)) for x in range(200, 420, 5)]
    run = track(frames, region=(0, 0, 320, 480))
    assert ids_of(run)[:20] == [[0]] * 20
    assert ids_of(run)[-10:] == [[]] * 10


def test_a_large_face_under_a_small_one_is_tracked(astronaut):
    far, near = Cutout(astronaut, 70), Cutout(astronaut, 140)
    assert len(track([scene((far, 320, 90), (near, 320, 270))])[0]) == 2


@pytest.mark.parametrize(("is_real", "confidence"), [(True, 0.55), (False, 0.9999)])
def test_the_trial_fits_decide_and_not_the_search(anna, monkeypatch, is_real, confidence):
    frame = scene((anna, 300, 240))
    found = fastpose.estimate(frame)
    found.confidence[:] = confidence
    monkeypatch.setattr(fastpose.Estimator, "_search", lambda *_: found._records.copy())
    assert len(track([frame if is_real else scene()])[0]) == is_real


def test_a_users_detector_gets_the_frame_now_and_then(anna):
    frame, given = scene((anna, 300, 240)).astype(np.float32), []
    estimator = fastpose.Estimator(
        detector=lambda image: given.append(image) or [255, 195, 345, 290]
    )
    assert ids_of(track([frame] * RATE, tracker=fastpose.Tracker(estimator))) == [[0]] * RATE
    assert len(given) == 3
    assert given[0] is frame


def test_an_adapted_model_tracks(anna):
    frames = list(with_noise(scene((anna, 300, 240)), 20))
    plain = track(frames)[-1].angles[0]
    adapted = fastpose.Estimator().adapt(frames, [plain + np.array([15, 0, 0])] * 20)
    assert track(frames, tracker=fastpose.Tracker(adapted))[-1].yaw[0] - plain[0] > 10


def test_recenter_measures_from_each_heads_own_pose(astronaut, anna, bea):
    estimator = fastpose.Estimator(camera=fastpose.Camera(fov=60))
    plain, centred = fastpose.Tracker(estimator), fastpose.Tracker(estimator)
    frames = [scene((anna, 200, 240), (bea, 480, 200))]
    frames.append(scene((Cutout(astronaut, roll=15), 210, 245), (bea, 480, 200)))
    before, after = track(frames, tracker=plain)
    centred.update(frames[0], 0).rotations[:] = 0  # what a caller does to its copy has no effect
    centred.recenter()
    heads = centred.update(frames[1], 1 / RATE)
    neutral = Rotation.from_matrix(before.rotations)
    turns = neutral.inv() * Rotation.from_matrix(after.rotations)
    np.testing.assert_allclose(heads.rotations, turns.as_matrix(), atol=1e-9)
    pitch, yaw, roll = turns.as_euler("XYZ", degrees=True).T
    np.testing.assert_allclose(heads.angles, np.c_[yaw, -pitch, roll], atol=1e-6)
    shifts = neutral.inv().apply(after.positions - before.positions)
    np.testing.assert_allclose(heads.positions, shifts, atol=1e-6)
    np.testing.assert_array_equal(heads.boxes, after.boxes)


def test_recenter_waits_for_a_head_and_outlasts_its_id(bea):
    tracker, frame = fastpose.Tracker(max_gap=0), scene((bea, 300, 240))
    tracker.recenter()
    run = track(([scene()] * 3 + [frame] * 15) * 2, tracker=tracker)
    np.testing.assert_allclose(next(filter(len, run))[0].angles, 0, atol=1e-6)
    assert run[-1].ids.tolist() == [1]
    np.testing.assert_allclose(run[-1].angles, 0, atol=2)


def test_frames_may_change_size_and_kind(anna):
    frame = scene((anna, 150, 120))
    assert ids_of(track([frame, frame[:240, :320, 1], frame[:1, :1], frame / 255])) == [
        [0],
        [0],
        [],
        [0],
    ]


def test_time_must_grow_until_a_reset(anna):
    tracker, frame = fastpose.Tracker(), scene((anna, 300, 240))
    tracker.update(frame)
    tracker.update(frame)
    tracker.reset()
    tracker.update(frame, 5)
    for seconds, message in (4, "grow from frame"), (np.nan, "finite"), (np.inf, "finite"):
        with pytest.raises(ValueError, match=message):
            tracker.update(frame, seconds)
    assert tracker.update(frame, 1e12).ids.tolist() == [0]


@pytest.mark.parametrize("apart", [0, 1e-6, 1e-4])
def test_frames_may_come_in_bursts(anna, searches, apart):
    tracker = fastpose.Tracker(max_faces=1)
    for n in range(12):
        heads = tracker.update(scene((anna, 200 + 3 * n, 240)), n // 2 / 15 + n % 2 * apart)
        assert heads.ids.tolist() == [0]
        assert np.isfinite(heads.angles).all()
    assert len(searches) == 1


def test_a_clock_that_stands_still_is_named():
    with pytest.raises(ValueError, match="leave seconds out"):
        track([scene()] * 20, rate=np.inf)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"estimator": "model.npz"}, "needs a fastpose.Estimator"),
        ({"smoothing": -1}, "smoothing"),
        ({"max_gap": np.nan}, "max_gap"),
        ({"max_faces": 0}, "max_faces"),
        ({"start_confidence": 95}, "start_confidence"),
        ({"region": (1, 2, 3)}, "four numbers"),
        ({"region": (300, 200, 100, 100)}, "x, y, w"),
        ({"region": (700, 0, 800, 100)}, "outside the frame"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fastpose.Tracker(**settings).update(scene())


def test_nothing_piles_up_as_heads_come_and_go(anna):
    tracker, clock = fastpose.Tracker(max_gap=0.5), itertools.count()
    frames = [scene((anna, 80, 80))[:160, :160]] * 3 + [scene()[:160, :160]] * 3

    def memory_after(visits):
        for frame in frames * visits:
            tracker.update(frame, next(clock) / 2)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        start = memory_after(50)
        assert memory_after(200) - start < 10_000
    finally:
        tracemalloc.stop()
    assert tracker.update(frames[0], next(clock) / 2).ids.tolist() == [250]


@pytest.mark.parametrize(
    ("name", "people"),
    [("turning.mp4", 1), ("two-people.mp4", 2), ("signing.mkv", 1), ("webcam.mp4", 1)],
)
def test_the_sample_clips_have_one_id_a_person(data_folder, name, people):
    tracker = fastpose.Tracker()
    run = [tracker.update(f, seconds) for seconds, f in VideoFile(data_folder / "samples" / name)]
    assert set(itertools.chain(*ids_of(run))) == set(range(people))
    assert np.mean([len(heads) == people for heads in run]) >= 0.98
