"""What a user waits for: ``python -m tests.benchmarks.waiting [--against FOLDER] [CASE …]``.

Each case is a command in a process of its own. FOLDER is a checkout of another commit, which then
runs the same cases. It needs HISTOLEARN_DATA, and a quiet machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter, process_time

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_predict, train_test_split

from histolearn import AutoMetric

ROOT = Path(__file__).parents[2]
COMMAND = "import sys; from histolearn_app.cli import main; sys.exit(main())"


def tumours():
    return Path(os.environ["HISTOLEARN_DATA"], "counts", "pcawg_sbs96.npz")


def cells(path):
    """Like 274 single cells: 28,204 genes, of which a cell shows a fifth and 300 tell its class."""
    rng, y = np.random.default_rng(0), np.arange(274) % 3
    rates = np.tile(rng.lognormal(-2, 2, 28204), (3, 1))
    rates[:, :300] *= rng.lognormal(0, 0.7, (3, 300))
    np.savez(path / "cells.npz", X=rng.poisson(rates[y] * rng.gamma(1, 1, (274, 28204))), y=y)
    return path / "cells.npz"


def hashed(path):
    rng, y, X = np.random.default_rng(0), np.arange(40) % 2, sparse.lil_array((40, 2**20))
    words = rng.integers(2**20, size=300)
    for row, label in enumerate(y):
        X[row, [*rng.choice(words[100 * label : 100 * label + 200], 20), 2**20 - 1]] = 1
    dump_svmlight_file(X.tocsr(), y, str(path / "hashed.svm"))
    return path / "hashed.svm"


def many_classes(path):
    rng, y = np.random.default_rng(0), np.arange(3000) // 3
    np.savez(path / "classes.npz", X=rng.poisson(rng.gamma(4, 2, (1000, 50))[y]), y=y)
    return path / "classes.npz"


def run(words, checkout, model):
    paths = os.pathsep.join(str(checkout / part) for part in ("core", "app"))
    start = perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-c", COMMAND, *map(str, words)],
        env=os.environ | {"PYTHONPATH": paths},
        stdout=subprocess.DEVNULL,
    )
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    return {
        "processor, s": used.ru_utime + used.ru_stime,
        "wall, s": perf_counter() - start,
        "memory, MB": used.ru_maxrss / 1024,
        "model, MB": model.stat().st_size / 1e6 if model.exists() else np.nan,
    }


def forest_and_fit():
    X, y = (file := np.load(tumours()))["X"], file["y"]
    train, _, labels, _ = train_test_split(X, y, test_size=0.2, random_state=0)
    AutoMetric().fit(train[:200], labels[:200])  # compile
    start = process_time()
    cross_val_predict(RandomForestClassifier(), X / X.sum(axis=1, keepdims=True), y, cv=5)
    between = process_time()
    AutoMetric().fit(train, labels)
    return between - start, process_time() - between


FILES = {"cells": cells, "hashed": hashed, "classes": many_classes}

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("cases", nargs="*", default=["compare", *FILES])
    parser.add_argument("--against", type=Path)
    given, rows = parser.parse_args(), {}
    for case in given.cases:
        for name, checkout in {"now": ROOT, "other": given.against}.items():
            with tempfile.TemporaryDirectory() as folder:
                model, words = Path(folder, "model"), ["compare", tumours()]
                if checkout is not None and case in FILES:
                    words = ["fit", FILES[case](Path(folder)), "--method", "auto", "--out", model]
                if checkout is not None:
                    rows[case, name] = run(words, checkout, model)
    if "compare" in given.cases:
        for name, seconds in zip(("forest", "AutoMetric().fit"), forest_and_fit(), strict=True):
            rows[name, "now"] = {"processor, s": seconds}
    print(pd.DataFrame(rows).T.round(1).to_string())
