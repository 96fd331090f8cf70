"""Which methods beat which, what to recommend, and the sentence that says so."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr

from histolearn.evaluation.classifiers import GUESS
from histolearn.evaluation.methods import Kind, Method
from histolearn.evaluation.scores import Predictions
from histolearn.evaluation.trials import Trial, Trials
from histolearn.learners import LEARNERS

SIGNIFICANCE = 0.05
_GUESSING = "guessing the largest class"
# Where guessing errs less than this, in per cent, the error hides the small classes.
_LOPSIDED = 20
_SOME_LEAD = 0.3  # as a p-value: a lead of about one standard error


def p_value(better: Predictions, other: Predictions, balanced: bool) -> float:
    """A two-sided, paired t-test over the tested rows, in which related rows count as one."""
    gaps, weights = other.loss - better.loss, better.weights(balanced)
    # The splits fix the classes' sizes, so each class's rows vary about its own mean.
    by_unit = np.bincount(better.units, weights * (gaps - better.class_means(gaps)[better.codes]))
    # One more row is allowed for, since gaps that happen to be equal prove no precision.
    variance = better.overlap * (by_unit @ by_unit + (100 * weights.max()) ** 2)
    return float(2 * stdtr(max(len(by_unit) - 1, 1), -abs(weights @ gaps) / np.sqrt(variance)))


class Verdict:
    """The table and the sentence both rest on `beats`, over the splits that all have ended."""

    def __init__(self, trials: Trials, done: Sequence[Trial]) -> None:
        self._trials, self.failed = trials, [trial.method for trial in done if trial.failed]
        ended = {
            label: {trial.split: trial for trial in done if trial.method == label}
            for label in trials.methods
            if label not in self.failed
        }
        self._has_methods = bool(ended)
        shared = sorted(set.intersection(*map(set, ended.values()))) if ended else []
        self.n_splits, self.balanced = len(shared), False
        self.results: dict[str, Predictions] = {}
        self.contenders: list[Predictions] = []
        self._collapsed = {trial.method for trial in done if trial.collapsed}
        if not shared:
            return
        for label, own in ended.items():
            self.results[label] = Predictions(trials, [own[split] for split in shared])
        self.guess = Predictions(trials, [own[split] for split in shared], as_guess=True)
        self.balanced = self.guess.mean(self.guess.loss).value < _LOPSIDED
        others = [result for result in self.results.values() if result.kind != "guess"]
        self.contenders = sorted(others, key=self.error)
        n_rivals = len(others) + 1
        self._n_pairs = max(1, n_rivals * (n_rivals - 1) // 2)

    def error(self, result: Predictions) -> float:
        """The error by which the methods are judged."""
        return result.mean(result.loss, balanced=self.balanced).value

    def p_value(self, better: Predictions, other: Predictions) -> float:
        """With Bonferroni's correction for every pair, as the best is only known afterwards."""
        return min(1.0, self._n_pairs * p_value(better, other, self.balanced))

    def beats(self, result: Predictions, other: Predictions) -> bool:
        """Whoever beats a method also beats those that err more."""
        between = (
            rival
            for rival in [*self.contenders, self.guess]
            if self.error(result) < self.error(rival) <= self.error(other)
        )
        return any(self.p_value(result, rival) < SIGNIFICANCE for rival in between)

    def standings(self) -> dict[str, tuple[str, float]]:
        """Each method's verdict, and the p-value of its gap from the leader."""
        results = sorted(self.results.values(), key=self.error)
        if self.n_splits < 2 or len(results) < 2:
            return {}
        leader, standings = results[0], {}
        for result in results[1:]:
            is_beaten = any(self.beats(rival, result) for rival in results)
            standings[result.label] = (
                "worse" if is_beaten else "within noise",
                self.p_value(leader, result),
            )
        is_alone = all(verdict == "worse" for verdict, _ in standings.values())
        return standings | {leader.label: ("best" if is_alone else "within noise", np.nan)}

    def recommended(self) -> tuple[Method | None, str]:
        """The best method that can be saved, and why a better one was passed over, if one was."""
        passed_over = ""
        for result in self.contenders:
            has_lead = p_value(result, self.guess, self.balanced) < _SOME_LEAD
            if not has_lead or self.error(result) >= self.error(self.guess):
                continue
            method = self._trials.methods[result.label]
            if result.label in self._collapsed:
                passed_over = passed_over or f"{result.label} collapsed in some splits."
            elif isinstance(method, str) or type(method) in LEARNERS.values():
                return method, passed_over
            else:
                passed_over = passed_over or (
                    f"{result.label} errs less, but a model file holds no code, and so cannot hold "
                    "an estimator of your own."
                )
        return (GUESS if self.results and not passed_over else None), passed_over

    def sentence(self) -> str:
        """Answer "does learning a metric help?" from the trials that have ended so far."""
        if not self._has_methods:
            return "Every method failed, so there is no answer."
        if not self.n_splits:
            return "There is no answer until every method has ended a split."
        trials, sentence = self._trials, self._finding()
        if self.balanced:
            sentence = f"with every class counting alike, {sentence}"
        if trials.n_groups is not None:
            named = f" of {trials.groups_name!r}" if trials.groups_name else ""
            sentence += f", with the {trials.n_groups:,} groups{named} kept whole"
        if self.failed:
            sentence += f"; {' and '.join(self.failed)} failed"
        if self.n_splits < trials.n_splits:
            sentence = f"after {self.n_splits} of {trials.n_splits} splits, {sentence}"
        return f"{sentence[0].upper()}{sentence[1:]}."

    def _quoted(self, result: Predictions) -> str:
        return f"{self.error(result):.1f} % ({_GUESSING if result is self.guess else result.label})"

    def _best(self, kind: Kind) -> Predictions | None:
        return next((result for result in self.contenders if result.kind == kind), None)

    def _finding(self) -> str:
        guessing = f"{self.error(self.guess):.1f} %"
        if not self.contenders:
            return f"{_GUESSING} errs {guessing}, and nothing else was measured"
        lowest = self._quoted(self.contenders[0])
        if self.n_splits < 2:
            return (
                "it takes more than one split to tell a gain from noise: the error is "
                f"{lowest} at best, against {self._quoted(self.guess)}"
            )
        useful = [result for result in self.contenders if self.beats(result, self.guess)]
        if not useful:
            return self._nothing_beats_guessing()
        plain, learned = self._best("plain"), self._best("learned")
        if plain is None or learned is None:
            missing = "learned metric" if learned is None else "plain distance"
            return (
                f"the lowest error is {lowest}, but with no {missing} measured this cannot say "
                "whether learning a metric helps"
            )
        metric = min(plain, learned, key=self.error)
        if all(result.kind == "classifier" for result in useful):
            return (
                f"only a classifier clearly beats {_GUESSING}: guessing errs {guessing}, the best "
                f"metric {self._quoted(metric)} and the classifier {self._quoted(useful[0])}"
            )
        return self._on_learning(plain, learned) + self._on_classifiers(metric)

    def _nothing_beats_guessing(self) -> str:
        guess, best = self.guess, self.contenders[0]
        errors = (
            f"guessing errs {self.error(guess):.1f} %, and the best method {self._quoted(best)}"
        )
        in_balance = {r: r.mean(r.loss, balanced=True).value for r in [*self.contenders, guess]}
        fairest = min(in_balance, key=in_balance.__getitem__)
        if self._n_pairs * p_value(fairest, guess, True) < SIGNIFICANCE:
            return (
                f"the methods find the small classes better than {_GUESSING} does, but do not "
                "clearly err less in all: the balanced error falls from "
                f"{in_balance[guess]:.1f} % to "
                f"{in_balance[fairest]:.1f} % ({fairest.label}), while {errors}"
            )
        by_how_much = "" if self.error(best) >= self.error(guess) else " by more than noise"
        return f"nothing beats {_GUESSING}{by_how_much}: {errors}"

    def _on_learning(self, plain: Predictions, learned: Predictions) -> str:
        before, after = self._quoted(plain), self._quoted(learned)
        if self.beats(learned, plain):
            return f"learning a metric helps: the error falls from {before} to {after}"
        if self.beats(plain, learned):
            return f"learning a metric does not help: the error rises from {before} to {after}"
        return (
            f"learning a metric shows no clear gain: an error of {after} against {before} could "
            "be chance"
        )

    def _on_classifiers(self, metric: Predictions) -> str:
        classifier = self._best("classifier")
        if classifier is None or self.error(classifier) >= self.error(metric):
            return ""
        if self.beats(classifier, metric):
            return f"; a classifier does better than both, at {self._quoted(classifier)}"
        return f"; a classifier reaches {self._quoted(classifier)}, which is not clearly better"
