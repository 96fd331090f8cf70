"""Time the Mahalanobis baselines on one thread: ``python -m tests.benchmarks.baselines [PART]``.

PART is "lmnn" or "itml" (against metric-learn) or "sizes"; all by default.
"""

import sys
import time
import tracemalloc
from functools import partial

import numpy as np
from sklearn.datasets import load_digits, make_classification
from sklearn.decomposition import PCA
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from histolearn import GBLMNN, ITML, LMNN, MMC
from histolearn.datasets import load_dataset
from tests.learners.reference import knn_error, metric_learn

SPLITS = 2


def split(X, y, seed, train_size=0.5):
    return train_test_split(X, y, train_size=train_size, stratify=y, random_state=seed)


def digits(seed):
    return split(*load_digits(return_X_y=True), seed)


def amazon(seed, train_size=0.5):
    data = load_dataset("amazon")
    codes = np.unique(data.y, return_inverse=True)[1]  # metric-learn's ITML needs integers
    return split(data.X / data.X.sum(axis=1, keepdims=True), codes, seed, train_size)


def amazon_pca(seed):
    """50 principal components of the training rows, scaled to a mean variance of 1."""
    X, X_test, y, y_test = amazon(seed)
    pca = PCA(50, svd_solver="full").fit(X)
    unit = np.sqrt(pca.explained_variance_.mean())
    return pca.transform(X) / unit, pca.transform(X_test) / unit, y, y_test


def measure(model, X, X_test, y, y_test):
    start = time.process_time()
    model.fit(X, y)
    return time.process_time() - start, knn_error(model, X, X_test, y, y_test)


def race(ours, theirs):
    for rows in (digits, amazon_pca):
        results = [
            measure(ours(random_state=seed, n_jobs=1), *rows(seed))
            + measure(theirs(random_state=seed), *rows(seed))
            for seed in range(SPLITS)
        ]
        seconds, error, their_seconds, their_error = np.mean(results, axis=0)
        print(
            f"{ours.label} on {rows.__name__}: {seconds:.2f} s, {error:.1f} %; metric-learn "
            f"{their_seconds:.2f} s, {their_error:.1f} %; {their_seconds / seconds:.0f}× faster",
            flush=True,
        )


def sizes():
    many = make_classification(
        6000, 300, n_informative=40, n_classes=102, n_clusters_per_class=1, random_state=0
    )
    for name, rows in {"amazon": amazon(0, 800), "102 classes": split(*many, 0, 5000)}.items():
        print(f"{name}, {rows[0].shape}: Euclidean {knn_error(None, *rows):.1f} %")
        for learner in (LMNN, GBLMNN, ITML, MMC):
            tracemalloc.start()
            seconds, error = measure(learner(random_state=0, n_jobs=1), *rows)
            peak = tracemalloc.get_traced_memory()[1] / 2**20
            tracemalloc.stop()
            print(f"  {learner.label}: {seconds:.1f} s, {peak:.0f} MiB, {error:.1f} %", flush=True)


PARTS = {
    "lmnn": lambda: race(LMNN, metric_learn.LMNN),
    # As many pairs and passes as ours: its default of 1,000 passes would flatter the ratio.
    "itml": lambda: race(ITML, partial(metric_learn.ITML_Supervised, max_iter=ITML().max_iter)),
    "sizes": sizes,
}


def main():
    with threadpool_limits(1):
        for learner in (GBLMNN, ITML, MMC):  # compiling is not what is measured
            learner(max_iter=2).fit(*load_digits(return_X_y=True))
        for name in sys.argv[1:] or PARTS:
            PARTS[name]()


if __name__ == "__main__":
    main()
