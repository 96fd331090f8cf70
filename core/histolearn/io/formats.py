"""The table of formats, and the function that picks from it."""

import inspect
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from histolearn.datasets import Dataset, Guess, limits
from histolearn.io import packed
from histolearn.io.arff import read_arff
from histolearn.io.biom import read_biom
from histolearn.io.by_name import label_by_name
from histolearn.io.decisions import NONE, Decisions
from histolearn.io.delimited import read_delimited
from histolearn.io.errors import ChoiceError, ReadError, listing
from histolearn.io.folder import IMAGE_SUFFIXES, holds_texts, listed, table_among
from histolearn.io.grid import Grid, Roles
from histolearn.io.images import read_image_set
from histolearn.io.market import read_market
from histolearn.io.matlab import read_matlab
from histolearn.io.matrix import Matrix, read_matrix
from histolearn.io.metadata import Metadata
from histolearn.io.npz import read_npz
from histolearn.io.parquet import read_parquet
from histolearn.io.svmlight import looks_like_svmlight, read_svmlight
from histolearn.io.table import read_grid, settled
from histolearn.io.texts import read_texts
from histolearn.io.workbook import read_workbook


@dataclass(frozen=True)
class Format:
    """A kind of file: its name, its extensions, the layout expected, and its reader.

    The reader of a table returns a `Grid`, and names only the options that it needs itself.
    """

    label: str
    suffixes: tuple[str, ...]
    hint: str
    read: Callable[..., Dataset | Grid | Matrix]


IMAGES = Format("Images", (".zip",), "A folder or zip with a sub-folder per class.", read_image_set)
TEXTS = Format("Texts", (".zip",), "A folder or zip with a sub-folder per class.", read_texts)
CSV = Format(
    "CSV",
    (".csv", ".tsv", ".tab", ".txt", ".dat", ".data"),
    "A label column, and a column per bin or one of text. Any extension will do, and it may be "
    "compressed (.gz, .bz2, .xz, .zip).",
    read_delimited,
)
ARFF = Format("ARFF", (".arff",), "Dense or sparse rows, with one class attribute.", read_arff)
MARKET = Format(
    "Matrix Market", (".mtx",), "A matrix; its labels go in a second file.", read_market
)
SVMLIGHT = Format(
    "svmlight",
    (".svm", ".svmlight", ".libsvm"),
    "A line per sample: its label, then index:value or word:value pairs.",
    read_svmlight,
)
FORMATS = (
    CSV,
    Format(
        "Workbook",
        (".xlsx", ".xlsm", ".xls", ".ods"),
        "A sheet laid out like the CSV.",
        read_workbook,
    ),
    Format("Parquet", (".parquet", ".pq"), "A table laid out like the CSV.", read_parquet),
    Format("MATLAB", (".mat",), "A matrix and a vector of labels, such as X and y.", read_matlab),
    Format("NumPy", (".npz",), "A matrix and its labels: np.savez(file, X=X, y=y).", read_npz),
    MARKET,
    Format("BIOM", (".biom",), "Counts, with labels in the file or in a second one.", read_biom),
    SVMLIGHT,
    ARFF,
    IMAGES,
    TEXTS,
)
_SUFFIXES = {suffix for entry in FORMATS for suffix in entry.suffixes}.union(packed.SUFFIXES)
_HEAD_BYTES = 100_000
# The options that go with labels from a second table, or from the samples' names.
_BY_NAME = ("label", "groups", "label_pattern", "labelled", "empty")
READER_OPTIONS = frozenset(
    {"metadata", *Roles.__annotations__}.union(
        *(inspect.signature(entry.read).parameters for entry in FORMATS)
    )
)


def read_dataset(
    path: str | os.PathLike[str], label: str | int | None = None, **overrides: Any
) -> Dataset:
    """Read labelled samples from a table, an array file, or a folder or zip of images.

    Parameters
    ----------
    path : path-like
        The file or folder. The extension gives the format.
    label : str or int, optional
        The column (by name, or by position from 0) or variable that holds the classes.
    **overrides
        A value for any of the result's ``guesses``, such as ``columns`` or ``sheet``, and:

        - ``metadata``: a second table or sheet, with `label` and ``groups``; joined by name.
        - ``groups``, ``ids``: the columns that hold each sample's group and its name.
        - ``cut``: how many classes to make of a label that is a measurement.
        - ``transpose``: true if each column is a sample.
        - ``label_pattern``: a regular expression that finds the class in a sample's name.
        - ``empty``: "zero" or "drop", for an empty cell; "error" is the default.
        - ``exclude``: the columns to leave out.
        - ``labelled``: false for new samples, whose ``y`` is None.

        ``progress`` is always accepted, and is called while images are read.

    Returns
    -------
    Dataset
        Its ``notes`` say what was decided and left out. X is sparse if the file is, or is text.

    Raises
    ------
    ChoiceError
        If the file can be read in several ways.
    ValueError
        If the file is missing, damaged or too large, or a keyword does not apply to it.

    Examples
    --------
    >>> read_dataset("assets/sample-counts.csv").guesses["label"].value
    'habitat'
    """
    return read_expecting(path, {"label": label, **overrides})


