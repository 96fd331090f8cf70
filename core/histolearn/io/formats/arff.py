"""Read Weka's ARFF files.

No library reads them all. SciPy's reader takes neither sparse rows nor strings. liac-arff, which
scikit-learn uses, refuses dates, ranges and rows with weights or comments, and silently cuts a
fraction in an integer attribute to a whole number.
"""

import re
from array import array
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from histolearn.datasets import limits
from histolearn.io.cells import SURE_LABELS, column_names
from histolearn.io.decisions import Decisions
from histolearn.io.encoding import as_utf8
from histolearn.io.errors import listing
from histolearn.io.options import Options
from histolearn.io.table import RawTable, Roles, table_of_cells, table_of_matrix

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.I)
_CELL = re.compile(rf"(?:^|,)\s*((?:\d+\s+)?(?:{_QUOTED})|[^,]*)")
# A quotation mark opens a value only at the start of one, so that "it's" hides no comment.
_UP_TO_COMMENT = re.compile(rf"(?:(?<![^\s,{{])(?:{_QUOTED})|[^%])*+")
_NUMERIC = ("numeric", "real", "integer")
_Lines = list[tuple[int, str]]


def read_arff(path: Path, options: Options, log: Decisions) -> RawTable:
    """Read dense or sparse rows. The label is the attribute 'class', or the last nominal one."""
    source = as_utf8(path.read_bytes(), log, options.encoding).decode()
    numbered = enumerate(map(_without_comment, source.split("\n")), 1)
    lines = [(number, line) for number, line in numbered if line]
    start = next((i for i, (_, line) in enumerate(lines) if line[:5].lower() == "@data"), 0)
    found = [match for _, line in lines[:start] if (match := _ATTRIBUTE.match(line))]
    rows = lines[start + 1 :]
    if not found or not rows:
        raise log.error("@attribute lines or rows below @data are missing. Is the file cut off?")
    names = column_names([_unquote(match[1]) or "?" for match in found], len(found))
    types = dict(zip(names, (match[2] for match in found), strict=True))
    levels = {n: _split(t[1 : t.rfind("}")]) for n, t in types.items() if t.startswith("{")}
    numeric = [name for name in names if types[name].lower().startswith(_NUMERIC)]
    flags = [name for name in levels if levels[name] == ["0", "1"]]

    label = options.label
    if isinstance(label, int) and -len(names) <= label < len(names):
        label = names[label]
    labelled = options.wants_labels and not options.has_metadata
    if label is None:
        named = [name for name in names if name.casefold().strip("@") in SURE_LABELS]
        likely = [name for name in named if name in levels] or list(levels)
        several = re.search(r"-C\s+-?([2-9]|\d\d)", lines[0][1]) or (likely == flags and flags[1:])
        if several and labelled:
            raise log.error(
                "this looks like multi-label data. Set label to the one attribute to learn."
            )
        if len(likely) == 1:
            label = likely[0]
    if rows[0][1].startswith("{"):
        if labelled:
            label = log.pick("label", label, names, None, "no attribute is clearly the label.")
            log.notes.append(f"The label is the attribute {label!r}.")
        bins = [name for name in numeric + flags if name != label]
        if others := set(names) - {label, *bins}:
            log.notes.append(f"Columns left out: {listing(sorted(others))}.")
        target = str(label) if labelled else None
        # A value that a sparse row omits is 0, or the first of a nominal attribute's.
        X, y = _sparse_rows(rows, names, bins, target, levels.get(target or "", ["0"])[0], log)
        limits.check_sparse(X.nnz, X.shape, log.name)
        columns = {} if target is None else {target: y}
        return table_of_matrix(X, bins, columns, Roles(transpose=False, label=target))

    limits.CELLS.check(len(rows) * len(names), log.name)
    cells = []
    for number, line in rows:
        row = _split(line)
        if not any(row[len(names) :]):  # Weka allows a comma at the end.
            del row[len(names) :]
        if len(row) != len(names):
            raise log.error(
                f"line {number} has {len(row)} cells instead of {len(names)}. "
                "Mend or remove the line."
            )
        cells.append(row)
    frame = pd.DataFrame(cells, index=[number for number, _ in rows], columns=names, dtype=object)
    frame = frame.where(frame != "?")
    declared = label if isinstance(label, str) else None
    kinds = {name: "nominal" for name in levels if name not in flags}
    roles = Roles(transpose=False, label=declared, kinds=kinds)
    return replace(table_of_cells(frame, "line {}".format), roles=roles)


def _without_comment(line: str) -> str:
    if "%" in line and (match := _UP_TO_COMMENT.match(line)):
        line = match[0]
    return line.strip()


def _unquote(cell: str) -> str:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", lambda match: " " if match[1] in "nrt" else match[1], cell[1:-1])
    return cell


def _split(line: str) -> list[str]:
    if "'" in line or '"' in line:
        return [_unquote(cell) for cell in _CELL.findall(line)]
    return [cell.strip() for cell in line.split("," if "," in line else None)]


def _sparse_rows(
    rows: _Lines, names: list[str], bins: list[str], label: str | None, default: str, log: Decisions
) -> tuple[sparse.csr_matrix, list[str]]:
    slot_of = {name: slot for slot, name in enumerate(bins)}
    values, slots, ends, labels = array("d"), array("q"), [0], []
    for number, line in rows:
        if not line.startswith("{") or "}" not in line:
            raise log.error(f"line {number} is not a whole {{…}} row. Is the file cut off?")
        labels.append(default)
        for pair in filter(None, _CELL.findall(line[1 : line.rfind("}")])):
            try:
                index, value = pair.split(None, 1)
                name = names[int(index)]
                if name == label:
                    labels[-1] = _unquote(value)
                elif name in slot_of:
                    values.append(float(value))
                    slots.append(slot_of[name])
            except (ValueError, IndexError):
                raise log.error(
                    f"line {number} holds {pair[:40]!r}. Write a column's index, then a number."
                ) from None
        if labels[-1] in ("?", ""):
            raise log.error(f"line {number} has no label. Add one or remove the line.")
        ends.append(len(values))
    parts = (np.asarray(values), np.asarray(slots), ends)
    return sparse.csr_matrix(parts, shape=(len(rows), len(bins))), labels
