"""Opens any saved or bundled model."""

import os
from pathlib import Path
from typing import Any

import fastpose

from .io.model_file import BUNDLED_FOLDER, read_model

_CLASS_NAMES = {
    "estimator": "Estimator",
    "two-stage": "TwoStageClassifier",
    "correlation": "CorrelationFilterClassifier",
}


def load(model: str | os.PathLike[str]) -> Any:
    """A model from its file, or a bundled one by name: "estimator", "two-stage" or "correlation".

    Raises ValueError if the file is damaged, past the size limit, or from a later release.
    """
    bundled = isinstance(model, str) and model in _CLASS_NAMES
    try:
        file = read_model(Path(BUNDLED_FOLDER, f"{model}.npz") if bundled else model)
    except FileNotFoundError:
        raise FileNotFoundError(
            f"there is no model file {model}; the bundled ones are {', '.join(_CLASS_NAMES)}"
        ) from None
    if file.kind not in _CLASS_NAMES:
        raise file.damaged(f"its kind is {file.kind!r}")
    return getattr(fastpose, _CLASS_NAMES[file.kind]).from_file(file)
