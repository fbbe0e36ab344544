"""Gathers faces and face-free places into tables that the renderer draws from."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from fastpose.estimation.rotations import rotations_of

from . import sources
from .atlas import Atlas

DEPTH_REACH = 0.22  # of a face's size: how far one node's depth spreads over the image


class Examples(NamedTuple):
    image: Tensor  # in the atlas
    nodes: Tensor  # (N, 25, 3): x and y in the image, and depth from the ears
    depth_weights: Tensor  # (N, 25): of one Gaussian a node, which add up to a depth map
    rotation: Tensor
    bounds: Tensor  # the part of the image that may be shown
    turn: Tensor  # a roll, in radians, that the example is always shown with
    is_face: Tensor
    pose_weight: Tensor  # 0 where the pose is unknown

    def rows(self, rows: Tensor) -> "Examples":
        return Examples(*(column[rows] for column in self))


def join(*tables: Examples) -> Examples:
    return Examples(*map(torch.cat, zip(*tables, strict=True)))


def _without(image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The image with these boxes smeared past recognition."""
    image = image.copy()
    for left, top, right, bottom in np.maximum(boxes[:, :4], 0).round().astype(int):
        patch = image[top:bottom, left:right]
        if patch.size:
            patch[:] = cv2.resize(
                cv2.resize(patch, (2, 2), interpolation=cv2.INTER_AREA), patch.shape[::-1]
            )
    return image


