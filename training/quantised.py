"""Layers that train with the rounding that the kernels apply, so that nothing is lost on export."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

LEVELS_PER_UNIT = 24  # an activation of 1.0 is stored as this byte


def rounded(values: Tensor) -> Tensor:
    """Rounds to the nearest byte's value, and lets gradients through as if it had not."""
    exact = values.detach()
    return values + (exact * LEVELS_PER_UNIT).round_().mul_(1 / LEVELS_PER_UNIT).sub_(exact)


def as_stored(levels: Tensor, centre: Tensor | float) -> Tensor:
    """The activation that the kernels see for unrounded byte values, which this overwrites."""
    return levels.round_().clamp_(0, 127).sub_(centre).mul_(1 / LEVELS_PER_UNIT)


class Layer(nn.Module):
    """Weights of shape (outputs, ...) with one int8 scale an output.

    `centre` is the byte that stands for zero, for each input. Centred inputs train faster, and on
    export the centre moves into the biases.
    """

    def __init__(self, *shape: int, centre: Tensor | None = None, is_output: bool = False) -> None:
        super().__init__()
        gain = 0.05 if is_output else 1.2
        self.weight = nn.Parameter(torch.randn(shape) * gain / np.prod(shape[1:]) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(shape[0]))
        self.centre = torch.zeros(shape[-1]) if centre is None else centre
        self.is_output = is_output

    def _integers(self) -> tuple[Tensor, Tensor]:
        weight = self.weight.detach()
        scale = weight.abs().amax(tuple(range(1, weight.ndim)), keepdim=True).clamp(min=1e-9) / 127
        return (weight / scale).round(), scale

    def _weight(self) -> Tensor:
        integers, scale = self._integers()
        return self.weight + (integers * scale - self.weight.detach())

    def _activate(self, sums: Tensor) -> Tensor:
        return sums if self.is_output else rounded(F.hardtanh(sums, 0, 127 / LEVELS_PER_UNIT))

    def forward(self, inputs: Tensor) -> Tensor:
        return self._activate(F.linear(inputs.float(), self._weight(), self.bias))

    def convolve(self, maps: Tensor, stride: int) -> Tensor:
        """Maps are (B, H, W, C), and weights (outputs, rows, columns, C)."""
        weight = self._weight().to(maps.dtype).permute(0, 3, 1, 2)
        padding = (weight.shape[-1] - 1) // 2
        sums = F.conv2d(maps.permute(0, 3, 1, 2), weight, self.bias.to(maps.dtype), stride, padding)
        return self._activate(sums.permute(0, 2, 3, 1))

    def apart(self, inputs: Tensor) -> Tensor:
        """Gives each of the (B, N, C) inputs its own equal share of the outputs."""
        weight = self._weight().view(inputs.shape[1], -1, inputs.shape[2])
        return self._activate(
            torch.einsum("bnc,noc->bno", inputs.float(), weight).flatten(1) + self.bias
        )

    def export(self, name: str) -> dict[str, np.ndarray]:
        """Arrays for which output = scales * (weights . bytes) + biases."""
        integers, scale = (part.cpu() for part in self._integers())
        unit = 1 if self.is_output else LEVELS_PER_UNIT
        scales = scale.flatten() * unit / LEVELS_PER_UNIT
        biases = self.bias.detach().cpu() * unit - scales * (integers * self.centre).flatten(1).sum(
            1
        )
        arrays = {"weights": integers.to(torch.int8), "scales": scales, "biases": biases}
        return {f"{name}.{part}": array.numpy() for part, array in arrays.items()}


def export_layers(network: nn.Module) -> dict[str, np.ndarray]:
    layers = [(name, part) for name, part in network.named_modules() if isinstance(part, Layer)]
    return {key: array for name, layer in layers for key, array in layer.export(name).items()}
