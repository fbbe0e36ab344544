"""The training loop: orthogonalised momentum (Muon) for hidden weights, and Adam for the rest."""

import itertools
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

from .quantised import Layer

_MOMENTUM = 0.95
_REPORTS = 20
_USES, _BATCHES_KEPT = 3, 150


def _orthogonalise(update: Tensor) -> Tensor:
    """Newton-Schulz steps push every singular value towards one."""
    if len(update) > update.shape[1]:
        return _orthogonalise(update.T).T * (len(update) / update.shape[1]) ** 0.5
    x = (update / (update.norm() + 1e-12)).bfloat16().contiguous()
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


def _reusing(make_batch: Callable[[], tuple[Tensor, ...]]) -> Callable[[], tuple[Tensor, ...]]:
    """Drawing a batch takes longer than learning from it: use each a few times."""
    recent: deque[tuple[Tensor, ...]] = deque(maxlen=_BATCHES_KEPT)
    calls = itertools.count()

    def next_batch() -> tuple[Tensor, ...]:
        call = next(calls)
        age = call % _USES * (_BATCHES_KEPT // _USES)
        if age == 0 or call < _BATCHES_KEPT:
            recent.append(make_batch())
            return recent[-1]
        return recent[-age]

    return next_batch


def optimise(
    network: nn.Module,
    make_batch: Callable[[], tuple[Tensor, ...]],
    losses_of: Callable[..., Tensor],
    *,
    steps: int,
    rate: float,
    decay: float,
    checkpoint: Path,
) -> None:
    """Minimise the sum of `losses_of(*make_batch())`, saving the weights at every report."""
    hidden = [m.weight for m in network.modules() if isinstance(m, Layer) and not m.is_output]
    others = [p for p in network.parameters() if not any(p is weight for weight in hidden)]
    device = hidden[0].device
    momenta = [torch.zeros_like(weight).flatten(1) for weight in hidden]
    hidden_rate, adam_rate = torch.zeros((), device=device), torch.zeros((), device=device)
    adam = torch.optim.AdamW(others, adam_rate, (0.9, 0.99), weight_decay=0, fused=True)

    @torch.no_grad()
    def move_hidden(gradients: list[Tensor]) -> None:
        for weight, gradient, momentum in zip(hidden, gradients, momenta, strict=True):
            flat = gradient.flatten(1)
            update = _orthogonalise(flat.lerp(momentum.lerp_(flat, 1 - _MOMENTUM), _MOMENTUM))
            weight -= hidden_rate * (update.reshape(weight.shape) + decay * weight)

    make_batch = _reusing(make_batch)

    def step() -> Tensor:
        network.zero_grad()
        losses = losses_of(*make_batch())
        losses.sum().backward()
        move_hidden([weight.grad for weight in hidden])
        adam.step()
        return losses.detach()

    total, started, interval = 0, time.monotonic(), max(steps // _REPORTS, 1)
    for done in range(1, steps + 1):
        share = min(done / min(200, steps / 10), 1, (steps - done + 1) / (0.8 * steps))
        hidden_rate.fill_(rate * share)
        adam_rate.fill_(1e-3 * share)
        total = total + step()
        if (steps - done) % interval == 0:
            means = " ".join(f"{loss:.4f}" for loss in (total / min(interval, done)).tolist())
            print(
                f"{checkpoint.stem} {done}/{steps} {time.monotonic() - started:.0f} s: {means}",
                flush=True,
            )
            torch.save(network.state_dict(), checkpoint)
            total = 0
