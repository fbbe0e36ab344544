import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from fastpose.features import gabor_transform


def direct_transform(image, wavelength, orientations, sigma):
    frequency = 2 * np.pi / wavelength
    radius = int(np.ceil(2.5 * sigma / frequency - 1e-9))
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    envelope = np.exp(-0.5 * (x**2 + y**2) * (frequency / sigma) ** 2)
    envelope /= envelope.sum()
    planes = []
    for angle in np.arange(orientations) * np.pi / orientations:
        wavelet = envelope * np.exp(1j * frequency * (x * np.cos(angle) + y * np.sin(angle)))
        wavelet -= envelope * wavelet.sum()
        planes.append(abs(ndimage.correlate(image.astype(float), wavelet, mode="nearest")))
    return np.array(planes)


@pytest.mark.parametrize("stride", [1, 2, 4])
@pytest.mark.parametrize(
    ("shape", "wavelength", "orientations", "sigma"),
    [
        ((67, 55), 4, 8, np.pi),
        ((40, 70), 11.3, 6, np.pi),
        ((33, 33), 4, 8, 1.8),
        ((3, 2), 8, 2, 2.0),
        ((1, 1), 4, 4, np.pi),
    ],
)
def test_matches_direct_filtering(target, stride, shape, wavelength, orientations, sigma):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    expected = direct_transform(image, wavelength, orientations, sigma)[:, ::stride, ::stride]
    (found,) = gabor_transform(image, [wavelength], orientations, sigma, stride)
    np.testing.assert_allclose(found, expected, atol=2e-4)


@given(st.floats(0.1, 4), st.floats(-100, 100), st.integers(1, 40), st.integers(1, 40))
def test_ignores_brightness_and_follows_contrast(gain, offset, height, width):
    image = np.random.default_rng(1).random((height, width)) * 100
    np.testing.assert_allclose(
        gabor_transform(gain * image + offset), gain * gabor_transform(image), atol=1e-3
    )


def test_a_wave_excites_its_own_scale_and_orientation():
    y, x = np.mgrid[:96, :96]
    wave = np.cos(2 * np.pi / 8 * (x * np.cos(3 * np.pi / 8) + y * np.sin(3 * np.pi / 8)))
    jet = gabor_transform(wave)[:, :, 48, 48]
    assert np.unravel_index(jet.argmax(), jet.shape) == (2, 3)
    assert jet.max() == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"orientations": 7}, "even"),
        ({"wavelengths": [np.nan]}, "wavelength"),
        ({"wavelengths": [np.inf]}, "reaches past"),
        ({"stride": 3}, "stride"),
        ({"sigma": 0}, "sigma"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        gabor_transform(np.zeros((8, 8), np.uint8), **settings)


def test_floats_keep_their_scale_in_grey_and_in_colour():
    grey = np.random.default_rng(2).random((20, 20))
    np.testing.assert_allclose(
        gabor_transform(np.dstack([grey] * 3)), gabor_transform(grey), atol=1e-6
    )
    with pytest.raises(ValueError, match="huge"):
        gabor_transform(grey * 1e300)
