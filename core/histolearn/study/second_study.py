"""Score the methods on a second study, which none of them has seen."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from histolearn.datasets import Dataset
from histolearn.distances.histograms import as_finite, densified
from histolearn.evaluation.methods import Method
from histolearn.evaluation.scores import Estimate, Intervals, auc_of
from histolearn.evaluation.trials import reason
from histolearn.io.errors import ChoiceError, listing
from histolearn.io.options import NONE, Expected, Options
from histolearn.io.read import read
from histolearn.learners.common.bins import are_names, find_bins
from histolearn.learners.common.groups import encode_groups
from histolearn.models.labelling import label_samples
from histolearn.models.methods import classifier_for

_LEAST_SHARED_MASS = 0.5


@dataclass(frozen=True, eq=False)
class SecondStudy:
    """Both studies in the bins that they share, and the second in the first one's classes."""

    known: Dataset
    test: Dataset
    is_scored: np.ndarray  # of each row of the second
    notes: tuple[str, ...]


def read_second(path: str, known: Dataset, **options: Any) -> Dataset:
    """Read it with the first study's bins as evidence, and its label unless another is named."""
    names, guess = known.feature_names, known.guesses.get("label")
    given = Options(**options)
    if known.raw is None:
        given = replace(
            given, expected=Expected("bins", known.X.shape[1], names if are_names(names) else None)
        )
    if given.label is None and guess is not None:
        with suppress(ValueError):
            return read(Path(path), replace(given, label=guess.value))
    if given.label is None and not given.has_metadata and "label_pattern" in (known.options or {}):
        given = replace(
            given, label_pattern=given.label_pattern or known.guesses["label_pattern"].value
        )
    return read(Path(path), given)


def matched(known: Dataset, test: Dataset, renamed: Mapping[str, str]) -> SecondStudy:
    """`renamed` turns classes of the second study into the first one's. NONE leaves one out."""
    ours, theirs = [str(name) for name in np.unique(known.y)], np.asarray(test.y).astype(str)
    its = np.unique(theirs).tolist()
    for name, target in renamed.items():
        if name not in theirs or target not in (*ours, NONE):
            raise ValueError(
                f"{name}={target} must turn a class of {test.name} ({listing(its)}) "
                f"into one of {known.name} ({listing(ours)}), or into {NONE}."
            )
    if unknown := [name for name in its if name not in (*ours, *renamed)]:
        example = {**renamed, **{name: _likeliest(name, ours) for name in unknown}}
        if all(example.get(name) == NONE for name in its):  # which would leave nothing to score
            example |= dict.fromkeys(unknown, "CLASS")
        raise ChoiceError(
            f"{test.name} has the classes {listing(unknown)}, which {known.name} lacks: it has "
            f"{listing(ours)}. Say which each one is, or {NONE} to leave it out.",
            "test_classes",
            [example],
        )
    y = np.array([renamed.get(name, name) for name in theirs.tolist()])
    if (y == NONE).all():
        raise ValueError(f"No sample of {test.name} is left in a class of {known.name}.")
    notes = [f"Left out {n:,} samples of other classes."] if (n := int((y == NONE).sum())) else []
    names, others = known.feature_names, test.feature_names
    if known.raw is None and names and others and are_names(names) and are_names(others):
        places = find_bins(names, others)
        shared, X = np.flatnonzero(places >= 0), as_finite(known.X)
        mass = float(abs(X[:, shared]).sum() / abs(X).sum())
        if mass < _LEAST_SHARED_MASS:
            raise ValueError(
                f"{test.name} has {len(shared):,} of the {len(names):,} bins of {known.name}, with "
                f"{100 * mass:.0f} % of its counts. Name the bins alike in both."
            )
        if len(shared) < len(names):
            notes.append(
                f"The methods were fitted on the {len(shared):,} of {len(names):,} bins that both "
                f"studies have, which hold {100 * mass:.0f} % of the first one's counts."
            )
            kept = tuple(names[place] for place in shared)
            known = replace(known, X=X[:, shared], feature_names=kept, bin_pictures=None)
    if pairs := [f"{name!r} as {target!r}" for name, target in renamed.items() if target != NONE]:
        notes.append(f"Its classes were read so: {', '.join(pairs)}.")
    return SecondStudy(known, replace(test, y=y), y != NONE, tuple(notes))


