"""`python -m training`: from the data sets in FASTPOSE_DATA to the bundled model files."""

import argparse
import os
from pathlib import Path

import torch

from .detector import DetectorNetwork, mine_non_faces, train_detector
from .examples import Corpus
from .pose import train_pose
from .pose_network import PoseNetwork

STAGES = ("detector", "pose", "export")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=STAGES, help="the first two can run side by side")
    parser.add_argument("--checkpoints", type=Path, default=Path("build/checkpoints"))
    parser.add_argument("--pose-steps", type=int, default=50_000)
    parser.add_argument("--detector-steps", type=int, default=20_000)
    parser.add_argument("--batch", type=int, default=128)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if not os.environ.get("FASTPOSE_DATA"):
        parser.error("set FASTPOSE_DATA to the folder of the data sets")

    data, stages = Path(os.environ["FASTPOSE_DATA"]), [options.only] if options.only else STAGES
    pose_path, detector_path = options.checkpoints / "pose.pt", options.checkpoints / "detector.pt"
    options.checkpoints.mkdir(parents=True, exist_ok=True)
    corpus = Corpus(data, torch.device("cpu"))

    if "detector" in stages:
        torch.manual_seed(options.seed)
        train_detector(corpus, options.detector_steps, options.batch, detector_path)
    if "pose" in stages:
        # A briefly trained detector errs often, which makes it good at finding hard non-faces.
        torch.manual_seed(options.seed + 1)
        scout_steps = max(options.detector_steps // 16, 1)
        scout = train_detector(corpus, scout_steps, options.batch, options.checkpoints / "scout.pt")
        non_faces = mine_non_faces(
            corpus, scout, max(options.pose_steps * options.batch // 40, 1000)
        )
        train_pose(corpus, non_faces, options.pose_steps, options.batch, pose_path)
    if "export" in stages:
        from .export import export_models

        pose, detector = PoseNetwork(), DetectorNetwork()
        pose.load_state_dict(torch.load(pose_path, "cpu"))
        detector.load_state_dict(torch.load(detector_path, "cpu"))
        export_models(pose, detector, corpus, data)


if __name__ == "__main__":
    main()
