"""The bundled networks in plain NumPy and SciPy, from the model files' arrays."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage


def to_bytes(values):
    return np.rint(values).clip(0, 127)


def affine(arrays, name, inputs):
    weights = arrays[f"{name}.weights"].astype(float)
    sums = inputs @ weights.reshape(len(weights), -1).T
    return sums * arrays[f"{name}.scales"] + arrays[f"{name}.biases"]


def convolve(arrays, name, maps, stride, blank=0):
    side = arrays[f"{name}.weights"].shape[1]
    pad = (side - 1) // 2
    padded = np.pad(maps - blank, [(pad, pad), (pad, pad), (0, 0)]) + blank
    windows = sliding_window_view(padded, (side, side, maps.shape[2]))[::stride, ::stride]
    return affine(arrays, name, windows.reshape(*windows.shape[:2], -1))


def jets(plane):
    y, x = np.mgrid[-3:4, -3:4]
    envelope = np.exp(-(x**2 + y**2) / (2 * 1.7**2))
    envelope /= envelope.sum()
    responses = []
    for angle in np.arange(8) * np.pi / 8:
        wavelet = envelope * np.exp(0.5j * np.pi * (x * np.cos(angle) + y * np.sin(angle)))
        wavelet -= envelope * wavelet.sum()
        responses.append(ndimage.correlate(plane, wavelet.conj(), mode="nearest"))
    z = np.dstack(responses)
    z /= np.sqrt(np.mean(abs(z) ** 2, 2, keepdims=True)) + 0.03
    return to_bytes(np.dstack([44 * abs(z), 22 * z.real + 64, 22 * z.imag + 64]))


def sample(maps, positions):
    x, y = ((positions + 1) * len(maps) / 2 - 0.5).T
    planes = maps.transpose(2, 0, 1)
    return to_bytes([ndimage.map_coordinates(p, [y, x], order=1, mode="nearest") for p in planes]).T


def pose(arrays, crop):
    """The 3 x 3 matrix and the nodes, in pixels, of a 64 x 64 grey crop."""
    full = (crop - crop.mean()) / (crop.std() + 1)
    half, quarter = (full.reshape(n, 64 // n, n, -1).mean((1, 3)) for n in (32, 16))
    fine = np.dstack([jets(half), jets(full)[::2, ::2, :8]])
    learnt = to_bytes(convolve(arrays, "cells", fine, 2))
    cells = np.dstack([jets(quarter), to_bytes(22 * quarter + 64), np.zeros((16, 16, 7)), learnt])
    lattice = to_bytes(convolve(arrays, "lattice", cells, 2, np.repeat([32, 64, 0], [8, 17, 39])))
    summary = to_bytes(convolve(arrays, "summary", lattice, 2))
    hidden = to_bytes(affine(arrays, "hidden", summary.ravel()))
    estimate = affine(arrays, "read", hidden)
    for stage in "fine.0", "fine.1":
        at_nodes = np.hstack(
            [sample(m, estimate[9:59].reshape(25, 2)) for m in (fine, cells, lattice)]
        )
        each_with_all = affine(arrays, f"{stage}.nodes", at_nodes).reshape(25, 25, -1)
        own = to_bytes(each_with_all[np.arange(25), np.arange(25)])
        inputs = np.r_[own.ravel(), hidden, to_bytes(48 * estimate + 64)]
        mixed = to_bytes(affine(arrays, f"{stage}.mix", inputs))
        hidden = to_bytes(affine(arrays, f"{stage}.hidden", mixed))
        estimate = estimate + affine(arrays, f"{stage}.read", hidden)
    return estimate[:9].reshape(3, 3), (estimate[9:59].reshape(25, 2) + 1) * 32 - 0.5


def detector_cells(arrays, grey):
    maps = to_bytes(127 * np.sqrt(grey / 255))[..., None]
    for index, stride in enumerate([2, 2, 1, 2, 1, 1]):
        maps = to_bytes(convolve(arrays, f"layers.{index}", maps, stride, 64 * (index == 0)))
    return convolve(arrays, "layers.6", maps, 1)
