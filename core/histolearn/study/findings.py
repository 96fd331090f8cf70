"""All that a report says of one comparison."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from histolearn.datasets import Dataset
from histolearn.evaluation.comparison import describe_splits, summarise
from histolearn.evaluation.permutation import PermutationTest, permutation_test
from histolearn.evaluation.scores import Predictions
from histolearn.evaluation.trials import Trial, Trials
from histolearn.evaluation.verdict import Verdict
from histolearn.models.samples import ids_of
from histolearn.study.bins import bins_that_matter
from histolearn.study.confounders import confounders_of
from histolearn.study.ordination import Ordination, ordinate
from histolearn.study.suspects import suspects_of

_MOST_SPLITS_FOR_STABILITY = 10


@dataclass(frozen=True, eq=False)
class Findings:
    dataset: Dataset
    trials: Trials
    table: pd.DataFrame  # as from `compare`
    splits: str  # in words
    results: list[Predictions]  # the best first
    shown: Predictions  # the recommended method's, or else the best one's
    permutation: PermutationTest
    ordination: Ordination
    bins: pd.DataFrame
    suspects: pd.DataFrame
    confounders: pd.DataFrame

    def predictions(self) -> pd.DataFrame:
        shown, classes = self.shown, self.trials.classes
        probabilities = shown.probabilities
        columns = {
            "id": np.array(ids_of(self.dataset))[shown.rows],
            "label": classes[shown.codes],
            "predicted": classes[probabilities.argmax(axis=1)],
        }
        chances = {f"p_{name}": probabilities[:, i].round(4) for i, name in enumerate(classes)}
        return pd.DataFrame(columns | chances)


def findings_of(dataset: Dataset, trials: Trials, done: Sequence[Trial]) -> Findings:
    verdict, table = Verdict(trials, done), summarise(trials, done)
    if not verdict.results:
        raise ValueError("There is no report until a method has ended a split.")
    results = verdict.contenders or list(verdict.results.values())
    recommended = table.attrs["recommended"]
    shown = next((r for r in results if trials.methods[r.label] == recommended), results[0])
    leaders = [result for result in results if table.loc[result.label, "verdict"] != "worse"]
    tests = {trial.split: trial.test for trial in done}
    training_rows = [np.setdiff1d(np.arange(len(trials.codes)), test) for test in tests.values()]
    ordination = ordinate(trials.dataset, trials.units)
    about = pd.DataFrame() if dataset.about is None else dataset.about
    about = about.drop(columns=[trials.groups_name], errors="ignore")
    return Findings(
        dataset,
        trials,
        table,
        describe_splits(trials, done),
        results,
        shown,
        permutation_test(trials.dataset, trials.codes, trials.units),
        ordination,
        bins_that_matter(
            trials.dataset, trials.classes, trials.units, training_rows[:_MOST_SPLITS_FOR_STABILITY]
        ),
        suspects_of(trials, leaders or results[:1]),
        confounders_of(about, trials.codes, trials.units, ordination),
    )
