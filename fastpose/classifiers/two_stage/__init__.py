"""The two-stage head pose estimator of Wu and Trivedi (2005)."""

from .classifier import TwoStageClassifier
from .graphs import MatchedGraph
from .settings import PAPER_SETTINGS

__all__ = ["PAPER_SETTINGS", "MatchedGraph", "TwoStageClassifier"]
