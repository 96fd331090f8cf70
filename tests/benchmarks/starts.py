"""CDML's two starts at r = 20 under protocol P: ``python -m tests.benchmarks.starts``.

A column's weight is its distance from the even column. "Marked" counts how many of the 20
heaviest columns are among the first 20, of which chance would give 0.5.
"""

import numpy as np
import pandas as pd

from histolearn import CDML, MetricKNN
from tests.benchmarks.auto import protocol_p

RANK = 20


def measure(init, X, y, train, test, seed):
    knn = MetricKNN(CDML(RANK, search="exact", init=init, random_state=seed)).fit(
        X[train], y[train]
    )
    weights = np.abs(knn.metric_.components_ - 1 / RANK).sum(axis=0)
    marked = np.sum(np.argsort(-weights)[:RANK] < RANK)
    return {f"{init}, error": 100 * (1 - knn.score(X[test], y[test])), f"{init}, marked": marked}


def main():
    table = {}
    for name, X, y, _, splits in protocol_p():
        results = [
            measure(init, X, y, *split, seed)
            for seed, split in enumerate(splits)
            for init in ("identity", "random")
        ]
        table[name] = pd.DataFrame(results).mean()
    table = pd.DataFrame(table)
    print(table.assign(mean=table.mean(axis=1)).round(1).to_string())


if __name__ == "__main__":
    main()
