"""The samples under a distance that was learned without labels."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.manifold import TSNE
from sklearn.preprocessing import StandardScaler

from histolearn.datasets import Dataset
from histolearn.distances import pairwise
from histolearn.distances.histograms import Matrix, Rows, as_compact, densified
from histolearn.distances.neighbors import nearest
from histolearn.evaluation.holdout import holds_counts
from histolearn.features.base import ProgressCallback
from histolearn.learners.weak import WeakCDML
from histolearn.learners.weak.knowledge import without_hubs

_MOST_DENSE_CELLS, _MOST_DENSE_BINS = 10**8, 2048
_POOL, _MOST_LAID_OUT = 1500, 3000
_CANDIDATES, _LINKS = 30, 10
_SPREAD_STEPS, _SPREAD_SHARE = 5, 0.5
_GAMMA = 1.5
_BLOCK_ROWS = 1000


def learned_model(dataset: Dataset, seed: int, progress: ProgressCallback) -> tuple[Any, str]:
    """A transformer and its distance: `WeakCDML` for counts. Other numbers are standardised."""
    X = as_compact(dataset.X)
    if not holds_counts(dataset):
        return StandardScaler(with_mean=False).fit(X), "euclidean"
    model = WeakCDML(random_state=seed)
    progress(0, model.max_iter, "Learning a distance")
    for step in model.steps(X):
        progress(step.iteration, model.max_iter, "Learning a distance")
    return model, model.distance


class Space:
    def __init__(self, dataset: Dataset, seed: int, progress: ProgressCallback) -> None:
        X = as_compact(dataset.X)
        self.n_rows, self._seed = X.shape[0], seed
        self.model, self._distance = learned_model(dataset, seed, progress)
        self._is_dense = X.shape[1] <= min(_MOST_DENSE_BINS, _MOST_DENSE_CELLS / self.n_rows)
        self.rows = self.mapped(X)
        self.shuffled = np.random.default_rng(seed).permutation(self.n_rows)
        # Questions are chosen among these rows, so that their cost does not grow with the set.
        self.pool = self.shuffled[::-1][:_POOL]
        self.within_pool = self.between(self.rows[self.pool], self.rows[self.pool])
        self._mean = float(self.within_pool.mean()) + 1e-20
        self._walk = self._links(progress)

    def mapped(self, X: Rows) -> Matrix:
        rows = self.model.transform(as_compact(X)).astype(np.float32)
        return densified(rows) if self._is_dense else rows

    def between(self, left: Matrix, right: Matrix) -> np.ndarray:
        """Both are squares of a Euclidean distance, as the kernel needs."""
        distances = pairwise(left, right, self._distance)
        return distances if self._distance == "chi2" else distances**2

    def similarities(self, distances: np.ndarray) -> np.ndarray:
        return np.exp(-_GAMMA / self._mean * distances) + 1

    def spread(self, scores: np.ndarray) -> np.ndarray:
        """Mix each row's scores with those of its neighbours, and of theirs."""
        mixed = scores
        for _ in range(_SPREAD_STEPS):
            mixed = (1 - _SPREAD_SHARE) * scores + _SPREAD_SHARE * (self._walk @ mixed)
        return mixed

    def _links(self, progress: ProgressCallback) -> sparse.csr_array:
        """The chances of a step from each row to a neighbour."""
        n, blocks = self.n_rows, []
        for start in range(0, n, _BLOCK_ROWS):
            progress(start, n, "Finding neighbours")
            block = self.rows[start : start + _BLOCK_ROWS]
            blocks.append(nearest(block, self.rows, _CANDIDATES + 1, self._distance))
        # The first is the row itself, or a copy of it.
        found, distances = (np.vstack(part)[:, 1:] for part in zip(*blocks, strict=True))
        linked = without_hubs(found, distances, min(_LINKS, max(1, n // 15)))
        starts = np.repeat(np.arange(n), linked.shape[1])
        links = sparse.csr_array((np.ones(linked.size), (starts, linked.ravel())), (n, n))
        links = links + links.T
        return sparse.csr_array(sparse.diags_array(1 / links.sum(axis=1)) @ links, dtype=np.float32)

    @cached_property
    def rough_layout(self) -> np.ndarray:
        """Two principal axes, which take no time."""
        rows = self.rows**0.5 if self._distance == "chi2" else self.rows
        if min(rows.shape) < 4:
            return np.pad(densified(rows), [(0, 0), (0, 1)])[:, :2]
        # Without centring, the first axis is the mean.
        return TruncatedSVD(3, random_state=self._seed).fit_transform(rows)[:, 1:]

    @cached_property
    def layout(self) -> np.ndarray:
        """t-SNE. In a large set it places a sample, and the rest go beside their nearest."""
        placed, rough = self.shuffled[:_MOST_LAID_OUT], self.rough_layout
        start, rng = rough[placed] - rough[placed].mean(axis=0), np.random.default_rng(self._seed)
        if len(placed) < 10 or not start.any():
            return rough
        tsne = TSNE(
            perplexity=min(30, len(placed) / 4),
            metric="precomputed",
            init=1e-4 * start / start.std(),
            max_iter=500,
            angle=0.8,
            random_state=self._seed,
        )
        rows, places = self.rows[placed], np.empty((self.n_rows, 2))
        places[placed] = tsne.fit_transform(np.sqrt(self.between(rows, rows)))
        if len(rest := self.shuffled[_MOST_LAID_OUT:]):
            near = placed[nearest(self.rows[rest], rows, 3, self._distance)[0]]
            jitter = rng.normal(0, 0.01 * places[placed].std(), (len(rest), 2))
            places[rest] = np.median(places[near], axis=1) + jitter
        return places
