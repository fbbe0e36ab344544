"""Trains the pose model, with its confidence and uncertainty."""

import math
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from .examples import Corpus, Examples, join
from .optimise import optimise
from .pose_network import (
    FACE_LOGIT,
    LOG_ERROR,
    NODES,
    POSITIONS,
    ROTATION,
    SIDE,
    WINDOW,
    PoseNetwork,
)
from .render import Dice, render, view_from

_DRAWS = 4_000_000
_FACE_SHARE = 0.88
_STAGE_WEIGHTS = (0.3, 0.4, 1.0)


def make_batch(corpus: Corpus, examples: Examples) -> tuple[Tensor, ...]:
    dice = Dice(examples.turn)
    # Non-faces stay near the window in which they fooled the detector.
    tilted, loose = dice.chance(0.3) * examples.is_face, dice.chance(0.4) * examples.is_face
    roll = dice.normal(0.17).lerp(dice.uniform(-1.15, 1.15), tilted)
    view = view_from(corpus, examples, roll, swing=0.12)
    zoom = dice.normal(0.06).exp().lerp(dice.log_uniform(0.72, 1.75), loose)
    shift = dice.normal(0.04, 2).lerp(dice.uniform(-0.2, 0.2, 2) * zoom[:, None], loose[:, None])
    # A part of a face is not a face.
    is_part = dice.chance(0.015) * examples.is_face
    zoom = zoom.lerp(dice.uniform(0.2, 0.42), is_part)
    shift = shift.lerp(dice.uniform(-0.45, 0.45, 2), is_part[:, None])

    centre, window = view.centre + shift * view.size[:, None], WINDOW * zoom * view.size
    crops, nodes = render(corpus, view, centre, window, SIDE, filled=0.6, occluded=0.3)
    weight = examples.pose_weight * (1 - is_part)
    return crops, view.rotation, nodes * 2 / SIDE - 1, examples.is_face - is_part, weight


def losses(
    estimates: list[Tensor], rotation: Tensor, nodes: Tensor, is_face: Tensor, weight: Tensor
) -> Tensor:
    """The losses of rotation, nodes, confidence and uncertainty."""
    rotation_loss = node_loss = 0
    for estimate, stage_weight in zip(estimates, _STAGE_WEIGHTS, strict=True):
        matrix = estimate[:, ROTATION].view(-1, 3, 3)
        # Only the skew part of R'M survives taking the nearest rotation, so it counts for most.
        offset = (rotation[..., None] * (matrix - rotation)[:, :, None]).sum(1)
        turn = ((offset - offset.mT).square().sum((1, 2)) / 8 + 1e-6).sqrt()
        stretch = ((offset + offset.mT).square().sum((1, 2)) / 8 + 1e-6).sqrt()
        rotation_loss += stage_weight * (weight * (turn + 0.3 * stretch)).mean()
        misses = (estimate[:, POSITIONS].view(-1, NODES, 2) - nodes).abs().mean((1, 2))
        node_loss += stage_weight * (weight * misses).mean()
    face_loss = 0.15 * F.binary_cross_entropy_with_logits(4 * estimate[:, FACE_LOGIT], is_face)
    log_error = estimate[:, LOG_ERROR]
    surprise = turn.detach() * (180 / math.pi) * (-log_error).exp() + log_error
    return torch.stack(
        [rotation_loss, node_loss, face_loss, 0.01 * ((weight > 0) * surprise).mean()]
    )


def train_pose(
    corpus: Corpus, non_faces: Examples, steps: int, batch: int, checkpoint: Path
) -> PoseNetwork:
    table = join(corpus.faces, non_faces)
    face_rows = corpus.draw_faces(int(_DRAWS * _FACE_SHARE), (0.9, 0.09, 0.01))
    other_rows = torch.randint(
        len(corpus.faces.image), len(table.image), (_DRAWS - len(face_rows),)
    )
    draws = torch.cat([face_rows, other_rows.to(corpus.device)])

    network = PoseNetwork().to(corpus.device)
    with torch.no_grad():
        network.read.bias[ROTATION] = torch.eye(3).flatten()
        network.read.bias[POSITIONS] = corpus.shape[:, :2].flatten() * 2 / WINDOW
        network.read.bias[LOG_ERROR] = 2

    def next_batch() -> tuple[Tensor, ...]:
        rows = draws[torch.randint(_DRAWS, (batch,), device=corpus.device)]
        crops, *labels = make_batch(corpus, table.rows(rows))
        return *network.transform(crops), *labels

    optimise(
        network,
        next_batch,
        lambda fine, coarse, *labels: losses(network(fine, coarse), *labels),
        steps=steps,
        rate=0.005,
        decay=0.03,
        checkpoint=checkpoint,
    )
    return network
