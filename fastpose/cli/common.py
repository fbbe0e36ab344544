"""What the subcommands share: argument types, progress and messages."""

import argparse
import math
import sys
from importlib import import_module
from types import ModuleType


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, not {text!r}")
    return int(text)


def positive_float(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"expected a positive number, not {text!r}")
    return float(text)


def warn(message: str) -> None:
    """Print to standard error without breaking up a progress bar."""
    from tqdm import tqdm

    tqdm.write(f"fastpose: {message}", file=sys.stderr)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to get it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ValueError(f"{error}: run pip install 'fastpose-head[{extra}]'") from None
