"""From a raw table to a data set. Each decision is made once, in the order of `lay_out`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from histolearn.datasets import Dataset
from histolearn.io.decisions import Decisions
from histolearn.io.layout.bins import Bins, find_bins, to_counts
from histolearn.io.layout.columns import Columns
from histolearn.io.layout.declared import with_declared_roles
from histolearn.io.layout.groups import find_groups
from histolearn.io.layout.label import find_label, label_candidates
from histolearn.io.layout.measurements import with_measurement_cut
from histolearn.io.layout.metadata import Metadata, join_metadata
from histolearn.io.layout.names import find_names
from histolearn.io.layout.orientation import with_samples_in_rows
from histolearn.io.layout.related import with_found_groups
from histolearn.io.layout.samples import Samples, corner_of, dataset_of, note_names
from histolearn.io.layout.words import count_words
from histolearn.io.options import Options
from histolearn.io.table import RawTable


def lay_out(
    table: RawTable, options: Options, metadata: Metadata | None, log: Decisions
) -> Dataset:
    table = with_declared_roles(table, options, log)
    columns = with_samples_in_rows(table, options, metadata, log)
    ids = find_names(columns, metadata)
    if metadata is not None and ids is not None:
        metadata.check_is_no_counts(ids, log)
    candidates = label_candidates(columns, metadata)
    bins = find_bins(columns, candidates)
    log.corner = corner_of(columns.table, ids, bins.names)
    if metadata is not None:
        columns.join = join_metadata(columns, ids, metadata)
        ids = ids or (list(columns.join.ids) if columns.join.key else None)
    y, is_kept = find_label(columns, ids, candidates)
    log.corner = corner_of(columns.table, ids, bins.names, y)
    groups = find_groups(columns, ids)

    rows = np.arange(len(columns.table))
    samples = Samples(
        rows, None if ids is None else tuple(ids), y, groups, columns.about(bins.names)
    )
    columns.note_left_out(bins.names)
    dataset = _with_bins(columns, bins, samples, is_kept)
    note_names(dataset, log)
    dataset = replace(dataset, notes=tuple(dict.fromkeys(log.notes)), guesses=log.guesses)
    if options.keeps_unlabelled:
        return dataset
    dataset = replace(dataset, n_unlabelled=log.n_unlabelled)
    dataset = with_measurement_cut(dataset, options.cut, log)
    return dataset if options.groups is not None else with_found_groups(dataset)


def _with_bins(columns: Columns, bins: Bins, samples: Samples, is_kept: np.ndarray) -> Dataset:
    table, options, log = columns.table, columns.options, columns.log
    if table.files is not None:
        if log.questions:  # before the slow part
            raise log.questions[0]
        return table.files.to_dataset(samples.take(is_kept))
    if bins.are_words:
        texts = pd.Series(table.cells(bins.names[0])[is_kept], dtype=object).fillna("")
        source = repr(bins.names[0])
        return count_words(texts.astype(str).tolist(), samples.take(is_kept), source, options, log)
    X, is_kept = to_counts(columns, bins, is_kept)
    samples = samples.take(is_kept)
    names = tuple(bins.names) or None
    return dataset_of(
        X, samples, options, log, lambda row: table.place(samples.rows[row]), feature_names=names
    )
