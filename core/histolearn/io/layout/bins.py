"""Find the bins among a table's columns, and check their cells."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from histolearn.datasets import Guess
from histolearn.io.cells import is_below_limit, is_missing, typed_name
from histolearn.io.decisions import Decisions
from histolearn.io.errors import listing
from histolearn.io.layout.columns import Columns
from histolearn.io.layout.family import standing_apart
from histolearn.io.layout.kinds import among_bins, group_columns
from histolearn.io.layout.label import Candidates
from histolearn.io.layout.margins import higher_ranks, margin_columns
from histolearn.io.options import NONE, as_list
from histolearn.io.table import RawTable

_EMPTY = ("error", "zero", "drop")
_RANKS = "sums of the ranks below them"
# So few further columns are more likely a year or a depth than bins that a model lacks.
_FEW_REMARKS = 3


class Bins(NamedTuple):
    names: list[str]  # none for files, or for a matrix whose bins have no names
    are_words: bool = False  # whether the one column holds texts, whose words are the bins


def find_bins(columns: Columns, labels: Candidates) -> Bins:
    table, options, log = columns.table, columns.options, columns.log
    if options.empty is not None:
        log.pick("empty", options.empty, _EMPTY)
    if table.declares_bins:
        return Bins(_declared_bins(columns))
    taken = {*columns.jobs, *labels.names, columns.find(options.groups)}
    taken.update(_excluded(columns, table.names))
    if (expected := _expected_bins(columns, taken)) is not None:
        return Bins(expected)
    kinds = {name: kind for name, kind in columns.kinds.items() if name not in taken}
    if str(options.empty).lower() == "zero":
        kinds |= {name: "number" for name, kind in kinds.items() if kind == "empty"}
    kinds |= {name: "number" for name in among_bins(kinds) if kinds[name] == "category"}
    if text := _pick_text(columns, kinds):
        return Bins([text], are_words=True)

    numbers = [name for name, kind in kinds.items() if kind == "number"]
    reasons = {name: table.roles.not_bins[name] for name in numbers if name in table.roles.not_bins}
    rows = np.nan_to_num(table.block(numbers, table.sample))
    reasons |= dict.fromkeys(higher_ranks(numbers, rows, table.roles.has_all_ranks), _RANKS)
    if not table.roles.settles_bins:
        reasons |= margin_columns(table, [name for name in numbers if name not in reasons])
    likely = [name for name in numbers if name not in reasons]
    side = _pick_side_columns(columns, likely)
    likely = [name for name in likely if name not in side]
    has_numbers = ~np.isnan(table.values[table.sample]).all(axis=0)
    usable = [
        name
        for name, kind in kinds.items()
        if kind in ("number", "empty") or (kind != "category" and has_numbers[table.position[name]])
    ]
    bins = _pick_among(columns, usable, likely, labels.names)
    for name in side - set(bins):
        log.leave_out(name, "about the samples")
    for name in reasons.keys() - set(bins):
        columns.kinds[name] = "aside"
    for name in reasons:
        if columns.kinds[name] == "aside":
            log.leave_out(name, reasons[name])
    return Bins(bins)


def _pick_side_columns(columns: Columns, numbers: list[str]) -> set[str]:
    """Two signs show that a column is no bin. With fewer, the user is asked."""
    options, log, table = columns.options, columns.log, columns.table
    if options.side is not None:
        known = [*table.names, *columns.doubted_samples, NONE]
        given = tuple(log.match("side", name, known) for name in as_list(options.side))
        log.guesses["side"] = Guess(given, tuple(dict.fromkeys([given, (NONE,)])))
        return set(given)
    is_settled = options.columns is not None or table.roles.settles_bins
    apart = {} if is_settled else standing_apart(table, numbers)
    sure = [name for name, signs in apart.items() if len(signs) > 1]
    doubted = [*columns.doubted_samples, *(name for name in apart if name not in sure)]
    if not doubted:
        if sure:
            log.guesses["side"] = Guess(tuple(sure), (tuple(sure), (NONE,)))
        return set(sure)
    choices = [(*sure, *doubted), tuple(sure) or (NONE,)]
    if len(doubted) <= 4:
        choices += [(*sure, name) for name in doubted]
    why = next((f" ({signs[0]})" for signs in apart.values() if len(signs) == 1), "")
    noun = "sample" if columns.doubted_samples else "bin"
    doubt = f"{doubted[0]!r} may be no {noun}{why if noun == 'bin' else ''}"
    doubt += f", and so may {listing(doubted[1:])}." if doubted[1:] else "."
    doubt += " Name all the columns that hold no counts."
    return set(log.pick("side", None, dict.fromkeys(choices), None, doubt))


def _pick_among(
    columns: Columns, usable: list[str], likely: list[str], labels: list[str]
) -> list[str]:
    """Return the columns in the families that the caller picks, or else the likely ones."""
    log, given = columns.log, columns.options.columns
    families = group_columns(likely)
    picked, taken = list(likely if len(families) == 1 else families), set(likely)
    choices = [*picked, *(name for name in usable if name not in taken)]
    if given is not None:
        known = {*usable, *families}
        picked = [
            name if name in known else log.match("columns", name, choices)
            for name in as_list(given)
            if name not in labels
        ]
        choices += picked
    # A column that is no bin may have the name of a family, and then stands for itself.
    for name in families.keys() & (set(usable) - taken):
        del families[name]
    if not picked:
        raise log.error("no column of numbers is left for the bins. Add or pick at least one.")
    log.guesses["columns"] = Guess(tuple(picked), tuple(dict.fromkeys(choices)))
    joined = [name for name in picked if len(families.get(name, ())) > 1]
    if len(joined) == len(picked) > 1:
        log.notes.append(f"The bins join {listing(picked)}. Use columns to pick among them.")
    chosen = {name for family in picked for name in families.get(family, (family,))}
    return [name for name in usable if name in chosen]


def _pick_text(columns: Columns, kinds: dict[str, str]) -> str | None:
    """Return the column whose words are to be counted, if any."""
    options = columns.options
    n_bins = sum(kind == "number" for kind in kinds.values())
    prose = [name for name, kind in kinds.items() if kind == "prose"]
    wordy = prose + [name for name, kind in kinds.items() if kind in ("category", "name")]
    if not wordy and options.text is None:
        return None
    # A few numbers beside a text are more likely ratings or years than a histogram.
    if options.columns is not None or n_bins > 2 or (n_bins and not prose):
        guess: str | None = NONE
    else:
        likely = prose or wordy
        guess = likely[0] if len(likely) == 1 else None
    choices = [*wordy, NONE] if n_bins or options.columns else wordy
    text = columns.log.pick("text", options.text, choices, guess, "several columns hold text.")
    return None if text == NONE else str(text)


def _excluded(columns: Columns, names: list[str]) -> list[str]:
    """Spell out the columns to leave out. A family such as 'shape' stands for its members."""
    log, given = columns.log, as_list(columns.options.exclude)
    if not given:
        return []
    known = {name: [name] for name in names} | group_columns(names)
    known |= {name: [] for name in columns.table.names_before_turning if name not in known}
    asked = [name if name in known else log.match("exclude", name, list(known)) for name in given]
    log.guesses["exclude"] = Guess(tuple(asked), tuple(dict.fromkeys([*asked, *names])))
    members = [member for name in asked for member in known[name]]
    for name in members:
        log.leave_out(name, "as asked")
    return members


def _declared_bins(columns: Columns) -> list[str]:
    table, options, log = columns.table, columns.options, columns.log
    if table.bin_names is None:
        for option in ("exclude", "columns") if table.files is None else ("exclude",):
            if getattr(options, option):
                raise log.error(f"the bins have no names, so {option} does not apply.")
        return []
    names = list(table.bin_names)
    reasons = {name: table.roles.not_bins[name] for name in names if name in table.roles.not_bins}
    ranks = higher_ranks(names, table.matrix[table.sample], table.roles.has_all_ranks)
    reasons |= dict.fromkeys(ranks, _RANKS)
    for name in options.expected.among(list(reasons)) if options.expected else ():
        del reasons[name]
    for name, reason in reasons.items():
        log.leave_out(name, reason)
    unwanted = {*reasons, *_excluded(columns, names)}
    names = [name for name in names if name not in unwanted]
    if options.columns is not None and "columns" not in log.guesses:
        return _pick_among(columns, names, names, [])
    return names


def _expected_bins(columns: Columns, taken: set[str | None]) -> list[str] | None:
    """The columns that a model knows are its bins, whatever they look like, and no others are."""
    table, expected, log = columns.table, columns.options.expected, columns.log
    if expected is None or columns.options.columns is not None:
        return None
    bins = [name for name in expected.among(table.names) if name not in taken]
    numbers = [n for n, kind in columns.kinds.items() if kind == "number" and n not in taken]
    if not bins:  # they go by position, if their number fits
        every = [n for n, kind in columns.free().items() if kind == "number"]
        fitting = [names for names in (numbers, every) if len(names) == expected.n_bins]
        return fitting[0] if fitting and expected.kind == "bins" else None
    extra = list(dict.fromkeys(numbers).keys() - bins)
    extra.sort(key=table.position.__getitem__)
    if repeated := expected.among([typed_name(name) for name in extra]):
        raise log.error(
            f"several bins have the name {repeated[0]!r}, so they cannot be matched to the "
            "model's. Add them up, or give each a name of its own."
        )
    for name in extra:
        log.leave_out(name, f"{len(extra):,} that the model has no bin for")
    if len(extra) > _FEW_REMARKS:
        columns.kinds |= dict.fromkeys(extra, "ignored")
        every, rows = [*bins, *extra], np.nan_to_num(table.block([*bins, *extra], table.sample))
        sums = {
            *margin_columns(table, every),
            *higher_ranks(every, rows, table.roles.has_all_ranks),
        }
        known = table.block(bins)
        unknown = table.block([n for n in extra if n not in sums and n not in table.roles.not_bins])
        n_mostly = (np.nansum(unknown, axis=1) > np.nansum(known, axis=1)).sum()
        if n_mostly and not ((known < 0).any() or (unknown < 0).any()):
            log.notes.append(
                f"In {n_mostly:,} of the {len(table):,} samples, most of the sum is in bins that "
                "the model does not know. If those are counts, the result rests on the lesser part."
            )
    return bins


def to_counts(columns: Columns, bins: Bins, keep: np.ndarray) -> tuple[Any, np.ndarray]:
    """Return the bins of the rows that are kept, and which those are once gaps are dealt with."""
    table, log = columns.table, columns.log
    if table.matrix is not None:
        X = table.matrix if keep.all() else table.matrix[keep]
        if table.bin_names is not None and len(bins.names) < len(table.bin_names):
            X = X[:, np.flatnonzero(pd.Index(table.bin_names).isin(bins.names))]
        return X, keep
    empty = log.guesses["empty"].value if "empty" in log.guesses else None
    X = table.block(bins.names)
    gappy = np.flatnonzero(~table.gapless[[table.position[name] for name in bins.names]])
    gaps = ~np.isfinite(X[:, gappy]) & keep[:, None]
    if gaps.any():
        gappy, gaps = gappy[gaps.any(axis=0)], gaps[:, gaps.any(axis=0)]
        _check_gaps(table, [bins.names[i] for i in gappy], gaps, empty, log)
        if empty == "zero":
            X = X.copy(order="F")
            X[:, gappy] = np.where(gaps, 0, X[:, gappy])
            log.notes.append(f"Cells with no number, read as 0: {gaps.sum():,}.")
        else:
            lost = table.take(gaps.any(axis=1))
            keep = keep & ~gaps.any(axis=1)
            if not keep.any():
                raise log.ask("every sample has an empty cell.", "empty", ["zero"])
            log.note_rows("Samples left out, having an empty cell", len(lost), None, lost.place)
    return (X if keep.all() else X[keep]), keep


def _check_gaps(
    table: RawTable, names: list[str], gaps: np.ndarray, empty: str | None, log: Decisions
) -> None:
    """Name the first cell that no option mends, or else the first that `empty` would."""
    places = [table.position[name] for name in names]
    faults = np.isinf(table.values[:, places]) & gaps
    words = table.words[:, places] & gaps
    for i in np.flatnonzero(words.any(axis=0)):
        codes, distinct = pd.factorize(table.cells(names[i])[words[:, i]])
        is_mark = np.array([is_missing(word) or is_below_limit(word) for word in distinct])
        faults[words[:, i], i] = ~is_mark[codes]
    if not faults.any() and empty in ("zero", "drop"):
        return
    row, i = np.argwhere(faults if faults.any() else gaps)[0]
    cell = table.cells(names[i])[row]
    fault = table.blank if pd.isna(cell) else f"holds {str(cell)[:40]!r}, which is not a number"
    message = f"{table.cell_place(row, names[i])} {fault}. Put a number there"
    if faults.any():
        raise log.error(f"{message}, remove the sample, or leave that bin out.")
    raise log.ask(
        f"{message}, leave that bin out, read such cells as zero, or drop their samples.",
        "empty",
        _EMPTY[1:] if (gaps.any(axis=1)).mean() < 1 else ["zero"],
    )
