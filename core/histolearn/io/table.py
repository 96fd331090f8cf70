"""Find the label, the bins and any text among the columns of a table."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from histolearn.datasets._dataset import Dataset, Guess
from histolearn.features.text import BagOfWords
from histolearn.io.cells import HEAD_ROWS, LABELS, SURE_LABELS, looks_numeric, to_number
from histolearn.io.decisions import Decisions, tidy_labels
from histolearn.io.errors import ChoiceError, listing

NO_TEXT = "(none)"
TOTALS = frozenset({"total", "totals", "sum", "grand total"})
_IDENTIFIER = re.compile(
    r"(.*[ _.-])?id|id[ _.-].*|(sample|image|row|doc|patient|subject)id|unnamed: 0(\.\d+)?|#", re.I
)
# These are also words that a bin may count, so the values must be distinct as well.
_SERIAL = re.compile(r"index|idx|row|no\.?|nr|number|sample|name|file[ _]?(name)?|image|path", re.I)


def read_table(
    frame: pd.DataFrame,
    log: Decisions,
    where: Callable[[int], str],
    *,
    label: str | int | None = None,
    columns: Sequence[str] | str | None = None,
    text: str | None = None,
    decimal: str | None = None,
) -> Dataset:
    """Make a data set from named columns. `where` words the place of a row, given its index."""
    frame = _without_margins(frame, log)
    if frame.shape[1] < 2:
        raise log.error("there is one column only. A table needs a label column and bins.")
    kinds = {name: _kind(name, column) for name, column in frame.items()}
    label = _find_label(frame, kinds, log, label)
    del kinds[label]
    y = tidy_labels(frame[label])
    if y.dtype.kind == "U" and (y == "").any():
        place = where(frame.index[np.argmax(y == "")])
        raise log.error(f"{place}, column {label!r} has no label. Add one or remove the row.")
    log.notes.append(f"The label is the column {label!r}.")

    bins = [name for name, kind in kinds.items() if kind == "number"]
    prose = [name for name, kind in kinds.items() if kind == "prose"]
    wordy = prose + [name for name, kind in kinds.items() if kind in ("category", "name")]
    if wordy or text is not None:
        # A few numbers beside a text are more likely ratings or years than a histogram.
        if columns is not None or len(bins) > 2 or (bins and not prose):
            guess: str | None = NO_TEXT
        else:
            likely = prose or wordy
            guess = likely[0] if len(likely) == 1 else None
        choices = wordy + [NO_TEXT] * bool(bins or columns)
        text = log.pick("text", text, choices, guess, "several columns hold text.")
    if text is not None and text != NO_TEXT:
        note_left_out(log, [name for name in kinds if name != text])
        return _count_words(frame[text], y, log)

    usable = [name for name, kind in kinds.items() if kind in ("number", "serial")]
    bins = pick_bins(log, usable, bins, columns, label)
    chosen = set(bins)
    note_left_out(log, [name for name in kinds if name not in chosen])
    X = to_matrix(frame[bins], log, where, decimal)
    return log.dataset(X, y, feature_names=tuple(bins))


def to_matrix(
    frame: pd.DataFrame, log: Decisions, where: Callable[[int], str], decimal: str | None
) -> np.ndarray:
    """Return the cells as numbers, or name the first that is not one."""
    X = np.empty(frame.shape, order="F")
    for i, (_, column) in enumerate(frame.items()):
        X[:, i] = _numbers(column, decimal)
    finite = np.isfinite(X)
    if not finite.all():
        row, i = np.argwhere(~finite)[0]
        cell = frame.iat[row, i]
        fault = "is empty" if pd.isna(cell) else f"holds {str(cell)[:40]!r}, which is not a number"
        raise log.error(
            f"{where(frame.index[row])}, column {frame.columns[i]!r} {fault}. "
            "Put a number there, remove the row, or leave the column out."
        )
    return X


def _numbers(column: pd.Series, decimal: str | None) -> np.ndarray:
    if column.dtype.kind in "iuf":
        return column.to_numpy()
    codes, cells = pd.factorize(column)
    return np.array([*(to_number(cell, decimal) for cell in cells.tolist()), np.nan])[codes]


def _without_margins(frame: pd.DataFrame, log: Decisions) -> pd.DataFrame:
    """Drop empty rows, empty columns without a name, and a last row of totals."""
    empty = frame.isna()
    nameless = frame.columns.str.match(r"(Unnamed:|column) \d+$")
    rows, columns = ~empty.all(axis=1), ~(empty.all(axis=0) & nameless)
    if not rows.any():
        raise log.error("there are no samples below the header. Is the file cut off?")
    if not (rows.all() and columns.all()):
        frame = frame.loc[rows, columns]
    for name, cell in frame.iloc[-1].items():
        is_total = isinstance(cell, str) and cell.strip(" :").casefold() in TOTALS
        if is_total and (frame[name] == cell).sum() == 1:
            log.notes.append(f"Left out the last row, {cell!r}.")
            return frame.iloc[:-1]
    return frame


def _kind(name: str, column: pd.Series) -> str:
    """Sort a column into number, serial (a numeric non-bin), category, name or prose."""
    if column.dtype.kind not in "iuf":
        cells = column.iloc[:: max(1, len(column) // HEAD_ROWS)].dropna().tolist()
        # A bin with many marks for "missing" must be reported, not dropped as text.
        numeric = [cell for cell in cells if looks_numeric(cell)]
        words = {cell for cell in cells if not looks_numeric(cell)}
        if 2 * len(numeric) < len(cells) and not (numeric and _all_missing(words)):
            if 2 * column.nunique() <= len(column) + 1 and not _IDENTIFIER.fullmatch(name):
                return "category"
            return "prose" if np.mean([len(str(c).split()) for c in cells]) >= 3 else "name"
    if _IDENTIFIER.fullmatch(name) or name.casefold() in TOTALS:
        return "serial"
    if _SERIAL.fullmatch(name) and column.is_unique:
        return "serial"
    if len(column) >= 6 and (np.diff(_numbers(column.iloc[:HEAD_ROWS], None)) == 1).all():
        return "serial"
    return "number"


def _all_missing(words: set[Any]) -> bool:
    marks = {"", "na", "n/a", "#n/a", "nan", "null", "none", "nd", "-", "–", "—", "?", "."}
    return all(str(word).strip().casefold() in marks for word in words)


def _find_label(
    frame: pd.DataFrame, kinds: dict[str, str], log: Decisions, given: str | int | None
) -> str:
    names = list(kinds)
    if isinstance(given, int) and -len(names) <= given < len(names):
        given = names[given]
    if given is not None:
        return log.pick("label", given, names)
    sure = [name for name in names if name.casefold() in SURE_LABELS]
    named = [name for name in names if LABELS & set(re.split(r"[ _.-]", name.casefold()))]
    categories = [name for name in names if kinds[name] == "category"]
    # A column of numbers called "class" or "y" beside one of words may be just another bin.
    if len(sure) == 1 and (kinds[sure[0]] != "number" or not categories):
        likely = sure
    else:
        named = [n for n in named if n in sure or kinds[n] != "number" or _is_coded(frame[n])]
        likely = list(dict.fromkeys(named + categories))
    if not likely:
        coded = [name for name in names if kinds[name] == "number" and _is_coded(frame[name])]
        alone = {members[0] for members in _groups(names).values() if len(members) == 1}
        likely = [name for name in coded if name in alone] or coded
        if len(likely) == 1 and likely[0] not in (names[0], names[-1]) and alone != set(likely):
            likely = []
    if len(likely) == 1:
        return log.pick("label", None, names, likely[0])
    if likely and any(kinds[name] != "number" or name in named for name in likely):
        raise ChoiceError(f"{log.name}: several columns could be the label.", "label", likely)
    ordered = dict.fromkeys([*likely[-1:], *likely, names[-1], *names])
    raise ChoiceError(f"{log.name}: no column is clearly the label.", "label", ordered)


def _is_coded(column: pd.Series) -> bool:
    """Tell whether numbers could be codes of classes: whole, few and without gaps."""
    values = np.unique(_numbers(column, None))
    if not 2 <= len(values) <= len(column) / 2:
        return False
    return list(values) == [-1, 1] or (values[0] in (0, 1) and bool((np.diff(values) == 1).all()))


def _groups(names: Sequence[str]) -> dict[str, list[str]]:
    """Gather columns such as shape1, shape2 and shape3 under 'shape'; the rest stand alone."""
    stems = defaultdict(list)
    for name in names:
        stems[re.sub(r"[ _.-]*\d+$", "", name)].append(name)
    groups, taken = {}, set(names)
    for stem, members in stems.items():
        if stem and len(members) > 1 and stem not in taken:
            groups[stem] = members
        else:
            groups.update({name: [name] for name in members})
    return groups


def pick_bins(
    log: Decisions,
    usable: list[str],
    bins: list[str],
    given: Sequence[str] | str | None,
    label: str,
) -> list[str]:
    """Return the columns in the groups that the caller picks, or else `bins`."""
    groups = _groups(bins)
    if len(groups) == 1:
        groups = {name: [name] for name in bins}
    picked = list(groups)
    if len(bins) < len(usable):
        taken = set(bins)
        groups |= {name: [name] for name in usable if name not in taken}
    if given is not None:
        known = {name: [name] for name in usable} | _groups(bins) | groups
        asked = [given] if isinstance(given, str) else given
        picked = [
            name if name in known else log.match("columns", name, list(groups))
            for name in asked
            if name != label
        ]
        groups |= {name: known[name] for name in picked}
    if not picked:
        raise log.error("no column of numbers is left for the bins. Add or pick at least one.")
    log.guesses["columns"] = Guess(tuple(picked), tuple(groups))
    families = [name for name in picked if len(groups[name]) > 1]
    if len(families) > 1:
        log.notes.append(f"The bins join the groups {listing(families)}; columns picks among them.")
    chosen = {name for group in picked for name in groups[group]}
    return [name for name in usable if name in chosen]


def note_left_out(log: Decisions, names: list[str]) -> None:
    """Tell the user which columns are not used."""
    if names:
        log.notes.append(f"Columns left out: {listing(names)}.")


def _count_words(column: pd.Series, y: np.ndarray, log: Decisions) -> Dataset:
    texts = column.fillna("").astype(str).tolist()
    words = BagOfWords()
    try:
        X = words.fit_transform(texts)
    except ValueError as error:
        raise log.error(f"column {column.name!r}: {error}") from error
    log.notes.append(f"The bins count the {X.shape[1]:,} commonest words in {column.name!r}.")
    names = tuple(words.get_feature_names_out())
    return log.dataset(X, y, feature_names=names, raw=texts, feature_step=words)