def _mean_shape(nodes: np.ndarray, rotations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 3-D shape, and each face's scale of it, that best project onto the labelled nodes."""
    centred = nodes - nodes.mean(1, keepdims=True)
    scales = np.ones(len(nodes))
    for _ in range(4):
        cameras = (scales[:, None, None] * rotations[:, :2]).reshape(-1, 3)
        shape = np.linalg.lstsq(cameras, centred.transpose(0, 2, 1).reshape(len(cameras), -1))[0].T
        shape /= np.ptp(shape[1:, :2], axis=0).mean()
        projected = shape @ rotations[:, :2].transpose(0, 2, 1)
        scales = (projected * centred).sum((1, 2)) / (projected**2).sum((1, 2))
    return shape, scales


def _depths(nodes: np.ndarray, turned: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each node's depth, and the weights of a smooth depth map through the visible ones."""
    outward = turned - turned[:, -2:].mean(1, keepdims=True)
    depth = outward[..., 2]
    facing = -depth / np.linalg.norm(outward, axis=2)
    reach = DEPTH_REACH * np.ptp(nodes[:, 1:], axis=1).mean(1)[:, None, None]
    points = torch.from_numpy(nodes / reach)
    kernel = torch.exp(-0.5 * torch.cdist(points, points) ** 2).numpy()
    slack = np.where(facing > -0.15, 0.02, 30.0)
    return depth, np.linalg.solve(kernel + slack[:, None] * np.eye(25), depth[..., None])[..., 0]


class Corpus:
    """The atlas, the faces in it and how often to draw each, and its face-free scenes."""

    def __init__(self, data: Path, device: torch.device) -> None:
        self.device = device
        fairface, pointing = (
            sources.read_fairface(data, "train"),
            sources.read_pointing(data, "train"),
        )
        scenes = sources.read_scenes(data, "train")
        # Few, but the only faces in the wild that come with their hair, necks and surroundings.
        wild = [
            (_without(scene.image, np.delete(scene.faces, row, 0)), face[:4])
            for scene in scenes
            for row, face in enumerate(scene.faces)
            if face[4] >= 0.85 and face[3] - face[1] >= 18
        ]
        empty = [_without(*scene) for scene in scenes]
        self.scene_count = len(empty)
        self.atlas = Atlas(empty + fairface.images + pointing.images + [w[0] for w in wild], device)

        names = sources.read_node_names(data)
        swapped = [
            n.replace("left", "?").replace("right", "left").replace("?", "right") for n in names
        ]
        self.mirror_order = torch.tensor([names.index(name) for name in swapped], device=device)

        nodes, angles, spread = (
            np.concatenate([fairface.labels[key], pointing.labels[key]])
            for key in ("nodes", "angles", "spread")
        )
        nodes, rotations = nodes.astype(float) + 0.5, rotations_of(angles)
        shape, scales = _mean_shape(nodes, rotations)
        depth, weights = _depths(
            nodes, scales[:, None, None] * shape @ rotations.transpose(0, 2, 1)
        )
        shape[:, :2] -= (shape[1:, :2].min(0) + shape[1:, :2].max(0)) / 2
        self.shape = self.tensor(shape)

        image = self.scene_count + torch.arange(len(nodes) + len(wild), device=device)
        labelled = self.places(
            image[: len(nodes)], torch.zeros(len(nodes), 3, device=device), True
        )._replace(
            nodes=self.tensor(np.dstack([nodes, depth])),
            depth_weights=self.tensor(weights),
            rotation=self.tensor(rotations),
            pose_weight=self.tensor(np.clip(6 / spread, 0, 1) ** 2),
        )
        left, top, right, bottom = np.array([box for _, box in wild]).T
        size = 0.43 * (right - left + bottom - top)  # YuNet's boxes take in the forehead
        squares = np.stack([(left + right) / 2, (top + bottom) / 2 + 0.12 * size, size], 1)
        self.faces = join(labelled, self.places(image[len(nodes) :], self.tensor(squares), True))

        # Turned and steep faces are rare in FairFace and make most of the error.
        nose = rotations[:, :, 2]
        rarity = (
            1 + 3 * nose[:, 0] ** 2 + 2 * nose[:, 0] ** 8 + 8 * np.minimum(nose[:, 1] ** 2, 0.5)
        )
        self._chances = [*np.split(rarity, [len(fairface.images)]), np.minimum(size, 40)]

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, dtype=torch.float32, device=self.device)

    def draw_faces(self, count: int, shares: tuple[float, float, float]) -> Tensor:
        """Rows of `faces`, with these shares of FairFace, Pointing'04 and the scenes' faces."""
        parts = [share * c / c.sum() for share, c in zip(shares, self._chances, strict=True)]
        return torch.multinomial(self.tensor(np.concatenate(parts)), count, replacement=True)

    def places(
        self, image: Tensor, squares: Tensor, is_face: bool, turn: Tensor | None = None
    ) -> Examples:
        """Examples without labels, at squares of centre x, centre y and size."""
        zeros = torch.zeros(len(image), device=self.device)
        turn = zeros if turn is None else turn
        flat = self.shape[:, :2] @ turning(turn) * squares[:, None, 2:] + squares[:, None, :2]
        return Examples(
            image=image,
            nodes=torch.nn.functional.pad(flat, (0, 1)),
            depth_weights=zeros[:, None].expand(-1, 25),
            rotation=torch.eye(3, device=self.device).expand(len(image), 3, 3),
            bounds=torch.nn.functional.pad(self.atlas.sizes[image, 0].float(), (2, 0)),
            turn=turn,
            is_face=zeros + is_face,
            pose_weight=zeros,
        )

    def random_squares(self, count: int, smallest: float, largest: float) -> tuple[Tensor, Tensor]:
        """Scenes and squares in them, of sizes spread evenly in the logarithm."""
        image = torch.randint(self.scene_count, (count,), device=self.device)
        centre = self.atlas.sizes[image, 0] * (
            0.05 + 0.9 * torch.rand(count, 2, device=self.device)
        )
        size = smallest * (largest / smallest) ** torch.rand(count, 1, device=self.device)
        return image, torch.cat([centre, size], 1)

    def non_faces(self, image: Tensor, squares: Tensor, turn: Tensor, cut_share: float) -> Examples:
        """Face-free examples. Some are cut as FairFace is, or a cut edge would mean a face."""
        examples = self.places(image, squares, False, turn)
        reach = squares[:, 2:] * (0.55 + 0.2 * torch.rand(len(image), 4, device=self.device))
        cut = torch.cat([squares[:, :2] - reach[:, :2], squares[:, :2] + reach[:, 2:]], 1)
        is_cut = torch.rand(len(image), 1, device=self.device) < cut_share
        return examples._replace(bounds=torch.where(is_cut, cut, examples.bounds))


def turning(angle: Tensor) -> Tensor:
    """(N, 2, 2) matrices that turn column vectors clockwise in an image."""
    return torch.stack([angle.cos(), -angle.sin(), angle.sin(), angle.cos()], -1).view(-1, 2, 2)