def read_expecting(
    path: str | os.PathLike[str], options: Mapping[str, object], bins: Sequence[str] | None = None
) -> Dataset:
    """Read as `read_dataset` does. The names of a model's `bins` settle a table's layout."""
    path = Path(path).expanduser()
    try:
        given = {k: v for k, v in options.items() if v is not None}
        with _opened(path) as (contents, entry):
            dataset = _read(contents, entry, {k: given[k] for k in given if k != "cut"}, bins)
        dataset = settled(dataset, given.get("cut"), given)
        return replace(dataset, options={k: v for k, v in given.items() if k != "progress"})
    except OSError as error:
        raise _unreadable(path, error) from error
    except ValueError as error:
        vars(error).setdefault("guesses", {})
        raise


def _read(path: Path, entry: Format, given: dict[str, Any], bins: Sequence[str] | None) -> Dataset:
    """Give the reader the options that it names, and the roles stage the rest."""
    signature = inspect.signature(entry.read)
    own = [name for name in signature.parameters if name != "path"]
    shared = ["metadata", *Roles.__annotations__]
    has_metadata = given.get("metadata", NONE) != NONE
    is_by_name = has_metadata or given.get("label_pattern", NONE) != NONE
    if signature.return_annotation is Dataset:
        shared = ["metadata", *_BY_NAME] if is_by_name else ["metadata", "label_pattern"]
    for name in given:
        if name not in (*own, *shared, "progress"):
            raise ReadError(
                f"{path.name}: the option {name!r} does not apply. "
                f"This format takes {listing(dict.fromkeys(own + shared), most=20)}."
            )
    roles = {name: given[name] for name in shared if name in given and name != "metadata"}
    metadata = None
    if has_metadata:
        metadata, given = _read_metadata(path, entry, given)
    options = {name: given[name] for name in own if name in given}
    if is_by_name:
        read = _read_unlabelled(path, entry, options, roles)
    else:
        read = entry.read(path, **options)
    log = Decisions(path) if isinstance(read, Dataset) else read.log
    log.expected_bins = bins
    sheet = log.guesses.get("sheet")
    others = [name for name in sheet.choices if name != sheet.value] if sheet else []
    if has_metadata or others:
        source = os.fspath(given.get("metadata", NONE))
        log.guesses["metadata"] = Guess(source, tuple(dict.fromkeys([NONE, *others, source])))
    if isinstance(read, Grid):
        return read_grid(read, cast(Roles, roles), metadata)
    if isinstance(read, Matrix):
        if metadata is None and read.metadata is not None and roles.get("labelled", True):
            metadata, is_by_name = Metadata.of(read.metadata, "the file's table of samples"), True
        left = {name: roles[name] for name in roles if name not in own or name == "labelled"}
        if is_by_name:
            left = {name: left[name] for name in left if name not in _BY_NAME}
            left["labelled"] = False
            if metadata is not None and not read.oriented and "transpose" not in given:
                left["transpose"] = read.X.shape[0] != len(metadata.table) == read.X.shape[1]
        read, log = read_matrix(read, cast(Roles, left)), Decisions(path)
    return label_by_name(read, log, cast(Roles, roles), metadata) if is_by_name else read


def _read_unlabelled(
    path: Path, entry: Format, options: dict[str, Any], roles: dict[str, Any]
) -> Dataset | Grid | Matrix:
    """Read samples whose labels or groups are to come from their names."""
    options = {name: value for name, value in options.items() if name not in ("label", "groups")}
    if "labelled" not in inspect.signature(entry.read).parameters:
        return entry.read(path, **options)
    if "groups" in roles and not {"label", "label_pattern"} & roles.keys():
        with suppress(ChoiceError):  # The sub-folders may hold the classes.
            return entry.read(path, **options)
    read = entry.read(path, **options | {"labelled": False})
    if not isinstance(read, Dataset):
        read.log.guesses.pop("labelled", None)
    return read


