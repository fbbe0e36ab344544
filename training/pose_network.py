"""The pose model: one Gabor transform, a coarse read-out, and fine read-outs at the nodes.

fastpose/_kernels/pose_network.pyx is the same computation; docs/architecture.md describes it.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .quantised import Layer, as_stored, rounded

SIDE = 64
WINDOW = 1.3  # the crop's side, in sizes of the tight box
NODES = 25
ROTATION, POSITIONS, FACE_LOGIT, LOG_ERROR, OUTPUTS = slice(9), slice(9, 59), 59, 60, 64
_MAGNITUDE_CENTRE, _SIGNED_CENTRE = 32, 64
_HIDDEN, _NODE_WIDTH = 160, 16
_CONTRAST_FLOOR = 0.03


def _wavelets() -> Tensor:
    """(16, 1, 7, 7): the real, then imaginary, parts of eight DC-free wavelets of wavelength 4."""
    y, x = torch.meshgrid(torch.arange(-3.0, 4), torch.arange(-3.0, 4), indexing="ij")
    envelope = torch.exp(-(x**2 + y**2) / (2 * 1.7**2))
    envelope /= envelope.sum()
    angles = torch.arange(8).view(8, 1, 1) * math.pi / 8
    waves = envelope * torch.exp(0.5j * math.pi * (x * angles.cos() + y * angles.sin()))
    waves -= envelope * waves.sum((1, 2), keepdim=True)
    return torch.cat([waves.real, waves.imag])[:, None]


def _sample(maps: Tensor, positions: Tensor) -> Tensor:
    """Bilinear samples (B, N, C) of maps (B, S, S, C) at positions from -1 to 1, as a product."""
    side = maps.shape[1]
    places = ((positions + 1) * side / 2 - 0.5).clamp(0, side - 1)
    weights = (1 - (places[..., None] - torch.arange(side, device=maps.device)).abs()).relu()
    weights = weights.to(maps.dtype)
    return (weights[:, :, 1, :, None] * weights[:, :, 0, None, :]).flatten(2) @ maps.flatten(1, 2)


class Refinement(nn.Module):
    def __init__(self, jet_centre: Tensor) -> None:
        super().__init__()
        self.nodes = Layer(NODES * _NODE_WIDTH, len(jet_centre), centre=jet_centre)
        centre = torch.cat(
            [torch.zeros(NODES * _NODE_WIDTH + _HIDDEN), torch.full((OUTPUTS,), _SIGNED_CENTRE)]
        )
        self.mix = Layer(_HIDDEN, len(centre), centre=centre)
        self.hidden = Layer(_HIDDEN, _HIDDEN)
        self.read = Layer(OUTPUTS, _HIDDEN, is_output=True)

    def forward(
        self, maps: list[Tensor], hidden: Tensor, estimate: Tensor
    ) -> tuple[Tensor, Tensor]:
        known = estimate.detach()
        jets = torch.cat([_sample(m, known[:, POSITIONS].view(-1, NODES, 2)) for m in maps], 2)
        known = as_stored(48 * known + _SIGNED_CENTRE, _SIGNED_CENTRE)
        hidden = self.hidden(
            self.mix(torch.cat([self.nodes.apart(rounded(jets)), hidden, known], 1))
        )
        return hidden, estimate + self.read(hidden)


class PoseNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        magnitudes, signed = torch.full((8,), _MAGNITUDE_CENTRE), torch.full((16,), _SIGNED_CENTRE)
        jet_centre = torch.cat([magnitudes, signed, magnitudes])
        cell_centre = torch.cat([magnitudes, signed, signed[:1], torch.zeros(7 + 32)])
        self.register_buffer("wavelets", _wavelets(), persistent=False)
        self.cells = Layer(32, 2, 2, 32, centre=jet_centre)
        self.lattice = Layer(64, 3, 3, 64, centre=cell_centre)
        self.summary = Layer(64, 3, 3, 64)
        self.hidden = Layer(_HIDDEN, 4 * 4 * 64)
        self.read = Layer(OUTPUTS, _HIDDEN, is_output=True)
        node_centre = torch.cat([jet_centre, cell_centre, torch.zeros(64)])
        self.fine = nn.ModuleList(Refinement(node_centre) for _ in range(2))

    def _jets(self, plane: Tensor, stride: int) -> tuple[Tensor, Tensor]:
        """Magnitudes, and real and imaginary parts, each divided by the local contrast."""
        parts = F.conv2d(F.pad(plane, (3, 3, 3, 3), mode="replicate"), self.wavelets, stride=stride)
        energies = parts[:, :8].square().addcmul_(parts[:, 8:], parts[:, 8:])
        gain = 22 / (energies.mean(1, keepdim=True).sqrt() + _CONTRAST_FLOOR)
        return (
            as_stored(energies.sqrt_().mul_(2 * gain), _MAGNITUDE_CENTRE),
            as_stored(parts.mul_(gain).add_(_SIGNED_CENTRE), _SIGNED_CENTRE),
        )

    def transform(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """Fine (B, 32, 32, 32) and coarse (B, 16, 16, 32) jets of crops of grey levels."""
        deviation, mean = torch.std_mean(crops, (1, 2), correction=0, keepdim=True)
        full = ((crops - mean) / (deviation + 1))[:, None]
        half, quarter = F.avg_pool2d(full, 2), F.avg_pool2d(full, 4)
        brightness = F.pad(
            as_stored(22 * quarter + _SIGNED_CENTRE, _SIGNED_CENTRE), (0, 0, 0, 0, 0, 7)
        )
        fine = torch.cat([*self._jets(half, 1), self._jets(full, 2)[0]], 1)
        coarse = torch.cat([*self._jets(quarter, 1), brightness], 1)
        dtype = torch.bfloat16 if self.training else torch.float32
        return tuple(jets.to(dtype).permute(0, 2, 3, 1).contiguous() for jets in (fine, coarse))

    def forward(self, jets: Tensor, coarse: Tensor) -> list[Tensor]:
        """Each stage's estimate, from a result of `transform`."""
        cells = torch.cat([coarse, self.cells.convolve(jets, 2)], -1)
        lattice = self.lattice.convolve(cells, 2)
        hidden = self.hidden(self.summary.convolve(lattice, 2).flatten(1))
        estimates = [self.read(hidden)]
        for refinement in self.fine:
            hidden, estimate = refinement([jets, cells, lattice], hidden, estimates[-1])
            estimates.append(estimate)
        return estimates
