"""Carrying on a table of rows that an interrupted run left."""

import csv
import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from io import BufferedRandom
from pathlib import Path

from fastpose.export.rows import ENCODING_ERRORS


class FinishedFiles:
    """The files whose rows a table holds. Its first column is the file and its second the face."""

    def __init__(
        self, table: Path, columns: Sequence[str], row_format: str, files: Iterable[Path]
    ) -> None:
        """Read the table, and cut off its last file, whose rows may not all have been written.

        If that file is no longer among `files`, nothing would replace its rows, so they stay.
        """
        self._counts: Counter[bytes] = Counter()
        if not table.exists():
            return
        with table.open("r+b") as stream:
            read = _csv_rows if row_format == "csv" else _json_rows
            last_name, last_start, end, found = None, 0, 0, False
            try:
                for name, is_first_face in read(stream, list(columns)):
                    if is_first_face:
                        if last_name is not None:
                            self._counts[_key(last_name)] += 1
                        last_name, last_start = name, end
                        found = found or Path(name).exists()
                    end = stream.tell()
            except (ValueError, TypeError, csv.Error) as error:
                raise ValueError(f"cannot resume {table}: {error}") from None
            if last_name and end == stream.tell() and not _is_among(last_name, files):
                self._counts[_key(last_name)] += 1
                last_start = end
            if self._counts and not found:
                raise ValueError(
                    f"cannot resume {table}: none of its files, such as {last_name}, is here. "
                    "Run the command from the folder where it first ran"
                )
            stream.truncate(last_start if self._counts else 0)

    def __len__(self) -> int:
        return self._counts.total()

    def leave_out(self, files: Iterable[Path]) -> Iterator[Path]:
        """Yield the files that still need rows."""
        counts = self._counts.copy()
        for file in files:
            if counts and counts[key := _key(file)]:
                counts[key] -= 1
            else:
                yield file


def _key(name: str | Path) -> bytes:
    return os.path.abspath(name).encode(errors=ENCODING_ERRORS)  # noqa: PTH100


def _is_among(name: str, files: Iterable[Path]) -> bool:
    key = _key(name)
    return any(_key(file) == key and file.exists() for file in files)


def _whole_lines(stream: BufferedRandom) -> Iterator[str]:
    return (line.decode() for line in stream if line.endswith(b"\n"))


def _csv_rows(stream: BufferedRandom, columns: list[str]) -> Iterator[tuple[str, bool]]:
    header = stream.readline()
    if not (",".join(columns) + "\n").encode().startswith(header):
        raise ValueError("its columns are not the ones that this command writes")
    yield "", False
    for row in csv.reader(_whole_lines(stream)):
        if len(row) == len(columns):
            yield row[0], row[1] in ("", "0")
        elif stream.peek(1):
            raise ValueError(f"a row has {len(row)} cells, not {len(columns)}")


def _json_rows(stream: BufferedRandom, columns: list[str]) -> Iterator[tuple[str, bool]]:
    if stream.read(1) not in (b"", b"{"):
        raise ValueError("it is not JSON Lines")
    stream.seek(0)
    for record in map(json.loads, _whole_lines(stream)):
        if list(record) != columns:
            raise ValueError("its columns are not the ones that this command writes")
        yield record[columns[0]], not record[columns[1]]
