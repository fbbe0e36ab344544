"""The Gabor transform (five scales, eight orientations) and jets, beside OpenCV and SciPy."""

import cv2
import numpy as np
import pytest
from scipy import ndimage

from fastpose.features import gabor_transform, sample_jets
from tests.two_stage.reference import WAVELENGTHS, fft_bank, wavelet_factors, wavelets

EDGES = {"borderType": cv2.BORDER_REPLICATE}


def opencv_bank():
    kernels = [(np.float32(wavelet.real), np.float32(wavelet.imag)) for wavelet in wavelets()]

    def transform(image):
        return [
            cv2.magnitude(*(cv2.filter2D(image, -1, part, **EDGES) for part in pair))
            for pair in kernels
        ]

    return transform


def separable_opencv_bank():
    """Four real filters give both of the orientations t and pi - t."""
    banks = []
    for envelope, rows, columns in map(wavelet_factors, WAVELENGTHS):
        taps = np.float32([rows.real, rows.imag, columns.real, columns.imag]).swapaxes(0, 1)
        banks.append((np.float32(envelope), taps[:5].copy()))

    def transform(image):
        def filtered(row, column):
            return cv2.sepFilter2D(image, -1, row, column, **EDGES)

        planes = []
        for envelope, taps in banks:
            mean, scale = filtered(envelope, envelope), [None] * 8
            for turn, (row_cos, row_sin, column_cos, column_sin) in enumerate(taps):
                even = filtered(row_cos, column_cos) - row_cos.sum() * column_cos.sum() * mean
                if turn % 4 == 0:
                    odd = filtered(row_cos, column_sin) if turn else filtered(row_sin, column_cos)
                    scale[turn] = cv2.magnitude(even, odd)
                    continue
                across, down = filtered(row_sin, column_cos), filtered(row_cos, column_sin)
                both = filtered(row_sin, column_sin)
                scale[turn] = cv2.magnitude(even - both, across + down)
                scale[8 - turn] = cv2.magnitude(even + both, across - down)
            planes += scale
        return planes

    return transform


@pytest.mark.parametrize(("size", "stride"), [((55, 67), 1), ((55, 67), 2), ((640, 480), 1)])
def test_gabor_transform(race, target, astronaut, size, stride):
    image = np.float32(cv2.resize(astronaut[..., 1], size, interpolation=cv2.INTER_AREA))
    banks = {
        "FFT bank": fft_bank(image.shape, stride),
        "OpenCV filter2D": opencv_bank(),
        "OpenCV sepFilter2D": separable_opencv_bank(),
    }
    ours = np.concatenate(gabor_transform(image, stride=stride))
    for name, bank in banks.items():
        step = 1 if name == "FFT bank" else stride
        np.testing.assert_allclose(np.array(bank(image))[:, ::step, ::step], ours, atol=1e-2)
    race(
        f"Gabor transform, {size[0]}×{size[1]}, stride {stride}",
        lambda: gabor_transform(image, stride=stride),
        {name: lambda bank=bank: bank(image) for name, bank in banks.items()},
        rounds=7 if size[0] < 100 else 3,
    )


@pytest.mark.parametrize("count", [25, 10_000])
def test_sample_jets(race, target, astronaut, count):
    transform = gabor_transform(astronaut[:67, :55])
    planes = np.concatenate(transform)
    points = np.random.default_rng(0).uniform(0, 54, (count, 2))
    race(
        f"Jets at {count:,} points",
        lambda: sample_jets(transform, points),
        {
            "SciPy map_coordinates": lambda: [
                ndimage.map_coordinates(plane, points.T[::-1], order=1) for plane in planes
            ]
        },
    )
