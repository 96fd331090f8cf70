"""Imports stay light, judged by the modules that they load, and lazy names act as others do."""

import json
import pickle
import subprocess
import sys
from importlib import import_module

import pytest

import histolearn

LAZY_PACKAGES = ["histolearn", "histolearn.evaluation", "histolearn.io"]
NUMERIC = {"numpy", "scipy", "sklearn", "pandas", "numba", "panel"}
NOT_FOR_TRAINING = {"sklearn.ensemble", "pooch", "requests", "h5py", "clevercsv"}
NOT_FOR_TRAINING |= {"holoviews", "matplotlib", "histolearn.io.read", "histolearn.models.files"}


def value_after(code, expression):
    script = f"import json, sys\n{code}\nprint(json.dumps({expression}))"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def loaded_by(code):
    return set(value_after(code, "list(sys.modules)"))


def test_the_bare_import_and_the_help_load_no_numeric_library():
    code = """
import contextlib, histolearn, histolearn_app.cli
assert {"CDML", "datasets"} <= set(dir(histolearn)) and not hasattr(histolearn, "absent")
with contextlib.suppress(SystemExit):
    histolearn_app.cli.main(["--help"])
"""
    assert loaded_by(code) & NUMERIC == set()


@pytest.mark.slow
def test_a_learner_loads_no_reader_and_submodules_are_attributes():
    code = """
from histolearn import CDML
loaded = list(sys.modules)
import histolearn
histolearn.datasets.load_dataset, histolearn.features.text, histolearn.io.read_dataset
histolearn.evaluation.retrieval, histolearn.distances.neighbors, histolearn.kernels.tiles
histolearn.io.read, histolearn.learners.cdml.CDML, histolearn.evaluation.knn.MetricKNN
"""
    loaded = set(value_after(code, "loaded"))
    assert (
        loaded & {*NOT_FOR_TRAINING, "sklearn.tree", "sklearn.neighbors", "histolearn.datasets"}
        == set()
    )


@pytest.mark.slow
def test_the_first_page_loads_and_compiles_only_what_it_needs():
    code = """
from histolearn import precompile
from histolearn.kernels import pairs, ranking, tiles
from histolearn.kernels.runtime import is_compiled
from histolearn_app.hosts.page import create_page
from histolearn_app.state.store import Store
from histolearn_app.training.run import Run

def signatures():
    kernels = (item for module in (pairs, ranking, tiles) for item in vars(module).values())
    return {f"{k.__name__}{s}" for k in filter(is_compiled, kernels) for s in k.signatures}

create_page()
Run(Store().recipe()).advance()
loaded, needed = list(sys.modules), signatures()
precompile.compile_searches()
precompile.compile_training()
"""
    loaded, wasted = value_after(code, "[loaded, list(signatures() - needed)]")
    assert set(loaded) & NOT_FOR_TRAINING == set()
    # With one core, a search has no shares to merge.
    assert [name for name in wasted if not name.startswith("merge_sorted")] == []


@pytest.mark.parametrize("package", LAZY_PACKAGES)
def test_a_star_import_and_dir_give_every_public_name(package):
    module, names = import_module(package), {}
    exec(f"from {package} import *", names)
    assert set(names) - {"__builtins__"} == set(module.__all__) <= set(dir(module))


def test_an_unknown_name_is_refused_as_usual():
    with pytest.raises(AttributeError, match="module 'histolearn' has no attribute 'CDLM'"):
        histolearn.CDLM  # noqa: B018


def test_a_pickle_may_name_a_class_by_the_package():
    assert pickle.loads(b"chistolearn\nCDML\n.") is histolearn.learners.cdml.CDML
