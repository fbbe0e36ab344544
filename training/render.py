"""Draws fresh, augmented pictures of examples, with labels that follow every change."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from .examples import DEPTH_REACH, Corpus, Examples, turning

_MESH = 13  # the 3-D warp is solved on this many points a side, and interpolated between
_EYES, _NOSE_TIP, _LIP, _CHIN = slice(5, 9), 10, 17, 20


class Dice:
    """Random numbers, one for each picture of a batch."""

    def __init__(self, like: Tensor) -> None:
        self.count, self.device = len(like), like.device

    def uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return low + (high - low) * torch.rand(self.count, *shape, device=self.device)

    def log_uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return self.uniform(math.log(low), math.log(high), *shape).exp()

    def normal(self, deviation: float, *shape: int) -> Tensor:
        return deviation * torch.randn(self.count, *shape, device=self.device)

    def chance(self, probability: float, *shape: int) -> Tensor:
        return (self.uniform(0, 1, *shape) < probability).float()


class View(NamedTuple):
    """Examples seen from another side. Lengths are source pixels, from `origin` in the image."""

    examples: Examples
    origin: Tensor
    transform: Tensor  # (B, 3, 3): turns, mirrors and rolls
    nodes: Tensor
    rotation: Tensor
    centre: Tensor  # of the tight box
    size: Tensor  # the mean of its sides


def _product(a: Tensor, b: Tensor) -> Tensor:
    """A product of small matrices, in full precision whatever PyTorch's settings."""
    return (a[..., None] * b[..., None, :, :]).sum(-2)


def _about_axis(angle: Tensor, axis: int) -> Tensor:
    about_z = F.pad(turning(angle), (0, 1, 0, 1)) + (
        torch.arange(9, device=angle.device) == 8
    ).view(3, 3)
    return about_z.roll((axis + 1, axis + 1), (1, 2))


def view_from(corpus: Corpus, examples: Examples, roll: Tensor, swing: float) -> View:
    """Mirror half, roll by `roll`, and turn labelled heads in depth by about `swing` radians."""
    dice = Dice(roll)
    swing = swing * dice.chance(0.6) * (examples.pose_weight > 0)
    pitch, yaw = (dice.normal(1).clamp(-2, 2) * swing * part for part in (1, 0.7))
    transform = _product(_about_axis(pitch, 0), _about_axis(yaw, 1))
    transform = _product(_about_axis(roll + examples.turn, 2), transform)
    mirrored = dice.chance(0.5, 1, 1)
    flip = 1 - 2 * mirrored * (torch.arange(3, device=roll.device) == 0)
    transform = transform * flip.mT

    origin = examples.nodes[..., :2].mean(1)
    nodes = _product(examples.nodes - F.pad(origin, (0, 1))[:, None], transform.mT)[..., :2]
    nodes = torch.where(mirrored > 0, nodes[:, corpus.mirror_order], nodes)
    low, high = nodes[:, 1:].amin(1), nodes[:, 1:].amax(1)
    rotation = _product(transform, examples.rotation) * flip
    return View(
        examples, origin, transform, nodes, rotation, (low + high) / 2, (high - low).mean(1)
    )


def _source_points(view: View, centre: Tensor, window: Tensor, side: int) -> tuple[Tensor, Tensor]:
    """Where each pixel of the picture lies in the source image."""
    line = torch.linspace(-0.5, 0.5, _MESH, device=centre.device) * (1 - 1 / side)
    mesh = torch.stack(torch.meshgrid(line, line, indexing="xy"), -1).view(-1, 2)
    seen = centre[:, None] + window[:, None, None] * mesh
    a, b, c, d = view.transform[:, :2, :2].flatten(1).T
    inverse = (torch.stack([d, -b, -c, a], 1) / (a * d - b * c)[:, None]).view(-1, 2, 2)
    nodes = view.examples.nodes[..., :2] - view.origin[:, None]
    reach = DEPTH_REACH * (nodes[:, 1:].amax(1) - nodes[:, 1:].amin(1)).mean(1)[:, None, None]
    points = _product(seen, inverse.mT)
    for _ in range(3):  # a point's depth depends on where it came from
        distances = (points[:, :, None] - nodes[:, None]).square().sum(-1)
        depth = (torch.exp(-0.5 * distances / reach**2) * view.examples.depth_weights[:, None]).sum(
            -1
        )
        points = _product(seen - depth[..., None] * view.transform[:, None, :2, 2], inverse.mT)
    points = (points + view.origin[:, None]).mT.reshape(-1, 2, _MESH, _MESH)
    return F.interpolate(points, side, mode="bilinear", align_corners=True).unbind(1)


