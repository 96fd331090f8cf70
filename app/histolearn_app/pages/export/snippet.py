"""Python that repeats the run on screen."""

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np

import histolearn
from histolearn.datasets import DATASETS, Dataset, load_dataset
from histolearn_app.training.frame import Frame, RunState
from histolearn_app.training.origins import Recoded, as_read, file_names

ARRAYS = "X, y"  # the name of a data set that was passed to explore() as arrays


class _Code(str):
    """An argument that is written as it stands."""

    def __repr__(self) -> str:
        return str(self)


def _call(function: str, /, *arguments: str, **named: object) -> str:
    parts = [*arguments, *(f"{name}={value!r}" for name, value in named.items())]
    line = f"{function}({', '.join(parts)})"
    return (
        line if len(line) < 80 else f"{function}(\n" + "".join(f"    {p},\n" for p in parts) + ")"
    )


def _changed(params: Mapping[str, object], before: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in params.items() if before.get(name) != value}


def snippet(progress: RunState, frame: Frame) -> str:
    script = _Script(progress, frame)
    body = [*script.data(), "", *script.model(), "", *script.score(), ""]
    head = [[line] for line in script.other_imports]
    paragraphs = [*head, sorted(script.imports), body]
    return "\n\n".join(map("\n".join, paragraphs))


class _Script:
    """Each part returns its lines, and notes what they import."""

    def __init__(self, progress: RunState, frame: Frame) -> None:
        self._progress, self._frame = progress, frame
        self._recipe, self._dataset = progress.recipe, frame.split.dataset
        self.imports: set[str] = set()
        self.other_imports: list[str] = []
        self._training_rows = "X[train], y[train]"
        if self._dataset.groups is not None:
            self._training_rows += ", groups=data.groups[train]"

    def _use(self, module: str, name: str) -> str:
        self.imports.add(f"from {module} import {name}")
        return name

    def _load(self, file: str) -> str:
        return f"{self._use('histolearn', 'load')}({file!r})"

    def data(self) -> list[str]:
        dataset, split = self._dataset, self._frame.split
        options: dict[str, object] = {"seed": self._recipe.seed}
        if split.subsampled:
            options["at_most"] = split.at_most
        if dataset.groups is not None:
            options["groups"] = _Code("data.groups")
        divide = _call(self._use("histolearn.evaluation", "holdout_rows"), "data.y", **options)
        lines = [f"data = {self._reading()}", f"train, test = {divide}"]
        rows = "data.X"
        if isinstance(dataset, Recoded):
            saved = self._load(file_names.get(dataset.feature_step, "model.histolearn"))
            lines.append(f"features = {saved}[:-1]  # of the model that was opened")
            rows = "features.transform(data.raw)"
        elif dataset.raw is not None:
            refit = self._use("histolearn.features", "refit")
            lines.append(
                f"data = {refit}(data, train)  # any codebook comes from the training rows"
            )
        if self._frame.model.distance != "chi2" and split.plain == "chi2":
            rows = f"{self._use('histolearn.distances', 'as_histograms')}({rows})"
        return [*lines, f"X, y = {rows}, data.y"]

    def _reading(self) -> str:
        source = self._recipe.source
        dataset = load_dataset(source) if isinstance(source, str) else as_read(source)
        if dataset.options is not None:
            options = dict(dataset.options)
            # A second file is taken to lie beside the script, like the first.
            if isinstance(second := options.get("metadata"), str | os.PathLike):
                options["metadata"] = Path(second).name
            return _call(self._use("histolearn.io", "read_dataset"), repr(dataset.name), **options)
        name = source if isinstance(source, str) else dataset.name
        if name in DATASETS and load_dataset(name).y is dataset.y:
            return _call(self._use("histolearn.datasets", "load_dataset"), repr(name))
        if name == ARRAYS:
            return self._from_arrays(dataset)
        return "dataset  # the Dataset that was passed to explore(), or Collection.labelled()"

    def _from_arrays(self, dataset: Dataset) -> str:
        self.other_imports.append("import numpy as np")
        arrays = {"X": _Code("np.asarray(X)" if isinstance(dataset.X, np.ndarray) else "X")}
        arrays["y"] = _Code("np.asarray(y)")
        if dataset.groups is not None:
            arrays["groups"] = _Code("np.asarray(groups)")
        return _call(self._use("histolearn.datasets", "Dataset"), **arrays)

    def model(self) -> list[str]:
        start, segments = self._recipe.start, self._progress.segments
        if start is None:
            seeded = {**segments[0].params, "random_state": self._recipe.seed}
            return [f"model = {self._new_learner(seeded)}", *self._training()]
        if start not in file_names:
            tuned = self._new_learner(start.get_params())
            return [f"model = {tuned}.fit({self._training_rows})"]
        lines = [
            f"model = {self._load(file_names[start])}  # the file that was opened",
            'model = model[-1] if hasattr(model, "named_steps") else model',
        ]
        if self._frame.iteration > 0:
            lines.append(_call("model.set_params", warm_start=True, **segments[0].params))
            lines += self._training()
        return lines

    def _new_learner(self, params: Mapping[str, object]) -> str:
        learner = type(self._frame.model)
        name, defaults = learner.__name__, learner().get_params()
        home = "histolearn" if hasattr(histolearn, name) else "histolearn.learners"
        given = _changed({k: v for k, v in params.items() if k in defaults}, defaults)
        if "random_state" in defaults:
            given["random_state"] = params["random_state"]
        return _call(self._use(home, name), **given)

    def _training(self) -> list[str]:
        self.other_imports.insert(0, "from itertools import islice")
        first, *later = self._progress.segments
        segments = [first, *(segment for segment in later if segment.start < self._frame.iteration)]
        ends = [*(segment.start for segment in segments[1:]), self._frame.iteration]
        lines = []
        for number, (segment, end) in enumerate(zip(segments, ends, strict=True)):
            if number:
                changes = _changed(segment.params, segments[number - 1].params)
                lines.append(_call("model.set_params", warm_start=True, **changes))
            steps = f"model.steps({self._training_rows})"
            lines.append(f"for step in islice({steps}, 1 + {end - segment.start}):")
            lines.append(f"    pass  # to iteration {end}")
        return lines

    def score(self) -> list[str]:
        knn = self._use("histolearn", "MetricKNN")
        return [
            f"knn = {knn}(model.distance).fit(model.transform(X[train]), y[train])",
            "error = 100 * (1 - knn.score(model.transform(X[test]), y[test]))",
            'print(f"held-out error: {error:.1f} %")',
        ]
