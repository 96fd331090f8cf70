"""Give the samples their classes: from a column, from the metadata, or from their names."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from histolearn.datasets import Guess
from histolearn.io.cells import SURE_LABELS, could_be_classes, tidy_labels
from histolearn.io.errors import listing
from histolearn.io.layout.columns import LABEL, Columns
from histolearn.io.layout.label_columns import is_named_as_label, likely_labels, one_hot_columns
from histolearn.io.layout.metadata import Metadata
from histolearn.io.layout.names import classes_in, likely_patterns
from histolearn.io.options import NONE, as_list

GIVEN_LABELS = "label"  # a column of this name holds the classes, however few it gives


class Candidates(NamedTuple):
    """The table's own columns that may hold the classes, and so are no bins."""

    names: list[str]
    is_clear: bool = True  # whether a lone one needs no asking
    are_one_hot: bool = False


def label_candidates(columns: Columns, metadata: Metadata | None) -> Candidates:
    table, options, kinds = columns.table, columns.options, columns.free()
    for name in {*as_list(options.columns), options.groups} - {options.label}:
        kinds.pop(name or "", None)
    is_in_metadata = metadata is not None and isinstance(options.label, int)
    if options.label is not None and not is_in_metadata and (given := columns.find(options.label)):
        return Candidates([given])
    if table.roles.label in kinds:
        return Candidates([table.roles.label])
    likely, is_clear = likely_labels(table, kinds)
    plain = [name for name in likely if is_named_as_label(name) or kinds[name] != "number"]
    has_other_source = options.has_pattern or (
        metadata is not None and metadata.has_classes(options)
    )
    if not options.wants_labels or has_other_source:
        return Candidates(plain, is_clear)
    marks = [] if plain else one_hot_columns(table, columns.free())
    if marks and options.label in (None, _span(marks)):
        return Candidates(marks, are_one_hot=True)
    return Candidates(likely, is_clear)


def _span(marks: list[str]) -> str:
    return f"{marks[0]} to {marks[-1]}"


def find_label(
    columns: Columns, ids: list[str] | None, candidates: Candidates
) -> tuple[np.ndarray | None, np.ndarray]:
    """Return the labels, if they are wanted, and which rows have one."""
    options, log = columns.options, columns.log
    if options.labelled is not None:
        log.pick("labelled", options.labelled, (True, False))
    if not options.wants_labels:
        if len(candidates.names) == 1 and not (columns.table.declares_bins or options.expected):
            log.leave_out(candidates.names[0], "labels, which are not needed")
        return None, np.ones(len(columns.table), bool)
    if options.has_pattern:
        names = ids
        if options.label is not None:
            names = list(map(str, columns.take(_pick_column(columns, ids, candidates), LABEL)))
        if names is None:
            raise log.ask("the samples have no names to hold a class.", "label_pattern", [])
        return _without_gaps(columns, ids, classes_in(names, str(options.label_pattern), log), None)
    if candidates.are_one_hot:
        marks = candidates.names
        log.guesses["label"] = Guess(_span(marks), (_span(marks), *columns.free()))
        log.notes.append(f"The label is whichever of {listing(marks)} holds 1.")
        columns.jobs |= dict.fromkeys(marks, LABEL)
        cells = np.array(marks, dtype=object)[columns.table.block(marks).argmax(axis=1)]
        return _without_gaps(columns, ids, cells, None)
    name = _pick_column(columns, ids, candidates)
    if columns.join is not None and name in columns.joined():
        log.notes.append(f"The label is the column {name!r} of {columns.join.metadata.name}.")
    elif not (columns.table.declares_bins and name == columns.table.roles.label):
        log.notes.append(
            f"The label is the {'row' if columns.table.turned else 'column'} {name!r}."
        )
    return _without_gaps(columns, ids, columns.take(name, LABEL), name)