def _read_metadata(
    path: Path, entry: Format, given: dict[str, Any]
) -> tuple[Metadata, dict[str, Any]]:
    """Read the second file or sheet. Of two sheets, the other one then holds the samples."""
    source = Path(given["metadata"]).expanduser()
    is_itself = source.is_file() and source.samefile(path)
    if entry.read is read_workbook and (is_itself or not source.is_file()):
        sheet = str(given["metadata"])
        try:
            grid = read_workbook(path, sheet=sheet, decimal=".")
        except ChoiceError as error:
            doubt = f"there is no file or sheet {sheet!r}."
            choices = error.choices
            if is_itself:
                doubt = "for labels in the same workbook, name their sheet, not the file."
                choices = tuple(name for name in choices[::-1] if name != given.get("sheet"))
            raise Decisions(path).ask(doubt, "metadata", choices) from None
        sheets = grid.log.guesses["sheet"]
        others = [name for name in sheets.choices if name != sheets.value]
        if len(others) == 1:
            given = {"sheet": others[0]} | given
        return Metadata.of(grid, f"the sheet {sheets.value!r}"), given
    return read_metadata_file(source), given


def read_metadata_file(source: Path) -> Metadata:
    """Read the cells of a table in any format, and give them no roles."""
    try:
        with _opened(source) as (contents, kind):
            parameters = inspect.signature(kind.read).parameters
            # Its numbers are only names, so the decimal mark needs no asking.
            options = {"decimal": ".", "labelled": False}
            read = None
            if kind not in (IMAGES, TEXTS):
                read = kind.read(contents, **{n: options[n] for n in options if n in parameters})
    except OSError as error:
        raise _unreadable(source, error) from error
    except ChoiceError as error:
        # The options are those of the first file, and cannot settle this one.
        raise ReadError(f"{error.args[0]} Save the table of samples alone, as CSV.") from None
    except ReadError as error:
        error.guesses = {}
        raise
    if not isinstance(read, Grid):
        raise ReadError(f"{source.name}: the labels must be in a table, such as a CSV file.")
    return Metadata.of(read, source.name)


def _unreadable(path: Path, error: OSError) -> ReadError:
    cause = error.strerror or "it is damaged"
    return ReadError(f"{path.name} cannot be read: {cause}. Check the file's path.")


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Path, Format]]:
    """Yield what is to be read, unpacked if need be, and its format."""
    with ExitStack() as stack:
        name = path.name.lower()
        if not path.is_dir():
            _check_size(path)
        if path.is_dir() or name.endswith(".zip"):
            log = Decisions(path)
            entries = stack.enter_context(listed(path, log))
            table = None if path.is_dir() else table_among(entries, _SUFFIXES, log)
            if table is None:
                yield path, TEXTS if holds_texts(entries) else IMAGES
                return
            path, name = stack.enter_context(packed.unpacked(path, table.open)), table.name.lower()
        if open_contents := packed.decompressor(path):
            path = stack.enter_context(packed.unpacked(path, open_contents))
        if name.endswith(packed.SUFFIXES):
            name = Path(name).stem
        yield path, _format_of(path, Path(name).suffix)


def _check_size(path: Path) -> None:
    size = path.stat().st_size
    if size == 0:
        raise ValueError(f"{path.name}: the file is empty. Save or copy it again.")
    limits.BYTES.check(size, path.name)


def _format_of(path: Path, suffix: str) -> Format:
    """Go by the extension. Where that says no more than "text", go by the first lines."""
    if suffix in IMAGE_SUFFIXES:
        return IMAGES
    head = packed.head_of(path, _HEAD_BYTES)
    # Many instruments and pipelines call their tab-separated text .xls.
    if suffix == ".xls" and not head.startswith((b"PK", b"\xd0\xcf")):
        if head.lstrip().startswith(b"<"):
            raise Decisions(path).error("this is a web page or XML. Open it, and save it as .xlsx.")
        return CSV
    for entry in FORMATS:
        if suffix in entry.suffixes and entry not in (CSV, IMAGES, TEXTS):
            return entry
    if re.match(rb'\s*\[?\s*\{\s*"', head):
        raise Decisions(path).error("this is JSON. Save it as CSV, or name a BIOM table .biom.")
    if head.startswith(b"%%MatrixMarket"):
        return MARKET
    if re.search(rb"^@relation\s", head, re.IGNORECASE | re.MULTILINE):
        return ARFF
    if suffix not in (".csv", ".tsv", ".tab") and looks_like_svmlight(path):
        return SVMLIGHT
    return CSV
