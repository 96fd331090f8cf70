"""What is known of the samples besides their bins, and the checks that end every reading."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from histolearn.datasets import Dataset
from histolearn.io.cells import as_names, tidy_labels
from histolearn.io.decisions import Decisions
from histolearn.io.errors import listing
from histolearn.io.options import Options
from histolearn.io.table import RawTable

_CORNER_ROWS, _CORNER_BINS = 4, 3  # the bins are shown at either end


@dataclass(frozen=True)
class Samples:
    rows: np.ndarray  # of the table
    ids: tuple[str, ...] | None
    y: np.ndarray | None
    groups: np.ndarray | None
    about: pd.DataFrame

    def take(self, is_kept: np.ndarray) -> "Samples":
        if is_kept.all():
            return self
        return Samples(
            self.rows[is_kept],
            None if self.ids is None else tuple(np.array(self.ids, dtype=object)[is_kept]),
            None if self.y is None else tidy_labels(self.y[is_kept]),
            None if self.groups is None else self.groups[is_kept],
            self.about[is_kept].reset_index(drop=True),
        )


def corner_of(
    table: RawTable, ids: Sequence[str] | None, bins: Sequence[str], y: np.ndarray | None = None
) -> list[list[str]]:
    """A header and the first rows, to show with a question."""
    rows = slice(_CORNER_ROWS)
    n_rows = min(len(table), _CORNER_ROWS)
    shown = [["sample", *(ids or [str(row + 1) for row in range(n_rows)])[rows]]]
    if y is not None:
        shown.append(["class", *map(str, y[rows])])
    n_bins = len(bins) if table.matrix is None or bins else table.matrix.shape[1]
    for place in range(n_bins):
        if _CORNER_BINS <= place < n_bins - _CORNER_BINS:
            shown += [["…"] * (n_rows + 1)] if place == _CORNER_BINS else []
        elif table.matrix is None:
            shown.append([bins[place], *as_names(table.cells(bins[place])[rows])])
        else:
            column = (table.bin_names or ()).index(bins[place]) if bins else place
            values = sparse.csr_array(table.matrix[rows])[:, [column]].toarray().ravel()
            shown.append([bins[place] if bins else f"bin {place + 1}", *as_names(values)])
    return [list(row) for row in zip(*shown, strict=True)]


def dataset_of(
    X: Any,
    samples: Samples,
    options: Options,
    log: Decisions,
    place: Callable[[int], str] = lambda row: f"row {row + 1}",
    **fields: Any,
) -> Dataset:
    """Check the bins, and wrap them up. `place` words where a row is in the file."""
    if 0 in X.shape:
        raise log.error("there are no samples. Each needs a row of numbers and a label.")
    values = X.data if sparse.issparse(X) else X
    least, most = values.min(initial=0), values.max(initial=0)
    if not np.isfinite([least, most]).all():
        cells = sparse.coo_matrix(X)
        first = np.argmin(np.isfinite(cells.data))
        raise log.error(
            f"row {cells.row[first] + 1}, column {cells.col[first] + 1} is missing or infinite. "
            "Fill it in or remove the row."
        )
    if least < 0:
        log.notes.append("Some values are negative, so the rows are not histograms.")
    zeros = np.flatnonzero(np.asarray(X.sum(axis=1)).ravel() == 0)
    if zeros.size and least >= 0 and X.shape[1] > 1 and options.expected is None:
        names = None if samples.ids is None else [samples.ids[row] for row in zeros.tolist()]
        log.note_rows("Samples that hold only zeros", len(zeros), names, lambda i: place(zeros[i]))
    return Dataset(
        X=X,
        y=cast(np.ndarray, samples.y),
        ids=samples.ids,
        groups=samples.groups,
        about=samples.about,
        name=log.name,
        description=describe(X.shape, samples.y),
        histograms=bool(least >= 0),
        **fields,
    )


def note_names(dataset: Dataset, log: Decisions) -> None:
    """Point out the names and the classes that may be slips of the pen."""
    if repeated := [name for name, count in Counter(dataset.ids or ()).items() if count > 1]:
        log.notes.append(f"Several samples share a name: {listing(repeated, 5)}.")
    by_letters: dict[str, list[str]] = {}
    for name in [] if dataset.y is None else map(str, pd.unique(dataset.y)):
        letters = re.sub(r"[ _]|[.,;:!?]+$", "", name.casefold())
        by_letters.setdefault(letters, []).append(name)
    if alike := [name for names in by_letters.values() if len(names) > 1 for name in names]:
        log.notes.append(
            f"Some labels differ in letter case or punctuation only ({listing(alike, 6)}); they "
            "are separate classes."
        )


def describe(shape: tuple[int, ...], labels: ArrayLike | None) -> str:
    samples = f"{shape[0]:,} samples of {shape[1]:,} bins"
    known = [label for label in np.ravel([] if labels is None else labels).tolist() if label != ""]
    if not known:
        return f"{samples}, with no labels."
    if len(known) < shape[0]:
        return f"{samples}, {len(known):,} of them with a label."
    return f"{samples} in {len(set(known)):,} classes."
