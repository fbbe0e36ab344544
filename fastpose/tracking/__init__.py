"""Following heads from frame to frame."""

from .smoothing import smooth_without_lag
from .tracker import Tracker

__all__ = ["Tracker", "smooth_without_lag"]
