"""Read JSON with an object for each sample: one on each line, or all in a list."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from histolearn.datasets import limits
from histolearn.io.cells import column_names
from histolearn.io.decisions import Decisions
from histolearn.io.encoding import as_utf8
from histolearn.io.options import Options
from histolearn.io.table import RawTable, table_of_cells


def read_json(path: Path, options: Options, log: Decisions) -> RawTable:
    data = as_utf8(path.read_bytes(), log, options.encoding).strip()
    records = []
    for number, line in enumerate([data] if data.startswith(b"[") else data.split(b"\n"), 1):
        try:
            parsed = json.loads(line) if line.strip() else []
        except (ValueError, RecursionError):
            raise log.error(
                f"line {number} is not a whole JSON object. Give an object for each sample, one on "
                "each line or all in a list. Name a BIOM table .biom."
            ) from None
        records += parsed if isinstance(parsed, list) else [parsed]
    if not all(isinstance(record, dict) for record in records):
        raise log.error('each sample must be a JSON object, such as {"text": …, "label": …}.')
    limits.CELLS.check(len(records) * len(set().union(*records)), log.name)
    return table_of_records(pd.json_normalize(records), "object", log)


def table_of_records(frame: pd.DataFrame, noun: str, log: Decisions) -> RawTable:
    """A column of equally long lists becomes a column for each of their places."""
    if frame.empty:
        raise log.error("there are no samples.")
    frame = frame.set_axis(column_names(list(map(str, frame.columns)), frame.shape[1]), axis=1)
    columns = {}
    for name, column in frame.items():
        is_plain = isinstance(column.dtype, np.dtype) and column.dtype != object
        cells = column.to_numpy() if is_plain else column.to_numpy(object, na_value=None)
        if is_plain or not any(isinstance(cell, list | dict | np.ndarray) for cell in cells):
            columns[name] = cells
            continue
        try:
            numbers = np.array(cells.tolist(), dtype=float).reshape(len(cells), -1)
        except (ValueError, TypeError):
            log.notes.append(f"Left out {name!r}, which holds lists that are no rows of numbers.")
        else:
            columns |= {f"{name}{place}": part for place, part in enumerate(numbers.T, 1)}
    return table_of_cells(pd.DataFrame(columns), lambda row: f"{noun} {row + 1}")
