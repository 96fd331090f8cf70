"""Time χ², a CDML iteration, a whole fit and two threads, each against its reference.

Run with ``python -m tests.benchmarks.iteration [kernels] [fit] [threads]``; all by default.
Times are CPU time on one thread, except under `threads`, which needs an idle machine.
"""

import sys
import time
from functools import partial

import numpy as np
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from threadpoolctl import threadpool_limits

from histolearn import CDML, MetricKNN
from histolearn.datasets import load_dataset
from histolearn.distances import pairwise
from histolearn.distances.histograms import as_histograms
from histolearn.distances.neighbors import nearest
from histolearn.evaluation.protocols import protocol_p_splits

ITERATION_TARGETS = {20: 8, 80: None, 800: 30}
RECOMMENDED = {"n_components": 32, "mu": 0.8, "solver": "adam", "max_iter": 20}


def best_time(function, *args, repeats=3, clock=time.process_time, **kwargs):
    times = []
    for _ in range(repeats):
        start = clock()
        function(*args, **kwargs)
        times.append(clock() - start)
    return min(times)


def iteration_time(model, X, y, clock=time.process_time):
    """Return the mean over a whole run, rejected trial steps included."""
    steps = model.steps(X, y)
    next(steps)
    start = clock()
    count = sum(1 for _ in steps)
    return (clock() - start) / count


def reference_time(Z):
    # Its branch on empty bins makes it slower on sparse rows, so take the quicker input.
    return min(
        best_time(additive_chi2_kernel, rows, repeats=1) for rows in (Z, as_histograms(Z + 1e-6))
    )


def best_in_turns(*timers, rounds=5):
    """Alternate the timers, so that a slow spell of the machine spoils none of them alone."""
    return np.min([[timer() for timer in timers] for _ in range(rounds)], axis=0)


def kernels():
    data = load_dataset("amazon")
    X = as_histograms(data.X[:900]).astype(np.float32)
    error = np.abs(pairwise(X) + additive_chi2_kernel(X.astype(float)) / 2).max()
    ours, reference = best_in_turns(
        partial(best_time, pairwise, X, n_jobs=1), partial(reference_time, X)
    )
    print(
        f"pairwise, {X.shape}: {1e3 * ours:.1f} ms against {1e3 * reference:.0f} ms, "
        f"{reference / ours:.1f}× (target: 40×); largest error {error:.1e}"
    )
    train, _ = next(protocol_p_splits().split(data.X, data.y))
    X, y = as_histograms(data.X[train]).astype(np.float32), data.y[train]
    CDML(n_components=20, max_iter=2).fit(X, y)  # compile
    print(f"{len(X)} rows, float32, one thread; × is the speed-up over additive_chi2_kernel")
    for r, target in ITERATION_TARGETS.items():
        model = CDML(n_components=r, n_jobs=1)
        Z = model.fit_transform(X, y)
        reference, *times = best_in_turns(
            partial(reference_time, Z),
            partial(iteration_time, model, X, y),
            partial(best_time, nearest, None, Z, 10, n_jobs=1),
        )
        named = zip(("iteration", "nearest"), times, strict=True)
        cells = [f"{name} {1e3 * t:.1f} ms, {reference / t:.1f}×" for name, t in named]
        goal = f" (target for an iteration: {target}×)" if target else ""
        print(f"r = {r:3d}: scikit-learn {1e3 * reference:.1f} ms | {' | '.join(cells)}{goal}")
    exact = iteration_time(CDML(search="exact", n_jobs=1), X, y)
    print(f"at full rank by the exact search: {1e3 * exact:.1f} ms, {reference / exact:.1f}×")


def error_and_time(model, metric, X, y, repeats):
    """Return the mean error under protocol P, and the mean time of a fit."""
    results = []
    for train, test in protocol_p_splits().split(X, y):
        seconds = best_time(model.fit, X[train], y[train], repeats=repeats)
        knn = MetricKNN(metric, n_neighbors=3, n_jobs=1).fit(model.transform(X[train]), y[train])
        results.append((100 - 100 * knn.score(model.transform(X[test]), y[test]), seconds))
    return np.mean(results, axis=0)


def fit():
    print(f"CDML with {RECOMMENDED} against NCA, both on square roots (targets: 6 points, 8×)")
    for name in "amazon", "caltech":
        data = load_dataset(name)
        X = np.sqrt(as_histograms(data.X))
        nca = NeighborhoodComponentsAnalysis(20, random_state=0)
        theirs = error_and_time(nca, "euclidean", X, data.y, 2)
        ours = error_and_time(CDML(**RECOMMENDED, n_jobs=1), "chi2", X, data.y, 2)
        print(
            f"{name}: {ours[0]:.1f} % in {ours[1]:.3f} s against {theirs[0]:.1f} % in "
            f"{theirs[1]:.3f} s: {theirs[0] - ours[0]:.1f} points, {theirs[1] / ours[1]:.1f}×"
        )


def threads(rows=5000):
    data, rng = load_dataset("amazon"), np.random.default_rng(0)
    drawn = rng.integers(len(data.y), size=rows)
    X, y = rng.poisson(data.X[drawn]).astype(np.float32), data.y[drawn]
    print(f"{rows} rows redrawn from amazon, wall time on one and two threads (target: 1.7×)")

    def iteration(r, n_jobs):
        model = CDML(r, max_iter=3 if r > 80 else 10, n_jobs=n_jobs, batch_size=None)
        return iteration_time(model, X, y, time.perf_counter)

    works = {f"iteration, r = {r}": partial(iteration, r) for r in ITERATION_TARGETS}
    works["pairwise"] = partial(best_time, pairwise, X, repeats=1, clock=time.perf_counter)
    for name, work in works.items():
        one, two = best_in_turns(partial(work, n_jobs=1), partial(work, n_jobs=2))
        print(f"{name}: {1e3 * one:.0f} ms and {1e3 * two:.0f} ms, {one / two:.2f}×")


if __name__ == "__main__":
    parts = {"kernels": kernels, "fit": fit, "threads": threads}
    with threadpool_limits(1):
        for part in sys.argv[1:] or parts:
            parts[part]()
