"""Smoothing for recordings, where the frames that follow can be waited for."""

import math
from collections.abc import Iterable, Iterator

from .._kernels.smoothing import Smoother, meet_halfway
from ..estimation.heads import Heads

DEFAULT_SMOOTHING = 0.8

_LOOK_AHEAD = 5  # time constants; what lies further has under 1% of a say


def smooth_without_lag(
    frames: Iterable[tuple[float, Heads]], smoothing: float = DEFAULT_SMOOTHING
) -> Iterator[tuple[float, Heads]]:
    """Smooth pairs of seconds and heads from a `Tracker(smoothing=0)`, and yield them in order.

    The tracker's filter runs forwards and backwards, and the two lags cancel. Only a few seconds
    are held at a time, so a recording may have any length.
    """
    if not 0 < smoothing < math.inf:
        raise ValueError(f"smoothing must be a positive number of seconds, not {smoothing}")
    forwards, look_ahead = Smoother(smoothing), _LOOK_AHEAD * smoothing
    waiting: list[tuple[float, Heads]] = []

    def release(until: float) -> Iterator[tuple[float, Heads]]:
        backwards = Smoother(smoothing)
        from_later = [_smoothed(backwards, *frame) for frame in reversed(waiting)]
        count = sum(seconds <= until for seconds, _ in waiting)
        for seconds, heads in waiting[:count]:
            both = _smoothed(forwards, seconds, heads)
            meet_halfway(both._records, from_later.pop()._records)
            yield seconds, both
        del waiting[:count]

    for seconds, heads in frames:
        waiting.append((seconds, heads))
        if seconds - waiting[0][0] > 2 * look_ahead:
            yield from release(seconds - look_ahead)
    yield from release(math.inf)


def _smoothed(smoother: Smoother, seconds: float, heads: Heads) -> Heads:
    if heads.ids is None:
        raise ValueError("these heads have no ids: smoothing needs a Tracker's")
    records = heads._records.copy()
    smoother.smooth(records, heads.ids.tolist(), seconds)
    return Heads(records, heads._has_positions, ids=heads.ids)
