"""One sentence that answers "does learning a metric help?" from the trials of a comparison."""

from collections.abc import Sequence

import numpy as np

from histolearn.evaluation.methods import Kind, kind_of
from histolearn.evaluation.scores import SIGNIFICANCE, Score, balanced_error, p_among
from histolearn.evaluation.trials import Trial, Trials, mean_sizes

_GUESSING = "guessing the largest class"
_FEW_SPLITS = 5  # with fewer, even a wide gap seldom passes the test


class _Result:
    """A method's scores on the splits that all methods have ended."""

    def __init__(self, label: str, kind: Kind, scores: Sequence[Score]) -> None:
        self.label, self.kind = label, kind
        self.errors = np.array([score.error for score in scores])
        self.error = float(self.errors.mean())
        self.balanced_errors = np.array([balanced_error([score]) for score in scores])
        self.balanced_error = balanced_error(scores)

    def __str__(self) -> str:
        return f"{self.error:.1f} % ({self.label})"


class _Evidence:
    """The results, and the same test between two of them as the table's verdicts use."""

    def __init__(self, trials: Trials, ended: dict[str, list[Trial]]) -> None:
        self.n_splits = min(map(len, ended.values()))
        shared = {label: own[: self.n_splits] for label, own in ended.items()}
        results = [
            _Result(label, kind_of(trials.methods[label]), [trial.score for trial in own])
            for label, own in shared.items()
        ]
        first = next(iter(shared.values()))
        self.guess = _Result(_GUESSING, "guess", [trial.guess for trial in first])
        self.contenders = sorted((r for r in results if r.kind != "guess"), key=lambda r: r.error)
        self._n_methods, self._sizes = len(results), mean_sizes(first)
        self._balanced_step = float(np.mean([trial.guess.balanced_step for trial in first]))

    def best(self, kind: Kind) -> _Result | None:
        return next((result for result in self.contenders if result.kind == kind), None)

    def beats(self, result: _Result, other: _Result) -> bool:
        return _is_gain(self._n_methods, other.errors - result.errors, self._sizes)

    def beats_as_metric(self, result: _Result, other: _Result) -> bool:
        """The classifiers are no rivals in this test, so they must not make it harder to pass."""
        n_metrics = sum(rival.kind != "classifier" for rival in self.contenders)
        return _is_gain(n_metrics, other.errors - result.errors, self._sizes)

    def beats_in_balance(self, result: _Result, other: _Result) -> bool:
        gaps = other.balanced_errors - result.balanced_errors
        return _is_gain(self._n_methods, gaps, self._sizes, self._balanced_step)


def _is_gain(n_methods: int, gaps: np.ndarray, sizes: tuple[float, float], step: float = 0) -> bool:
    return bool(gaps.mean() > 0 and p_among(n_methods, gaps, *sizes, step) < SIGNIFICANCE)


def answer(trials: Trials, done: Sequence[Trial]) -> str:
    """Say what the trials that have ended so far show."""
    failed = [trial.method for trial in done if trial.failed]
    ended = {
        label: [trial for trial in done if trial.method == label]
        for label in trials.methods
        if label not in failed
    }
    if not ended:
        return "Every method failed, so there is no answer."
    if not all(ended.values()):
        return "There is no answer until every method has ended a split."
    evidence = _Evidence(trials, ended)
    sentence = _finding(evidence)
    if trials.n_groups is not None:
        groups = f"{trials.n_groups:,} groups"
        groups += f" of {trials.groups_name!r}" if trials.groups_name else ""
        sentence += f", with the {groups} kept whole"
    if failed:
        sentence += f"; {' and '.join(failed)} failed"
    if evidence.n_splits < trials.n_splits:
        sentence = f"after {evidence.n_splits} of {trials.n_splits} splits, {sentence}"
    return f"{sentence[0].upper()}{sentence[1:]}."


def _finding(evidence: _Evidence) -> str:
    guess = evidence.guess
    if not evidence.contenders:
        return f"{_GUESSING} errs {guess.error:.1f} %, and nothing else was measured"
    if evidence.n_splits < 2:
        return (
            "it takes more than one split to tell a gain from noise: the error is "
            f"{evidence.contenders[0]} at best, against {guess}"
        )
    useful = [result for result in evidence.contenders if evidence.beats(result, guess)]
    if not useful:
        return _nothing_beats_guessing(evidence)
    plain, learned = evidence.best("plain"), evidence.best("learned")
    if plain is None or learned is None:
        missing = "learned metric" if learned is None else "plain distance"
        return (
            f"the lowest error is {evidence.contenders[0]}, but with no {missing} measured "
            "this cannot say whether learning a metric helps"
        )
    if all(result.kind == "classifier" for result in useful):
        return (
            f"only a classifier clearly beats {_GUESSING}: guessing errs {guess.error:.1f} %, "
            f"the best metric {min(plain, learned, key=lambda r: r.error)} and the classifier "
            f"{useful[0]}"
        )
    return _learning(evidence, plain, learned) + _classifier(evidence, plain, learned)


def _nothing_beats_guessing(evidence: _Evidence) -> str:
    guess, best = evidence.guess, evidence.contenders[0]
    if best.error >= guess.error:
        claim = f"nothing beats {_GUESSING}"
    elif evidence.n_splits < _FEW_SPLITS:
        claim = f"it takes more splits to show that anything beats {_GUESSING}"
    else:
        claim = f"nothing beats {_GUESSING} by more than the noise of {evidence.n_splits} splits"
    sentence = f"{claim}: guessing errs {guess.error:.1f} %, and the best method {best}"
    fairest = min(evidence.contenders, key=lambda result: result.balanced_error)
    if evidence.beats_in_balance(fairest, guess):
        sentence += (
            f", though the balanced error does fall, from {guess.balanced_error:.1f} % to "
            f"{fairest.balanced_error:.1f} % ({fairest.label})"
        )
    return sentence


def _learning(evidence: _Evidence, plain: _Result, learned: _Result) -> str:
    if evidence.beats_as_metric(learned, plain):
        return f"learning a metric helps: the error falls from {plain} to {learned}"
    if evidence.beats_as_metric(plain, learned):
        return f"learning a metric does not help: the error rises from {plain} to {learned}"
    return (
        f"learning a metric shows no clear gain: an error of {learned} against {plain} is "
        f"within the noise of {evidence.n_splits} splits"
    )


def _classifier(evidence: _Evidence, plain: _Result, learned: _Result) -> str:
    classifier, metric = evidence.best("classifier"), min(plain, learned, key=lambda r: r.error)
    if classifier is None or classifier.error >= metric.error:
        return ""
    if evidence.beats(classifier, metric):
        return f"; a classifier does better than both, at {classifier}"
    return f"; a classifier reaches {classifier}, which is not clearly better"
