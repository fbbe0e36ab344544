"""Results: `Heads` holds every head's values as arrays, and a `Head` is a view of one."""

from collections.abc import Iterator
from typing import Any, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from .rotations import pan_and_tilt_of, quaternions_of

Doubles: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]

# The columns of a record, as `Record` in _kernels/pose.pxd lays them out.
ANGLES, ROTATION, BOX, NODES = slice(0, 3), slice(3, 12), slice(12, 16), slice(16, 66)
CONFIDENCE, UNCERTAINTY, POSITION, SIGHT, RECORD_WIDTH = 66, 67, slice(68, 71), slice(72, 74), 74

_ROWS_SHOWN = 10


class Heads:
    """The heads found in one or more images. Angles are degrees, and places are pixels.

    An integer index gives a `Head`; a slice, a mask or a list of indices gives `Heads`.
    """

    __slots__ = ("_has_positions", "_image_index", "_records", "ids")

    def __init__(
        self,
        records: Doubles,
        has_positions: bool = False,
        image_index: Integers | None = None,
        ids: Integers | None = None,
    ) -> None:
        self._records = records
        self._has_positions = has_positions
        self._image_index = image_index
        self.ids = ids
        """(N,) each head's track, from a `Tracker`; otherwise None."""

    @property
    def angles(self) -> Doubles:
        """(N, 3) yaw, pitch and roll."""
        return self._records[:, ANGLES]

    @property
    def yaw(self) -> Doubles:
        """(N,) positive with the nose to the image's left."""
        return self._records[:, 0]

    @property
    def pitch(self) -> Doubles:
        """(N,) positive with the nose up."""
        return self._records[:, 1]

    @property
    def roll(self) -> Doubles:
        """(N,) positive clockwise."""
        return self._records[:, 2]

    @property
    def pan(self) -> Doubles:
        """(N,) how far the nose points to the image's left; steady even in profile."""
        return pan_and_tilt_of(self.rotations)[:, 0]

    @property
    def tilt(self) -> Doubles:
        """(N,) how far the nose points up; steady even in profile."""
        return pan_and_tilt_of(self.rotations)[:, 1]

    @property
    def rotations(self) -> Doubles:
        """(N, 3, 3), the identity for a head that faces the camera."""
        return self._records[:, ROTATION].reshape(-1, 3, 3)

    @property
    def quaternions(self) -> Doubles:
        """(N, 4) x, y, z, w."""
        return quaternions_of(self.rotations)

    @property
    def boxes(self) -> Doubles:
        """(N, 4) x1, y1, x2, y2: the boxes given, or else tight ones from brows to chin."""
        return self._records[:, BOX]

    @property
    def nodes(self) -> Doubles:
        """(N, 25, 2) x and y of the graph's nodes, with pixel centres at whole numbers."""
        return self._records[:, NODES].reshape(-1, 25, 2)

    @property
    def confidence(self) -> Doubles:
        """(N,) from 0 to 1, that this is a face."""
        return self._records[:, CONFIDENCE]

    @property
    def uncertainty(self) -> Doubles:
        """(N,) the expected mean absolute error of the three angles."""
        return self._records[:, UNCERTAINTY]

    @property
    def positions(self) -> Doubles | None:
        """(N, 3) the middle of each face in the camera's frame, in mm; None without a camera."""
        return self._records[:, POSITION] if self._has_positions else None

    @property
    def image_index(self) -> Integers:
        """(N,) which image of a batch each head is in."""
        return np.zeros(len(self), np.int64) if self._image_index is None else self._image_index

    def to_records(self) -> list[dict[str, Any]]:
        """One flat dict of Python numbers a head, ready for `pandas.DataFrame`, CSV or JSON."""
        columns: dict[str, Any] = {"image_index": self._image_index, "id": self.ids}
        columns.update(zip(("yaw", "pitch", "roll"), self.angles.T, strict=True))
        columns.update(zip(("pan", "tilt"), pan_and_tilt_of(self.rotations).T, strict=True))
        columns.update(confidence=self.confidence, uncertainty=self.uncertainty)
        columns.update(zip(("x1", "y1", "x2", "y2"), self.boxes.T, strict=True))
        if self.positions is not None:
            columns.update(zip(("x_mm", "y_mm", "z_mm"), self.positions.T, strict=True))
        lists = {name: column.tolist() for name, column in columns.items() if column is not None}
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]

    def __len__(self) -> int:
        return len(self._records)

    def __iter__(self) -> Iterator["Head"]:
        return (Head(self, row) for row in range(len(self)))

    @overload
    def __getitem__(self, index: int | np.integer[Any]) -> "Head": ...
    @overload
    def __getitem__(self, index: slice | list[int] | list[bool] | NDArray[Any]) -> "Heads": ...
    def __getitem__(self, index: Any) -> "Head | Heads":
        if isinstance(index, int | np.integer):
            if not -len(self) <= index < len(self):
                raise IndexError(f"there is no head {index}: {len(self)} were found")
            return Head(self, int(index))
        rows = np.arange(len(self))[index]
        if rows.ndim != 1:
            raise IndexError("index heads by an integer, a slice, or a flat mask or list")
        image_index, ids = (None if c is None else c[rows] for c in (self._image_index, self.ids))
        return Heads(self._records[rows], self._has_positions, image_index, ids)

    def __repr__(self) -> str:
        lines = [f"    {head!r},\n" for head in self[:_ROWS_SHOWN]]
        if len(self) > _ROWS_SHOWN:
            lines.append(f"    ... and {len(self) - _ROWS_SHOWN} more\n")
        return f"Heads([\n{''.join(lines)}])" if lines else "Heads([])"


