"""Read the HDF5 files of single cells: AnnData's .h5ad, and Cell Ranger's .h5."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from histolearn.datasets import limits
from histolearn.extras import import_extra
from histolearn.io.cells import column_names
from histolearn.io.decisions import Decisions
from histolearn.io.errors import listing
from histolearn.io.formats.biom import read_biom
from histolearn.io.formats.hdf5 import checked_hdf5
from histolearn.io.options import Options
from histolearn.io.table import RawTable, Roles, table_of_matrix

_GENES = "Gene Expression"
_IDS = "(cell)"


def read_h5ad(path: Path, options: Options, log: Decisions) -> RawTable:
    """Of X, raw.X and the layers, take the counts: X is often scaled."""
    anndata = import_extra("anndata", "h5ad", log.name)
    # It warns of names that repeat, and of old layouts.
    with (
        log.parsing("AnnData"),
        checked_hdf5(path, log.name),
        warnings.catch_warnings(action="ignore"),
    ):
        cells = anndata.read_h5ad(path)
    matrices = {} if cells.X is None else {"X": (cells.X, cells.var_names)}
    matrices |= {f"layers/{n}": (X, cells.var_names) for n, X in cells.layers.items() if n}
    if cells.raw is not None:
        matrices["raw.X"] = cells.raw.X, cells.raw.var_names
    if not matrices:
        raise log.error("there is no matrix, in X or in a layer.")
    counts = [name for name, (X, _) in matrices.items() if _is_counts(X)]
    usual = [name for name in counts if name in ("X", "layers/counts")]
    unscaled = [name for name, (X, _) in matrices.items() if X.min() >= 0]
    likely = usual[:1] or counts or unscaled or [*matrices]
    guess = likely[0] if len(likely) == 1 else None
    doubt = "several matrices could be the counts."
    name = log.pick("variable", options.variable, dict.fromkeys([*likely, *matrices]), guess, doubt)
    if len(matrices) > 1:
        log.notes.append(f"The bins are in {name!r}, one of {listing(matrices)}.")
    X, genes = matrices[name]
    columns = {str(n): column.to_numpy(object, na_value=None) for n, column in cells.obs.items()}
    columns[_IDS] = cells.obs_names.to_numpy(str)
    bins = column_names(list(map(str, genes)), len(genes))
    return table_of_matrix(X, bins, columns, Roles(transpose=False, ids=_IDS))


def _is_counts(X: Any) -> bool:
    values = X.data[:100_000] if sparse.issparse(X) else np.asarray(X[:100])
    return bool(((values >= 0) & (values % 1 == 0)).all())


def read_h5(path: Path, options: Options, log: Decisions) -> RawTable:
    """Since version 3, Cell Ranger writes one group, "matrix". Before, it wrote one a genome."""
    with log.parsing("HDF5"), checked_hdf5(path, log.name) as file:
        if "observation" in file:
            return read_biom(path, options, log)
        if "obs" in file:
            return read_h5ad(path, options, log)
        groups = [file[name] for name in file if f"{name}/barcodes" in file]
        if len(groups) != 1:
            raise log.error(
                "this is not one matrix from Cell Ranger, nor BIOM or AnnData. Save the counts as "
                ".h5ad, .npz or CSV."
            )
        (group,) = groups
        shape = tuple(group["shape"][()])
        limits.check_sparse(group["data"].size, shape, log.name)
        X = sparse.csc_matrix(tuple(group[n][()] for n in ("data", "indices", "indptr")), shape)
        X.check_format()
        genes = group["features/name" if "features" in group else "gene_names"].asstr()[()]
        types = group["features/feature_type"].asstr()[()] if "features" in group else []
        return table_of_genes(X, genes, types, group["barcodes"].asstr()[()], log)


def table_of_genes(
    X: Any, genes: Sequence[str], types: Sequence[str], barcodes: Sequence[str], log: Decisions
) -> RawTable:
    """Cell Ranger's matrix has a row for each feature, and a column for each barcode."""
    if X.shape != (len(genes), len(barcodes)):
        raise log.error(
            f"the matrix is {X.shape[0]:,} × {X.shape[1]:,}, but there are {len(genes):,} features "
            f"and {len(barcodes):,} barcodes. Give the three files of one run."
        )
    bins, others = column_names(list(genes), len(genes)), {}
    if _GENES in types:
        others = {name: kind for name, kind in zip(bins, types, strict=True) if kind != _GENES}
    roles = Roles(transpose=False, ids=_IDS, not_bins=others)
    return table_of_matrix(X.T, bins, {_IDS: barcodes}, roles)
