"""The formats of single files. Each gives one raw table."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from histolearn.io.decisions import Decisions
from histolearn.io.formats import packed
from histolearn.io.formats.arff import read_arff
from histolearn.io.formats.biom import read_biom
from histolearn.io.formats.delimited import read_delimited
from histolearn.io.formats.json_lines import read_json
from histolearn.io.formats.market import read_market
from histolearn.io.formats.matlab import read_matlab
from histolearn.io.formats.numpy_files import read_npy, read_npz
from histolearn.io.formats.parquet import read_parquet
from histolearn.io.formats.single_cells import read_h5, read_h5ad
from histolearn.io.formats.svmlight import looks_like_svmlight, read_svmlight
from histolearn.io.formats.workbook import read_workbook
from histolearn.io.formats.workbook import sheet_names as sheet_names
from histolearn.io.options import OF_CELLS, Options
from histolearn.io.table import RawTable

Source = TypeVar("Source")


@dataclass(frozen=True)
class Format(Generic[Source]):
    """A kind of file or folder. `options` are the keywords that it takes beyond the usual ones."""

    label: str
    suffixes: tuple[str, ...]
    hint: str
    read: Callable[[Source, Options, Decisions], RawTable]
    options: tuple[str, ...] = ()


_OF_SHEETS = ("header", "skip", "decimal", *OF_CELLS)
_OF_ARRAYS = ("variable", "columns", "side")
CSV = Format(
    "CSV",
    (".csv", ".tsv", ".tab", ".txt", ".dat", ".data"),
    "A column per bin or one of text; samples in columns; or a row for each sample and bin. Any "
    "extension will do, and it may be compressed (.gz, .bz2, .xz, .zip).",
    read_delimited,
    ("separator", "quotes", "encoding", *_OF_SHEETS),
)
WORKBOOK = Format(
    "Workbook",
    (".xlsx", ".xlsm", ".xls", ".ods"),
    "A sheet laid out like the CSV.",
    read_workbook,
    ("sheet", *_OF_SHEETS),
)
JSON = Format(
    "JSON lines",
    (".jsonl", ".ndjson", ".json"),
    "An object for each sample.",
    read_json,
    ("encoding", *OF_CELLS),
)
MARKET = Format(
    "Matrix Market", (".mtx",), "A matrix; its labels go in a second file.", read_market
)
SVMLIGHT = Format(
    "svmlight",
    (".svm", ".svmlight", ".libsvm"),
    "A line per sample: its label, then index:value or word:value pairs.",
    read_svmlight,
    ("zero_based", "encoding"),
)
ARFF = Format(
    "ARFF",
    (".arff",),
    "Dense or sparse rows, with one class attribute.",
    read_arff,
    ("encoding", *OF_CELLS),
)
FORMATS: tuple[Format[Path], ...] = (
    CSV,
    WORKBOOK,
    Format("Parquet", (".parquet", ".pq"), "A table like the CSV.", read_parquet, OF_CELLS),
    JSON,
    Format("MATLAB", (".mat",), "A matrix and a vector of labels.", read_matlab, _OF_ARRAYS),
    Format("NumPy", (".npz",), "As from np.savez(file, X=X, y=y).", read_npz, _OF_ARRAYS),
    Format("NumPy array", (".npy",), "A matrix; its labels go in a second.", read_npy, _OF_ARRAYS),
    MARKET,
    Format("BIOM", (".biom", ".qza"), "Counts of microbes, also from QIIME 2.", read_biom),
    Format("AnnData", (".h5ad",), "Counts, with the labels in obs.", read_h5ad, ("variable",)),
    Format("10x", (".h5",), "Cell Ranger's matrix; the labels go in a second file.", read_h5),
    SVMLIGHT,
    ARFF,
)
_HEAD_BYTES = 100_000
_NO_TEXT = {
    b"%PDF-": "a PDF document, not a table or plain text",
    b"PK\x03\x04": "a zip archive (.xlsx, .ods, .npz or .zip). Give it the right extension",
    b"MATLAB ": "a MATLAB file. Give it the extension .mat",
    b"\xd0\xcf\x11\xe0": "an old Excel workbook. Give it the extension .xls",
    b"\x89HDF": "an HDF5 file (.biom, .h5ad, .h5 or .mat). Give it the right extension",
    b"PAR1\x15": "a Parquet file. Give it the extension .parquet",
    b"\x93NUMPY": "a NumPy array. Give it the extension .npy",
}


def check_is_text(head: bytes, log: Decisions) -> None:
    for signature, kind in _NO_TEXT.items():
        if head.startswith(signature):
            raise log.error(f"this is {kind}.")


def format_of(path: Path, name: str, log: Decisions) -> Format[Path]:
    """Go by the extension of `name`. Where that says no more than "text", go by the first lines."""
    name = name.lower()
    suffix = Path(Path(name).stem if name.endswith(packed.SUFFIXES) else name).suffix
    head = packed.head_of(path, _HEAD_BYTES)
    # Many instruments and pipelines call their tab-separated text .xls.
    if suffix == ".xls" and not head.startswith((b"PK", b"\xd0\xcf")):
        if head.lstrip().startswith(b"<"):
            raise log.error("this is a web page or XML. Open it, and save it as .xlsx.")
        return CSV
    for entry in FORMATS:
        if suffix in entry.suffixes and entry is not CSV:
            return entry
    check_is_text(head, log)
    if re.match(rb'\s*\[?\s*\{\s*"', head):
        return JSON
    if head.startswith(b"%%MatrixMarket"):
        return MARKET
    if re.search(rb"^@relation\s", head, re.IGNORECASE | re.MULTILINE):
        return ARFF
    if suffix not in (".csv", ".tsv", ".tab") and looks_like_svmlight(head):
        return SVMLIGHT
    return CSV
