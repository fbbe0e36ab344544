"""The files that a list of files and folders stands for."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path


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


def _walk(folder: Path, suffixes: tuple[str, ...], skipped: frozenset[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in skipped:
        return
    names, folders = [], set()
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.startswith("."):
                    continue
                if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():  # noqa: PTH112
                    folders.add(entry.name)
                elif entry.name.lower().endswith(suffixes):
                    names.append(entry.name)
    except OSError:
        yield folder
        return
    names.extend(folders)
    names.sort()
    for name in names:
        if name in folders:
            yield from _walk(folder / name, suffixes, skipped | {real})  # Links may form a loop.
        else:
            yield folder / name
