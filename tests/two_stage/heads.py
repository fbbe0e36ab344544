"""Drawn heads with landmarks, each turned a little off its label."""

import numpy as np

from tests.classifiers.synthetic import MARKS, draw_heads, pose_grid

SHAPE = (67, 55)
POSES = pose_grid((-40, -20, 0, 20, 40), (-15, 0, 15), each=6)
PEOPLE = np.arange(len(POSES)) // 15


def heads(poses=POSES, seed=0, shape=SHAPE):
    """Crops, and their nodes: two eyes, the nose and the mouth."""
    random = np.random.default_rng(seed)
    angles = (poses + random.normal(0, 3, poses.shape))[:, None] + [mark[:2] for mark in MARKS]
    nodes = (1 - 0.7 / 1.1 * np.sin(np.radians(angles))) * (np.array(shape[::-1]) - 1) / 2
    return draw_heads(angles[:, 2] - MARKS[2][:2], shape, seed), nodes
