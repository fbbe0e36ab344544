"""The camera that took an image."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

Intrinsics: TypeAlias = tuple[float, float, float, float]


class Camera:
    """A pinhole camera, from one of `fov`, `fx` or `matrix`.

    Parameters
    ----------
    fov : the field of view across the image's width, in degrees. It suits images of any size.
    fx, fy, cx, cy : intrinsics in pixels, with pixel centres at whole numbers as in OpenCV.
        `fy` defaults to `fx`, and the principal point to the image's centre.
    matrix : the same intrinsics as OpenCV's 3 × 3 camera matrix.
    """

    __slots__ = ("_cx", "_cy", "_fov", "_fx", "_fy")

    def __init__(
        self,
        fov: float | None = None,
        *,
        fx: float | None = None,
        fy: float | None = None,
        cx: float | None = None,
        cy: float | None = None,
        matrix: ArrayLike | None = None,
    ) -> None:
        has_intrinsics = any(value is not None for value in (fx, fy, cx, cy))
        if (fov is not None) + has_intrinsics + (matrix is not None) != 1:
            raise ValueError("give a camera one of: fov; fx, with fy, cx and cy if known; matrix")
        if matrix is not None:
            entries = np.asarray(matrix, float)
            if entries.shape != (3, 3) or [entries[1, 0], *entries[2]] != [0, 0, 0, 1]:
                raise ValueError("a camera matrix must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]")
            fx, fy, cx, cy = entries[[0, 1, 0, 1], [0, 1, 2, 2]].tolist()
        if fov is None:
            fy = fx if fy is None else fy
            if fx is None or fy is None or not (1 <= fx < 1e9 and 0.5 <= fy / fx <= 2):
                raise ValueError(
                    f"fx and fy must be pixels, within a factor of two: not {fx}, {fy}"
                )
            if not abs(cx or 0) + abs(cy or 0) < 1e9:
                raise ValueError(f"cx and cy must be finite pixels, not {cx} and {cy}")
        elif np.ndim(fov):
            raise ValueError("fov must be one number: give a camera matrix as matrix=")
        elif not math.pi < fov < 180:
            raise ValueError(
                f"fov must be 3.2 to 180 degrees, not {fov}. Radians? For a long lens, give fx"
            )
        self._fov, self._fx, self._fy, self._cx, self._cy = fov, fx, fy, cx, cy

    def intrinsics(self, height: int, width: int) -> Intrinsics:
        """fx, fy, cx and cy for an image of this size."""
        focal = 0 if self._fov is None else width / 2 / math.tan(math.radians(self._fov) / 2)
        return (
            self._fx or focal,
            self._fy or focal,
            (width - 1) / 2 if self._cx is None else self._cx,
            (height - 1) / 2 if self._cy is None else self._cy,
        )

    def settings(self) -> dict[str, float]:
        """The keywords that make this camera."""
        values = {name: getattr(self, f"_{name}") for name in ("fov", "fx", "fy", "cx", "cy")}
        return {name: value for name, value in values.items() if value is not None}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Camera) and self.settings() == other.settings()

    def __hash__(self) -> int:
        return hash(tuple(self.settings().items()))

    def __repr__(self) -> str:
        return (
            f"Camera({', '.join(f'{name}={value:g}' for name, value in self.settings().items())})"
        )
