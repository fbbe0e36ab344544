"""Writes trained networks as model files, calibrated on training data that they did not see."""

from pathlib import Path

import numpy as np
from scipy.special import logit
from sklearn.linear_model import GammaRegressor, LogisticRegression

from fastpose import Estimator
from fastpose.estimation.search import bundled_search
from fastpose.io.model_file import BUNDLED_FOLDER, ModelFile, write_model

from . import sources, trials
from .detector import DetectorNetwork
from .examples import Corpus
from .pose_network import PoseNetwork
from .quantised import export_layers

_OUTER_EYE_CORNERS, _THEIR_DISTANCE_MM = [5, 8], 90
_SECOND_LOOKS = 0.15  # the share of ordinary faces that is doubtful enough for a mirrored look
_LEAST_PROPOSAL_LOGIT, _POSE_WEIGHT = -1.5, 0.5
_FALSE_ALARMS_A_PHOTO = 0.01  # so few scenes are held out that new photos give about twice this


def export_models(pose: PoseNetwork, detector: DetectorNetwork, corpus: Corpus, data: Path) -> None:
    """Replace the package's own two files: the calibration runs through the compiled code."""
    shape = corpus.shape.cpu().double().numpy()
    shape -= shape.mean(0)
    shape *= _THEIR_DISTANCE_MM / np.linalg.norm(np.diff(shape[_OUTER_EYE_CORNERS], axis=0))
    arrays = export_layers(pose) | {
        "shape": shape,
        "mirror_order": corpus.mirror_order.cpu().numpy(),
    }
    arrays["calibration"] = np.array([1, 0, 1, 1, 1e3])
    pose_path, detector_path = (
        Path(BUNDLED_FOLDER, f"{name}.npz") for name in ("estimator", "detector")
    )
    write_model(pose_path, "estimator", {}, arrays, compress=False)

    scenes = sources.read_scenes(data, "held-out")
    _calibrate_pose(
        arrays, trials.plain(trials.well_labelled(sources.read_fairface(data, "held-out"))), scenes
    )
    write_model(pose_path, "estimator", {}, arrays, compress=False)

    layers = export_layers(detector)
    calibration = np.array([_LEAST_PROPOSAL_LOGIT, 0, _POSE_WEIGHT])
    write_model(
        detector_path, "detector", {}, layers | {"calibration": calibration}, compress=False
    )
    bundled_search.cache_clear()
    scenes += [_mirrored(scene) for scene in scenes]
    estimator = _compiled(arrays).replace(min_face=32, min_confidence=1e-3)
    _, false_alarms = trials.match_scenes(estimator, scenes, 40)
    allowed = int(_FALSE_ALARMS_A_PHOTO * len(scenes))
    calibration[1] = -logit(np.sort(np.r_[np.full(allowed + 1, 1e-3), false_alarms])[-allowed - 1])
    write_model(
        detector_path, "detector", {}, layers | {"calibration": calibration}, compress=False
    )


def _compiled(arrays: dict[str, np.ndarray]) -> Estimator:
    return Estimator.from_file(ModelFile("the new model", "estimator", {}, arrays))


def _mirrored(scene: sources.Scene) -> sources.Scene:
    faces = scene.faces.copy()
    faces[:, [0, 2]] = scene.image.shape[1] - scene.faces[:, [2, 0]]
    return sources.Scene(scene.image[:, ::-1].copy(), faces)


def _calibrate_pose(
    arrays: dict[str, np.ndarray], plain: trials.Trial, scenes: list[sources.Scene]
) -> None:
    random = np.random.default_rng(0)
    calibration = arrays["calibration"]

    def profile_factor(angles: np.ndarray) -> np.ndarray:
        return (1 + 2 / np.maximum(np.cos(np.radians(angles[:, 0])), 0.15)) / 3

    heads = plain.run(_compiled(arrays))
    calibration[4] = np.quantile(
        heads.uncertainty / profile_factor(heads.angles), 1 - _SECOND_LOOKS
    )

    estimator = _compiled(arrays)
    runs = [(trial, trial.run(estimator)) for trial in (plain, trials.hardened(plain, random))]
    errors, uncertainty, factor, faces = np.hstack(
        [[t.errors(h), h.uncertainty, profile_factor(h.angles), h.confidence] for t, h in runs]
    )
    error_fit = GammaRegressor(alpha=0).fit(np.log(uncertainty / factor)[:, None], errors / factor)

    boxes = [trials.face_free_boxes(scene, 40, random) for scene in scenes]
    others = estimator.estimate_batch([scene.image for scene in scenes], boxes).confidence
    logits = logit(np.r_[faces, others].clip(1e-12, 1 - 1e-12))[:, None]
    face_fit = LogisticRegression(class_weight="balanced").fit(
        logits, np.arange(len(logits)) < len(faces)
    )
    calibration[:4] = (
        *(face_fit.coef_.item(), face_fit.intercept_.item()),
        *(error_fit.coef_.item(), np.exp(error_fit.intercept_)),
    )
