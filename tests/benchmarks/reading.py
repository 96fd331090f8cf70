"""Time `read_dataset` against `pandas.read_csv`: ``python -m tests.benchmarks.reading``."""

import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

from histolearn.io import read_dataset


def write_table(path, megabytes, fractions):
    rng = np.random.default_rng(0)
    counts = rng.poisson(12, (1000, 128))
    frame = pd.DataFrame((counts / 1536).round(6) if fractions else counts).add_prefix("bin")
    frame["kind"] = rng.choice(["oak", "ash", "elm"], len(frame))
    header, _, block = frame.to_csv(index=False).partition("\n")
    path.write_text(f"{header}\n" + block * round(megabytes * 1e6 / len(block)))


def cpu_seconds(read, path):
    start = time.process_time()
    read(path)
    return time.process_time() - start


def measure(path):
    """Return the best seconds of pandas and of read_dataset, and the latter's peak bytes."""
    runs = [[cpu_seconds(read, path) for read in (pd.read_csv, read_dataset)] for _ in range(2)]
    tracemalloc.start()
    read_dataset(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([*np.min(runs, axis=0), peak])


def main():
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, fractions in (("counts", False), ("fractions", True)):
            write_table(path, 10, fractions)
            small = measure(path)
            write_table(path, 100, fractions)
            large = measure(path)
            _, slower, bigger = large / small
            worst = max(worst, large[1] / large[0])
            print(
                f"{name}, 100 MB: {large[1]:.2f} s, {large[1] / large[0]:.2f} × pandas, peak "
                f"{large[2] / 1e6:.0f} MB; "
                f"{slower:.1f} × the time and {bigger:.1f} × the peak of 10 MB"
            )
    return int(worst > 2)


if __name__ == "__main__":
    sys.exit(main())
