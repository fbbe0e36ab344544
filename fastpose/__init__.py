"""Head pose from photos and video in microseconds."""

from typing import TYPE_CHECKING

from ._lazy import lazy_names

if TYPE_CHECKING:
    from . import features
    from .classifiers.correlation import CorrelationFilterClassifier
    from .classifiers.two_stage import TwoStageClassifier
    from .drawing import draw
    from .estimation.camera import Camera
    from .estimation.estimator import Estimator, estimate
    from .estimation.heads import Head, Heads
    from .loading import load
    from .tracking.tracker import Tracker

__version__ = "0.1.0"
__all__ = [
    "Camera",
    "CorrelationFilterClassifier",
    "Estimator",
    "Head",
    "Heads",
    "Tracker",
    "TwoStageClassifier",
    "draw",
    "estimate",
    "features",
    "load",
]
__getattr__ = lazy_names(
    __name__,
    {
        "Camera": ".estimation.camera",
        "CorrelationFilterClassifier": ".classifiers.correlation",
        "Estimator": ".estimation.estimator",
        "Head": ".estimation.heads",
        "Heads": ".estimation.heads",
        "Tracker": ".tracking.tracker",
        "TwoStageClassifier": ".classifiers.two_stage",
        "draw": ".drawing",
        "estimate": ".estimation.estimator",
        "features": ".features",
        "load": ".loading",
    },
)


def __dir__() -> list[str]:
    return __all__