def _pixel_grid(side: int, device: torch.device) -> tuple[Tensor, Tensor]:
    line = torch.arange(side, device=device) + 0.5
    return line.view(1, 1, side), line.view(1, side, 1)


def _backgrounds(corpus: Corpus, dice: Dice, side: int) -> Tensor:
    image, squares = corpus.random_squares(dice.count, 0.3, 4)
    x, y = _pixel_grid(side, dice.device)
    centre_x, centre_y, step = squares.T[:, :, None, None]
    angle = dice.uniform(0, 2 * math.pi, 1, 1) * dice.chance(0.5, 1, 1)
    x, y = (x - side / 2) * step, (y - side / 2) * step
    x, y = (
        centre_x + x * angle.cos() - y * angle.sin(),
        centre_y + x * angle.sin() + y * angle.cos(),
    )
    width, height = corpus.atlas.sizes[image, 0].T[:, :, None, None]
    x, y = width - (x.abs() - width).abs(), height - (y.abs() - height).abs()
    return corpus.atlas.sample(image, x, y, squares[:, 2])


def _blob(
    side: int, centre: Tensor, radii: Tensor, angle: Tensor, feather: Tensor | float
) -> Tensor:
    """1 inside a rounded, turned box, fading to 0 over `feather` of its radius."""
    x, y = _pixel_grid(side, centre.device)
    x, y = x - centre[:, 0, None, None], y - centre[:, 1, None, None]
    cosine, sine = angle.cos()[:, None, None], angle.sin()[:, None, None]
    across = (x * cosine + y * sine) / radii[:, 0, None, None]
    down = (y * cosine - x * sine) / radii[:, 1, None, None]
    return ((1 - (across.abs() ** 3 + down.abs() ** 3) ** (1 / 3)) / feather + 0.5).clamp(0, 1)


def _smooth_noise(dice: Dice, cells: int, side: int) -> Tensor:
    return F.interpolate(
        dice.normal(1, 1, cells, cells), side, mode="bilinear", align_corners=True
    )[:, 0]


def _occlude(picture: Tensor, texture: Tensor, nodes: Tensor, size: Tensor, share: float) -> Tensor:
    """Put masks, hands and other things in front of about `share` of the faces."""
    dice, side = Dice(picture), picture.shape[-1]
    shading = 1 + 0.12 * _smooth_noise(dice, 9, side)
    down = nodes[:, _CHIN] - nodes[:, _EYES].mean(1)
    mouth = (nodes[:, _LIP] + nodes[:, _CHIN] + nodes[:, _NOSE_TIP]) / 3
    radii = size[:, None] * torch.stack([dice.uniform(0.3, 0.48), dice.uniform(0.2, 0.32)], 1)
    mask = _blob(side, mouth, radii, torch.atan2(-down[:, 0], down[:, 1]), 0.1)
    picture = picture.lerp(
        dice.uniform(0.05, 0.9, 1, 1) * shading, mask * dice.chance(share / 6, 1, 1)
    )

    x, y = _pixel_grid(side, dice.device)
    centre = nodes.mean(1) + size[:, None] * dice.uniform(-0.55, 0.55, 2)
    angle = dice.uniform(0, math.pi)
    thing = _blob(side, centre, size[:, None] * dice.log_uniform(0.08, 0.42, 2), angle, 0.15)
    across = (x * angle.cos()[:, None, None] + y * angle.sin()[:, None, None]) / size[:, None, None]
    fingers = (across * dice.uniform(18, 32, 1, 1)).sin().abs() ** 0.3
    hand = picture.mean((1, 2), keepdim=True) * dice.uniform(0.9, 1.5, 1, 1) * shading * fingers
    filling = texture.flip(1).lerp(hand, dice.chance(0.4, 1, 1))
    return picture.lerp(filling, thing * dice.chance(share, 1, 1))


