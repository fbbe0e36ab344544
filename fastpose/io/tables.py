"""CSV files as spreadsheets save them."""

import csv
import itertools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

import numpy as np

MAX_BYTES = 2**28
_MOST_TITLE_LINES = 50
_DELIMITERS = ",;\t|"
_UNIT = re.compile(r"[\W_]+(in )?(deg|degrees?|px|pixels?)\W*$")
_IN_RADIANS = re.compile(r"(\w+?)(in)?rad(ians?)?")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?", re.ASCII | re.IGNORECASE)
_ESCAPED_BYTE = re.compile(r"\\u(dc[89a-f][0-9a-f])")  # as rows spell a name that is not UTF-8
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Table:
    """The known columns of a CSV file, as stripped text, with each row's line for messages."""

    path: Path
    columns: dict[str, list[str]]
    lines: list[int]

    def has(self, *names: str) -> bool:
        return all(name in self.columns for name in names)

    def error(self, row: int, problem: str) -> ValueError:
        return ValueError(f"{self.path}, line {self.lines[row]}: {problem}")

    def without_empty_columns(self) -> "Table":
        columns = {name: cells for name, cells in self.columns.items() if any(cells)}
        return Table(self.path, columns, self.lines)

    def subset(self, rows: Sequence[int]) -> "Table":
        columns = {name: [cells[row] for row in rows] for name, cells in self.columns.items()}
        return Table(self.path, columns, [self.lines[row] for row in rows])

    def texts(self, name: str) -> list[str]:
        """A column that has no empty cell."""
        if "" in (cells := self.columns[name]):
            raise self.error(cells.index(""), f"the {name} is empty")
        return cells

    def numbers(self, *names: str, limit: float) -> np.ndarray:
        """Columns of numbers within ±`limit`, (rows, names), with decimal points or commas."""
        columns = [[_plain_number(cell) for cell in self.texts(name)] for name in names]
        cells = list(itertools.chain(*columns))
        has_commas = any("," in cell and not _MAYBE_THOUSANDS.fullmatch(cell) for cell in cells)
        thousands_mark = "." if has_commas else ","
        values = np.empty((len(self.lines), len(names)))
        for index, name in enumerate(names):
            for row, cell in enumerate(columns[index]):
                if not _NUMBER.fullmatch(cell):
                    raise self.error(row, f"the {name} {cell!r} is not a plain number")
                if limit >= 1000 and thousands_mark in cell and _MAYBE_THOUSANDS.fullmatch(cell):
                    raise self.error(
                        row,
                        f"the {name} {cell!r} could be thousands or a fraction: "
                        "save it with a decimal point and no thousands separator",
                    )
                values[row, index] = value = float(cell.replace(",", "."))
                if abs(value) > limit:
                    raise self.error(row, f"the {name} {cell} is beyond ±{limit:g}")
        return values

    def files(self, name: str, folders: Sequence[Path]) -> list[Path]:
        """A column of files that exist, each under the first of `folders` that has it."""
        found = []
        for row, cell in enumerate(self.texts(name)):
            # Windows writes backslashes, and macOS splits accents from their letters.
            slashed = cell.replace("\\", "/")
            spellings = [cell, slashed, normalize("NFC", slashed), normalize("NFD", slashed)]
            spellings.append(_ESCAPED_BYTE.sub(lambda match: chr(int(match[1], 16)), cell))
            places = (folder / spelling for folder in folders for spelling in spellings)
            if (file := next(filter(os.path.isfile, places), None)) is None:
                raise self.error(row, f"there is no file {folders[0] / slashed}")
            found.append(file)
        return found


def read_table(path: str | os.PathLike[str], names: Mapping[str, Sequence[str]]) -> Table:
    """Read a UTF-8 table. `names` gives each wanted column's other names; the first must be there.

    Titles above the header, empty rows, other columns and the case of names are ignored.
    """
    path = Path(path)
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is past the limit of {MAX_BYTES >> 20} MiB for a table")
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return _parse(path, file, names)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text: save it as 'CSV UTF-8'") from None


def _plain_number(cell: str) -> str:
    return cell.replace("−", "-").removesuffix("°").rstrip()


def _parse(path: Path, lines: Iterator[str], names: Mapping[str, Sequence[str]]) -> Table:
    header_line, delimiter, header = _find_header(path, lines, names)
    places = {name: index for index, name in enumerate(header) if name in names}
    if repeated := [name for name in places if header.count(name) > 1]:
        raise ValueError(f"{path} has more than one column for the {repeated[0]}")
    for name in header:
        if (match := _IN_RADIANS.fullmatch(name)) and match[1] in names.keys() - places.keys():
            raise ValueError(f"{path} gives the {match[1]} in radians: give degrees")
    table = Table(path, {name: [] for name in places}, [])
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if not any(cells):
                continue
            table.lines.append(header_line + reader.line_num)
            if any(cells[len(header) :]):
                raise table.error(
                    -1, f"there are more cells than columns: quote cells that hold {delimiter!r}"
                )
            for name, place in places.items():
                table.columns[name].append(cells[place] if place < len(cells) else "")
    except csv.Error as error:
        line = header_line + reader.line_num
        raise ValueError(f"{path}, line {line}: {error}; is a quotation mark astray?") from None
    if not table.lines:
        raise ValueError(f"{path} has no rows below its header")
    return table


def _find_header(
    path: Path, lines: Iterator[str], names: Mapping[str, Sequence[str]]
) -> tuple[int, str, list[str]]:
    """The first line that names the first column and another, and the delimiter that splits it."""
    known = {other: name for name, others in names.items() for other in (name, *others)}
    first, *_ = names
    for number, line in enumerate(itertools.islice(lines, _MOST_TITLE_LINES), 1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter))
            bare = [re.sub(r"[\W_]", "", _UNIT.sub("", cell[:99].lower())) for cell in cells]
            header = [known.get(name, name) for name in bare]
            if first in header and len(names.keys() & header) > 1:
                while not header[-1]:
                    header.pop()
                return number, delimiter, header
    others = ", ".join(name for name in names if name != first)
    raise ValueError(f"{path} has no header row that names the column {first} and some of {others}")