def _pick_column(columns: Columns, ids: list[str] | None, candidates: Candidates) -> str:
    log, given, table = columns.log, columns.options.label, columns.table
    if "label" in log.guesses and table.roles.label is not None:  # its format has asked
        return table.roles.label
    likely = _without_synonyms(columns, _likely(columns, candidates))
    choices = tuple(dict.fromkeys([*(columns.joined() or columns.free()), *likely]))
    if choices and (columns.join is not None or table.files is None):
        log.guesses["label"] = Guess(None, choices)
    if given is not None:
        name = columns.find(given)
        if name is None and not likely and table.turned:
            raise _no_labels(columns, ids)
        if name is None:
            raise log.ask(f"label cannot be {given!r}.", "label", likely or choices)
    elif not likely:
        raise _no_labels(columns, ids)
    elif len(likely) > 1 or not (candidates.is_clear or columns.join):
        doubt = "several columns could be" if len(likely) > 1 else "no column is clearly"
        where = f"in {columns.join.metadata.name}, " if columns.join else ""
        log.questions.append(log.ask(f"{where}{doubt} the label.", "label", likely))
        return likely[0]
    else:
        name = likely[0]
    if "label" in log.guesses:
        log.guesses["label"] = Guess(name, tuple(dict.fromkeys([*choices, name])))
    return name


def _likely(columns: Columns, candidates: Candidates) -> list[str]:
    """The metadata's columns of classes, the likeliest first, and then the table's own."""
    if columns.join is None:
        return candidates.names
    table, groups = columns.table, columns.options.groups
    if table.files is not None and table.roles.label is not None and groups not in (None, NONE):
        return [table.roles.label]
    joined = {
        name: cells
        for name, cells in columns.join.coded_columns().items()
        if name != columns.find(groups) and (could_be_classes(cells) or name == GIVEN_LABELS)
    }
    if len(sure := [name for name in joined if name.casefold() in SURE_LABELS]) == 1:
        return sure
    likely = sorted(joined, key=lambda n: (not is_named_as_label(n), len(set(joined[n])) > 10))
    own = [name for name in candidates.names if could_be_classes(table.cells(name))]
    return list(dict.fromkeys(likely + own))


def _without_synonyms(columns: Columns, names: list[str]) -> list[str]:
    """Of columns that divide the samples alike, such as a class and its number, keep the words."""
    kept: dict[bytes, str] = {}
    for name in sorted(names, key=lambda name: columns.kinds.get(name) == "number"):
        kept.setdefault(pd.factorize(columns.cells(name))[0].tobytes(), name)
    return [name for name in names if name in kept.values()]


def _no_labels(columns: Columns, ids: list[str] | None) -> ValueError:
    table, log = columns.table, columns.log
    if columns.join is not None:
        where = f"no column of {columns.join.metadata.name}"
        return log.no_labels(f"the labels are missing: {where} holds classes.")
    if table.declares_bins:
        fault = table.roles.why_no_label
    elif table.turned and columns.options.transpose is None:
        fault = "the samples seem to be in columns, and their labels are missing."
    else:
        fault = f"the labels are missing: no {'row' if table.turned else 'column'} holds classes."
    if ids and (patterns := likely_patterns(ids)):
        log.guesses["label_pattern"] = Guess(NONE, (NONE, *patterns))
        hint = f"The class may be a part of each name, such as {ids[0]!r}."
        return log.ask(f"{fault} {hint}", "label_pattern", patterns)
    return log.no_labels(fault)


def _without_gaps(
    columns: Columns, ids: list[str] | None, cells: np.ndarray, column: str | None
) -> tuple[np.ndarray, np.ndarray]:
    """A sample that the metadata does not label is left out. A gap elsewhere may be a fault."""
    table, log, labels = columns.table, columns.log, tidy_labels(cells)
    if columns.options.keeps_unlabelled:
        return labels, np.ones(len(cells), bool)
    if len(cells) >= 10 and (pd.Series(cells).value_counts() > 1).sum() < 2:
        log.notes.append("Fewer than two classes have several samples. Is the label right?")
    has_label = labels != "" if labels.dtype.kind == "U" else np.ones(len(cells), bool)
    if has_label.all():
        return labels, has_label
    if not has_label.any():
        raise log.error("no sample has a label there. Pick another column as the label.")
    if column not in columns.joined() and columns.options.empty != "drop":
        row = int(has_label.argmin())
        if column is None:
            name = table.place(row) if ids is None else repr(ids[row])
            fault = f"the pattern finds no class in {name}. Change it"
        else:
            fault = f"{table.cell_place(row, column)} has no label. Add one"
        raise log.ask(f"{fault}, or drop such samples.", "empty", ["drop"])
    lost = table.take(~has_label)
    log.n_unlabelled += len(lost)
    names = None if ids is None else [ids[row] for row in np.flatnonzero(~has_label)]
    log.note_rows("Samples left out, having no label", len(lost), names, lost.place)
    return labels, has_label
