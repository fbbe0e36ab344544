import numpy as np
import pytest

import fastpose
from fastpose.estimation.rotations import rotations_of


@pytest.fixture
def heads(astronaut):
    return fastpose.estimate(astronaut, [178, 80, 268, 170])


def drawn_points(picture):
    return np.argwhere(picture.any(axis=2))[:, ::-1]


def test_the_box_and_the_graph_lie_where_the_head_says(heads):
    black = np.zeros((512, 512), np.uint8)
    box = drawn_points(fastpose.draw(black, heads, axes=False, graph=False))
    np.testing.assert_allclose([*box.min(0), *box.max(0)], heads.boxes[0], atol=2)
    graph = drawn_points(fastpose.draw(black, heads[0], axes=False, box=False))
    assert np.linalg.norm(graph - heads.nodes[0][:, None], axis=2).min(axis=1).max() < 1


@pytest.mark.parametrize(("angles", "direction"), [((40, 0, 0), (-1, 0)), ((0, 40, 0), (0, -1))])
@pytest.mark.parametrize("bgr", [False, True])
def test_the_blue_axis_points_where_the_nose_does(heads, angles, direction, bgr):
    heads.rotations[:] = rotations_of(angles)
    picture = fastpose.draw(np.zeros((512, 512), np.uint8), heads, box=False, graph=False, bgr=bgr)
    blue = np.argwhere(picture[..., 0 if bgr else 2] > 200)[:, ::-1].mean(0) - heads.nodes[0, 10]
    np.testing.assert_allclose(blue / np.linalg.norm(blue), direction, atol=0.05)


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_any_image_gives_a_three_channel_copy(astronaut, heads, channels):
    image = np.dstack([astronaut, astronaut])[::-1, :, :channels]
    image.flags.writeable = False
    picture = fastpose.draw(image, heads)
    assert picture.shape == (512, 512, 3)
    assert (picture[400:] == image[400:, :, :3]).all()
    assert (picture != image[..., :3]).any()


def test_a_track_is_labelled(astronaut, heads):
    plain = fastpose.draw(astronaut, heads)
    heads.ids = np.array([7])
    assert (fastpose.draw(astronaut, heads) != plain).any()


@pytest.mark.parametrize("box", [(-9e5, -9e5, 9e5, 9e5), (9000, 9000, 9100, 9100)])
def test_far_boxes_and_tiny_images_are_harmless(box):
    dot = np.zeros((1, 1), np.uint8)
    assert fastpose.draw(dot, fastpose.estimate(dot, box)).shape == (1, 1, 3)
