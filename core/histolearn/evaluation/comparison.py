"""Compare methods on shared splits, and tell a win from noise."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from histolearn.datasets import Dataset
from histolearn.evaluation.answer import answer
from histolearn.evaluation.folds import Splitter
from histolearn.evaluation.methods import Methods, kind_of
from histolearn.evaluation.scores import SIGNIFICANCE, balanced_error, class_errors, p_among
from histolearn.evaluation.trials import Trial, Trials, mean_sizes

_MEANS = ("mean_average_precision", "fit_time", "search_time")


def compare(
    X: Any,
    y: Any = None,
    methods: Methods = ("euclidean", "chi2", "cdml"),
    n_splits: int = 5,
    *,
    groups: ArrayLike | None = None,
    cv: Splitter | None = None,
    test_size: float = 0.2,
    n_neighbors: int = 3,
    histograms: bool = True,
    ground_distance: ArrayLike | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Measure methods on the same random splits. One that fails does not stop the rest.

    Parameters
    ----------
    X, y : array-like
        Or X is a `Dataset`, which brings its own labels and groups, and whose codebook or
        vocabulary is learned again for each split. `methods` may then come second.
    methods : list or dict
        Names in `DISTANCES` and `LEARNERS`; "majority", "svm", "logistic" and "forest";
        transformers; or classifiers. A dict gives them labels. Rows are compared by a
        transformer's `distance`, or else by the Euclidean distance. A classifier that can also
        transform counts as a transformer.
    n_splits : int
    groups : array-like, optional
        Related rows share a name here, and no split parts them. A method whose `fit` takes
        `groups` gets those of its training rows.
    cv : scikit-learn splitter or int, optional
        Makes the splits, in place of `n_splits` and `test_size`. A number gives that many
        shuffled, stratified folds.
    test_size : float
        The share of each class to hold out. Every class keeps a training row.
    n_neighbors : int
        How many neighbours vote.
    histograms : bool
        Whether rows without negative values are counts, scaled to sum to 1 for every method.
    ground_distance : array-like, optional
        As for `pairwise`; by default it comes from each split's training rows.
    random_state : int
        Seeds the splits, and the methods that are given by name.
    n_jobs : int, optional
        Threads for the search and for the methods that are given by name.

    Returns
    -------
    DataFrame
        A row for each method, lowest error first. The means over the splits are `error` (in
        per cent), `mean_average_precision`, `fit_time` and `search_time` (in seconds), and
        `retrieval` (correct results among the first 1, 2, … 50). `errors` has each split's
        error, `error_std` their spread and `splits` their number. `verdict` is "best",
        "within noise", "worse", "undecided" or "failed"; `p_value` is that of the difference
        from the lowest error, and `note` gives the reason for a failure. `class_errors` maps
        each class to its error, and `balanced_error` is their mean. `kind` is "plain",
        "learned", "classifier" or "guess"; the last two retrieve nothing.
        ``table.attrs["answer"]`` says in a sentence whether learning a metric helps.

    Examples
    --------
    >>> table = compare([[9, 1], [1, 9]] * 10, [0, 1] * 10, ["chi2", "l1"])
    >>> table["verdict"].to_dict()
    {'χ²': 'within noise', 'L1': 'within noise'}
    """
    related = None if groups is None else np.asarray(groups, dtype=object)
    if isinstance(X, Dataset):
        dataset = replace(X, histograms=X.histograms and histograms)
        methods = methods if y is None else y
        if related is not None:
            dataset = replace(dataset, groups=related, guesses={})
    else:
        dataset = Dataset(X=X, y=y, groups=related, histograms=histograms)
    trials = Trials(
        dataset,
        methods,
        n_splits,
        cv=cv,
        test_size=test_size,
        n_neighbors=n_neighbors,
        ground_distance=ground_distance,
        random_state=random_state,
        n_jobs=n_jobs,
    )
    return summarise(trials, [trial for trial in trials if trial is not None])


