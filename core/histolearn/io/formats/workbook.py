"""Read a sheet of an Excel or OpenDocument workbook."""

import fnmatch
import re
import zipfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas as pd
from python_calamine import SheetVisibleEnum

from histolearn.datasets import limits
from histolearn.io.cells import HEAD_ROWS, column_names, looks_numeric
from histolearn.io.decisions import Decisions
from histolearn.io.formats.delimited import find_decimal
from histolearn.io.formats.header import find_start, rows_to_skip
from histolearn.io.formats.packed import is_zip
from histolearn.io.options import Options
from histolearn.io.table import RawTable, table_of_cells

# calamine gives no value for a cell in error.
_BLANK = "is empty or shows an error, such as #DIV/0!"
_SHEET_FILE = re.compile(r"xl/worksheets/.*\.xml|content\.xml")
_ERROR_CELL = re.compile(rb' t="e"|value-type="error"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d+)"[^>/]*>')

_MOST_EMPTY_CELLS = 5_000_000


def sheet_names(path: Path, log: Decisions) -> list[str]:
    with log.parsing("Excel or OpenDocument"), pd.ExcelFile(path, engine="calamine") as book:
        return list(map(str, book.sheet_names))


def read_workbook(path: Path, options: Options, log: Decisions) -> RawTable:
    """Read one sheet. A formula gives its last saved value."""
    with log.parsing("Excel or OpenDocument"):
        if is_zip(path):
            _check_size(path, log)
        with pd.ExcelFile(path, engine="calamine") as book:
            names = book.sheet_names
            tables = _visible_tables(book) or names[:1]
            guess = tables[0] if len(tables) == 1 else None
            sheet = log.pick(
                "sheet",
                options.sheet,
                dict.fromkeys([*tables, *names]),
                guess,
                "several sheets hold a table.",
            )
            rows = _rows(book, sheet)
    if not rows:
        raise log.error(f"the sheet {sheet!r} is empty. Pick another.")
    if len(names) > 1:
        log.notes.append(f"Read the sheet {sheet!r}, one of {len(names)}.")
    numbers, cells = list(rows), list(rows.values())
    head = [
        ["" if cell is None else str(cell) for cell in row]
        for row in cells[: rows_to_skip(options) + HEAD_ROWS]
    ]
    start, titles = find_start(head, options, log)
    frame = pd.DataFrame(cells[start:], index=numbers[start:])
    frame = frame.reindex(columns=range(max(frame.shape[1], len(titles or ()))))
    frame.columns = column_names(titles, frame.shape[1])
    typed = [c for row in cells[start : start + HEAD_ROWS] for c in row if isinstance(c, str)]
    decimal = options.decimal
    if decimal is not None or any(map(looks_numeric, typed)):
        decimal = find_decimal([typed], ";", log, decimal)
    if str(options.empty).lower() == "zero" and _may_show_errors(path):
        log.notes.append(
            "Any cell that shows an error, such as #DIV/0!, counts as empty, and so as 0."
        )
    return replace(table_of_cells(frame, "row {}".format, decimal), blank=_BLANK)


def _check_size(path: Path, log: Decisions) -> None:
    """calamine fills the rectangle up to the farthest cell, and ends the process if it cannot."""
    limits.check_archive(path)
    with zipfile.ZipFile(path) as archive:
        for member in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
            cells = _FILLED_CELL.findall(archive.read(member))
            if not cells:
                continue
            lowest = max(cells, key=lambda cell: int(cell[1]))
            rightmost = max(cells, key=lambda cell: _column_number(cell[0]))
            height, width = int(lowest[1]), _column_number(rightmost[0])
            # Each empty row costs as much as some cells do.
            if height * max(width, 20) > 100 * len(cells) + _MOST_EMPTY_CELLS:
                stray = b"".join(lowest if height > len(cells) else rightmost).decode()
                raise log.error(
                    f"a sheet reaches to the cell {stray}, and is nearly empty. Delete the stray "
                    "cells far from the table, or copy the table to a new workbook."
                )
            limits.CELLS.check(height * width, path.name)


def _may_show_errors(path: Path) -> bool:
    """calamine does not tell errors from empty cells, and an .xls file cannot be searched."""
    if not is_zip(path):
        return True
    with zipfile.ZipFile(path) as archive:
        sheets = (name for name in archive.namelist() if _SHEET_FILE.fullmatch(name))
        return any(_ERROR_CELL.search(archive.read(name)) for name in sheets)


@cache
def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**i for i, letter in enumerate(reversed(letters)))


def _visible_tables(book: pd.ExcelFile) -> list[str]:
    """Name the sheets that are not hidden, and begin with several rows of several cells."""
    shown = {s.name for s in book.book.sheets_metadata if s.visible == SheetVisibleEnum.Visible}
    tables = []
    for name in book.sheet_names:
        if name in shown:
            rows = _rows(book, name, most=50).values()
            if sum(len(row) - row.count(None) > 1 for row in rows) > 1:
                tables.append(name)
    return tables


def _rows(book: pd.ExcelFile, sheet: str, most: int | None = None) -> dict[int, list[object]]:
    """Return the rows that are not blank, by number. An empty cell is None."""
    frame = pd.read_excel(book, sheet, header=None, nrows=most, dtype=object, na_filter=False)
    rows = {}
    for number, row in enumerate(frame.to_numpy().tolist(), 1):
        cells = [(cell.strip() or None) if isinstance(cell, str) else cell for cell in row]
        while cells and cells[-1] is None:
            cells.pop()
        if cells:
            rows[number] = cells
    return rows
