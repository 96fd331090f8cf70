"""The bins that differ between the classes: which way, how much, how surely and how steadily."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import chi2, false_discovery_control, rankdata

from histolearn.datasets import Dataset
from histolearn.distances.histograms import densified
from histolearn.evaluation.holdout import comparable_rows

LEADERS = 20
_BLOCK_CELLS = 2_000_000
_EMPTY_RANK = re.compile(r"(\w+__)?(uncultured.*|unidentified.*|unclassified|other|NA)?", re.I)


def short_name(name: str) -> str:
    """A lineage's last named rank, with the one before it if that is only a species' epithet."""
    ranks = [rank.strip() for rank in re.split(r"[;|]", name)]
    named = [rank for rank in ranks if not _EMPTY_RANK.fullmatch(rank)]
    if len(ranks) == 1 or not named:
        return name
    words = [re.sub(r"^(D_\d+|[a-z])__", "", rank) for rank in named]
    if words[-1][:1].islower() and len(words) > 1:
        return " ".join(words[-2:])
    return words[-1] if ranks[-1] == named[-1] else f"{words[-1]} (unnamed)"


def bins_that_matter(
    dataset: Dataset, classes: np.ndarray, units: np.ndarray, training_rows: Sequence[np.ndarray]
) -> pd.DataFrame:
    """A row for each bin that is not empty, the clearest first. `dataset.y` holds codes.

    The rows of one unit and class are averaged first, so that relatives count once. The effect is
    Cliff's delta of the class that differs most surely from the rest, and the test is Kruskal and
    Wallis's. The stability is the share of the splits in whose training rows the bin is among the
    leaders.
    """
    X = sparse.csr_array(comparable_rows(dataset))
    _, first_rows, cases = np.unique(
        units * len(classes) + dataset.y, return_index=True, return_inverse=True
    )
    averaging = sparse.csr_array((1 / np.bincount(cases)[cases], (cases, np.arange(len(cases)))))
    used = np.unique(X.indices)
    means, codes = sparse.csc_array(averaging @ X[:, used]), dataset.y[first_rows]
    statistics, deltas = _kruskal_wallis(means, codes)
    present, sizes = np.unique(codes, return_counts=True)
    # A tiny class has a large delta by chance, so the class is chosen by the rank sum's z-score.
    evidence = np.abs(deltas) * np.sqrt(sizes * (len(codes) - sizes))[:, None]
    strongest = (deltas if len(present) == 2 else evidence).argmax(axis=0)
    effects = deltas[strongest, np.arange(len(used))]
    p = chi2.sf(statistics, len(present) - 1)

    n_leaders = max(1, min(LEADERS, len(used) // 4))
    n_times = np.zeros(len(used))
    for rows in training_rows:
        some = np.unique(cases[rows])
        n_times[np.argsort(-_kruskal_wallis(means[some], codes[some])[0])[:n_leaders]] += 1
    names = [dataset.feature_names[i] if dataset.feature_names else f"bin {i + 1}" for i in used]
    table = pd.DataFrame(
        {
            "bin": names,
            "short_name": list(map(short_name, names)),
            "class": classes[present[strongest]],
            "direction": np.where(effects >= 0, "higher", "lower"),
            "effect_size": effects.round(3),
            "p_value": p,
            "q_value": false_discovery_control(p),
            "stability": n_times / len(training_rows),
        },
        index=used,
    )
    table.attrs["n_leaders"] = n_leaders
    return table.iloc[np.argsort(-statistics, kind="stable")]


def _kruskal_wallis(X: sparse.csc_array, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's statistic, and Cliff's delta for each class that is present."""
    codes, n = np.unique(codes, return_inverse=True)[1], len(codes)
    sizes = np.bincount(codes)[:, None]
    membership = sparse.csr_array((np.ones(n), (codes, np.arange(n))))
    statistics, deltas, width = [], [], max(1, _BLOCK_CELLS // n)
    for start in range(0, X.shape[1], width):
        ranks = rankdata(densified(X[:, start : start + width]), axis=0) - (n + 1) / 2
        sums = membership @ ranks
        statistics.append(
            (n - 1) * (sums**2 / sizes).sum(axis=0) / ((ranks**2).sum(axis=0) + 1e-30)
        )
        deltas.append(2 * sums / np.maximum(sizes * (n - sizes), 1))
    return np.concatenate(statistics), np.hstack(deltas)
