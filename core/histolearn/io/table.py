"""The one raw table that every format gives, before its columns have their roles."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pandas as pd
from scipy import sparse

from histolearn.datasets import Dataset
from histolearn.io.cells import HEAD_ROWS, to_number

if TYPE_CHECKING:
    from histolearn.io.layout.samples import Samples

_NAMELESS = re.compile(r"(Unnamed:|column|row) \d+(\.\d+)?")


@dataclass(frozen=True, kw_only=True)
class Roles:
    """What a format or a tool declares about its table. All else needs evidence."""

    tool: str = ""
    transpose: bool | None = None  # whether each column is a sample
    is_usually_in_rows: bool = False  # so the samples are, if nothing shows otherwise
    ids: str | None = None  # the column that names the rows
    label: str | None = None
    groups: str | None = None
    cutoffs: str | None = None  # the column that tells apart several versions of the table
    kinds: Mapping[str, str] = field(default_factory=dict)  # of columns, as in `layout.kinds`
    renamed: Mapping[str, str] = field(default_factory=dict)
    not_bins: Mapping[str, str] = field(default_factory=dict)  # each with the reason
    settles_bins: bool = False  # whether every other number is a count
    has_all_ranks: bool = False  # whether each lineage includes the counts of those below it
    is_pivoted: bool = False  # whether it was made from a long table
    why_no_label: str = "there are no labels."


class Files(Protocol):
    """Images or texts, which become bins once it is known which of them are samples."""

    def to_dataset(self, samples: "Samples") -> Dataset: ...


@dataclass(frozen=True)
class RawTable:
    """Columns by name. `values` is NaN where a cell is empty, or is one of the `words`.

    Where a format declares the bins, they are in `matrix` or `files`, and the columns describe
    their rows.
    """

    names: list[str]
    values: np.ndarray
    words: np.ndarray
    # The place of each row among those first read, by which all the fields below know it.
    rows: np.ndarray
    read_column: Callable[[str], np.ndarray]  # gives its cells as they were typed
    place_of: Callable[[int], str]  # such as "line 7"
    roles: Roles = field(default_factory=Roles)
    matrix: Any = None  # dense or sparse
    bin_names: tuple[str, ...] | None = None  # of the matrix
    files: Files | None = None
    turned: bool = False
    names_before_turning: Sequence[str] = ()
    blank: str = "is empty"  # how a message describes a cell with no value

    @property
    def declares_bins(self) -> bool:
        return self.matrix is not None or self.files is not None

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def position(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.names)}

    @cached_property
    def sample(self) -> slice:
        """Enough rows to judge a column by, from all over the table."""
        return spread(len(self))

    @cached_property
    def gapless(self) -> np.ndarray:
        """Whether each column holds a finite number in every row."""
        with np.errstate(invalid="ignore", over="ignore"):
            return np.isfinite(self.values.sum(axis=0))

    def numbers(self, name: str) -> np.ndarray:
        return self.values[:, self.position[name]]

    def cells(self, name: str) -> np.ndarray:
        """Return a column as it was typed."""
        return self.read_column(name)[self.rows]

    def block(self, names: Sequence[str], rows: slice = slice(None)) -> np.ndarray:
        """Return several columns of numbers, with no copy if they stand side by side."""
        places = list(map(self.position.__getitem__, names))
        if places and places == list(range(places[0], places[-1] + 1)):
            return self.values[rows, places[0] : places[-1] + 1]
        return self.values[rows].T[places].T

    def place(self, row: int) -> str:
        return self.place_of(int(self.rows[row]))

    def cell_place(self, row: int, name: str) -> str:
        return f"{self.place(row)}, {'row' if self.turned else 'column'} {name!r}"

    def take(self, rows: np.ndarray | slice) -> "RawTable":
        if isinstance(rows, np.ndarray) and rows.all():
            return self
        values = np.asfortranarray(self.values[rows])
        return replace(self, values=values, words=self.words[rows], rows=self.rows[rows])


def spread(n_rows: int) -> slice:
    return slice(None, None, max(1, n_rows // HEAD_ROWS))


def is_nameless(name: str) -> bool:
    return _NAMELESS.fullmatch(name) is not None


def table_of_matrix(
    X: Any, bin_names: Sequence[str] | None, columns: Mapping[str, Any], roles: Roles
) -> RawTable:
    """A matrix that is all bins, with any columns that describe its rows."""
    X = sparse.csr_matrix(X, dtype=float) if sparse.issparse(X) else np.asarray(X, dtype=float)
    names = None if bin_names is None else tuple(bin_names)
    return replace(table_of_samples(X.shape[0], columns, roles), matrix=X, bin_names=names)


def table_of_samples(n_samples: int, columns: Mapping[str, Any], roles: Roles) -> RawTable:
    """Columns that describe samples. No row is dropped, as each stands for a sample's bins."""
    cells = {name: np.asarray(column) for name, column in columns.items()}
    frame = pd.DataFrame(cells, index=pd.RangeIndex(n_samples))
    return replace(_parse(frame, lambda row: f"sample {row + 1}", None, None), roles=roles)