class Head:
    """One head. Its attributes are those of `Heads`, in the singular."""

    __slots__ = ("_heads", "_row")

    def __init__(self, heads: Heads, row: int) -> None:
        self._heads, self._row = heads, row

    @property
    def angles(self) -> Doubles:
        return self._heads.angles[self._row]

    @property
    def yaw(self) -> float:
        return self._heads._records.item(self._row, 0)

    @property
    def pitch(self) -> float:
        return self._heads._records.item(self._row, 1)

    @property
    def roll(self) -> float:
        return self._heads._records.item(self._row, 2)

    @property
    def pan(self) -> float:
        return pan_and_tilt_of(self.rotation[None]).item(0)

    @property
    def tilt(self) -> float:
        return pan_and_tilt_of(self.rotation[None]).item(1)

    @property
    def rotation(self) -> Doubles:
        return self._heads.rotations[self._row]

    @property
    def quaternion(self) -> Doubles:
        return quaternions_of(self.rotation)[0]

    @property
    def box(self) -> Doubles:
        return self._heads.boxes[self._row]

    @property
    def nodes(self) -> Doubles:
        return self._heads.nodes[self._row]

    @property
    def confidence(self) -> float:
        return self._heads._records.item(self._row, CONFIDENCE)

    @property
    def uncertainty(self) -> float:
        return self._heads._records.item(self._row, UNCERTAINTY)

    @property
    def position(self) -> Doubles | None:
        positions = self._heads.positions
        return None if positions is None else positions[self._row]

    @property
    def image_index(self) -> int:
        indices = self._heads._image_index
        return 0 if indices is None else indices.item(self._row)

    @property
    def id(self) -> int | None:
        return None if self._heads.ids is None else self._heads.ids.item(self._row)

    def __reduce__(self) -> tuple[Any, ...]:
        return Head, (self._heads[[self._row]], 0)

    def __repr__(self) -> str:
        track = "" if self.id is None else f"id={self.id}, "
        return (
            f"Head({track}yaw={self.yaw:.1f}, pitch={self.pitch:.1f}, roll={self.roll:.1f}, "
            f"confidence={self.confidence:.2f}, box=({', '.join(f'{v:.0f}' for v in self.box)}))"
        )
