"""Measure AutoMetric: ``python -m tests.benchmarks.auto [PART]``.

It needs HISTOLEARN_DATA. The parts are p, q, retrieval, trust, cost and memory. All figures but the
last two's are in %.
"""

import argparse
import os
import resource
import warnings
from functools import partial
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from histolearn import CDML, CDMLCV, AutoMetric
from histolearn.datasets import Dataset, load_dataset
from histolearn.distances import pairwise
from histolearn.distances.neighbors import misclassified
from histolearn.evaluation.protocols import protocol_p_splits
from histolearn.evaluation.retrieval import average_precisions
from histolearn.io.assemble import assemble
from histolearn.models.gallery import classifier_of, make_gallery
from histolearn.models.labelling import label_samples
from tests.benchmarks.accuracy import PROTOCOL_P_SPLITS
from tests.benchmarks.tuned import load

SEEDS = (0,)
COUNTS = {
    "twins": "turnbaugh_twins",
    "kostic": "kostic_crc",
    "ravel": "ravel_nugent",
    "pcawg": "pcawg_sbs96",
    "bbcsport": "bbcsport",
    "authorship": "authorship",
}


def protocol_p():
    for name, n_splits in PROTOCOL_P_SPLITS.items():
        X, y = load(name)
        yield name, X, y, None, protocol_p_splits(n_splits).split(X, y)


def protocol_q():
    for name in *COUNTS, "wikipedia-1", "leaf":
        if name in COUNTS:
            file = np.load(Path(os.environ["HISTOLEARN_DATA"], "counts", f"{COUNTS[name]}.npz"))
            X, y, groups = file["X"], file["y"], file.get("groups")
        else:
            (X, y), groups = load(name), None
            X = X[:, :64] if name == "leaf" else X  # the margins
        splitter = StratifiedKFold if groups is None else StratifiedGroupKFold
        yield name, X, y, groups, splitter(5, shuffle=True, random_state=0).split(X, y, groups)


def wrong_and_precision(Z, y, train, test):
    found = y[train][np.argsort(pairwise(Z[test], Z[train], n_jobs=1), kind="stable")]
    return misclassified(found, y[test]), average_precisions(found == y[test, None])


def svm_wrong(X, y, train, test):
    distances = pairwise(X, X[train], n_jobs=1)
    kernel = np.exp(-distances / distances[train].mean())
    return (
        SVC(C=10, kernel="precomputed").fit(kernel[train], y[train]).predict(kernel[test])
        != y[test]
    )


def measure(X, y, groups, splits):
    y, results = np.unique(y, return_inverse=True)[1], []
    for train, test in splits:
        result = {"SVM": svm_wrong(X, y, train, test)}
        result["χ²"], result["mAP χ²"] = wrong_and_precision(X, y, train, test)
        related = None if groups is None else groups[train]
        for seed in SEEDS:
            model = AutoMetric(random_state=seed, n_jobs=1).fit(X[train], y[train], groups=related)
            Z = model.transform(X)
            tuned = CDMLCV(random_state=seed, n_jobs=1).fit(X[train], y[train], groups=related)
            maps = tuned.transform(X)
            for name, rows in ("CDMLCV", maps), ("AutoMetric", Z):
                wrong, precision = wrong_and_precision(rows, y, train, test)
                if name == "AutoMetric":
                    wrong = model.own_labels(Z[test]) != y[test]
                    sure = model.class_shares(Z[test]).max(axis=1) >= 0.9
                    results.append(pd.DataFrame({"right at 0.9": ~wrong[sure]}, dtype=float))
                results.append(pd.DataFrame({name: wrong, f"mAP {name}": precision}, dtype=float))
        results.append(pd.DataFrame(result, dtype=float))
    return 100 * pd.concat(results).mean()


def show(columns):
    table = pd.DataFrame(columns)
    print(table.assign(mean=table.mean(axis=1)).round(1).to_string(), flush=True)


def accuracy(protocol):
    show({name: measure(*rest) for name, *rest in protocol()})


