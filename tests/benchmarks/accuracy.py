"""Print the 3-NN error under protocol P: ``python -m tests.benchmarks.accuracy``."""

import pandas as pd

from histolearn import CDML
from histolearn.datasets import load_dataset
from histolearn.evaluation.protocols import PROTOCOL_P_SPLITS, protocol_p


def main():
    table = pd.DataFrame(dtype=float)
    for name, splits in PROTOCOL_P_SPLITS.items():
        data = load_dataset(name)
        for label, metric in {"plain χ²": "chi2", "CDML()": CDML()}.items():
            table.loc[label, name] = protocol_p(metric, data.X, data.y, splits).mean()
    print(table.assign(mean=table.mean(axis=1)).round(2))


if __name__ == "__main__":
    main()