def summarise(trials: Trials, done: Sequence[Trial]) -> pd.DataFrame:
    """The table of `compare`, from the trials that have ended so far."""
    rows = {label: _row(trials, label, done) for label in trials.methods}
    errors = {label: row["errors"] for label, row in rows.items() if row["verdict"] != "failed"}
    shared = min(map(len, errors.values()), default=0)
    if shared > 1 and len(errors) > 1:
        sizes = mean_sizes(
            [trial for trial in done if trial.method in errors and trial.split < shared]
        )
        on_shared = {label: own[:shared] for label, own in errors.items()}
        for label, (verdict, p) in _verdicts(on_shared, *sizes).items():
            rows[label].update(verdict=verdict, p_value=p)
    table = pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="method"))
    table.attrs["answer"] = answer(trials, done)
    return table.sort_values("error", kind="stable")


def by_class(trials: Trials, table: pd.DataFrame) -> tuple[pd.Series, pd.DataFrame]:
    """The classes' sizes, largest first, and their errors under each method that has a result."""
    sizes = pd.Series(trials.class_sizes, index=trials.classes)
    measured = table.loc[table["splits"] > 0, "class_errors"]
    errors = pd.DataFrame(
        {label: list(own.values()) for label, own in measured.items()}, index=sizes.index
    )
    order = np.argsort(-trials.class_sizes, kind="stable")
    return sizes.iloc[order], errors.iloc[order]


def notes_on_untested(errors: pd.DataFrame) -> list[str]:
    """Given the errors from `by_class`, say so if some classes have none."""
    untested = int(errors.isna().all(axis=1).sum())
    if not untested:
        return []
    return [
        f"No split tested {untested} of the classes (–), and the errors leave them out. "
        "A class needs two samples, from different groups if there are groups."
    ]


def describe_splits(trials: Trials, done: Sequence[Trial]) -> str:
    """The sizes of the splits so far, and whether groups are kept together."""
    each = list({trial.split: trial for trial in done}.values())
    sentences = []
    if each:
        n_train, n_test = mean_sizes(each)
        about = "about " if len({trial.n_train for trial in each}) > 1 else ""
        sentences.append(
            f"Each split trains on {about}{n_train:,.0f} samples and tests {n_test:,.0f}."
        )
    if trials.n_groups is not None:
        sentences.append(f"Each of the {trials.n_groups:,} groups is kept together, on one side.")
    return " ".join(sentences)


def _row(trials: Trials, label: str, done: Sequence[Trial]) -> dict[str, Any]:
    own = [trial for trial in done if trial.method == label]
    failed = any(trial.failed for trial in own)
    note = next((trial.note for trial in reversed(own) if trial.note), "")
    own = [] if failed else own
    scores = [trial.score for trial in own]
    errors = np.array([score.error for score in scores])
    means = {name: np.mean([getattr(t, name) for t in own]) if own else np.nan for name in _MEANS}
    by_class = class_errors(scores) if own else np.full(len(trials.classes), np.nan)
    return {
        "error": errors.mean() if own else np.nan,
        "error_std": errors.std(ddof=1) if len(own) > 1 else np.nan,
        **means,
        "splits": len(own),
        "verdict": "failed" if failed else "undecided",
        "p_value": np.nan,
        "note": note,
        "errors": errors,
        "retrieval": _mean_curve(own),
        "balanced_error": balanced_error(scores) if own else np.nan,
        "class_errors": dict(zip(trials.classes.tolist(), by_class.tolist(), strict=True)),
        "kind": kind_of(trials.methods[label]),
    }


def _mean_curve(own: list[Trial]) -> np.ndarray:
    """As far as every split reaches: a curve ends with its training rows."""
    if not own:
        return np.empty(0)
    length = min(len(trial.retrieval) for trial in own)
    return np.mean([trial.retrieval[:length] for trial in own], axis=0)


def _verdicts(
    errors: dict[str, np.ndarray], n_train: float, n_test: float
) -> dict[str, tuple[str, float]]:
    """Test each method against the one of lowest error."""
    leader = min(errors, key=lambda label: errors[label].mean())
    verdicts = {}
    for label in errors.keys() - {leader}:
        p = p_among(len(errors), errors[label] - errors[leader], n_train, n_test)
        verdicts[label] = ("worse" if p < SIGNIFICANCE else "within noise", p)
    alone = all(verdict == "worse" for verdict, _ in verdicts.values())
    return verdicts | {leader: ("best" if alone else "within noise", np.nan)}
