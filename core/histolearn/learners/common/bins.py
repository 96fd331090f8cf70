"""Match the bins of new samples to those that a model was fitted on, by name."""

import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator

from histolearn.learners.common.profile import BinProfile, importance_of

# The share of a model's counts (or of its bins, if it recorded no counts) that must be found.
_ENOUGH = 0.8
# The share of what tells the classes apart that may be missing.
_DISPENSABLE = 0.1
# What a reader calls the columns of a file that has no header.
_PLACEHOLDER = re.compile(r"(column|row) \d+")

_Table = TypeVar("_Table")


@dataclass(frozen=True, eq=False)
class BinMatch:
    """For each bin of a model, the column that holds it (−1 for none); and what to say of it."""

    columns: np.ndarray
    notes: tuple[str, ...]

    def take(self, X: np.ndarray | sparse.csr_array) -> np.ndarray | sparse.csr_array:
        """Return X in the model's bins, with zeros for the missing ones."""
        found = self.columns >= 0
        taken = X[:, np.where(found, self.columns, self.columns.max())]
        if found.all():
            return taken
        return (
            sparse.csr_array(sparse.csr_array(taken) * found)
            if sparse.issparse(X)
            else taken * found
        )


def known_bins(estimator: BaseEstimator) -> tuple[str, ...] | None:
    """The names of a fitted estimator's input columns, if it has any."""
    names = getattr(estimator, "bin_names_", None)
    # Names of another length are left over from before a fit on other data.
    if names is None or len(names) != getattr(estimator, "n_features_in_", None):
        names = getattr(estimator, "feature_names_in_", None)
    return None if names is None else tuple(names)


def forget_bins(estimator: BaseEstimator) -> None:
    """Drop the names from a model file, after a fit on columns with names of their own."""
    if hasattr(estimator, "feature_names_in_"):
        vars(estimator).pop("bin_names_", None)
        vars(estimator).pop("bin_shares_", None)
        vars(estimator).pop("bin_profile_", None)


def known_profile(estimator: BaseEstimator) -> BinProfile | None:
    profile = getattr(estimator, "bin_profile_", None)
    width = getattr(estimator, "n_features_in_", None)
    return profile if profile is not None and len(profile["typical"]) == width else None


def are_names(names: Sequence[str] | None) -> bool:
    """Whether columns have names, and not only places."""
    return names is not None and not all(_PLACEHOLDER.fullmatch(name) for name in names)


def find_bins(known: Sequence[str], given: Sequence[str]) -> np.ndarray:
    """The place in `given` of each known name, or −1. Case and outer spaces count only in a tie."""
    exact, loose = defaultdict(list), defaultdict(list)
    wanted = set(known)
    for place, name in enumerate(given):
        exact[name].append(place)
        if name not in wanted:
            loose[name.strip().casefold()].append(place)
    places = [exact.get(name) or loose.get(name.strip().casefold(), [-1]) for name in known]
    taken: set[int] = set()
    for name, found in zip(known, places, strict=True):
        if len(found) > 1 or (found[0] >= 0 and found[0] in taken):
            raise ValueError(
                f"Several bins have the name {name!r}, so they cannot be matched to the model's. "
                "Give each a name of its own, or keep the model's order."
            )
        taken.add(found[0])
    return np.array([found[0] for found in places])


def match_bins(
    known: Sequence[str],
    given: Sequence[str],
    *,
    counts: bool,
    shares: np.ndarray | None = None,
    profile: BinProfile | None = None,
) -> BinMatch:
    """Match columns to a model's bins, or refuse. Only `counts` may lack a bin, which is then 0.

    `shares` is each known bin's share of the counts that the model was fitted on.

    Examples
    --------
    >>> match_bins(["oak", "ash"], ["ash", "elm", "oak"], counts=True).columns.tolist()
    [2, 0]
    """
    if tuple(known) == tuple(given):
        return BinMatch(np.arange(len(known)), ())
    columns = find_bins(known, given)
    found, taken = columns >= 0, set(columns.tolist())
    missing = [name for name, is_found in zip(known, found, strict=True) if not is_found]
    extra = [name for place, name in enumerate(given) if place not in taken]
    if not found.any():
        raise ValueError(
            f"None of the model's {len(known):,} bins is in the samples. The model has "
            f"{_some(known)}; the samples have {_some(given)}. Name the bins as the model does."
        )
    notes = []
    if missing:
        lack = f"The samples lack {len(missing):,} of the model's {len(known):,} bins"
        lack += f" ({_some(missing)})"
        covered = found.mean()
        if shares is not None and len(shares) == len(known):
            covered = shares[found].sum()
            lack += f", with {100 * (1 - covered):.1f} % of the counts that it was fitted on"
        if not counts:
            raise ValueError(f"{lack}. Add them: its rows are not counts, so 0 cannot stand in.")
        lost = 0.0 if profile is None else importance_of(profile, ~found)
        if lost > _DISPENSABLE:
            lack += f", which hold {100 * lost:.0f} % of what tells its classes apart"
        if covered < _ENOUGH or lost > _DISPENSABLE:
            unknown = f" It does not know {_some(extra)}." if extra else ""
            raise ValueError(
                f"{lack}: too poor a match.{unknown} Name the bins as the model does; if nothing "
                "was counted in them, add them as zeros."
            )
        notes.append(f"{lack}. Each counts as 0.")
    if extra:
        noun = "column" if len(extra) == 1 else "columns"
        notes.append(
            f"Left out {len(extra):,} {noun} that the model has no bin for: {_some(extra)}."
        )
    return BinMatch(columns, tuple(notes))


def by_name(estimator: BaseEstimator, X: _Table, *, counts: bool) -> _Table | np.ndarray:
    """Return a DataFrame in the order of a fitted estimator's bins; anything else as it is."""
    known, fitted = known_bins(estimator), getattr(estimator, "feature_names_in_", None)
    if known is None or not isinstance(X, pd.DataFrame):
        return X
    given = [str(name) for name in X.columns]
    if fitted is not None and given == list(fitted):
        return X
    is_numbered = list(X.columns) == list(range(len(given))) and set(given) != set(known)
    if is_numbered or not (are_names(known) and are_names(given)):
        return X if fitted is not None else X.to_numpy()
    shares, profile = getattr(estimator, "bin_shares_", None), known_profile(estimator)
    match = match_bins(known, given, counts=counts, shares=shares, profile=profile)
    for note in match.notes:
        warnings.warn(note, stacklevel=4)
    found = match.columns >= 0
    frame = X.iloc[:, match.columns[found]].set_axis(np.flatnonzero(found), axis=1)
    frame = frame.reindex(columns=range(len(known)), fill_value=0)
    return frame.to_numpy() if fitted is None else frame.set_axis(fitted, axis=1)


def _some(names: Sequence[str], most: int = 3) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(_shortened(name)) for name in names[:most]) + rest


def _shortened(name: str) -> str:
    """Keep the end, by which the long names of taxa differ."""
    return name if len(name) <= 50 else f"{name[:12]}…{name[-37:]}"
