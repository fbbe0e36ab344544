"""`python -m training.report`: the model card's figures, from public calls on the val splits."""

import os
import re
from pathlib import Path

import numpy as np

import fastpose
from fastpose.estimation.rotations import angle_errors

from . import sources, trials

_POINTING_NAME = re.compile(r"person(\d\d)(\d)\d\d([+-]\d+)([+-]\d+)")


def _found_at(heads: fastpose.Heads, boxes: np.ndarray) -> np.ndarray:
    """Whether each image's one box is matched by a head."""
    found = np.zeros(len(boxes), bool)
    for index, box in zip(heads.image_index, heads.boxes, strict=True):
        found[index] |= trials.overlaps(box[None], boxes[index, None]).item() >= 0.3
    return found


def report_pose(estimator: fastpose.Estimator, faces: sources.Faces) -> None:
    random, trial = np.random.default_rng(0), trials.plain(faces)
    count, heads = len(trial.images), trial.run(estimator)
    errors = trial.errors(heads)
    print(
        f"Tight box, {count} faces: {errors.mean():.3f}",
        angle_errors(heads.angles, trial.angles).mean(0),
    )
    print(f"YuNet's box: {trial.errors(trial.run(estimator, faces.labels['box'])).mean():.3f}")
    print(f"Whole crop: {trial.errors(estimator.estimate_crops(trial.images)).mean():.3f}")
    changed = {
        "Rolled by up to 45": trials.rolled(trial, random.uniform(-45, 45, count)),
        "Hard faces made common": trials.hardened(trial, random),
        **{
            f"{size} px": trials.shrunk(trial, np.full(count, size))
            for size in (16, 24, 32, 48, 64)
        },
    }
    for name, other in changed.items():
        found = other.run(estimator)
        print(f"{name}: {other.errors(found).mean():.3f}, expected {found.uncertainty.mean():.3f}")

    sides = trial.boxes[:, 2:] - trial.boxes[:, :2]
    centres = trial.boxes[:, :2] + sides * (0.5 + random.uniform(-0.1, 0.1, (count, 2)))
    reach = sides / 2 * random.uniform(0.8, 1.4, (count, 1))
    moved = trial.run(estimator, np.c_[centres - reach, centres + reach])
    print("Moved box, median change:", np.median(angle_errors(moved.angles, heads.angles), 0))
    flipped = trial.boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + np.outer(
        [i.shape[1] for i in trial.images], [1, 0, 1, 0]
    )
    mirrored = estimator.estimate_batch([image[:, ::-1] for image in trial.images], flipped)
    print(
        "Mirror, median change:",
        np.median(angle_errors(mirrored.angles * [-1, 1, -1], heads.angles), 0),
    )

    order = np.argsort(heads.uncertainty)
    *rest, last = np.array_split(order, 10)
    ratio = errors[last].mean() / errors[np.concatenate(rest)].mean()
    print(f"Least certain tenth against the rest: {ratio:.2f}")
    for name, values in ("expected", heads.uncertainty), ("measured", errors):
        print(
            f"Error by fifth of uncertainty, {name}:",
            np.array([values[rows].mean() for rows in np.array_split(order, 5)]),
        )
    misses = np.linalg.norm(heads.nodes - trial.nodes, axis=2) / sides.mean(1)[:, None]
    print(f"Nodes, of the face's size: {misses.mean():.2%}")


def report_groups(estimator: fastpose.Estimator, faces: sources.Faces) -> None:
    trial = trials.plain(faces)
    heads = trial.run(estimator)
    errors, is_sure = trial.errors(heads), faces.labels["spread"] < trials.DOUBTFUL_SPREAD
    found = _found_at(estimator.estimate_batch(trial.images), trial.boxes)
    print(f"FairFace: confident {np.mean(heads.confidence > 0.5):.2%}, found {found.mean():.2%}")
    yaw = np.array(["0-15", "15-30", "30-45", "45-60", "60-75", "75-90"])[
        np.abs(trial.angles[:, 0]).astype(int) // 15
    ]
    for name, groups in {
        "yaw": yaw,
        **{key: faces.labels[key] for key in ("age", "gender", "race")},
    }.items():
        for group in np.unique(groups):
            rows = groups == group
            error, share = errors[rows & is_sure].mean(), found[rows].mean()
            print(f"| {name} {group} | {rows.sum()} | {error:.2f}° | {share:.1%} |")


def report_scenes(estimator: fastpose.Estimator, scenes: list[sources.Scene]) -> None:
    random, images = np.random.default_rng(0), [scene.image for scene in scenes]
    empty = estimator.estimate_batch(
        images, [trials.face_free_boxes(s, 20, random) for s in scenes]
    )
    sure = [f[(f[:, 4] >= trials.SURE_SCORE) & (f[:, 3] - f[:, 1] >= 40), :4] for _, f in scenes]
    print(
        f"Scenes: {len(empty)} face-free boxes, unconfident {np.mean(empty.confidence < 0.5):.2%}"
    )
    confidence = estimator.estimate_batch(images, sure).confidence
    print(f"Scenes: faces' boxes, confident {np.mean(confidence > 0.5):.2%}")
    found, false_alarms = trials.match_scenes(
        estimator.replace(min_face=32, min_confidence=0.1), scenes, 40
    )
    for least in 0.1, 0.3, 0.5, 0.7, 0.9:
        print(
            f"Scenes at confidence {least}: {np.mean(found >= least):.1%} of {len(found)} found, "
            f"{np.sum(false_alarms >= least) / len(scenes):.3f} false alarms a photo"
        )


def report_pointing(estimator: fastpose.Estimator, faces: sources.Faces) -> None:
    # A name such as Person05/person05146+0+0.jpg gives person, series, picture, tilt and pan.
    fields = np.array([_POINTING_NAME.search(name).groups() for name in faces.labels["image"]], int)
    person, series, labels = fields[:, 0], fields[:, 1], fields[:, [3, 2]]
    trial = trials.plain(faces)
    found = _found_at(estimator.estimate_batch(trial.images), trial.boxes)
    print(f"Pointing'04, tilt within 60: {found[abs(labels[:, 1]) <= 60].mean():.2%} found")

    def held_out_error(groups: np.ndarray, adapt: bool = True) -> float:
        errors = []
        for group in np.unique(groups):
            seen, unseen = (
                trial.rows(np.flatnonzero(groups != group)),
                trial.rows(np.flatnonzero(groups == group)),
            )
            heads = unseen.run(
                estimator.adapt(seen.images, labels[groups != group], seen.boxes)
                if adapt
                else estimator
            )
            errors.append(
                angle_errors(np.c_[heads.pan, heads.tilt], labels[groups == group]).mean()
            )
        return np.mean(errors)

    print(
        f"Pointing'04's own pan and tilt: {held_out_error(person, False):.2f} as bundled, "
        f"{held_out_error(person):.2f} adapted to two other people, "
        f"{held_out_error(series):.2f} adapted to their other series"
    )


def main() -> None:
    np.set_printoptions(precision=2)
    data, estimator = Path(os.environ["FASTPOSE_DATA"]), fastpose.Estimator()
    fairface = sources.read_fairface(data, "val")
    report_pose(estimator, trials.well_labelled(fairface))
    report_scenes(estimator, sources.read_scenes(data, "val"))
    report_pointing(estimator, sources.read_pointing(data, "val"))
    report_groups(estimator, fairface)


if __name__ == "__main__":
    main()
