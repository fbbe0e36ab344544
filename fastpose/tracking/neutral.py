"""Poses measured from a neutral one."""

import numpy as np

from ..estimation.heads import ANGLES, POSITION, ROTATION, SIGHT, Doubles
from ..estimation.rotations import angles_of


class NeutralPoses:
    """Each head's neutral pose. A head that comes later takes the first one's."""

    def __init__(self, records: Doubles, ids: list[int]) -> None:
        self._records = np.array(records)
        self._rows = {track: row for row, track in enumerate(ids)}

    def subtract_from(self, records: Doubles, ids: list[int]) -> None:
        """Turn rotations and positions into the neutral head's own axes, in place."""
        neutral = self._records[[self._rows.get(track, 0) for track in ids]]
        inverse = neutral[:, ROTATION].reshape(-1, 3, 3).transpose(0, 2, 1)
        rotations = inverse @ records[:, ROTATION].reshape(-1, 3, 3)
        records[:, ROTATION], records[:, ANGLES] = rotations.reshape(-1, 9), angles_of(rotations)
        records[:, SIGHT] = 0
        shifts = records[:, POSITION] - neutral[:, POSITION]
        records[:, POSITION] = (inverse @ shifts[:, :, None])[:, :, 0]