def table_of_cells(
    frame: pd.DataFrame,
    where: Callable[[Any], str],
    decimal: str | None = None,
    as_typed: Callable[[int], np.ndarray] | None = None,
) -> RawTable:
    """Read the numbers, and drop empty rows and the empty columns that have no name.

    `where` words a row's place, given its index in the frame. `as_typed` reads a column again as
    text, given its position.
    """
    return _without_blanks(_parse(frame, where, decimal, as_typed))


def _parse(
    frame: pd.DataFrame,
    where: Callable[[Any], str],
    decimal: str | None,
    as_typed: Callable[[int], np.ndarray] | None,
) -> RawTable:
    names = frame.columns.tolist()
    dtypes = frame.dtypes.tolist()
    is_plain = np.array([isinstance(t, np.dtype) and t.kind in "iuf" for t in dtypes], dtype=bool)
    typed = np.flatnonzero(~is_plain)
    text = (frame.iloc[:, typed] if is_plain.any() else frame).to_numpy(object)
    # No column is numbered -1, so each one of text is left as a gap.
    with_gaps = np.where(is_plain, np.arange(len(names)), -1)
    numbered = frame.set_axis(range(len(names)), axis=1)
    numeric = numbered.reindex(columns=with_gaps) if len(typed) else numbered
    values = np.asfortranarray(numeric.to_numpy(float, copy=True))
    words = np.zeros(values.shape, bool, order="F")
    if text.size:
        numbers = _numbers_among(text, decimal)
        values[:, typed] = numbers
        unread = np.isnan(numbers)
        unread[unread] = pd.notna(text[unread])
        words[:, typed] = unread

    texts = {names[i]: column for i, column in zip(typed, text.T, strict=True)}

    def read_column(name: str) -> np.ndarray:
        if name not in texts:
            column = frame[name].to_numpy()
            # As a float, the name 17.10 has become 17.1.
            if column.dtype.kind == "f" and as_typed and (np.floor(column) < column).any():
                column = as_typed(names.index(name))
            texts[name] = column
        return texts[name]

    rows = np.arange(len(frame))
    return RawTable(names, values, words, rows, read_column, lambda row: where(frame.index[row]))


def _numbers_among(text: np.ndarray, decimal: str | None) -> np.ndarray:
    """Read columns of text, at once where they are plain numbers, and not at all if names."""
    if text.shape[1] > len(text) and 10 * len(pd.unique(text[-1])) < text.shape[1]:
        return to_numbers(text, decimal)  # A wide table of counts has few distinct cells.
    numbers = np.full(text.shape, np.nan, order="F")
    doubtful = np.ones(text.shape[1], bool)
    if decimal != ",":
        is_plain = ~np.isnan(to_numbers(text[[0, -1]], decimal)).any(axis=0)
        with suppress(ValueError, TypeError):
            numbers[:, is_plain] = text.compress(is_plain, axis=1).astype(float)
            doubtful = ~is_plain
    rest = np.flatnonzero(doubtful)
    sample = text[spread(len(text))][:, rest]
    has_numbers = ~np.isnan(to_numbers(sample, decimal)).all(axis=0)
    searched = rest[has_numbers | pd.isna(sample).all(axis=0)]
    numbers[:, searched] = to_numbers(text[:, searched], decimal)
    return numbers


def to_numbers(cells: np.ndarray, decimal: str | None) -> np.ndarray:
    """Read an array of cells, with NaN for whatever is not a number."""
    if cells.dtype.kind in "iuf":
        return cells.astype(float)
    codes, distinct = pd.factorize(cells.ravel().astype(object, copy=False))
    numbers = np.full(len(distinct) + 1, np.nan)
    if decimal != "," and pd.api.types.infer_dtype(distinct) == "string":
        # pandas finds the plain numbers quickly, but Python rounds them rightly.
        plain = np.flatnonzero(np.isfinite(pd.to_numeric(distinct, errors="coerce").astype(float)))
        with suppress(ValueError):
            numbers[plain] = distinct[plain].astype(float)
    rest = np.flatnonzero(np.isnan(numbers[:-1]))
    numbers[rest] = [to_number(cell, decimal) for cell in distinct[rest]]
    return numbers[codes].reshape(cells.shape)


def _without_blanks(table: RawTable) -> RawTable:
    gappy = np.flatnonzero(~table.gapless)
    empty = np.isnan(table.values[:, gappy]) & ~table.words[:, gappy]
    unused = [i for i in gappy[empty.all(axis=0)] if is_nameless(table.names[i])]
    rows = ~empty.all(axis=1) | table.gapless.any()
    if unused:
        kept = np.delete(np.arange(len(table.names)), unused)
        names = [table.names[i] for i in kept]
        table = replace(table, names=names, values=table.block(names), words=table.words[:, kept])
    return table.take(rows)
