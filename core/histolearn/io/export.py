"""Tables as text that is safe to open in a spreadsheet."""

import csv
import io
import re
from typing import Any

import numpy as np
import pandas as pd

_GUARD = re.compile(r"^'(?=\s*[=+@-])")


def unguarded(text: str) -> str:
    """A cell as it was before `table_csv` kept it from being run as a formula."""
    return _GUARD.sub("", text)


def _cell(value: Any) -> Any:
    if isinstance(value, np.ndarray | list | tuple):
        value = " ".join(map(str, value))
    if pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if pd.api.types.is_number(value):
        return value
    text = str(value)
    is_formula = text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if is_formula else text


def table_csv(frame: pd.DataFrame) -> str:
    """Return a table as CSV, with its index if that has a name.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, in the header
    too. Numbers stay numbers, and an array in a cell is joined by spaces.

    Examples
    --------
    >>> table_csv(pd.DataFrame({"name": ["=1+1"], "gain": [-2]})).splitlines()
    ['name,gain', "'=1+1,-2"]
    """
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    out = io.StringIO()
    rows = frame.columns, *frame.itertuples(index=False, name=None)
    csv.writer(out).writerows(map(_cell, row) for row in rows)
    return out.getvalue()
