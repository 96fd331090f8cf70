"""Read a Parquet file."""

from pathlib import Path
from typing import Any

import pandas as pd

from histolearn.datasets import limits
from histolearn.extras import import_extra
from histolearn.io.decisions import Decisions
from histolearn.io.formats.json_lines import table_of_records
from histolearn.io.options import Options
from histolearn.io.table import RawTable


def read_parquet(path: Path, options: Options, log: Decisions) -> RawTable:
    """Read the table. An index that pandas stored with it becomes its first columns."""
    parquet = import_extra("pyarrow.parquet", "parquet", log.name)
    with log.parsing("Parquet"):
        about = parquet.read_metadata(path)
        limits.CELLS.check(about.num_rows * about.num_columns, log.name)
        sizes = (about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        limits.UNPACKED.check(sum(sizes), log.name)
        # As a dictionary, a text that repeats is held once.
        texts = [column.path for column in about.schema if column.physical_type == "BYTE_ARRAY"]
        table = parquet.ParquetFile(path, read_dictionary=texts).read()
        limits.UNPACKED.check(sum(map(_spelled_out_size, table.columns)), log.name)
        frame = table.to_pandas()
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        names = [name or "" for name in frame.index.names]
        frame = frame.reset_index(names=names, allow_duplicates=True)
    return table_of_records(frame, "row", log)


def _spelled_out_size(column: Any) -> int:
    if not hasattr(column.type, "index_type"):
        return int(column.nbytes)
    counted = column.value_counts()
    texts, sizes = counted.field("values").to_pylist(), counted.field("counts").to_pylist()
    return sum(len(text or "") * size for text, size in zip(texts, sizes, strict=True))
