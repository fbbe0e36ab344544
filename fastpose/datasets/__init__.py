"""Labelled images on disk, in the layouts that people keep them in."""

from fastpose.datasets.dataset import Dataset
from fastpose.datasets.pointing04 import load_pointing04

__all__ = ["Dataset", "load_pointing04"]
