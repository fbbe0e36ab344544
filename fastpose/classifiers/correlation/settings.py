"""The settings that a correlation filter was trained with, checked."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

MIN_SIDE, MAX_SIDE = 4, 256
CHANNEL_COUNTS = {"bits": 8, "codes": 1}
DECISIONS = ("peak", "origin", "psr")
_LARGEST_NUMBER = 1e6

PAPER_SETTINGS: dict[str, Any] = {"channels": "codes", "margin": 0, "sigma": 1, "calibrate": False}


@dataclass(frozen=True)
class Settings:
    """See `CorrelationFilterClassifier` for their meanings."""

    shape: tuple[int, int]
    channels: str
    margin: float
    lambda1: float
    lambda2: float
    sigma: float
    decision: str
    max_shift: float | None
    calibrate: bool

    def __post_init__(self) -> None:
        if not (
            isinstance(self.shape, tuple | list)
            and len(self.shape) == 2
            and all(isinstance(s, Integral) and MIN_SIDE <= int(s) <= MAX_SIDE for s in self.shape)
        ):
            raise ValueError(
                f"shape must be (height, width), each {MIN_SIDE} to {MAX_SIDE}, not {self.shape!r}"
            )
        for name, choices in (("channels", tuple(CHANNEL_COUNTS)), ("decision", DECISIONS)):
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {choices}, not {getattr(self, name)!r}")
        for name in ("margin", "lambda1", "lambda2", "sigma", "max_shift"):
            value = getattr(self, name)
            if value is None and name == "max_shift":
                continue
            if not (isinstance(value, Real) and 0 <= float(value) <= _LARGEST_NUMBER):
                raise ValueError(f"{name} must be a number from 0 to a million, not {value!r}")

    @property
    def planes_shape(self) -> tuple[int, int, int]:
        """Channels, height and width of one crop's LBP planes."""
        return CHANNEL_COUNTS[self.channels], int(self.shape[0]), int(self.shape[1])

    @property
    def spectra_shape(self) -> tuple[int, int, int]:
        """The same for their spectra, of which a real transform keeps half."""
        channels, height, width = self.planes_shape
        return channels, height, width // 2 + 1
