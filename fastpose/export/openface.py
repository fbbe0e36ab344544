"""The pose columns of OpenFace's CSV files."""

import math
from typing import Any

from fastpose.estimation.heads import Heads

COLUMNS = (
    *("frame", "face_id", "timestamp", "confidence", "success"),
    *("pose_Tx", "pose_Ty", "pose_Tz", "pose_Rx", "pose_Ry", "pose_Rz"),
)


def rows_of(frame: int, seconds: float, heads: Heads) -> list[list[Any]]:
    """The rows of a frame, which counts from 0 here and from 1 there. No head is a failed row."""
    if heads.positions is None or heads.ids is None:
        raise ValueError("OpenFace's columns need heads from a Tracker with a camera")
    columns = heads.ids, heads.confidence, heads.positions.round(1), heads.angles
    timestamp = round(seconds, 4)
    rows = [
        [frame + 1, track, timestamp, round(confidence, 3), 1, *position]
        + [round(math.radians(angle), 4) for angle in (-pitch, yaw, roll)]
        for track, confidence, position, (yaw, pitch, roll) in zip(
            *(column.tolist() for column in columns), strict=True
        )
    ]
    return rows or [[frame + 1, 0, timestamp, 0.0, 0, *[0.0] * 6]]
