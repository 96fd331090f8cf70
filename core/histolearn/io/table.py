"""The one stage that gives the cells of a table their roles, whatever its format."""

from collections.abc import Callable, Mapping
from itertools import combinations
from typing import Unpack, cast

import numpy as np
import pandas as pd

from histolearn.datasets import Dataset, Guess
from histolearn.io.bins import EMPTY, to_counts
from histolearn.io.bins import pick_bins as pick_bins
from histolearn.io.classes import Samples
from histolearn.io.decisions import NONE, Decisions
from histolearn.io.errors import listing
from histolearn.io.expected import orient_by_bins, pick_expected
from histolearn.io.grid import Grid, Roles, as_list
from histolearn.io.margins import margin_columns, without_margin_rows
from histolearn.io.measurements import with_measurement_cut
from histolearn.io.metadata import Metadata
from histolearn.io.orange import read_flags
from histolearn.io.orientation import orient
from histolearn.io.parsed import Table, parse, to_numbers
from histolearn.io.related import with_found_groups
from histolearn.io.roles import REASONS, among_bins, find_kinds, group_columns
from histolearn.io.words import count_words

NO_TEXT = NONE
_FEWEST_LONG_ROWS, _MOST_LONG_COLUMNS = 12, 8


def read_table(
    frame: pd.DataFrame,
    log: Decisions,
    where: Callable[[int], str],
    *,
    decimal: str | None = None,
    blank: str = "is empty",
    **roles: Unpack[Roles],
) -> Dataset:
    """Make a data set of a frame. `where` words the place of a row, given its index."""
    given = cast(Roles, {name: value for name, value in roles.items() if value is not None})
    cut = given.pop("cut", None)
    return settled(read_grid(Grid(frame, log, where, decimal, blank), given), cut, given)


def settled(dataset: Dataset, cut: object, given: Mapping[str, object]) -> Dataset:
    """Decide what only the finished rows can show: the classes of a measurement, and the groups."""
    dataset = with_measurement_cut(dataset, cut)
    return dataset if "groups" in given else with_found_groups(dataset)


def read_grid(grid: Grid, roles: Roles, metadata: Metadata | None = None) -> Dataset:
    """Find the samples, then their names, groups and labels, and last their bins."""
    log = grid.log
    grid, aside = read_flags(grid)
    if "empty" in roles:
        roles = roles | {"empty": log.pick("empty", roles["empty"], EMPTY)}
    table = parse(grid)
    table.declared.update(dict.fromkeys(aside, "aside"))
    if not len(table):
        raise log.error("there are no samples below the header. Is the file cut off?")
    if len(table.names) < 2 and str(roles.get("labelled")).casefold() != "false":
        raise log.error("there is one column only. A table needs a label column and bins.")
    whole, kinds = table, find_kinds(table, log)
    if not roles.keys() & {"columns", "text"}:
        _refuse_long_form(table, kinds, log)
    kinds, roles = orient_by_bins(table, kinds, roles, log)
    table = without_margin_rows(orient(table, kinds, roles, metadata, log), log)
    if table is not whole:
        kinds = find_kinds(table, log)
    if "exclude" in roles:
        roles = roles | {"exclude": _excluded(whole, table, roles, log)}
    kinds, roles = pick_expected(table, kinds, roles, log)

    samples = Samples(table, kinds, log, roles)
    keep = samples.describe(metadata, grid.label)
    exclude = set(as_list(roles.get("exclude")))
    kinds = {n: kind for n, kind in kinds.items() if n not in samples.used and n not in exclude}
    _mend_kinds(kinds, roles.get("empty"))
    text = _pick_text(kinds, roles, log)
    bins = [text] if text else _pick_numbers(table, kinds, roles, samples.label, log)
    _note_left_out(samples, kinds, set(bins))
    if text is None:
        X, keep = to_counts(table, bins, keep, roles.get("empty"), grid.blank, log)
    y = None if samples.labels is None else samples.labels[keep]
    rows = np.flatnonzero(keep)
    fields = samples.fields(keep, bins) | {"place": lambda row: table.place(int(rows[row]))}
    if text is None:
        return log.dataset(X, y, feature_names=tuple(bins), **fields)
    texts = pd.Series(table.cells(text)[keep], dtype=object).fillna("").astype(str).tolist()
    stop_words, max_words = roles.get("stop_words"), roles.get("max_words")
    return count_words(texts, y, log, repr(text), stop_words, max_words, **fields)


