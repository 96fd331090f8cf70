"""Read a Parquet file."""

from pathlib import Path

import pandas as pd

from histolearn.datasets import limits
from histolearn.extras import import_extra
from histolearn.io.cells import column_names
from histolearn.io.decisions import Decisions
from histolearn.io.grid import Grid


def read_parquet(path: Path) -> Grid:
    """Read the table. An index that pandas stored with it becomes its first columns."""
    log = Decisions(path)
    parquet = import_extra("pyarrow.parquet", "parquet", log.name)
    with log.parsing("Parquet"), parquet.ParquetFile(path) as file:
        about = file.metadata
        limits.CELLS.check(about.num_rows * about.num_columns, log.name)
        sizes = (about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        limits.UNPACKED.check(sum(sizes), log.name)
        nested = [field.name for field in file.schema_arrow if field.type.num_fields]
        frame = file.read().to_pandas()
    if nested:
        raise log.error(
            f"the column {nested[0]!r} holds lists or records. Save each bin as a column."
        )
    if frame.empty:
        raise log.error("there are no samples.")
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        names = [name or "" for name in frame.index.names]
        frame = frame.reset_index(names=names, allow_duplicates=True)
    frame.columns = column_names([str(name) for name in frame.columns], frame.shape[1])
    frame.index = pd.RangeIndex(1, len(frame) + 1)
    for name, dtype in frame.dtypes.items():
        if isinstance(dtype, pd.api.extensions.ExtensionDtype):  # categories, nullable numbers
            frame[name] = frame[name].to_numpy(object, na_value=None)
    return Grid(frame, log, "row {}".format)
