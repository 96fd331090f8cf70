"""Find the samples and the labels among a file's named arrays."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from histolearn.datasets import limits
from histolearn.io.cells import LABELS, column_names, tidy_labels
from histolearn.io.decisions import Decisions
from histolearn.io.errors import listing
from histolearn.io.options import Options
from histolearn.io.table import RawTable, Roles, table_of_cells, table_of_matrix

_SAMPLES = {"x", "fts", "fea", "feas", "data", "features", "counts", "histograms"}
_LABELS = LABELS | {"gt", "truth", "truelabel", "targets"}
_BIN_NAMES = ("feature_names", "vocabulary", "vocab", "words")


def table_of_arrays(
    arrays: dict[str, Any], options: Options, log: Decisions, objects: Sequence[str] = ()
) -> RawTable:
    """Take a matrix, with the vectors that fit it as columns.

    `objects` names MATLAB's variables that cannot be read.
    """
    for array in filter(sparse.issparse, arrays.values()):
        limits.check_sparse(array.nnz, array.shape, log.name)
    vectors = {name: v for name, array in arrays.items() if (v := _as_vector(array)) is not None}
    matrices = {
        name: array
        for name, array in arrays.items()
        if array.ndim == 2 and min(array.shape) > 1 and array.dtype.kind in "biuf"
    }
    lengths = {len(vector) for vector in vectors.values()}
    for name, array in arrays.items():
        if array.ndim == 3 and array.size and array.dtype.kind in "biuf":
            # A stack of images runs along its first axis in Python, and its last in MATLAB.
            if array.shape[0] in lengths:
                matrices[name] = array.reshape(len(array), -1)
            elif array.shape[2] in lengths:
                matrices[name] = array.reshape(-1, array.shape[2])
    indicators = {n: a for n, a in matrices.items() if _is_named(n, _LABELS) and _is_binary(a)}
    names = [name for name in matrices if name not in indicators]
    if not names and objects:
        raise _unreadable(objects, log)
    if not names:
        raise log.error(
            f"there is no matrix of numbers among the variables ({listing(arrays)}). "
            "Save one with a row for each sample."
        )
    likely = [name for name in names if _is_named(name, _SAMPLES)] or names
    guess = likely[0] if len(likely) == 1 else None
    variable = log.pick(
        "variable",
        options.variable,
        dict.fromkeys([*likely, *names]),
        guess,
        "several matrices could be the data.",
    )
    X = matrices[variable]
    if arrays[variable].ndim == 3:
        log.notes.append(f"{variable!r} has three dimensions, so each sample is flattened.")
    if not sparse.issparse(X):
        limits.CELLS.check(X.size, log.name)

    fitting = [n for n, v in vectors.items() if len(v) in X.shape and n not in _BIN_NAMES]
    fitting += [name for name, array in indicators.items() if set(array.shape) & set(X.shape)]
    needs_own_labels = options.wants_labels and not options.has_metadata
    if needs_own_labels:
        _check_labels(X, variable, vectors, fitting, objects, options, log)
    if needs_own_labels and not fitting and not sparse.issparse(X):
        # The label may be one of the matrix's own columns.
        frame = pd.DataFrame(X, columns=column_names(None, X.shape[1]))
        return table_of_cells(frame, lambda row: f"row {row + 1}")
    label = _pick_label(variable, fitting, needs_own_labels, options, log)
    if label in indicators:
        vectors[label] = _decode(indicators[label], X, log)

    bin_vector = next((name for name in _BIN_NAMES if name in vectors), None)
    ways = [False, True]
    if label is not None:
        ways = [way for way, size in zip(ways, X.shape, strict=True) if size == len(vectors[label])]
    elif bin_vector is not None and len(vectors[bin_vector]) in X.shape:
        ways = [X.shape[1] != len(vectors[bin_vector])]
    else:
        return table_of_matrix(X, None, {}, Roles(is_usually_in_rows=True))
    doubt = f"{variable!r} is square, so its columns could be the samples."
    if log.pick("transpose", options.transpose, ways, None if ways[1:] else ways[0], doubt):
        X = X.T
        log.notes.append("Each column is a sample.")
    columns = {n: vectors[n] for n in fitting if len(vectors.get(n, ())) == X.shape[0]}
    columns |= {n: tidy_labels(v) for n, v in columns.items() if v.dtype.kind == "S"}
    bins = None
    if bin_vector is not None and len(vectors[bin_vector]) == X.shape[1]:
        bins = list(map(str, vectors[bin_vector]))
    if label is not None and needs_own_labels:
        log.notes.append(f"The samples are in {variable!r} and the labels in {label!r}.")
    if others := [n for n in (*arrays, *objects) if n not in (variable, bin_vector, *columns)]:
        log.notes.append(f"Variables left out: {listing(others)}.")
    groups = next((name for name in columns if name.casefold() == "groups" and name != label), None)
    return table_of_matrix(X, bins, columns, Roles(transpose=False, label=label, groups=groups))


def _check_labels(
    X: Any,
    variable: str,
    vectors: dict[str, np.ndarray],
    fitting: list[str],
    objects: Sequence[str],
    options: Options,
    log: Decisions,
) -> None:
    """Refuse labels that are there, but cannot be read or do not fit the matrix."""
    if options.label in objects:
        raise _unreadable([str(options.label)], log)
    wanted = [name for name in objects if _is_named(name, _LABELS) or not fitting]
    if wanted and options.label is None and not any(_is_named(name, _LABELS) for name in fitting):
        raise _unreadable(wanted, log)
    for name in vectors:
        if not fitting and _is_named(name, _LABELS):
            raise log.error(
                f"{name!r} has {len(vectors[name]):,} labels, but {variable!r} is "
                f"{X.shape[0]:,} × {X.shape[1]:,}. Save one label for each sample."
            )


def _pick_label(
    variable: str, fitting: list[str], is_needed: bool, options: Options, log: Decisions
) -> str | None:
    """Labels that are not needed still show which way the samples run."""
    free = [name for name in fitting if name != options.groups]
    named = [name for name in free if _is_named(name, _LABELS)]
    likely = [name for name in named or free if _part(name) == _part(variable)] or named or free
    if not is_needed or not likely:
        return likely[0] if named else None
    guess = likely[0] if len(likely) == 1 else None
    doubt = "several variables could be the labels."
    return str(log.pick("label", options.label, dict.fromkeys([*likely, *free]), guess, doubt))


def _unreadable(objects: Sequence[str], log: Decisions) -> ValueError:
    return log.error(
        f"{objects[0]!r} is an object, such as a string array, a categorical or a table, which "
        f"only MATLAB reads. Save labels as cellstr({objects[0]}), and a table with writetable."
    )


def _as_vector(array: Any) -> np.ndarray | None:
    if array.ndim not in (1, 2) or (array.ndim == 2 and min(array.shape) != 1):
        return None
    vector = (array.toarray() if sparse.issparse(array) else array).ravel()
    return vector if len(vector) > 1 and vector.dtype.kind in "biufUS" else None


def _is_named(name: str, usual: set[str] | frozenset[str]) -> bool:
    return bool(usual & set(re.split(r"[^a-z]+|train|test", name.casefold())))


def _part(name: str) -> list[str]:
    return re.findall("train|test|val", name.casefold())


def _is_binary(array: Any) -> bool:
    return bool(np.isin(array.data if sparse.issparse(array) else array, (-1, 0, 1)).all())


def _decode(indicator: Any, X: Any, log: Decisions) -> np.ndarray:
    """Turn one-hot labels into the number of each sample's class."""
    marks = sparse.csr_matrix(indicator > 0)
    for way in (marks, marks.T.tocsr()):
        if way.shape[0] in X.shape and (np.diff(way.indptr) == 1).all():
            return way.indices
    raise log.error("this is multi-label data. Give each sample exactly one class.")
