import cv2
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from PIL import Image

from fastpose.pixels import as_boxes, as_pixels, crop

COLOUR = np.random.default_rng(0).integers(0, 256, (90, 130, 4), np.uint8)
VIEWS = {
    "grey": COLOUR[..., 0].copy(),
    "one channel of four": COLOUR[..., 1],
    "rgb": COLOUR[..., :3].copy(),
    "rgba": COLOUR,
    "three of four": COLOUR[..., 1:],
    "bgr view": COLOUR[..., :3].copy()[..., ::-1],
    "abgr view": COLOUR[..., ::-1],
    "flipped": COLOUR[::-1, ::-1],
    "fortran": np.asfortranarray(COLOUR[..., :3]),
    "broadcast": np.broadcast_to(COLOUR[:1, :, :1], (90, 130, 3)),
    "narrow": COLOUR[:, :5],
}


def grey(image):
    return image[..., :3] @ [0.25, 0.5, 0.25] if image.ndim == 3 else image.astype(float)


def area_weights(start, stop, count, size):
    step = (stop - start) / count
    reach = max(step, 1)
    low = start + (np.arange(count)[:, None] + 0.5) * step - reach / 2
    edges = np.r_[-np.inf, np.arange(1, size), np.inf]
    return np.diff(np.clip(edges, low, low + reach)) / reach


def plain_crop(image, box, shape):
    down = area_weights(box[1], box[3], shape[0], image.shape[0])
    across = area_weights(box[0], box[2], shape[1], image.shape[1])
    return down @ grey(image) @ across.T


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("box", [(0, 0, 130, 90), (-20.3, 7.7, 150.1, 140), (40.2, 30, 55, 41.5)])
def test_crop_matches_area_weights(target, view, box):
    found = crop(VIEWS[view], box, (37, 32))
    np.testing.assert_allclose(found, plain_crop(VIEWS[view], box, (37, 32)), atol=1e-3)


def test_crop_matches_opencv():
    expected = cv2.resize(grey(COLOUR), (47, 31), interpolation=cv2.INTER_AREA)
    np.testing.assert_allclose(crop(COLOUR, None, (31, 47)), expected, atol=1e-3)


@given(
    st.tuples(st.floats(-300, 300) | st.floats(-1e8, 1e8), st.floats(-300, 300)),
    st.tuples(st.floats(1e-3, 300) | st.floats(1, 1e8), st.floats(1e-3, 1e3)),
    st.tuples(st.integers(1, 40), st.integers(1, 40)),
)
def test_any_box_matches_area_weights(corner, size, shape):
    box = (*corner, *np.add(corner, size))
    assume(max(map(abs, box)) > 1.5)
    np.testing.assert_allclose(crop(COLOUR, box, shape), plain_crop(COLOUR, box, shape), atol=2e-3)


@pytest.mark.parametrize(
    "convert",
    [
        lambda a: a / 255,
        lambda a: (a / 127.5 - 1).astype(np.float32),
        lambda a: a.astype(np.uint16) * 4,
        lambda a: (a.astype(np.uint16) * 257).astype(">u2"),
        lambda a: a.tolist(),
        Image.fromarray,
    ],
)
def test_every_depth_gives_the_same_pixels(convert):
    np.testing.assert_array_equal(as_pixels(convert(VIEWS["rgb"])), VIEWS["rgb"])


def test_a_palette_image_gives_colours_not_indices():
    palette = Image.fromarray(VIEWS["rgb"]).quantize()
    np.testing.assert_array_equal(as_pixels(palette), palette.convert("RGB"))


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (None, "None"),
        (3, "path or an array"),
        (np.zeros((0, 4)), "empty"),
        (np.zeros((3, 40, 40)), "shape"),
        (np.full((4, 4), np.nan), "NaN"),
        (np.zeros((4, 4), complex), "real numbers"),
        (np.zeros((1, 2**20 + 1), np.uint8), "pixels a side"),
    ],
)
def test_bad_images_are_named(image, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        crop(image, None, (4, 4))


@pytest.mark.parametrize(
    ("boxes", "cause"),
    [
        ([[0, 0, 9, 9], [200, 100, 80, 80]], r"box 1.*x, y, width, height"),
        ([0, 0, np.nan, 9], "finite"),
        ([0.3, 0.2, 0.5, 0.4], "fractions"),
        ([0, 0, np.inf, 9], "finite"),
        ([0, 0, 1e30, 9], "billion"),
        ([[0, 0, 9, 9, 0.9]], "shape"),
        ([[0, 0, 9, 9], [1, 2]], "four numbers"),
    ],
)
def test_bad_boxes_are_named(boxes, cause):
    with pytest.raises(ValueError, match=cause):
        as_boxes(boxes)


@pytest.mark.parametrize(("dtype", "stray"), [("u2", 0), ("u2", 65535), ("f4", -9999), ("f4", 1e9)])
def test_one_stray_pixel_leaves_the_picture_its_contrast(dtype, stray):
    image = VIEWS["grey"].astype(dtype) * 2 + 8000
    image[0, 0] = stray
    assert as_pixels(image).std() > 0.45 * VIEWS["grey"].std()


def test_a_pillow_image_is_turned_upright():
    image = Image.fromarray(VIEWS["rgb"])
    image.getexif()[0x0112] = 6
    np.testing.assert_array_equal(as_pixels(image), np.rot90(VIEWS["rgb"], -1))
