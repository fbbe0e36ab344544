"""Rows of results as CSV or JSON Lines, written as they come."""

import io
import json
import math
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

FORMATS = ("csv", "jsonl")
# A file name that is not UTF-8 is escaped, so that the rest of the table stays readable.
ENCODING_ERRORS = "backslashreplace"
_OTHER_TABLES = (".xlsx", ".xls", ".ods", ".tsv", ".parquet", ".npy", ".npz", ".gz", ".zip")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
# The csv module would leave a lone carriage return bare, and what other locales split on.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


class RowWriter:
    """Writes rows of str, Path, int, float or None. Round floats first; None and NaN are blank."""

    def __init__(self, stream: TextIO, columns: Sequence[str], row_format: str) -> None:
        self._stream = stream
        self._columns = columns
        self._row_format = row_format

    def write(self, rows: Iterable[Sequence[Any]]) -> None:
        """Write the rows in one piece and flush them, so that Ctrl-C leaves whole rows."""
        if self._row_format == "csv":
            text = "".join(",".join(map(_csv_cell, row)) + "\n" for row in rows)
        else:
            records = (dict(zip(self._columns, map(_json_cell, row), strict=True)) for row in rows)
            text = "".join(json.dumps(record) + "\n" for record in records)
        self._stream.write(text)
        self._stream.flush()


def check_table_name(path: Path) -> None:
    if path.suffix.lower() in _OTHER_TABLES:
        raise ValueError(f"rows are written as .csv or .jsonl, not as {path.suffix}")


def format_of(path: Path | None) -> str:
    """The format that a file's name asks for."""
    is_json = path is not None and path.suffix.lower() in (".jsonl", ".ndjson", ".json")
    return "jsonl" if is_json else "csv"


@contextmanager
def open_rows(
    path: Path | None, columns: Sequence[str], row_format: str | None = None, append: bool = False
) -> Iterator[RowWriter]:
    """Open a table at `path`, or on standard output, and write its header if it has none."""
    row_format = row_format or format_of(path)
    with _open_text(path, append) as stream:
        writer = RowWriter(stream, columns, row_format)
        if row_format == "csv" and not (append and stream.tell()):
            writer.write([columns])
        yield writer


@contextmanager
def _open_text(path: Path | None, append: bool) -> Iterator[TextIO]:
    settings: dict[str, Any] = {"encoding": "utf-8", "errors": ENCODING_ERRORS, "newline": ""}
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(**settings)
        yield sys.stdout
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a" if append else "w", **settings) as stream:
            yield stream


def _csv_cell(value: Any) -> str:
    if isinstance(value, float):
        return str(value) if math.isfinite(value) else ""
    if value is None:
        return ""
    text = str(value)
    if isinstance(value, str | os.PathLike) and text.lstrip(" ").startswith(_FORMULA_STARTS):
        # A spreadsheet would run this as a formula. A path stays a path that opens.
        text = f"'{text}" if isinstance(value, str) else f"./{text}"
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _json_cell(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return os.fspath(value) if isinstance(value, os.PathLike) else value
