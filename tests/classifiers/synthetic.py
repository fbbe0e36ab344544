"""Drawn heads whose pose is known, so that the classifiers' tests need no data."""

import numpy as np

# Pan, tilt, radius and darkness of the eyes, nose and mouth on a ball.
MARKS = [(-25, 18, 0.16, 110), (25, 18, 0.16, 110), (0, -8, 0.12, -60), (0, -38, 0.22, 80)]


def draw_heads(poses, shape=(48, 40), seed=0):
    """uint8 crops (N, height, width) for N pans, or N pairs of pan and tilt."""
    poses = np.asarray(poses, float)
    pans, tilts = poses.T if poses.ndim == 2 else (poses, 0 * poses)
    y, x = np.meshgrid(*(np.linspace(-1.1, 1.1, side) for side in shape), indexing="ij")
    crops = np.tile(60 + 110 / (1 + np.exp(20 * (np.hypot(x, y) - 0.95))), (len(poses), 1, 1))
    for pan, tilt, radius, darkness in MARKS:
        across = -0.7 * np.sin(np.radians(pans + pan))[:, None, None]
        down = -0.7 * np.sin(np.radians(tilts + tilt))[:, None, None]
        crops -= darkness * np.exp(-((x - across) ** 2 + (y - down) ** 2) / radius**2)
    crops += np.random.default_rng(seed).normal(0, 6, crops.shape)
    return crops.clip(0, 255).round().astype(np.uint8)


def pose_grid(pans=(-30, 0, 30), tilts=(-20, 20), each=4):
    return np.array([(pan, tilt) for pan in pans for tilt in tilts] * each, float)
