"""Where each of many videos' outputs go, and which videos an earlier run finished."""

import json
import os
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fastpose.cli.common import check_draw_folder
from fastpose.cli.video_job import Outputs
from fastpose.io.atomic import atomic_path
from fastpose.io.folders import absolute, common_folder, find_files
from fastpose.io.video import VIDEO_SUFFIXES

_BYTES_COMPARED = 2**20


def plan(inputs: Sequence[Path], folders: Outputs, table_suffix: str) -> dict[Path, Outputs]:
    """Each video's outputs, in folders whose layout repeats the inputs'."""
    for folder in filter(None, folders):
        if folder.is_file():
            raise ValueError(f"{folder} is a file, and these outputs need a folder")
    if folders.video:
        check_draw_folder(folders.video, inputs)
    root = common_folder(inputs)
    videos = find_files(inputs, VIDEO_SUFFIXES, skip=folders.video)
    places = {absolute(video).relative_to(root): video for video in videos}
    if not places:
        raise ValueError(f"there are no videos in {', '.join(map(str, inputs))}")
    stems = Counter(str(place.with_suffix("")).lower() for place in places)

    def outputs_of(place: Path) -> Outputs:
        stem = place.with_suffix("")
        name = stem if stems[str(stem).lower()] == 1 else place
        pairs = zip(folders, (table_suffix, ".mp4", ".png"), strict=True)
        return Outputs(*(folder and folder / f"{name}{suffix}" for folder, suffix in pairs))

    return {video: outputs_of(place) for place, video in places.items()}


def fingerprint(path: Path) -> list[int]:
    """Tells files apart without reading all of them, and survives a move."""
    with path.open("rb") as stream:
        return [path.stat().st_size, zlib.crc32(stream.read(_BYTES_COMPARED))]


class Receipt:
    """A hidden file beside a table: what the table was made from, how, and whether to the end."""

    def __init__(self, video: Path, outputs: Outputs, settings: dict[str, Any]) -> None:
        self._outputs = [path for path in outputs if path]
        self._path = self._outputs[0].with_name(f".{self._outputs[0].name}.fastpose")
        self._job = {"video": fingerprint(video), "settings": settings}
        self._names = [os.path.relpath(path, self._path.parent) for path in self._outputs]
        try:
            earlier = json.loads(self._path.read_text())
            is_same_job = earlier["job"] == self._job
            self._ours = earlier["outputs"] if is_same_job else []
            self._finished = earlier["finished"] if is_same_job else []
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            self._ours = self._finished = []

    def is_finished(self) -> bool:
        return all(path.exists() for path in self._outputs) and {*self._names} <= {*self._finished}

    def check_outputs_are_ours(self) -> None:
        for path, name in zip(self._outputs, self._names, strict=True):
            if path.exists() and name not in self._ours:
                raise ValueError(
                    f"{path} exists, and is not from this video with these options: "
                    "add --overwrite, or name another folder"
                )

    def write(self, is_finished: bool) -> None:
        finished = {*self._finished} - {*self._names} | {*(self._names if is_finished else ())}
        outputs = sorted({*self._ours, *self._names})
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(self._path) as partial:
            receipt = {"job": self._job, "outputs": outputs, "finished": sorted(finished)}
            partial.write_text(json.dumps(receipt))
