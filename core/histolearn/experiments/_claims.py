"""Verdicts on the claim that one method beats others."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr

from histolearn.evaluation.verdict import SIGNIFICANCE
from histolearn.experiments._design import DataSource, Sample
from histolearn.experiments._records import Claim, Verdict


class _Duel(NamedTuple):
    lead: float
    p: float
    rival: str
    x: str | float
    ours: float
    theirs: float


def beats(
    text: str,
    samples: DataSource,
    winner: str,
    rivals: Collection[str] | None = None,
    *,
    higher: bool = False,
    unit: str = " %",
    at: str = "{}",
) -> Claim:
    """Test `winner` against each rival (by default, all others) at every panel and x.

    The claim holds if every test favours it, which needs no correction for their number. One
    loss refutes it, so a loss must pass Bonferroni's correction.
    """
    duels = []
    for (panel, rival, x), theirs in samples.items():
        if rival != winner and (rivals is None or rival in rivals):
            ours = samples[panel, winner, x]
            leads = ours.values - theirs.values if higher else theirs.values - ours.values
            p = _paired_p(leads, ours.sizes)
            duels.append(_Duel(leads.mean(), p, rival, x, ours.values.mean(), theirs.values.mean()))
    wins = [duel for duel in duels if duel.lead > 0 and duel.p < SIGNIFICANCE]
    losses = [duel for duel in duels if duel.lead < 0 and duel.p * len(duels) < SIGNIFICANCE]
    verdict: Verdict = "within the noise"
    if losses or len(wins) == len(duels):
        verdict = "not held" if losses else "held"
    worst = min(losses or [duel for duel in duels if duel not in wins] or duels)
    where = "" if worst.x == "" else f" at {at.format(worst.x)}"
    p_text = "p < 0.001" if worst.p < 0.001 else f"p = {worst.p:.3f}"
    if verdict == "within the noise" and worst.p < SIGNIFICANCE:
        p_text += f", too high for one of {len(duels)} tests"
    digits = 2 if unit == " s" else 1
    evidence = (
        f"{winner} has {worst.ours:.{digits}f}{unit} against {worst.theirs:.{digits}f}{unit} "
        f"for {worst.rival}{where} ({p_text})."
    )
    if len(duels) > 1:
        ahead = sum(duel.lead > 1e-9 for duel in duels)
        evidence = (
            f"Ahead in {ahead} of {len(duels)} comparisons, {len(wins)} beyond the noise; "
            f"in the weakest, {evidence}"
        )
    return Claim(text, verdict, evidence)


def in_each_panel(text: str, samples: DataSource, *args: Any, **options: Any) -> Iterator[Claim]:
    """`beats` for each panel, whose name fills the braces in `text`."""
    for panel in dict.fromkeys(place[0] for place in samples):
        own = {place: sample for place, sample in samples.items() if place[0] == panel}
        yield beats(text.format(panel), own, *args, **options)


def averaged_over_x(samples: DataSource) -> DataSource:
    curves: dict[tuple[str, str], list[Sample]] = {}
    for (panel, method, _), sample in samples.items():
        curves.setdefault((panel, method), []).append(sample)
    return {
        (*curve, ""): Sample(np.mean([sample.values for sample in own], axis=0), own[0].sizes)
        for curve, own in curves.items()
    }


def _corrected_p(gaps: np.ndarray, n_train: int, n_test: int) -> float:
    """Nadeau and Bengio's corrected resampled t-test, two-sided."""
    # Errors move in steps of one test row, so gaps that happen to be equal prove no precision.
    variance = max(gaps.var(ddof=1), (100 / n_test) ** 2)
    t = gaps.mean() / np.sqrt(variance * (1 / len(gaps) + n_test / n_train))
    return float(2 * stdtr(len(gaps) - 1, -abs(t)))


def _paired_p(gaps: np.ndarray, sizes: tuple[int, int] | None) -> float:
    """Two-sided. Splits overlap and need the corrected test; queries and timings do not."""
    if len(gaps) < 2 or not gaps.any():
        return 1.0
    if sizes is not None:
        return _corrected_p(gaps, *sizes)
    standard_error = gaps.std(ddof=1) / np.sqrt(len(gaps))
    if not standard_error:
        return 0.0
    return float(2 * stdtr(len(gaps) - 1, -abs(gaps.mean()) / standard_error))
