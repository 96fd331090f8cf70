"""How often a comparison misleads: ``python -m tests.benchmarks.verdicts``. All figures are in %.

Six methods are equal by construction: each sees its own five columns, all of one distribution.
"""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

from histolearn.evaluation import compare

N_METHODS, WIDTH, N_ROWS = 6, 5, 200


def draw(rng, n_rows, group_size, gap):
    groups = np.arange(n_rows) // group_size
    y = groups % 2
    shared = rng.normal(size=(groups.max() + 1, N_METHODS * WIDTH))[groups]
    return 0.8 * shared + 0.6 * rng.normal(size=shared.shape) + gap * y[:, None], y, groups


def columns(X, method):
    return X[:, method * WIDTH : (method + 1) * WIDTH]


def equal_methods(n_runs, group_size, gap=0.6, classifier=GaussianNB):
    rng, runs = np.random.default_rng(0), []
    methods = {
        str(n): make_pipeline(FunctionTransformer(partial(columns, method=n)), classifier())
        for n in range(N_METHODS)
    }
    for _ in range(n_runs):
        X, y, groups = draw(rng, N_ROWS, group_size, gap)
        table = compare(X, y, methods, 10, groups=groups)
        # The truth is what a model of four fifths of these samples does on many new ones.
        model = methods["0"].fit(X[: N_ROWS * 4 // 5], y[: N_ROWS * 4 // 5])
        new, labels, _ = draw(rng, 5000, 1, gap)
        truth = {
            "error": 100 * (1 - model.score(new, labels)),
            "auc": roc_auc_score(labels, model.predict_proba(new)[:, 1]),
        }
        run = {"called worse": "worse" in set(table["verdict"])}
        for name, value in truth.items():
            low, high = table.loc["0", f"{name}_interval"]
            run[f"{name} covered"] = low <= value <= high
        runs.append(run | {"permutation p < 0.05": table.attrs["permutation_p"] < 0.05})
    return 100 * pd.DataFrame(runs).mean()


if __name__ == "__main__":
    settings = {
        "single rows": {"group_size": 1},
        "groups of 4": {"group_size": 4},
        "trees": {"group_size": 1, "classifier": DecisionTreeClassifier},
        "no signal, groups of 4": {"group_size": 4, "gap": 0},
    }
    figures = {name: equal_methods(200, **given) for name, given in settings.items()}
    print(pd.DataFrame(figures).round(1).to_string())
