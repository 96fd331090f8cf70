"""Record what this checkout offers: ``python -m tests.released.record COMMIT``, at a release.

A record that exists is never written again, since it stands for what users hold.
"""

import json
import pickle
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.pipeline import make_pipeline

from histolearn import CDML, AutoMetric, MetricKNN, load_classifier, save
from histolearn.datasets import Dataset
from histolearn.features.text import BagOfWords
from histolearn_app import explore
from histolearn_app.state.lessons.files import read_lesson
from tests.app.test_links import opened
from tests.io.keep_models import INPUTS, ROWS, examples, output, small, y
from tests.released import surface

COLUMNS = ["bark", "leaf", "root", "seed"]
TABLE = pd.DataFrame(ROWS, columns=COLUMNS).assign(tree=y)


def widened(rows):
    return sparse.hstack([sparse.csr_array(rows), sparse.csr_array((len(rows), 9000))]).tocsr()


SAMPLES = INPUTS | {"table": TABLE, "wide": widened(ROWS)}
_NEW_ROWS = np.array([[9, 4, 3, 6], [3, 11, 4, 4], [5, 2, 9, 3], [7, 6, 6, 1], [2, 5, 6, 12]])
NEW_SAMPLES = {
    "rows": _NEW_ROWS,
    "wide": widened(_NEW_ROWS),
    "texts": [" ".join(np.repeat(COLUMNS, row)) for row in _NEW_ROWS],
}
LINKS = (
    "mu=0.3",
    "n_components=40&seed=2",
    "dataset=dslr&n_components=20",
    "dataset=amazon&n_components=800&lam=1",
    "dataset=toy&seed=7&mu=0.25&beta=120&lam=1.5&n_neighbors=4&n_components=3&query=12",
    "before=40:mu=0.2/60:lam=1&playing=false&iteration=70",
    "dataset=spreads&method=dmkd&pooling=0.3",
    "method=chi2lmnn&margin=0.05&extra=bins&pair=3,8&enlarged=bins",
    "loss=hinge&search=cached&init=random&view=compare",
    "lesson=compression&page=2&lam=5",
    "lesson=pull-push&prediction=1",
)
LESSON = """\
title = "Are more bins better?"
summary = "Double r, and see what it buys."
panels = "transport/headline/heatmap,errors"
controls = ["n_components"]
settings = { dataset = "digit-words", beta = 30 }

[[page]]
title = "Twice the rows"
text = '$L$ has $r \\times 256$ entries, so a larger $r$ has *more freedom*.'
question = "Does doubling r halve the error?"
choices = ["Yes", "No"]
answer = 2
task = "This trains again with r = 40."
try = { n_components = 40 }
why = "Twenty bins already hold most of what tells ten digits apart."

[[page]]
text = "The same with another learner."
settings = { method = "chi2lmnn", seed = 3 }
"""


def output_of(model, kind):
    if kind == "wide":
        return np.asarray(model.transform(SAMPLES[kind][::10]).power(2).sum(axis=1))
    return model.transform(TABLE[::10]) if kind == "table" else output(model, kind)


def fitted_models():
    for name, (model, kind) in examples().items():
        yield name, model.fit(INPUTS[kind], y), kind
    yield "cdml-stream", small(CDML).partial_fit(ROWS, y), "rows"
    yield "explore", explore(TABLE, "tree", method="lda", n_components=2).model, "table"
    yield "knn-auto", MetricKNN(small(AutoMetric)).fit(ROWS, y), "rows"
    yield "auto-wide", small(AutoMetric).fit(SAMPLES["wide"], y), "wide"


def models_with_galleries():
    known = Dataset(X=ROWS, y=y, ids=tuple(f"tree {number}" for number in range(len(y))))
    yield "cdml", small(CDML).fit(ROWS, y), known, "rows"
    yield "auto", small(AutoMetric).fit(ROWS, y), known, "rows"
    wide = SAMPLES["wide"]
    yield "auto-wide", small(AutoMetric).fit(wide, y), Dataset(X=wide, y=y), "wide"
    texts = make_pipeline(BagOfWords(), small(CDML)).fit(INPUTS["texts"], y)
    counts = texts[0].transform(INPUTS["texts"])
    yield "texts", texts, Dataset(X=counts, y=y, raw=INPUTS["texts"]), "texts"


def answers_of(classifier, kind):
    """What a classifier says of samples that it has not seen."""
    samples = NEW_SAMPLES[kind]
    distances, neighbors = classifier.kneighbors(samples)
    return {
        "input": kind,
        "labels": classifier.predict(samples).tolist(),
        "probabilities": classifier.predict_proba(samples).tolist(),
        "neighbors": neighbors.tolist(),
        "distances": distances.tolist(),
    }


def run_of_link(query):
    """All that decides what a link trains."""
    store = opened(query)
    assert not store.notice
    run = {name: getattr(store, name) for name in ("dataset", "method", "seed", "iteration")}
    before = [[segment.end, segment.params] for segment in store.before]
    return run | {"params": store.params, "before": before}


def runs_of_lesson(path):
    """The settings of each page, and of its test if it has one."""
    pages = read_lesson(path).pages
    stages = [page.before for page in pages] + [p.question.after for p in pages if p.question]
    return json.loads(json.dumps([dict(stage.settings) for stage in stages]))


def record(folder):
    folder.mkdir()
    outputs, answers = {}, {}
    for name, model, kind in fitted_models():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model))
        if kind != "table":  # a model file cannot hold the step that picks a table's columns
            save(model, folder / f"{name}.histolearn")
        outputs[name] = {"input": kind, "output": output_of(model, kind).tolist()}
        if isinstance(model, MetricKNN):
            answers[f"{name}.histolearn"] = answers[f"{name}.pickle"] = answers_of(model, kind)
    (folder / "galleries").mkdir()
    for name, model, gallery, kind in models_with_galleries():
        path = f"galleries/{name}.histolearn"
        save(model, folder / path, gallery=gallery)
        answers[path] = answers_of(load_classifier(folder / path), kind)
    (folder / "lesson.toml").write_text(LESSON, encoding="utf-8")
    commands = ("serve", "publish", "compare", "fit", "predict", "transform", "reproduce")
    with tempfile.TemporaryDirectory() as scratch:
        offer = {
            "names": surface.public_names(),
            "flags": {command: surface.flags(command) for command in commands},
            "fit report": surface.fit_report_types(Path(scratch)),
            "outputs": outputs,
            "answers": answers,
            "links": {query: run_of_link(query) for query in LINKS},
            "lesson": runs_of_lesson(folder / "lesson.toml"),
        }
    (folder / "offer.json").write_text(json.dumps(offer) + "\n")


if __name__ == "__main__":
    record(Path(__file__).with_name(sys.argv[1]))
