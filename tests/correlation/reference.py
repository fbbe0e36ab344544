"""The correlation filter's steps in plain NumPy and SciPy."""

import numpy as np
from scipy import fft

ANTICLOCKWISE = [(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)]


def lbp_bits(images, margin=0):
    """(N, 8, height, width) booleans of (N, height, width) images."""
    _, height, width = images.shape
    padded = np.pad(images, ((0, 0), (1, 1), (1, 1)), "edge")
    least = images.astype(np.int16) + margin
    return np.stack(
        [
            padded[:, 1 + y : 1 + y + height, 1 + x : 1 + x + width] >= least
            for y, x in ANTICLOCKWISE
        ],
        axis=1,
    )


def lbp_codes(images, margin=0):
    return np.packbits(lbp_bits(images, margin), axis=1, bitorder="little")[:, 0]


def standardised(planes):
    planes = planes.astype(np.float32)
    planes -= planes.mean(axis=(2, 3), keepdims=True)
    return planes / planes.std(axis=(1, 2, 3), keepdims=True)


def lbp_planes(crops, channels="bits", margin=0.15):
    """What the filters read, from grey crops that have the model's shape."""
    levels = (crops - crops.min(axis=(1, 2), keepdims=True)).astype(np.float32)
    levels *= 255 / levels.max(axis=(1, 2), keepdims=True)
    margins = np.maximum(np.rint(margin * levels.std(axis=(1, 2), keepdims=True)), margin > 0)
    levels, margins = np.rint(levels).astype(np.uint8), margins.astype(np.int16)
    return standardised(
        lbp_bits(levels, margins) if channels == "bits" else lbp_codes(levels, margins)[:, None]
    )


def correlator(filters):
    """A function from (N, channels, h, w) planes to their (N, K, h, w) responses."""
    conjugates = np.ascontiguousarray(fft.rfft2(filters).conj().transpose(2, 3, 0, 1))

    def correlate(planes):
        products = conjugates @ fft.rfft2(planes).transpose(2, 3, 1, 0)
        return fft.irfft2(products.transpose(3, 2, 0, 1), filters.shape[2:])

    return correlate