def to_matrix(
    frame: pd.DataFrame, log: Decisions, where: Callable[[int], str], decimal: str | None
) -> np.ndarray:
    """Return the cells as numbers, or name the first that is not one."""
    X = to_numbers(frame.to_numpy(object), decimal)
    if not np.isfinite(X).all():
        row, i = np.argwhere(~np.isfinite(X))[0]
        cell = frame.iat[row, i]
        fault = "is empty" if pd.isna(cell) else f"holds {str(cell)[:40]!r}, which is not a number"
        raise log.error(
            f"{where(frame.index[row])}, column {frame.columns[i]!r} {fault}. "
            "Put a number there, remove the row, or leave the column out."
        )
    return X


def note_left_out(log: Decisions, names: list[str]) -> None:
    """Tell the user which columns are not used."""
    if names:
        log.notes.append(f"Columns left out: {listing(names)}.")


def _refuse_long_form(table: Table, kinds: dict[str, str], log: Decisions) -> None:
    """A row for each pair of a sample and a bin would pass for many samples of one bin."""
    numbers = [name for name, kind in kinds.items() if kind == "number"]
    if len(numbers) != 1 or len(table) < _FEWEST_LONG_ROWS or {"prose", "name"} & {*kinds.values()}:
        return
    repeating = [name for name, kind in kinds.items() if kind in ("category", "code")]
    for pair in combinations(repeating[:_MOST_LONG_COLUMNS], 2):
        if not pd.DataFrame({name: table.cells(name) for name in pair}).duplicated().any():
            raise log.error(
                f"this seems to be a long table, with one {numbers[0]!r} for each pair of "
                f"{pair[0]!r} and {pair[1]!r}. Pivot it, so that each sample has one row and "
                "each bin a column."
            )


def _excluded(whole: Table, table: Table, roles: Roles, log: Decisions) -> list[str]:
    """Spell out the columns to leave out. A group such as 'shape' stands for its members."""
    known = {name: [name] for name in table.names} | group_columns(table.names)
    asked = [
        name if name in known or name in whole.position else log.match("exclude", name, list(known))
        for name in as_list(roles.get("exclude"))
    ]
    log.guesses["exclude"] = Guess(tuple(asked), tuple(dict.fromkeys([*asked, *table.names])))
    names = [member for name in asked for member in known.get(name, ())]
    for name in names:
        log.leave_out(name, "as asked")
    return names


def _mend_kinds(kinds: dict[str, str], empty: str | None) -> None:
    if empty == "zero":
        kinds |= {name: "number" for name, kind in kinds.items() if kind == "empty"}
    kinds |= {name: "number" for name in among_bins(kinds) if kinds[name] == "category"}


def _pick_text(kinds: dict[str, str], roles: Roles, log: Decisions) -> str | None:
    """Return the column whose words are to be counted, if any."""
    text, columns = roles.get("text"), roles.get("columns")
    n_bins = sum(kind == "number" for kind in kinds.values())
    prose = [name for name, kind in kinds.items() if kind == "prose"]
    wordy = prose + [name for name, kind in kinds.items() if kind in ("category", "name")]
    if not wordy and text is None:
        return None
    # A few numbers beside a text are more likely ratings or years than a histogram.
    if columns is not None or n_bins > 2 or (n_bins and not prose):
        guess: str | None = NO_TEXT
    else:
        likely = prose or wordy
        guess = likely[0] if len(likely) == 1 else None
    choices = [*wordy, NO_TEXT] if n_bins or columns else wordy
    text = log.pick("text", text, choices, guess, "several columns hold text.")
    return None if text == NO_TEXT else text


def _pick_numbers(
    table: Table, kinds: dict[str, str], roles: Roles, label: str | None, log: Decisions
) -> list[str]:
    numbers = [name for name, kind in kinds.items() if kind == "number"]
    margins = margin_columns(table, numbers)
    has_numbers = ~np.isnan(table.values[table.sample]).all(axis=0)
    usable = [
        name
        for name, kind in kinds.items()
        if kind in ("number", "empty") or (kind != "category" and has_numbers[table.position[name]])
    ]
    likely = [name for name in numbers if name not in margins]
    bins = pick_bins(log, usable, likely, roles.get("columns"), label)
    for name in margins.keys() - set(bins):
        log.leave_out(name, margins[name])
    return bins


def _note_left_out(samples: Samples, kinds: dict[str, str], chosen: set[str]) -> None:
    log, table = samples.log, samples.table
    for name in table.names:
        if samples.used.get(name) == "the samples' names" and name not in table.declared:
            log.leave_out(name, samples.used[name])
        elif name in kinds and name not in chosen:
            log.leave_out(name, REASONS.get(kinds[name], "not picked"))
    log.note_left_out("Rows" if table.turned else "Columns")
