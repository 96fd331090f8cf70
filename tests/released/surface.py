"""Describe what a release offers to programs, in a form that JSON can hold."""

import contextlib
import inspect
import io
import json
import re
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path

from histolearn_app.cli import main

ROOT = Path(__file__).parents[2]
MODULES = (
    "histolearn",
    "histolearn.learners",
    "histolearn.distances",
    "histolearn.evaluation",
    "histolearn.explain",
    "histolearn.datasets",
    "histolearn.io",
    "histolearn.io.images",
    "histolearn.features",
    "histolearn.experiments",
    "histolearn_app",
    "histolearn_app.plots",
    "histolearn_app.cli",
)
METHODS = (
    *("fit", "transform", "fit_transform", "steps", "partial_fit", "get_feature_names_out"),
    *("predict", "predict_proba", "score", "kneighbors"),
)


def parameters(function):
    """Each parameter as [name, kind, default]; the default is its repr, or None if it has none."""
    described = []
    for parameter in inspect.signature(function).parameters.values():
        default = None if parameter.default is parameter.empty else repr(parameter.default)
        if not parameter.name.startswith("_"):
            described.append([parameter.name, parameter.kind.name, default])
    return described


def describe(value):
    if isinstance(value, dict):
        return {"keys": list(value)}
    if not callable(value):
        return {"value": repr(value)}
    if inspect.isclass(value) and issubclass(value, BaseException):
        return {"bases": [base.__name__ for base in value.__mro__]}
    if is_dataclass(value) and value.__name__ in ("Experiment", "Result", "Claim", "Progress"):
        # Records that the library builds and programs only read.
        return {"fields": [field.name for field in fields(value) if field.name[0] != "_"]}
    methods = {name: parameters(getattr(value, name)) for name in METHODS if hasattr(value, name)}
    return {"calls": {"": parameters(value), **methods}}


def public_names():
    names = {}
    for module in map(import_module, MODULES):
        for name in module.__all__:
            names[f"{module.__name__}.{name}"] = describe(getattr(module, name))
    for name, learner in import_module("histolearn.learners").LEARNERS.items():
        names[f"LEARNERS[{name}]"] = describe(learner)
    return names


def printed_by(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as output, contextlib.suppress(SystemExit):
        main(list(arguments))
    return output.getvalue()


def flags(command):
    usage = printed_by(command, "--help").split("\n\n")[0]
    return re.findall(r"--[\w-]+", usage)


def fit_report_types(folder):
    """From each key of `histolearn fit --json` to the type of its value."""
    data, model = ROOT / "assets/sample-counts.csv", folder / "model.histolearn"
    report = json.loads(printed_by("fit", str(data), "--out", str(model), "--json"))
    return {key: type(value).__name__ for key, value in report.items()}
