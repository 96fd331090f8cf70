"""Read a Matrix Market file, which holds numbers and nothing else."""

from io import BytesIO
from pathlib import Path
from typing import Any

from scipy.io import mminfo, mmread

from histolearn.datasets import limits
from histolearn.io.decisions import Decisions
from histolearn.io.encoding import as_utf8
from histolearn.io.options import Options
from histolearn.io.table import RawTable, Roles, table_of_matrix

_SHORTEST_ENTRY = len("1 1\n")


def read_market(path: Path, options: Options, log: Decisions) -> RawTable:
    """The file does not say which way the samples run."""
    return table_of_matrix(matrix_in(path.read_bytes(), log), None, {}, Roles())


def matrix_in(contents: bytes, log: Decisions) -> Any:
    data = as_utf8(contents, Decisions(log.name))
    with log.parsing("Matrix Market"):
        n_rows, n_columns, n_entries, layout, field, _ = mminfo(BytesIO(data))
        # SciPy sets room aside for all that the header declares.
        least_size = n_entries * _SHORTEST_ENTRY if layout == "coordinate" else n_entries // 2
        if least_size > len(data):
            raise log.error(f"it declares {n_entries:,} entries, and is cut off. Copy it again.")
        limits.check_sparse(n_entries, (n_rows, n_columns), log.name)
        if field == "complex":
            raise log.error("the numbers are complex. Save real ones.")
        return mmread(BytesIO(data))
