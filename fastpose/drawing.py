"""Heads drawn onto an image."""

import cv2
import numpy as np

from fastpose.estimation.graph import NODE_NAMES
from fastpose.estimation.heads import SIGHT, Head, Heads
from fastpose.pixels import ImageLike, Pixels, as_array, as_pixels

_STROKES = (
    "brow_outer_right brow_inner_right nose_bridge brow_inner_left brow_outer_left forehead "
    "brow_outer_right ear_right jaw_right chin jaw_left ear_left brow_outer_left",
    "ear_right eye_outer_right eye_inner_right nose_bridge eye_inner_left eye_outer_left ear_left",
    "nose_bridge nose_tip nose_wing_right nose_base nose_wing_left nose_tip",
    "nose_base lip_top mouth_right lip_bottom mouth_left lip_top",
    "eye_outer_right cheek_right mouth_right jaw_right",
    "eye_outer_left cheek_left mouth_left jaw_left",
    "lip_bottom chin",
)
GRAPH_STROKES = [[NODE_NAMES.index(name) for name in stroke.split()] for stroke in _STROKES]
_NOSE = NODE_NAMES.index("nose_tip")
# The head's own axes: towards its left ear in red, down in green, and out of its nose in blue.
_AXES = np.diag([1, 1, -1.5])
_AXIS_COLOURS = ((255, 64, 64), (64, 220, 64), (48, 128, 255))
_BOX_COLOUR, _GRAPH_COLOUR = (255, 200, 0), (235, 235, 235)
_FRACTION_BITS = 4
_FARTHEST = 2**20  # OpenCV's fixed-point coordinates overflow not far beyond


def draw(
    image: ImageLike,
    heads: Heads | Head,
    *,
    axes: bool = True,
    box: bool = True,
    graph: bool = True,
    bgr: bool = False,
) -> Pixels:
    """Return a three-channel copy of the image with each head's axes, box, graph and track id.

    The blue axis points where the nose does. Pass `bgr=True` for OpenCV's frames.
    """
    canvas = _three_channel_copy(as_pixels(as_array(image)))
    order = -1 if bgr else 1
    for head in [heads] if isinstance(heads, Head) else heads:
        if not isinstance(head, Head):
            raise TypeError("draw takes heads, as fastpose.estimate returns them")
        corners, nodes = head.box.clip(-_FARTHEST, _FARTHEST), head.nodes
        size = min(np.ptp(nodes, axis=0).max(), max(canvas.shape))
        width = int(np.clip(size / 100, 1, 100))
        if graph:
            _lines(canvas, [nodes[stroke] for stroke in GRAPH_STROKES], _GRAPH_COLOUR, width)
        if box:
            outline = corners[[0, 1, 2, 1, 2, 3, 0, 3, 0, 1]].reshape(5, 2) - 0.5
            _lines(canvas, [outline], _BOX_COLOUR[::order], width)
        if axes:
            tips = _AXES @ head.rotation.T
            tips[:, :2] -= tips[:, 2:] * head._heads._records[head._row, SIGHT]  # perspective
            for axis in np.argsort(-tips[:, 2]):  # the farthest first
                line = nodes[_NOSE] + np.outer((0, size / 2), tips[axis, :2])
                _lines(canvas, [line], _AXIS_COLOURS[axis][::order], width + 1)
        if head.id is not None:
            place = int(corners[0]), max(int(corners[1]) - 4 * width, 14 * width)
            font, colour = cv2.FONT_HERSHEY_SIMPLEX, _BOX_COLOUR[::order]
            cv2.putText(canvas, str(head.id), place, font, width / 2, colour, width, cv2.LINE_AA)
    return canvas


def _three_channel_copy(pixels: Pixels) -> Pixels:
    if pixels.ndim == 3 and pixels.shape[2] == 3:
        return np.array(pixels, order="C")
    is_grey = pixels.ndim == 2 or pixels.shape[2] == 1
    conversion = cv2.COLOR_GRAY2RGB if is_grey else cv2.COLOR_RGBA2RGB
    return np.asarray(cv2.cvtColor(np.ascontiguousarray(pixels), conversion), np.uint8)


def _lines(canvas: Pixels, lines: list[np.ndarray], colour: tuple[int, ...], width: int) -> None:
    fixed = [(line.clip(-_FARTHEST, _FARTHEST) * 2**_FRACTION_BITS).astype("i4") for line in lines]
    cv2.polylines(canvas, fixed, False, colour, width, cv2.LINE_AA, _FRACTION_BITS)
