"""Batched 2-D Fourier transforms by pyFFTW, safe under threads, forks and pickling.

A plan owns its buffers, so two threads must never run the same one. Plans therefore live in a pool,
not in the models, and each is lent to one caller at a time. FFTW's own threads stay off, since they
hang a forked child.
"""

import os
import threading
from typing import Any, Self

import numpy as np
import pyfftw
from numpy.typing import NDArray

from fastpose._kernels.memory import aligned_empty

_MOST_IDLE_BYTES = 64 << 20
_MOST_IDLE_PLANS = 256

_idle: dict[tuple[tuple[int, ...], bool], list["Transform"]] = {}
# Plans are made and destroyed under this lock, and a fork waits for it. Otherwise a child could
# inherit the planner locked by a thread that it does not have.
_planner = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_planner.acquire, after_in_parent=_planner.release, after_in_child=_planner.release
    )


class Transform:
    """Turns `planes` into `spectra`, or back, on `execute()`. Leaving `with` hands it back.

    The inverse is not divided by the planes' size, and it overwrites the spectra.
    """

    def __init__(self, shape: tuple[int, ...], inverse: bool, home: list["Transform"]) -> None:
        self.planes = aligned_empty(shape, np.float32)
        self.spectra = aligned_empty((*shape[:-1], shape[-1] // 2 + 1), np.complex64)
        self.pairs = self.spectra.view(np.float32).reshape(*shape[:-2], -1)
        self.planes[...] = self.spectra[...] = 0
        ends = (self.spectra, self.planes) if inverse else (self.planes, self.spectra)
        # Measured plans are no faster at these sizes, and would round differently from run to run.
        self.execute = pyfftw.FFTW(
            *ends,
            axes=(-2, -1),
            direction="FFTW_BACKWARD" if inverse else "FFTW_FORWARD",
            flags=("FFTW_ESTIMATE",),
            threads=1,
        ).execute
        self._home = home

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._home.append(self)


def borrow(shape: tuple[int, ...], inverse: bool = False) -> Transform:
    """A transform of the last two axes of planes of this shape, for this caller alone."""
    try:
        return _idle[shape, inverse].pop()
    except LookupError:
        with _planner:
            _empty_pool_if_full()
            return Transform(shape, inverse, _idle.setdefault((shape, inverse), []))


def _empty_pool_if_full() -> None:
    sizes = [plan.planes.nbytes + plan.spectra.nbytes for home in _idle.values() for plan in home]
    if sum(sizes) > _MOST_IDLE_BYTES or len(sizes) > _MOST_IDLE_PLANS:
        # Empty homes stay: a plan that is out on loan will come back to one.
        for home in _idle.values():
            home.clear()


def spectra_of(planes: NDArray[Any]) -> NDArray[np.complex64]:
    """The real transform of the last two axes, as a new array."""
    with borrow((1, *planes.shape)) as forward:
        forward.planes[0] = planes
        forward.execute()
        return forward.spectra[0].copy()


def planes_of(spectra: NDArray[Any], shape: tuple[int, int]) -> NDArray[np.float32]:
    """The inverse of `spectra_of`, for planes of this height and width."""
    with borrow((1, *spectra.shape[:-2], *shape), inverse=True) as inverse:
        inverse.spectra[0] = spectra
        inverse.execute()
        return inverse.planes[0] / (shape[0] * shape[1])


def wrapped_offsets(size: int) -> NDArray[np.intp]:
    """Each index's signed distance from index 0 on a circle."""
    return (np.arange(size) + size // 2) % size - size // 2
