"""What the subcommands share: argument types, progress and messages."""

import argparse
import math
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

# Users cannot know how these were framed, so their crops are cut again. Their own models' are not.
BUNDLED_CLASSIFIERS = ("two-stage", "correlation")


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, not {text!r}")
    return int(text)


def positive_float(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a positive number, not {text!r}")


def check_draw_folder(folder: Path, inputs: Iterable[Path]) -> None:
    for path in inputs:
        if path.resolve().is_relative_to(folder.resolve()):
            raise ValueError(f"--draw {folder} holds the input {path}: name another folder")


def warn(message: str) -> None:
    """Print to standard error without breaking up a progress bar."""
    from tqdm import tqdm

    tqdm.write(f"fastpose: {message}\n", sys.stderr, end="")  # one write: threads cannot cut in


def progress(files: Iterable[Any], total: int, done: int) -> Iterable[Any]:
    """Show a bar while the files are consumed."""
    from tqdm import tqdm

    return tqdm(files, total=total, initial=done, unit="file", leave=False)


@contextmanager
def working(activity: str) -> Iterator[None]:
    """Show the time on a terminal during a step that has no parts to count."""
    from tqdm import tqdm

    def tick() -> None:
        while not finished.wait(0.5):
            bar.refresh()

    finished, ticker = threading.Event(), threading.Thread(target=tick)
    with tqdm(desc=activity, bar_format="{desc}: {elapsed}", leave=False, disable=None) as bar:
        ticker.start()
        try:
            yield
        finally:
            finished.set()
            ticker.join()


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to get it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ValueError(f"{error}: install fastpose-head[{extra}], with its extra") from None
