"""Time, memory and error on large sets: ``python -m tests.benchmarks.scale [FOLDER]``.

Rows are bags of 800 visual words of random crops of the Office-Caltech photographs. Test crops
come from other photographs than training crops. FOLDER keeps the rows between runs. Each case
runs on one thread in a process of its own, whose peak resident memory is reported.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from scipy import sparse

from histolearn import CDML
from histolearn.datasets import load_dataset
from histolearn.distances.neighbors import nearest, vote
from histolearn.features import VisualWords

WORDS, ROWS, FEW, TESTS = 800, 100_000, 5000, 3000


def crops(maps, labels, count, random):
    X, sources = np.empty((count, WORDS), np.uint16), random.integers(len(maps), size=count)
    for row, source in enumerate(sources):
        shape = np.array(maps[source].shape)
        height, width = size = np.ceil(shape * random.uniform(0.4, 0.8, 2)).astype(int)
        top, left = (random.random(2) * (shape - size + 1)).astype(int)
        words = maps[source][top : top + height, left : left + width]
        X[row] = np.bincount(words.ravel(), minlength=WORDS)
    return X, labels[sources]


def build(path):
    sets = [load_dataset(name) for name in ("amazon", "caltech", "dslr", "webcam")]
    images = [picture for data in sets for picture in data.pictures]
    labels = np.unique(np.concatenate([data.y for data in sets]), return_inverse=True)[1]
    random = np.random.default_rng(0)
    parts = np.split(random.permutation(len(images)), [len(images) // 10, len(images) // 4])
    codebook = VisualWords(WORDS, verbose=False).fit([images[i] for i in parts[2]])
    maps = [far.argmin(axis=1).reshape(grid) for far, grid in map(codebook._distances, images)]
    arrays = {}
    names, counts = ("validation", "test", "train"), (TESTS, TESTS, ROWS)
    for name, part, count in zip(names, parts, counts, strict=True):
        made = crops([maps[i] for i in part], labels[part], count, random)
        arrays[f"X_{name}"], arrays[f"y_{name}"] = made
    np.savez(path, **arrays)
    return f"{len(images)} photographs, {np.mean(arrays['X_train'] > 0):.0%} of the bins filled"


def error(Z_test, y_test, Z, y):
    return 100 * np.mean(vote(y[nearest(Z_test, Z, 3, n_jobs=1)[0]]) != y_test)


def cost(start):
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{time.process_time() - start:.1f} s, {peak:.0f} MiB"


def words(path, rows, batch_size, chunk=None):
    data = np.load(path)
    X, y = data["X_train"][:rows].astype(float), data["y_train"]
    model = CDML(40, search="exact", batch_size=batch_size, n_jobs=1, random_state=0)
    start = time.process_time()
    if chunk:
        for first in range(0, rows, chunk):
            model.partial_fit(X[first : first + chunk], y[first : first + chunk])
    else:
        model.fit(X, y[:rows])
    model.transform(X)
    spent = cost(start)
    return f"{spent}, {errors(data, model.transform)}"


def plain(path):
    return errors(np.load(path), lambda X: X.astype(np.float32))


def errors(data, transform):
    Z, Z_test, y = transform(data["X_train"]), transform(data["X_test"]), data["y_train"]
    few, many = (error(Z_test, data["y_test"], Z[:n], y[:n]) for n in (FEW, ROWS))
    return f"error {few:.1f} % among {FEW} rows and {many:.1f} % among {ROWS}"


def wide(n=20_000, filled=100):
    random = np.random.default_rng(0)
    y = np.arange(n) % 10
    bins = random.integers(n, size=(n, filled))
    bins[:, :20] = bins[:, :20] % 500 * 10 + y[:, None]
    X = sparse.csr_array((np.ones(bins.size), bins.ravel(), filled * np.arange(n + 1)), (n, n))
    start = time.process_time()
    CDML(100, n_jobs=1, random_state=0).fit(X, y).transform(X)
    return cost(start)


def alone(function, *args):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def main(folder):
    path = Path(folder) / "crops.npz"
    if not path.exists():
        print(alone(build, path))
    cases = {
        "plain χ²": (plain, path),
        "exact, 5,000 rows": (words, path, FEW, None),
        "mini-batches, 100,000 rows": (words, path, ROWS, "auto"),
        "mini-batches, 10,000 rows": (words, path, ROWS // 10, 1000),
        "stream, 100,000 rows in chunks of 2,000": (words, path, ROWS, "auto", 2000),
        "sparse, 20,000 × 20,000": (wide,),
    }
    for name, case in cases.items():
        print(f"{name}: {alone(*case)}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if sys.argv[1:] else scratch)
