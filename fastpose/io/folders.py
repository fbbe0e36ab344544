"""The files that a list of files and folders stands for."""

import heapq
import itertools
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

_RUN_LENGTH = 2048


def find_files(
    paths: Iterable[str | os.PathLike[str]], suffixes: Collection[str], skip: Path | None = None
) -> Iterator[Path]:
    """Yield each file as it is named, and each folder's files with these lower-case suffixes.

    Folders are walked in order of name, one at a time, leaving out hidden entries and the folder
    `skip`. What is missing or cannot be listed is yielded too, so that opening it says why.
    """
    skipped = frozenset() if skip is None else frozenset({skip.resolve()})
    for path in map(Path, paths):
        if path.is_dir():
            yield from _walk(path, tuple(suffixes), skipped)
        else:
            yield path


def common_folder(paths: Iterable[Path]) -> Path:
    """The deepest folder that holds all these files and folders."""
    return Path(os.path.commonpath([absolute(p if p.is_dir() else p.parent) for p in paths]))


def absolute(path: Path) -> Path:
    """Without `..`, but with links left as they are named."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _walk(folder: Path, suffixes: tuple[str, ...], skipped: frozenset[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in skipped:
        return
    try:
        names = _sorted_compactly(_list(folder, suffixes))
    except OSError:
        yield folder
        return
    for name in names:
        if name.endswith("/"):
            yield from _walk(folder / name, suffixes, skipped | {real})  # Links may form a loop.
        else:
            yield folder / name


def _list(folder: Path, suffixes: tuple[str, ...]) -> Iterator[str]:
    """The wanted names in a folder. Those of subfolders end in a slash."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith("."):
                continue
            if Path(entry).is_dir() if entry.is_symlink() else entry.is_dir():
                yield f"{entry.name}/"
            elif entry.name.lower().endswith(suffixes):
                yield entry.name


def _sorted_compactly(names: Iterator[str]) -> Iterator[str]:
    """Sorted runs held as one string each cost a sixth of the memory that a list would."""
    runs = []
    while run := sorted(itertools.islice(names, _RUN_LENGTH)):
        runs.append(match[0] for match in re.finditer("[^\0]+", "\0".join(run)))
    return heapq.merge(*runs)
