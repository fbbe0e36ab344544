"""The classifier's settings, checked."""

from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, Self

from ..._kernels.bunch_graph import MAX_SEARCH
from ..._kernels.jets import FEATURE_COUNT, LATTICE_STRIDE, Describer
from ...features.gabor import WAVELENGTHS, gabor_taps

PAPER_SETTINGS: dict[str, Any] = {"vote": True, "dimensions": 24, "blend": False}

_CHOICES = {
    "subspace": ("pca", "mda", "kpca", "kda"),
    "refine": ("graph", "mda", None),
    "graph": ("grid", "face"),
    "vote": (False, True),
    "blend": (False, True),
}
_WHOLE_RANGES = {
    "components": (1, FEATURE_COUNT),
    "max_basis": (1, 16384),
    "max_bunch": (1, 4096),
    "neighbourhood": (1, 15),
    "search": (0, MAX_SEARCH * LATTICE_STRIDE),
    "folds": (0, 100),
}


@dataclass(frozen=True)
class Settings:
    """What `TwoStageClassifier` documents, less the settings of labels and threads."""

    shape: tuple[int, int]
    subspace: str
    vote: bool
    dimensions: int | None
    components: int
    max_basis: int
    gamma: float
    ridge: float
    neighbourhood: int
    refine: str | None
    graph: str
    blend: bool
    max_bunch: int
    search: int
    stiffness: float
    folds: int
    random_state: int | None

    @classmethod
    def from_parameters(cls, parameters: dict[str, Any]) -> Self:
        return cls(**{field.name: parameters[field.name] for field in fields(cls)})

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {choices}, not {getattr(self, name)!r}")
        for name, (least, most) in _WHOLE_RANGES.items():
            _check_whole(name, getattr(self, name), least, most)
        if self.dimensions is not None:
            _check_whole("dimensions", self.dimensions, 1, 1024)
        if self.random_state is not None:
            _check_whole("random_state", self.random_state, 0, 2**32 - 1)
        if self.neighbourhood % 2 == 0:
            raise ValueError(f"neighbourhood must be odd, not {self.neighbourhood}")
        if self.folds == 1:
            raise ValueError("folds must be at least 2, or 0 to skip validation")
        for name in ("gamma", "ridge", "stiffness"):
            value = getattr(self, name)
            if not (isinstance(value, Real) and 0 <= float(value) <= 1e6):
                raise ValueError(f"{name} must be a number from 0 to a million, not {value!r}")
        if self.gamma == 0:
            raise ValueError("gamma must be above 0")
        if not isinstance(self.shape, tuple | list) or len(self.shape) != 2:
            raise ValueError(f"shape must be (height, width), not {self.shape!r}")
        for side in self.shape:
            _check_whole("each side of shape", side, 16, 256)

    @property
    def parts(self) -> int:
        """How many subspaces the features are split between."""
        return len(WAVELENGTHS) if self.vote else 1

    def describer(self) -> Describer:
        return Describer(*self.shape, map(gabor_taps, WAVELENGTHS))


def _check_whole(name: str, value: object, least: int, most: int) -> None:
    if not (isinstance(value, Integral) and least <= int(value) <= most):
        raise ValueError(f"{name} must be a whole number from {least} to {most}, not {value!r}")
