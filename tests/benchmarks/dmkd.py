"""DMKD's 1-NN accuracy, time and memory, beside its baselines.

python -m tests.benchmarks.dmkd [accuracy] [nca] [time] [large]
"""

import sys
import time
import tracemalloc

import numpy as np
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis
from sklearn.pipeline import make_pipeline

from histolearn.datasets import load_dataset
from histolearn.learners.cmm import CMM
from histolearn.learners.dmkd import DMKD
from histolearn.learners.lda import LDA
from histolearn.learners.nca import NCA

# The set, the rows to train on, and the accuracy that DMKD() must reach.
TARGETS = [("orl", 120, 89), ("orl", 200, 95), ("isolet1", 400, 91), ("isolet2", 400, 90)]


def splits(n_train):
    return StratifiedShuffleSplit(10, train_size=n_train, random_state=0)


def accuracy(learner, name, n_train):
    """The mean 1-NN accuracy on all other rows, in per cent, over 10 stratified splits."""
    data = load_dataset(name)
    model = make_pipeline(learner, KNeighborsClassifier(1))
    scores = cross_val_score(model, data.X, data.y, cv=splits(n_train), error_score="raise")
    return 100 * scores.mean()


def report_accuracy(learners):
    for name, n_train, target in [*TARGETS, ("ar", 693, None), ("spreads", 400, None)]:
        found = (f"{key} {accuracy(one, name, n_train):.1f}" for key, one in learners.items())
        print(f"{name}, {n_train} to train (target {target}):", ", ".join(found), flush=True)


def seconds(learner, X, y):
    start = time.process_time()
    learner.fit(X, y)
    return time.process_time() - start


def report_time():
    data = load_dataset("orl")
    for n_train in (120, 200):
        train, _ = next(splits(n_train).split(data.X, data.y))
        # On grey levels up to 255, NCA's soft-max is saturated and it stops at once.
        X, y = data.X[train] / 255, data.y[train]
        ours = min(seconds(DMKD(), X, y) for _ in range(3))
        for r in (None, 39):
            theirs = seconds(NeighborhoodComponentsAnalysis(r), X, y)
            print(f"orl, {n_train}: DMKD {ours:.3f} s, NCA(n_components={r}) {theirs:.3f} s")


def report_large():
    random = np.random.default_rng(0)
    y = np.arange(5000) % 102
    X = random.normal(
        0.2 * random.normal(size=(102, 2000))[y], random.lognormal(0, 0.5, (102, 2000))[y]
    )
    tracemalloc.start()
    model = DMKD(pooling=0.9)
    taken, peak = seconds(model, X, y), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"5000 × 2000, 102 classes: {model.n_iter_} iterations, {taken:.0f} s, {peak >> 20} MiB")


if __name__ == "__main__":
    parts = {
        "accuracy": lambda: report_accuracy(
            {"Euclidean": "passthrough", "CMM": CMM(), "LDA": LDA(), "DMKD": DMKD()}
        ),
        "nca": lambda: report_accuracy({"NCA": NCA()}),
        "time": report_time,
        "large": report_large,
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
