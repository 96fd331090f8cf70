"""Write a model file for each class that has none: ``python -m tests.io.keep_models``.

A file that exists is never written again, since it stands for those that users hold.
"""

import json
from pathlib import Path

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer

from histolearn import CDML, MetricKNN, save
from histolearn.datasets import Dataset
from histolearn.evaluation.calibrated import CalibratedKNN
from histolearn.evaluation.classifiers import CLASSIFIERS
from histolearn.features import FEATURES
from histolearn.features.text import BagOfWords
from histolearn.io.assemble import RowScaler
from histolearn.learners import LDA, LEARNERS
from histolearn.models.files import FORMAT_VERSION

# RandomState, because NumPy keeps its stream the same in every release.
_random = np.random.RandomState(0)
y = np.repeat(["ash", "elm", "oak"], 10)
ROWS = 1 + _random.poisson(np.repeat([[6, 3, 3, 4], [3, 6, 3, 4], [3, 3, 6, 4]], 10, axis=0))
IMAGES = list(_random.randint(256, size=(30, 32, 32, 3), dtype=np.uint8))
TEXTS = [" ".join(np.repeat(["bark", "leaf", "root", "seed"], row)) for row in ROWS]
INPUTS = {"rows": ROWS, "images": IMAGES, "texts": TEXTS}


def small(cls):
    few = {"n_components": 2, "max_iter": 4, "random_state": 0, "n_jobs": 1}
    few |= {"n_words": 4, "levels": 2, "rows": 1, "columns": 2, "cv": 2}
    return cls(**{name: value for name, value in few.items() if name in cls().get_params()})


def examples():
    """From a name to an unfitted model and the kind of input that it takes."""
    frozen = FrozenEstimator(LDA().fit(ROWS, y))
    return {
        **{name: (small(cls), "rows") for name, cls in LEARNERS.items()},
        **{
            f"image-{name}": (make_pipeline(small(cls), RowScaler(), small(LDA)), "images")
            for name, cls in FEATURES.items()
        },
        "bag-of-words": (make_pipeline(BagOfWords(), small(CDML)), "texts"),
        "knn": (MetricKNN(small(CDML)), "rows"),
        "knn-plain": (MetricKNN("chi2"), "rows"),
        **{f"classifier-{name}": (CalibratedKNN(classifier=name), "rows") for name in CLASSIFIERS},
        "normalizer": (make_pipeline(Normalizer("l1"), LDA()), "rows"),
        "square-root": (make_pipeline(FunctionTransformer(np.sqrt), small(CDML)), "rows"),
        "frozen": (MetricKNN(frozen), "rows"),
    }


def output(model, kind):
    samples = INPUTS[kind][::10]
    if isinstance(model, CalibratedKNN):
        return model.predict_proba(samples)
    return model.kneighbors(samples)[0] if hasattr(model, "predict") else model.transform(samples)


if __name__ == "__main__":
    folder = Path(__file__).with_name(f"models_v{FORMAT_VERSION}")
    folder.mkdir(exist_ok=True)
    for name, (model, kind) in examples().items():
        path = folder / f"{name}.histolearn"
        if not path.exists():
            has_gallery = name == "auto"  # without one, its class scores are left out
            save(
                model.fit(INPUTS[kind], y),
                path,
                gallery=Dataset(X=ROWS, y=y) if has_gallery else None,
            )
            expected = {"input": kind, "output": output(model, kind).tolist()}
            path.with_suffix(".json").write_text(json.dumps(expected) + "\n")