def _photograph(picture: Tensor) -> Tensor:
    """Other light, lenses and sensors. Returns grey levels, 0 to 255."""
    dice, side = Dice(picture), picture.shape[-1]
    padded = F.pad(picture, (1, 1, 1, 1), mode="replicate")
    curve_x = padded[:, 1:-1, 2:] + padded[:, 1:-1, :-2] - 2 * picture
    curve_y = padded[:, 2:, 1:-1] + padded[:, :-2, 1:-1] - 2 * picture
    softness = dice.uniform(-0.35, 0.15, 1, 1) * dice.chance(0.6, 1, 1)
    shake = dice.uniform(-0.1, 0.1, 1, 1)
    picture = picture + (softness + shake) * curve_x + (softness - shake) * curve_y

    light = _smooth_noise(dice, 3, side) * dice.uniform(0, 0.35, 1, 1) * dice.chance(0.5, 1, 1)
    shadow = (
        (6 * _smooth_noise(dice, 4, side)).sigmoid()
        * dice.uniform(0, 0.9, 1, 1)
        * dice.chance(0.12, 1, 1)
    )
    picture = picture.clamp(1e-3, 1) ** dice.normal(0.25, 1, 1).exp() * (light - shadow).exp()
    dimmed = dice.chance(0.15, 1, 1)
    exposure = dice.normal(0.2, 1, 1).exp() * dice.log_uniform(0.12, 1, 1, 1) ** dimmed
    haze = dice.uniform(0, 0.4, 1, 1) * dice.chance(0.3, 1, 1)
    picture = (picture * exposure * (1 - haze) + haze * dice.uniform(0, 1, 1, 1)) * 255
    noise = dice.log_uniform(0.5, 8, 1, 1) * dice.chance(0.5, 1, 1) * exposure.sqrt()
    return (picture + noise * torch.randn_like(picture)).clamp(0, 255)


def render(
    corpus: Corpus,
    view: View,
    centre: Tensor,
    window: Tensor,
    side: int,
    *,
    filled: float,
    occluded: float,
) -> tuple[Tensor, Tensor]:
    """Pictures (B, side, side) of square windows on a view, and the nodes in their pixels.

    Past its bounds, an example shows a scene in the share `filled`, and else repeats its edges.
    """
    dice = Dice(window)
    step = window / side
    nodes = (view.nodes - centre[:, None]) / step[:, None, None] + side / 2
    size = view.size / step

    # FairFace was aligned by the eyes and nose, so where its edges lie would give the pose away.
    inset = view.size[:, None] * dice.uniform(0, 0.1, 4) * dice.chance(0.5, 4)
    left, top = (view.examples.bounds[:, :2] + inset[:, :2]).T[:, :, None, None]
    right, bottom = (view.examples.bounds[:, 2:] - inset[:, 2:]).T[:, :, None, None]
    x, y = _source_points(view, centre, window, side)
    is_small = dice.chance(0.2)
    blur = torch.maximum(
        step * dice.log_uniform(0.7, 1.3), is_small * view.size / dice.log_uniform(10, 45)
    )
    picture = corpus.atlas.sample(
        view.examples.image, x.clamp(left, right), y.clamp(top, bottom), blur
    )

    background = _backgrounds(corpus, dice, side)
    outside = torch.maximum(torch.maximum(left - x, x - right), torch.maximum(top - y, y - bottom))
    feather = view.size[:, None, None] * dice.log_uniform(0.03, 0.4, 1, 1)
    scene = (outside / feather + 0.1).clamp(0, 1)
    middle = (view.centre - centre) / step[:, None] + side / 2
    head = _blob(
        side,
        middle,
        size[:, None] * dice.uniform(0.62, 0.9, 2),
        dice.uniform(0, 3),
        dice.uniform(0.1, 0.4, 1, 1),
    )
    scene = torch.maximum(scene, (1 - head) * dice.chance(0.3, 1, 1))
    picture = picture.lerp(background, scene * dice.chance(filled, 1, 1))
    return _photograph(_occlude(picture, background, nodes, size, occluded)), nodes
