"""The LBP correlation filter of Ziou, Rizo-Rodriguez, Tabbone and Nacereddine (2015)."""

from fastpose.classifiers.correlation.classifier import CorrelationFilterClassifier
from fastpose.classifiers.correlation.settings import PAPER_SETTINGS

__all__ = ["PAPER_SETTINGS", "CorrelationFilterClassifier"]
