"""Protocol U: ``python -m tests.benchmarks.unlabelled [PART]``, with HISTOLEARN_DATA.

The parts are sorting, marks, pairs (which needs metric-learn, and so scikit-learn 1.7) and speed.
"""

import os
import sys
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd

from histolearn import Collection, WeakCDML
from histolearn.datasets import load_dataset
from histolearn.distances import as_histograms, pairwise
from histolearn.evaluation.retrieval import average_precisions
from tests.benchmarks.auto import COUNTS

SETS = ("digit-words", "amazon", "webcam", "caltech", "bbcsport", "authorship", "ravel", "pcawg")


def load(name):
    if name in COUNTS:
        file = np.load(Path(os.environ["HISTOLEARN_DATA"], "counts", f"{COUNTS[name]}.npz"))
        X, y = file["X"], file["y"]
    else:
        X, y = (data := load_dataset(name)).X, data.y
    rows = np.random.default_rng(0).permutation(len(y))[:1200] if len(y) > 1200 else slice(None)
    return X[rows], y[rows]


def precision(distances, y):
    np.fill_diagonal(distances, np.inf)
    return 100 * average_precisions(y[np.argsort(distances)[:, :-1]] == y[:, None]).mean()


def on_the_rest(collection, y):
    labels = collection.labels().assign(truth=y).query("not given")
    return 100 * np.mean(labels["label"] != labels["truth"]), 100 * labels["probability"].mean()


def sorting(name):
    X, y = load(name)
    collection = Collection(X)
    for _ in range(50):
        rows = collection.ask()
        collection.tell(rows, y[rows])
    error, sureness = on_the_rest(collection, y)
    collection.history.clear()
    for _ in range(60):
        row, is_check = collection.question()
        collection.tell(row, y[row], check=is_check)
    return {
        "mAP, plain": precision(pairwise(X), y),
        "mAP, WeakCDML": precision(pairwise(X, metric=WeakCDML().fit(X)), y),
        "error after 50": error,
        "error that its probabilities claim": 100 - sureness,
        "error after 60 with spot checks": on_the_rest(collection, y)[0],
        "error that the checks claim": 100 - 10 * collection.accuracy().right,
    }


def marks(name):
    X, y = load(name)
    collection, found, plain = Collection(X), [], []
    for row in np.random.default_rng(0).permutation(len(y))[:100]:
        right, wrong = [], []
        for _ in range(4):
            for result in collection.search(row, 8, right, wrong):
                (right if y[result] == y[row] else wrong).append(result)
        found.append(len(right))
        plain.append(np.sum(y[np.argsort(pairwise(X[[row]], X)[0])[1:33]] == y[row]))
    return {"plain": np.mean(plain), "with marks": np.mean(found)}


def random_pairs(y, n_each):
    pairs = np.random.default_rng(0).integers(len(y), size=(100 * n_each, 2))
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    is_alike = y[pairs[:, 0]] == y[pairs[:, 1]]
    return pairs[is_alike][:n_each], pairs[~is_alike][:n_each]


def pairs(name):
    from metric_learn import ITML, MMC
    from sklearn.decomposition import PCA

    X, y = load(name)
    similar, dissimilar = random_pairs(y, 150)
    model = WeakCDML().fit(X, similar=similar, dissimilar=dissimilar)
    figures = {"WeakCDML": precision(pairwise(X, metric=model), y)}
    # They are too slow on hundreds of bins, and do better on the square roots' principal axes.
    Z = PCA(50, random_state=0).fit_transform(np.sqrt(as_histograms(X)))
    for rival in ITML(), MMC():
        rival.fit(Z[np.vstack([similar, dissimilar])], np.repeat([1, -1], 150))
        figures[type(rival).__name__] = precision(
            pairwise(rival.transform(Z), None, "euclidean"), y
        )
    return figures


def speed(n_rows):
    rng = np.random.default_rng(0)
    y = rng.integers(10, size=n_rows)
    X = rng.poisson(rng.gamma(0.5, 1, (10, 500))[y] * rng.gamma(0.3, 1, (n_rows, 500)))
    start = perf_counter()
    collection = Collection(X)
    opened = perf_counter()
    for _ in range(60):
        row = collection.question().row
        collection.tell(row, y[row])
        collection.labels()
    answered = perf_counter()
    collection.layout()
    seconds = opened - start, (answered - opened) / 60, perf_counter() - answered
    return dict(zip(("to open", "an answer", "the map"), seconds, strict=True))


PARTS = {
    "sorting": (sorting, SETS),
    "marks": (marks, ("digit-words", "amazon", "webcam", "pcawg")),
    "pairs": (pairs, SETS),
    "speed": (speed, (5000, 20000)),
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        measure, cases = PARTS[part]
        table = pd.DataFrame({case: measure(case) for case in cases})
        print(part, table.assign(mean=table.mean(axis=1)).round(2).to_string(), sep="\n")
