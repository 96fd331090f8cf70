"""What the samples that a model was fitted on look like as a whole, to check new ones against."""

from typing import TypedDict

import numpy as np
from scipy import sparse
from scipy.special import entr, fdtrc

from histolearn.distances.histograms import Matrix

_MOST_ROWS = 5000
_SIGNIFICANCE = 0.01
_LARGEST_LOG = 30  # the binary logarithm of a billion
_LEAST_SLACK = 0.03  # of evenness, which runs from 0 to 1


class BinProfile(TypedDict):
    """Sums over many samples, and so none of them. It is a plain dict, as a model file needs."""

    # Each bin's share of what tells the classes apart: by the size of the differences between
    # them in the first row, and by how clear those are in the second.
    importance: np.ndarray
    typical: np.ndarray  # the mean of the samples' square roots
    least_likeness: float  # the correlation with `typical` that 19 samples in 20 exceed
    evenness: np.ndarray  # the least, the upper quartile and the most
    may_be_logs: bool


def profile_of(X: Matrix, codes: np.ndarray, *, counts: bool) -> BinProfile:
    chosen = np.sort(np.random.default_rng(0).permutation(len(codes))[:_MOST_ROWS])
    rows = _as_csr(X[chosen])
    roots = _roots(rows, counts)
    typical = roots.mean(axis=0)
    return BinProfile(
        importance=_importance(roots, codes[chosen]).astype(np.float32),
        typical=typical.astype(np.float32),
        least_likeness=float(np.quantile(_likeness(roots, typical), 0.05)),
        evenness=np.quantile(_evenness(rows), [0, 0.75, 1]),
        may_be_logs=_may_be_logs(rows),
    )


def importance_of(profile: BinProfile, bins: np.ndarray) -> float:
    """The share of what tells the classes apart that lies in some bins."""
    return float(profile["importance"][:, bins].sum(axis=1).max())


def columns_fit(profile: BinProfile, X: Matrix, *, counts: bool) -> bool:
    """Whether most of these samples are large and small in the bins where the known ones are."""
    likeness = _likeness(_roots(_as_csr(X), counts), profile["typical"])
    # Half of the known limit, since columns in another order give about 0.
    limit = profile["least_likeness"] - abs(profile["least_likeness"]) / 2
    return bool(np.median(likeness) >= limit)


def off_scale(profile: BinProfile, X: Matrix) -> tuple[np.ndarray, str]:
    """Mark the counts that are spread unlike the known ones', and name the scale if it shows."""
    rows = _as_csr(X)
    evenness, (least, upper_quartile, most) = _evenness(rows), profile["evenness"]
    if _may_be_logs(rows) and not profile["may_be_logs"] and np.median(evenness) > upper_quartile:
        return np.ones(len(evenness), bool), (
            "The samples seem to be on a log scale, and the known ones are not, so the result "
            "cannot be trusted. Give the counts as they were before the logarithm."
        )
    slack = max((most - least) / 4, _LEAST_SLACK)
    marked = (evenness < least - slack) | (evenness > most + slack)
    if marked.sum() < max(2, len(marked) / 2):
        return marked, ""
    spread = "more" if np.median(evenness) > most else "less"
    return np.ones(len(marked), bool), (
        f"The samples' values are spread far {spread} evenly over the bins than the known ones', "
        "as on another scale, such as a log scale. Give them on the scale of the known samples."
    )


def _as_csr(X: Matrix) -> sparse.csr_array:
    rows = sparse.csr_array(X, dtype=np.float64, copy=True)
    rows.eliminate_zeros()
    return rows


def _shares(rows: sparse.csr_array) -> sparse.csr_array:
    shares = abs(rows)
    shares.data /= np.repeat(shares.sum(axis=1), np.diff(shares.indptr))
    return shares


def _roots(rows: sparse.csr_array, counts: bool) -> sparse.csr_array:
    """Square roots keep a few large bins from deciding everything."""
    roots = (_shares(rows) if counts else abs(rows)).sqrt()
    roots.data *= np.sign(rows.data)
    return roots


def _importance(roots: sparse.csr_array, codes: np.ndarray) -> np.ndarray:
    """A one-way analysis of variance of each bin. One that does not pass its F-test gets 0."""
    codes = np.unique(codes, return_inverse=True)[1]
    n, sizes = len(codes), np.bincount(codes)
    class_sums = sparse.csr_array((np.ones(n), (codes, np.arange(n)))) @ roots
    of_the_mean = roots.sum(axis=0) ** 2 / n
    between = np.maximum((1 / sizes) @ class_sums.power(2) - of_the_mean, 0)
    total = np.maximum(roots.power(2).sum(axis=0) - of_the_mean, between) + 1e-12
    df_between, df_within = max(len(sizes) - 1, 1), max(n - len(sizes), 1)
    f = (between / df_between) / ((total - between) / df_within)
    measures = np.array([between, between / total])
    measures *= fdtrc(df_between, df_within, f) < _SIGNIFICANCE
    return measures / np.maximum(measures.sum(axis=1, keepdims=True), 1e-12)


def _likeness(roots: sparse.csr_array, typical: np.ndarray) -> np.ndarray:
    """Pearson's correlation of each row with the typical one."""
    centred = typical - typical.mean()
    spreads = roots.power(2).sum(axis=1) - roots.sum(axis=1) ** 2 / roots.shape[1]
    return roots @ centred / (np.sqrt(np.maximum(spreads, 0)) * np.linalg.norm(centred) + 1e-12)


def _evenness(rows: sparse.csr_array) -> np.ndarray:
    """Pielou's evenness: a row's entropy, over the most that its filled bins could have."""
    shares, n_filled = _shares(rows), np.diff(rows.indptr)
    shares.data = entr(shares.data)
    return np.where(n_filled > 1, shares.sum(axis=1) / np.log(np.maximum(n_filled, 2)), 1)


def _may_be_logs(rows: sparse.csr_array) -> bool:
    """Small values that are neither whole counts nor shares of a fixed total."""
    values, totals = rows.data, rows.sum(axis=1)
    if not len(values) or values.max() > _LARGEST_LOG or (values % 1 == 0).all():
        return False
    if values.max() <= 1 or np.allclose(totals, 100, rtol=0.02):
        return False
    return len(totals) == 1 or not np.allclose(totals, totals[0], rtol=1e-3)
