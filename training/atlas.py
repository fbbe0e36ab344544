"""Every training image, at every blur, in one buffer to sample from."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import torch
from torch import Tensor

LEVELS = 10  # half an octave apart


def _pyramid(image: np.ndarray) -> list[np.ndarray]:
    sizes = [
        np.maximum(np.array(image.shape[::-1]) / 2 ** (level / 2), 2) for level in range(LEVELS)
    ]
    return [
        cv2.resize(image, size.round().astype(int), interpolation=cv2.INTER_AREA) for size in sizes
    ]


class Atlas:
    def __init__(self, images: list[np.ndarray], device: torch.device) -> None:
        with ThreadPoolExecutor(4) as pool:
            planes = [plane for pyramid in pool.map(_pyramid, images) for plane in pyramid]
        sizes = np.array([plane.shape[::-1] for plane in planes])
        starts = np.cumsum(sizes.prod(1)) - sizes.prod(1)
        self.pixels = torch.from_numpy(np.concatenate([p.ravel() for p in planes])).to(device)
        self.starts = torch.tensor(starts, device=device).view(-1, LEVELS)
        self.sizes = torch.tensor(sizes, device=device).view(-1, LEVELS, 2)

    def sample(self, image: Tensor, x: Tensor, y: Tensor, blur: Tensor) -> Tensor:
        """Grey (0 to 1) at (B, H, W) points of images (B,), as if averaged over `blur` pixels."""
        # Bilinear sampling of a level blurs as much as averaging over 1.73 of its pixels.
        level = (2 * torch.log2(blur / 1.73)).round().clamp(0, LEVELS - 1).long()
        start = self.starts[image, level][:, None, None]
        width, height = self.sizes[image, level].T[:, :, None, None]
        full_width, full_height = self.sizes[image, 0].T[:, :, None, None]
        x = (x * (width / full_width) - 0.5).clamp(min=0).minimum(width - 1.001)
        y = (y * (height / full_height) - 0.5).clamp(min=0).minimum(height - 1.001)
        at = start + y.long() * width + x.long()
        upper = self.pixels[at].float().lerp(self.pixels[at + 1].float(), x.frac())
        lower = self.pixels[at + width].float().lerp(self.pixels[at + width + 1].float(), x.frac())
        return upper.lerp(lower, y.frac()) / 255