def trust():
    """Whether the probabilities of CDML's labels hold, under protocol Q."""
    columns = {}
    for name, X, y, groups, splits in protocol_q():
        tables = []
        for train, test in splits:
            known = Dataset(
                X=X[train], y=y[train], groups=None if groups is None else groups[train]
            )
            with warnings.catch_warnings(action="ignore"):
                model = assemble(
                    CDML(n_components=32, max_iter=50, n_jobs=1).fit(known.X, known.y), known
                )
            classifier = classifier_of(model, make_gallery(model, known))
            table = label_samples(classifier, Dataset(X=X[test], y=None)).table
            tables.append(table.iloc[:, :6].assign(right=table["predicted"] == y[test]))
        table = pd.concat(tables)
        sure = table["probability"] >= 0.9
        columns[name] = 100 * pd.Series(
            {
                "right": table["right"].mean(),
                "mean probability": table["probability"].mean(),
                "given 0.9": sure.mean(),
                "right at 0.9": table["right"][sure].mean(),
                "unfamiliar": 1 - table["familiar"].mean(),
            }
        )
    show(columns)


def retrieval():
    """Train on either half of the rows, or of the classes. The other half searches itself."""
    sets = {name: load(name) for name in ("webcam", "amazon", "caltech")}
    sets |= {name: (X, y) for name, X, y, *_ in protocol_q() if name in ("leaf", "pcawg")}
    digits = load_dataset("digit-words")
    sets["digits"] = digits.X, digits.y
    columns = {}
    for name, (X, y) in sets.items():
        rng, results = np.random.default_rng(0), []
        classes = rng.permutation(np.unique(y))
        halves = {
            "known": rng.permutation(len(y)) % 2 == 0,
            "new": np.isin(y, classes[: len(classes) // 2]),
        }
        for which, half in halves.items():
            for seen in half, ~half:
                model = AutoMetric(n_jobs=1).fit(X[seen], y[seen])
                Z = model.transform(X[~seen])
                maps = CDMLCV(n_jobs=1).fit(X[seen], y[seen]).transform(X[~seen])
                mapped = {"χ²": X[~seen], "CDMLCV": maps, "AutoMetric": Z}
                results.append(
                    {
                        f"{which}: {m}": precision_within(rows, y[~seen])
                        for m, rows in mapped.items()
                    }
                )
        columns[name] = 100 * pd.DataFrame(results).mean()
    show(columns)


def precision_within(Z, y):
    distances = pairwise(Z, n_jobs=1)
    np.fill_diagonal(distances, np.inf)
    correct = y[np.argsort(distances)[:, :-1]] == y[:, None]
    return average_precisions(correct[correct.any(axis=1)]).mean()


def cost():
    """The CPU time of a fit, in fits of CDMLCV, in turns on the first three splits."""
    for name, X, y, _, splits in protocol_p():
        AutoMetric(n_jobs=1).fit(X[::8], y[::8])  # loads the kernels
        spent = dict.fromkeys([CDMLCV, AutoMetric], 0.0)
        for train, _ in list(splits)[:3]:
            for learner in spent:
                start = process_time()
                learner(n_jobs=1).fit(X[train], y[train])
                spent[learner] += process_time() - start
        print(f"{name}: {spent[AutoMetric] / spent[CDMLCV]:.2f}")


def memory():
    """The process's peak in fitting and mapping 50,000 noisy copies of amazon's rows."""
    (X, y), rng = load("amazon"), np.random.default_rng(0)
    picks = rng.integers(len(y), size=(50, 1000))
    X = sparse.vstack([sparse.csr_array(rng.poisson(X[rows] + 0.05)) for rows in picks]).toarray()
    Z = AutoMetric(n_jobs=1).fit(X, y[picks.ravel()]).transform(X)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{X.shape} to {Z.shape}: {peak:.2f} GiB, {process_time():.0f} s")


if __name__ == "__main__":
    parts = {"p": partial(accuracy, protocol_p), "q": partial(accuracy, protocol_q)}
    parts |= {part.__name__: part for part in (retrieval, trust, cost, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    with threadpool_limits(1):
        parts[parser.parse_args().part]()
