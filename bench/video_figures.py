"""Prints the tracker's figures in docs/video.md, but for its speed: python -m bench.video_figures

It needs FASTPOSE_DATA. The composed clips use people whom the model was not trained on.
"""

import itertools
import os
import zipfile
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

import fastpose
from fastpose.evaluation.text_table import format_table
from fastpose.io.video import VideoFile
from fastpose.tracking import smooth_without_lag
from tests.tracking.clips import RATE, Cutout, crossing, id_at, scene, track, wall, with_noise

DATA = Path(os.environ["FASTPOSE_DATA"])
PEOPLE_IN = {"turning.mp4": 1, "two-people.mp4": 2, "signing.mkv": 1, "webcam.mp4": 1}


def portraits(pan=0):
    """Both series of Pointing'04's people 5, 10 and 15, looking level."""
    patterns = (f"Person{person:02}/*+0{pan:+}.jpg" for person in (5, 10, 15))
    paths = [path for name in patterns for path in sorted((DATA / "pointing04").glob(name))]
    return [cv2.imread(str(path)) for path in paths]


def backgrounds(count):
    """Everyday photos of the validation split in which the labels have no face."""
    with_faces = (DATA / "scenes/faces.csv").read_text()
    with zipfile.ZipFile(min((DATA / "scenes").glob("*val*.zip"))) as archive:
        names = [name for name in sorted(archive.namelist()) if name not in with_faces][:count]
        photos = [cv2.imdecode(np.frombuffer(archive.read(name), np.uint8), 1) for name in names]
    return [cv2.resize(photo, (640, 480)) for photo in photos]


def three_ways(frames, **settings):
    """The first head's angles with no, causal and lag-free smoothing; NaN where it is missing."""
    plain, causal = fastpose.Tracker(smoothing=0, **settings), fastpose.Tracker(**settings)
    runs = [[], []]
    for number, frame in enumerate(frames):
        for run, tracker in zip(runs, (plain, causal), strict=True):
            run.append((number / RATE, tracker.update(frame, number / RATE)))
    runs.append(smooth_without_lag(runs[0]))
    return np.array([[h.angles[0] if len(h) else [np.nan] * 3 for _, h in run] for run in runs])


def steadiness():
    rows = []
    for height in (40, 80, 160):
        deviations = []
        for seed, photo in enumerate(portraits()):
            frame = scene((Cutout(photo, height), 160, 140), background=wall(280, 320))
            angles = three_ways(with_noise(frame, 11 * RATE, seed=seed), max_faces=1)
            deviations.append(angles[:, RATE:].std(axis=1))
        means = [" / ".join(f"{d:.3f}" for d in way) for way in np.mean(deviations, axis=0)]
        rows.append([f"{height} px", *means, f"{np.max(deviations, axis=0)[1].max():.3f}"])
    print("Standard deviation of yaw / pitch / roll, degrees")
    print(format_table(["Face", "None", "Causal", "Lag-free", "Causal, worst"], rows), "\n")


