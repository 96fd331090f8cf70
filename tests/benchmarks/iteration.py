"""Time a CDML iteration against scikit-learn's χ² kernel, on amazon's training rows.

Run with ``python -m tests.benchmarks.iteration``. All times are CPU time on one thread.
"""

import time

import numpy as np
from sklearn.metrics.pairwise import additive_chi2_kernel
from threadpoolctl import threadpool_limits

from histolearn import CDML
from histolearn.datasets import load_dataset
from histolearn.distances import pairwise
from histolearn.distances.histograms import as_histograms
from histolearn.distances.neighbors import nearest
from histolearn.evaluation.protocols import protocol_p_splits

TARGETS = {20: 3, 80: None, 800: 10}


def best_time(function, *args, repeats=3, **kwargs):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        function(*args, **kwargs)
        times.append(time.process_time() - start)
    return min(times)


def iteration_time(model, X, y):
    """Return the mean over a whole run, rejected trial steps included."""
    steps = model.steps(X, y)
    next(steps)
    start = time.process_time()
    count = sum(1 for _ in steps)
    return (time.process_time() - start) / count


def main():
    data = load_dataset("amazon")
    train, _ = next(protocol_p_splits().split(data.X, data.y))
    X, y = as_histograms(data.X[train]).astype(np.float32), data.y[train]
    CDML(n_components=20, max_iter=2).fit(X, y)  # compile
    print(f"{len(X)} rows, float32, one thread; × is the speed-up over additive_chi2_kernel")
    for r, target in TARGETS.items():
        model = CDML(n_components=r, n_jobs=1)
        times = {"iteration": iteration_time(model, X, y)}
        Z = model.transform(X)
        times["nearest"] = best_time(nearest, None, Z, 10, n_jobs=1)
        times["pairwise"] = best_time(pairwise, Z, n_jobs=1)
        # Its branch on empty bins makes it slower on sparse rows, so take the quicker input.
        dense = as_histograms(Z + 1e-6)
        reference = min(best_time(additive_chi2_kernel, rows) for rows in (Z, dense))
        cells = [f"{name} {1e3 * t:.1f} ms, {reference / t:.1f}×" for name, t in times.items()]
        goal = f" (target for an iteration: {target}×)" if target else ""
        print(f"r = {r:3d}: scikit-learn {1e3 * reference:.1f} ms | {' | '.join(cells)}{goal}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