def caution_on_copies(study: SecondStudy) -> str:
    """Say how many of the scored samples are also in the first study, if any are."""
    known, test = study.known, study.test
    ours, theirs = as_finite(known.X), as_finite(test.X)[np.flatnonzero(study.is_scored)]
    names, others = known.feature_names, test.feature_names
    if known.raw is None and names and others and are_names(names) and are_names(others):
        theirs = theirs[:, find_bins(names, others)]
    if ours.shape[1] != theirs.shape[1]:
        return ""
    seen = set(_fingerprints(ours))
    n_copies = sum(each in seen for each in _fingerprints(theirs))
    if not n_copies:
        return ""
    return (
        f"{n_copies:,} of its {theirs.shape[0]:,} samples equal one of {known.name}, on which the "
        "methods were fitted, so these scores may be too good."
    )


def _fingerprints(X: Any) -> Iterator[int]:
    for row in range(X.shape[0]):
        yield hash(densified(X[row : row + 1]).astype(float).tobytes())


def _likeliest(name: str, classes: list[str]) -> str:
    by_letters = {each.casefold(): each for each in classes}
    close = get_close_matches(name.casefold(), by_letters, n=1)
    return by_letters[close[0]] if close else NONE


def scores_on(
    study: SecondStudy, methods: Mapping[str, Method], seed: int
) -> Iterator[dict[str, Any]]:
    """Yield a row for each method, fitted on the whole of the first study."""
    test, rows = study.test, np.flatnonzero(study.is_scored)
    groups = encode_groups(test.groups, len(test.y))
    for label, method in methods.items():
        try:
            with warnings.catch_warnings(action="ignore"):
                classifier = classifier_for(method, study.known, seed)
                table = label_samples(classifier, test).table.iloc[rows]
        except Exception as error:
            yield {"method": label, "note": reason(error)}
            continue
        classes = pd.Index(classifier.classes_.astype(str))
        codes = classes.get_indexer(test.y[rows])
        # A sample with no count in the shared bins gets no label, and so counts as wrong.
        chances = table[[f"p_{name}" for name in classes]].to_numpy(float, na_value=0)
        loss = 100.0 * (table["predicted"].astype(str).to_numpy() != test.y[rows])
        intervals = Intervals(
            np.arange(len(rows)) if groups is None else pd.factorize(groups[rows])[0]
        )
        auc = auc_of(chances, codes)
        yield {
            "method": label,
            "error": loss.mean(),
            "error_interval": intervals.of(
                Estimate(loss.mean(), (loss - loss.mean()) / len(loss)), 100
            ),
            "balanced_error": pd.Series(loss).groupby(codes).mean().mean(),
            "auc": auc.value,
            "auc_interval": intervals.of(auc, 1),
            "unfamiliar": 100 * float(table["familiar"].eq(False).mean()),
            "note": "",
        }


def table_of(rows: list[dict[str, Any]]) -> pd.DataFrame:
    """The rows from `scores_on`, the highest AUC first."""
    columns = [
        "error",
        "error_interval",
        "balanced_error",
        "auc",
        "auc_interval",
        "unfamiliar",
        "note",
    ]
    table = pd.DataFrame(rows, columns=["method", *columns]).set_index("method")
    return table.sort_values(["auc", "error"], ascending=[False, True])


def carry_over(scores: pd.DataFrame, recommended: str | None) -> str:
    """Say which method carries over best, and how the recommended one does."""
    measured = scores.dropna(subset="error")
    if measured.empty:
        return "No method could be scored on the second study."
    has_auc = measured["auc"].notna().any()
    best = measured["auc"].idxmax() if has_auc else measured["error"].idxmin()

    def quoted(label: Any) -> str:
        row = measured.loc[label]
        auc = f"an AUC of {row['auc']:.2f} and " if has_auc else ""
        return f"{auc}an error of {row['error']:.1f} %"

    lead = "ranks first by AUC" if has_auc else "errs least"
    sentence = f"On the second study, {best} {lead}, with {quoted(best)}."
    if recommended in measured.index and recommended != best:
        sentence += f" {recommended}, which the first study recommends, has {quoted(recommended)}."
    unfamiliar = measured.loc[best, "unfamiliar"]
    return f"{sentence} To {best}, {unfamiliar:.0f} % of its samples are unfamiliar."
