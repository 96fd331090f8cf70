"""Compare methods on shared splits, and tell a win from noise."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from histolearn.datasets import Dataset
from histolearn.evaluation.classifiers import GUESS
from histolearn.evaluation.folds import Splitter
from histolearn.evaluation.methods import Methods, kind_of, label_of
from histolearn.evaluation.permutation import permutation_test
from histolearn.evaluation.scores import Intervals, Predictions
from histolearn.evaluation.spreading import spread
from histolearn.evaluation.trials import Trial, Trials
from histolearn.evaluation.verdict import Verdict

# The table's verdicts, as a page or a terminal words them.
VERDICT_WORDS = {"within noise": "tied for best"}
_FIGURES = ("error", "balanced_error", "auc", "mean_average_precision")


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
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Measure methods on the same splits. One that fails does not stop the rest.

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
        The rows are dealt into five folds, and dealt again after every five splits. So each
        multiple of 5 holds every row out equally often.
    groups : array-like, optional
        Related rows share a name here, and no split parts them. A method whose `fit` takes
        `groups` gets those of its training rows.
    cv : scikit-learn splitter or int, optional
        Makes the splits, in place of `n_splits` and `test_size`. A number gives that many
        shuffled, stratified folds.
    test_size : float
        The share of each class to hold out. Every class keeps a training row. Unless it is one
        over a whole number of folds, each split is drawn at random.
    n_neighbors : int
        How many neighbours vote.
    histograms : bool
        Whether rows without negative values are counts, scaled to sum to 1 for every method.
    ground_distance : array-like, optional
        As for `pairwise`; by default it comes from each split's training rows.
    random_state : int
        Seeds the splits, and the methods that are given by name.
    n_jobs : int, optional
        Threads; every core by default. Several trials run at once, unless the set is very large
        or a method is an estimator of your own.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then run the trials.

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
        `auc` is the mean over the classes, each against the rest. `error_interval`,
        `auc_interval` and so on are 95 % intervals. ``table.attrs`` has the `answer`, a sentence
        on whether learning a metric helps; the `recommended` method; and `permutation_p`.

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
    done = [trial for trial in spread(trials, scheduler=scheduler) if trial is not None]
    table = summarise(trials, done)
    table.attrs["permutation_p"] = permutation_test(trials.dataset, trials.codes, trials.units).p
    return table


def summarise(trials: Trials, done: Sequence[Trial]) -> pd.DataFrame:
    """The table of `compare`, from the trials that have ended so far."""
    done = sorted(done, key=lambda trial: trial.split)
    verdict = Verdict(trials, done)
    rows = {label: _row(trials, label, done, verdict) for label in trials.methods}
    for label, (standing, p) in verdict.standings().items():
        rows[label].update(verdict=standing, p_value=p)
    table = pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="method"))
    method, passed_over = verdict.recommended()
    judged_by = "balanced_error" if verdict.balanced else "error"
    table.attrs = {"answer": verdict.sentence(), "recommended": method, "judged_by": judged_by}
    table.attrs["beats_guessing"] = any(verdict.beats(r, verdict.guess) for r in verdict.contenders)
    table.attrs["advice"] = passed_over
    if method == GUESS:
        table.attrs["advice"] = (
            "Recommended: guessing the largest class, as no method is clearly ahead of it."
        )
    elif method is not None:
        labels = (label for label, own in trials.methods.items() if own is method)
        table.attrs["advice"] = (
            f"Recommended: {next(labels, label_of(method))}. {passed_over}".strip()
        )
    return table.sort_values(judged_by, kind="stable")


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
        n_train, n_test = np.mean([(trial.n_train, len(trial.test)) for trial in each], axis=0)
        about = "about " if len({trial.n_train for trial in each}) > 1 else ""
        sentences.append(
            f"Each split trains on {about}{n_train:,.0f} samples and tests {n_test:,.0f}."
        )
        times = np.bincount(
            np.concatenate([trial.test for trial in each]), minlength=len(trials.codes)
        )
        if times.min() == times.max():
            how_often = {1: "once", 2: "twice"}.get(times[0], f"{times[0]} times")
            sentences.append(f"Every sample is tested {how_often}.")
    if trials.n_groups is not None:
        sentences.append(f"Each of the {trials.n_groups:,} groups is kept together, on one side.")
    return " ".join(sentences)


def _row(trials: Trials, label: str, done: Sequence[Trial], verdict: Verdict) -> dict[str, Any]:
    own = [trial for trial in done if trial.method == label]
    note = next((trial.note for trial in reversed(own) if trial.note), "")
    own = [] if label in verdict.failed else own
    row: dict[str, Any] = {
        "error": np.nan,
        "error_std": np.nan,
        "mean_average_precision": np.nan,
        "fit_time": np.mean([trial.fit_time for trial in own]) if own else np.nan,
        "search_time": np.mean([trial.search_time for trial in own]) if own else np.nan,
        "splits": len(own),
        "verdict": "failed" if label in verdict.failed else "undecided",
        "p_value": np.nan,
        "note": note,
        "errors": np.empty(0),
        "retrieval": _mean_curve(own),
        "balanced_error": np.nan,
        "class_errors": dict.fromkeys(trials.classes.tolist(), np.nan),
        "kind": kind_of(trials.methods[label]),
        "auc": np.nan,
        **{f"{name}_interval": (np.nan, np.nan) for name in _FIGURES},
    }
    if own:
        # Until the others catch up, a method shows the splits on which it is judged.
        result = verdict.results.get(label) or Predictions(trials, own)
        row |= _figures(result, trials.classes.tolist())
    return row


def _figures(result: Predictions, classes: list[Any]) -> dict[str, Any]:
    intervals, errors = Intervals(result.units, result.overlap), result.errors
    n_for_balance = 1 / np.sum(result.weights(balanced=True) ** 2)
    figures = {
        "error": (result.mean(result.loss), 100, None),
        "balanced_error": (result.mean(result.loss, balanced=True), 100, n_for_balance),
        "auc": (result.auc(), 1, n_for_balance),
        "mean_average_precision": (result.precision(), 1, None),
    }
    row = {
        "splits": len(errors),
        "errors": errors,
        "error_std": errors.std(ddof=1) if len(errors) > 1 else np.nan,
        "class_errors": dict(zip(classes, result.class_means(result.loss).tolist(), strict=True)),
    }
    for name, (figure, top, n_rows) in figures.items():
        if figure is not None:
            row |= {name: figure.value, f"{name}_interval": intervals.of(figure, top, n_rows)}
    if result.kind == "guess":  # which ranks all rows alike, whatever the sample
        row["auc_interval"] = (row["auc"], row["auc"])
    return row


def _mean_curve(own: list[Trial]) -> np.ndarray:
    """As far as every split reaches: a curve ends with its training rows."""
    if not own:
        return np.empty(0)
    length = min(len(trial.retrieval) for trial in own)
    return np.mean([trial.retrieval[:length] for trial in own], axis=0)
