"""The hold-out: which rows of a data set train, which are held out, and how a metric scores."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr

from histolearn.datasets import Dataset
from histolearn.distances.histograms import Matrix, as_compact, as_finite, as_histograms_like
from histolearn.evaluation.methods import Method
from histolearn.evaluation.voting import search_and_vote
from histolearn.features import refit
from histolearn.learners.common.groups import encode_groups, hold_whole_groups, join_copies


def holdout_rows(
    y: ArrayLike,
    seed: int = 0,
    test_size: float = 0.2,
    at_most: int | None = None,
    *,
    groups: ArrayLike | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Split row numbers into training and held-out rows, class by class.

    Unlike scikit-learn's stratified splits, this accepts classes of any size: every class
    keeps at least one training row. With `at_most`, a larger set is first subsampled to about
    that many rows, each class in proportion. With `groups`, a name for each row, whole groups
    are held out, so the shares are met less closely.

    Examples
    --------
    >>> train, test = holdout_rows(["a"] * 5 + ["b"] * 10)
    >>> len(train), len(test)
    (12, 3)
    """
    codes = np.unique(np.asarray(y), return_inverse=True)[1]
    rng = np.random.default_rng(seed)
    held_out, used = np.zeros((2, len(codes)), dtype=bool)
    share = min(1, (at_most or len(codes)) / max(1, len(codes)))
    sizes = np.bincount(codes)
    for members in np.split(np.argsort(codes, kind="stable"), np.cumsum(sizes)[:-1]):
        members = rng.permutation(members)[: max(2, round(share * len(members)))]
        count = min(len(members) - 1, max(1, round(test_size * len(members))))
        used[members] = True
        held_out[members[:count]] = True
    if not held_out.any():
        raise ValueError(
            "Every class has a single row, so nothing can be held out. "
            "Check that y holds class labels rather than identifiers."
        )
    if (related := encode_groups(groups, len(codes))) is not None:
        held_out[used] = hold_whole_groups(codes[used], related[used], test_size, rng)
        if not held_out.any():
            raise ValueError(
                "No group can be held out, as each holds the whole of some class. A class needs "
                "samples from at least two groups: choose other groups, or none."
            )
    return np.flatnonzero(used & ~held_out), np.flatnonzero(held_out)


def divide(
    dataset: Dataset, seed: int = 0, *, test_size: float = 0.2, at_most: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The training rows and the held-out rows of a data set, as by `holdout_rows`."""
    if dataset.y is None:
        raise ValueError("These samples have no labels, and a metric is learned from labels.")
    if len(np.unique(dataset.y)) < 2:
        raise ValueError("The labels hold only one class. A metric needs two to tell apart.")
    related = related_samples(dataset)
    if related is not None and dataset.groups is None:
        # A few copies need no other split: each follows the first row of its kind.
        train, test = holdout_rows(dataset.y, seed, test_size, at_most)
        used = np.union1d(train, test)
        _, first, kind = np.unique(related[used], return_index=True, return_inverse=True)
        is_held = np.isin(used[first], test)[kind]
        labels = np.asarray(dataset.y)
        keeps_classes = np.isin(labels[used], labels[used[~is_held]]).all()
        if keeps_classes and len(test) / 2 <= is_held.sum() <= 2 * len(test):
            return used[~is_held], used[is_held]
    return holdout_rows(dataset.y, seed, test_size, at_most, groups=related)


def related_samples(dataset: Dataset) -> np.ndarray | None:
    """A number for each row that no split may part: its group, joined with its copies' groups."""
    X, codes = as_finite(dataset.X), np.unique(dataset.y, return_inverse=True)[1]
    groups = encode_groups(dataset.groups, X.shape[0])
    return join_copies(X, codes, groups, counts=bool(dataset.histograms and X.min() >= 0))


def per_cent(wrong: np.ndarray) -> float:
    return 100 * int(wrong.sum()) / len(wrong)


def is_within_noise(wrong: np.ndarray, other_wrong: np.ndarray) -> bool:
    """McNemar's exact test at 5 %, given which held-out rows each of two methods gets wrong.

    Examples
    --------
    >>> is_within_noise(np.arange(31) < 2, np.arange(31) < 3)
    True
    >>> is_within_noise(np.arange(31) < 2, np.arange(31) < 8)
    False
    """
    lost, won = int(np.sum(wrong & ~other_wrong)), int(np.sum(other_wrong & ~wrong))
    return bool(2 * bdtr(min(lost, won), lost + won, 0.5) >= 0.05)


def holds_counts(dataset: Dataset) -> bool:
    """Whether every method sees this set's rows scaled to sum to 1."""
    return bool(dataset.histograms and dataset.X.min() >= 0)


def plain_distance(dataset: Dataset) -> str:
    """The name of the distance that a learned metric has to beat."""
    return "chi2" if holds_counts(dataset) else "euclidean"


def comparable_rows(dataset: Dataset, rows: np.ndarray | None = None) -> Matrix:
    """Some rows, or all, as every method sees them: summing to 1 if they are counts.

    Sparse rows that are mostly empty come as CSR, and all others as an array.
    """
    X = as_compact(dataset.X if rows is None else as_finite(dataset.X)[rows])
    return as_histograms_like(X) if holds_counts(dataset) else X


@dataclass(frozen=True, eq=False)
class HoldOut:
    """A divided data set, whose codebook or vocabulary knows only the training rows."""

    dataset: Dataset
    train: np.ndarray
    test: np.ndarray
    classes: np.ndarray
    codes: np.ndarray  # each row's place in `classes`

    @property
    def training_groups(self) -> np.ndarray | None:
        groups = self.dataset.groups
        return None if groups is None else np.asarray(groups)[self.train]

    def error(self, rows: Matrix, distance: str) -> float:
        """The held-out 3-NN error in per cent, given all rows as a method has mapped them."""
        return per_cent(self.wrong(rows, distance))

    def wrong(self, rows: Matrix, distance: str, model: Method | None = None) -> np.ndarray:
        """Which held-out rows make up the `error`. A `model` may label them itself."""
        queries, gallery, known = rows[self.test], rows[self.train], self.codes[self.train]
        labelled = search_and_vote(
            queries, gallery, known, distance, model=model, classes=self.classes
        )
        return labelled.called != self.codes[self.test]

    def wrong_by_guessing(self) -> np.ndarray:
        """Which held-out rows are not of the training rows' largest class."""
        return self.codes[self.test] != np.bincount(self.codes[self.train]).argmax()


def hold_out(
    dataset: Dataset, seed: int = 0, *, test_size: float = 0.2, at_most: int | None = None
) -> HoldOut:
    """Divide a data set, and learn its features again from the training rows alone.

    Examples
    --------
    >>> data = Dataset(X=np.array([[9, 1], [1, 9]] * 10), y=np.array(["oak", "ash"] * 10))
    >>> held = hold_out(data)
    >>> len(held.test), held.error(comparable_rows(held.dataset), plain_distance(data))
    (4, 0.0)
    """
    train, test = divide(dataset, seed, test_size=test_size, at_most=at_most)
    classes, codes = np.unique(dataset.y, return_inverse=True)
    return HoldOut(refit(dataset, train), train, test, classes, codes)
