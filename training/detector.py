"""The detector, a small convolutional network run on each octave of a photo, and its training."""

import math
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .examples import Corpus, Examples, join, turning
from .optimise import optimise
from .quantised import Layer, as_stored
from .render import Dice, render, view_from

CELL = 8  # pixels between outputs
UNIT_SIZE = 24  # outputs give a face's size as the logarithm of its ratio to this
_SMALLEST, _LARGEST = 14, 38  # tight sizes to find: an octave, with room on both sides
_CANVAS = 80
_DRAWS = 2_000_000


class DetectorNetwork(nn.Module):
    """Each cell gives a face's logit, its offset in cells, its size and its roll in radians."""

    STRIDES = (2, 2, 1, 2, 1, 1, 1)

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            [
                Layer(16, 4, 4, 1, centre=torch.full((1,), 64)),
                Layer(32, 3, 3, 16),
                Layer(32, 3, 3, 32),
                Layer(64, 3, 3, 32),
                Layer(64, 3, 3, 64),
                Layer(96, 1, 1, 64),
                Layer(16, 1, 1, 96, is_output=True),
            ]
        )

    def forward(self, pictures: Tensor) -> Tensor:
        # The root keeps detail in the shadows through the cut to seven bits.
        maps = as_stored(127 * (pictures / 255).sqrt(), 64)[..., None]
        maps = maps.bfloat16() if self.training else maps
        for layer, stride in zip(self.layers, self.STRIDES, strict=True):
            maps = layer.convolve(maps, stride)
        return maps.float()


def _cell_centres(cells: int, device: torch.device) -> Tensor:
    """Each 3 x 3 layer of stride 2 centres its outputs on even inputs, so the first is at 1."""
    line = torch.arange(cells, device=device) * CELL + 1.0
    return torch.stack(torch.meshgrid(line, line, indexing="xy"), -1)


def make_batch(corpus: Corpus, examples: Examples) -> tuple[Tensor, ...]:
    dice = Dice(examples.turn)
    view = view_from(
        corpus, examples, dice.normal(0.15).lerp(dice.uniform(-0.95, 0.95), dice.chance(0.3)), 0.14
    )
    # Faces far too large belong to another octave, and their parts must not fire here.
    size = dice.log_uniform(_SMALLEST, _LARGEST).lerp(dice.log_uniform(58, 160), dice.chance(0.06))
    place = dice.uniform(2, _CANVAS - 2, 2)
    step = view.size / size
    centre = view.centre + (_CANVAS / 2 - place) * step[:, None]
    pictures, _ = render(corpus, view, centre, step * _CANVAS, _CANVAS, filled=0.8, occluded=0.2)
    rotation = view.rotation
    roll = torch.atan2(rotation[:, 1, 0] - rotation[:, 0, 1], rotation[:, 0, 0] + rotation[:, 1, 1])
    return pictures, place, size, roll, examples.is_face * (size <= _LARGEST)


def losses(outputs: Tensor, place: Tensor, size: Tensor, roll: Tensor, is_face: Tensor) -> Tensor:
    """A focal loss on every cell, and the error of the box where there is a face."""
    offset = place[:, None, None] - _cell_centres(outputs.shape[1], outputs.device)
    distance, size, is_face = offset.abs().amax(-1), size[:, None, None], is_face[:, None, None]
    on_face = is_face * (distance <= (0.2 * size).clamp(min=CELL / 2 + 0.5))
    near_face = is_face * (distance <= 0.5 * size + 2)
    logit = outputs[..., 0]
    missed = on_face * F.softplus(-logit) * (-logit).sigmoid()
    false = (1 - near_face) * F.softplus(logit) * logit.sigmoid()
    box_error = (
        (outputs[..., 1:3] * CELL - offset).abs().sum(-1) / size
        + (outputs[..., 3] - (size / UNIT_SIZE).log()).abs()
        + 0.5 * (outputs[..., 4] - roll[:, None, None]).abs()
    )
    box_weight = 0.8 * on_face + 0.2 * near_face
    return torch.stack([missed.sum(), 2 * false.sum(), (box_weight * box_error).sum()]) / len(
        outputs
    )


def _any_turn(count: int, device: torch.device) -> Tensor:
    angles = torch.rand(count, device=device) * 2 * math.pi
    return angles * (torch.rand(count, device=device) < 0.5)


def train_detector(corpus: Corpus, steps: int, batch: int, checkpoint: Path) -> DetectorNetwork:
    device, count = corpus.device, _DRAWS // 4
    decoys = corpus.non_faces(*corpus.random_squares(count, 12, 120), _any_turn(count, device), 0.5)
    table = join(corpus.faces, decoys)
    face_rows = corpus.draw_faces(_DRAWS - 2 * count, (0.8, 0.12, 0.08))
    decoy_rows = len(corpus.faces.image) + torch.arange(count, device=device)
    draws = torch.cat([face_rows, decoy_rows, decoy_rows])

    network = DetectorNetwork().to(device)
    with torch.no_grad():
        network.layers[-1].bias[0] = -4
    optimise(
        network,
        lambda: make_batch(
            corpus, table.rows(draws[torch.randint(_DRAWS, (batch,), device=device)])
        ),
        lambda pictures, *labels: losses(network(pictures), *labels),
        steps=steps,
        rate=0.007,
        decay=0.03,
        checkpoint=checkpoint,
    )
    return network


@torch.no_grad()
def mine_non_faces(corpus: Corpus, network: DetectorNetwork, pictures: int) -> Examples:
    """The places in the scenes that look most like faces to the detector, and some at random."""
    device, batch, found = corpus.device, 1000, []
    line = torch.arange(_CANVAS, device=device) + 0.5 - _CANVAS / 2
    grid = torch.stack(torch.meshgrid(line, line, indexing="xy"), -1).view(-1, 2)
    centres = _cell_centres(_CANVAS // CELL, device).view(-1, 2) - _CANVAS / 2
    for _ in range(pictures // batch):
        image, squares = corpus.random_squares(batch, 0.7, 6)
        middle, step, turn = squares[:, None, :2], squares[:, 2], _any_turn(batch, device)
        to_scene = turning(turn) * step[:, None, None]
        x, y = (middle + grid @ to_scene).view(batch, _CANVAS, _CANVAS, 2).unbind(-1)
        outputs = network(255 * corpus.atlas.sample(image, x, y, step)).flatten(1, 2)
        cell = outputs[..., 0].argmax(1)
        best = outputs[torch.arange(batch, device=device), cell]
        centre = (middle + (centres[cell] + best[:, 1:3] * CELL)[:, None] @ to_scene)[:, 0]
        size = UNIT_SIZE * best[:, 3:4].exp() * step[:, None]
        found.append((best[:, 0], image, torch.cat([centre, size], 1), turn))
    logit, image, squares, turn = map(torch.cat, zip(*found, strict=True))
    hardest = logit.topk(pictures // 10).indices
    count = len(hardest) // 3
    return join(
        corpus.non_faces(image[hardest], squares[hardest], turn[hardest], 0.7),
        corpus.non_faces(*corpus.random_squares(count, 12, 250), _any_turn(count, device), 0.7),
    )