def step(before, after, axis):
    """The size of a step, and the milliseconds until 90% of it, from the last frame before it."""
    stills = [scene((cutout, 160, 140), background=wall(280, 320)) for cutout in (before, after)]
    frames = itertools.chain(*(with_noise(still, RATE) for still in stills))
    plain, causal, _ = three_ways(frames, max_faces=1)[:, :, axis]
    start, end = plain[RATE // 2 : RATE].mean(), plain[-RATE // 2 :].mean()
    is_there = (causal[RATE:] - start) / (end - start) >= 0.9
    return abs(end - start), (1 + is_there.argmax()) * 1000 / RATE if is_there.any() else np.inf


def hard_faces():
    """Dim, noisy heads in all poses, to which a photo's search gives a confidence under 0.95."""
    estimator, found = fastpose.Estimator(min_face=44), []
    for person in (5, 10, 15):
        for seed, path in enumerate(sorted((DATA / "pointing04").glob(f"Person{person:02}/*.jpg"))):
            photo = cv2.resize(cv2.imread(str(path)), (160, 120), interpolation=cv2.INTER_AREA)
            still, *frames = with_noise(photo // 9, RATE // 2 + 1, seed=seed)
            if 0 < estimator.estimate(still).confidence.max(initial=0) < 0.95:
                found.append(any(map(len, track(frames, tracker=fastpose.Tracker(estimator)))))
    result = f"tracked within 0.5 s in {sum(found)} of {len(found)}"
    return ["A dim face, of confidence 0.5 to 0.95", result]


def events():
    rolls = [step(Cutout(photo), Cutout(photo, roll=20), 2) for photo in portraits()]
    turns = [step(Cutout(a), Cutout(b), 0) for a, b in zip(portraits(), portraits(30), strict=True)]
    rows = [
        [f"A step of {np.mean(steps, 0)[0]:.0f}° in {name}, 90% of the way", worst]
        for name, steps in (("roll", rolls), ("yaw", turns))
        for worst in [f"{np.max(steps, 0)[1]:.0f} ms at worst"]
    ]

    people, random = [Cutout(photo) for photo in portraits()], np.random.default_rng(0)
    small, waits = [Cutout(photo, 48) for photo in portraits()], []
    for delay, person in itertools.product(range(1, 14), people + small):
        x, y = random.uniform((60, 60), (580, 420))
        run = track([scene()] * delay + [scene((person, x, y))] * RATE)[delay:]
        waits.append(next((n for n, h in enumerate(run, 1) if id_at(h, x, y) is not None), np.inf))
    waits = np.array(waits) / RATE
    rows.append(
        [
            "A face of 48 or 80 px enters",
            f"found in {waits.mean():.2f} s; {waits.max():.2f} s at worst",
        ]
    )

    kept = []
    for a, b in itertools.permutations(range(len(people)), 2):
        for seconds, offset in [(1, 0), (2, 30), (4, 10)] if a // 2 != b // 2 else []:
            first, *_, last = track(crossing(people[a], people[b], seconds, offset))
            before = id_at(first, 140, 240), id_at(first, 500, 240 + offset)
            after = id_at(last, 500, 240), id_at(last, 140, 240 + offset)
            kept.append(before == after and None not in after)
    rows.append(["One head passes behind another", f"both ids kept in {sum(kept)} of {len(kept)}"])

    kept, stayed, slid, false = [], [], [], []
    for photo, person in zip(backgrounds(60), itertools.cycle(people)):
        here, there = (scene((person, x, 240), background=photo) for x in (300, 360))
        run = track([here] * 10 + [photo] * 27 + [there] * 15)
        own = id_at(run[9], 300, 240)
        kept.append(own is not None and id_at(run[-1], 360, 240) == own)
        stayed.append(any(own in heads.ids for heads in run[10:37]))
        false.append(any(len(heads) for heads in track([photo])))
        # The head slides behind the right half of the photo.
        frames = [scene((person, x, 240), background=photo) for x in range(240, 420, 4)]
        first, *_, last = track(np.hstack([frame[:, :320], photo[:, 320:]]) for frame in frames)
        slid.append(id_at(first, 240, 240) in last.ids)
    rows += [
        ["A gap of 0.9 s, over a photo", f"id kept in {sum(kept)} of {len(kept)}"],
        ["A face vanishes", f"its track stays on the photo in {sum(stayed)} of {len(stayed)}"],
        ["A face slides out of sight", f"its track stays in {sum(slid)} of {len(slid)}"],
        ["A photo with no face", f"a track starts in {sum(false)} of {len(false)}"],
    ]
    rows.append(hard_faces())
    print(format_table(["Event", "Result"], rows), "\n")


def samples():
    rows = []
    for name, people in PEOPLE_IN.items():
        tracker, counts, frames, others = fastpose.Tracker(), Counter(), 0, [0.0]
        for seconds, frame in VideoFile(DATA / "samples" / name):
            counts.update(tracker.update(frame, seconds).ids.tolist())
            others += sorted(fastpose.estimate(frame).confidence, reverse=True)[people:]
            frames += 1
        shares = ", ".join(f"{count / frames:.1%}" for _, count in counts.most_common())
        rows.append([name, frames, people, len(counts), shares, f"{max(others):.3f}"])
    header = ["Clip", "Frames", "People", "Ids", "Frames with a pose", "Likeliest false face"]
    print(format_table(header, rows))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    steadiness()
    events()
    samples()
