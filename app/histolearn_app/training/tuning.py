"""The Tune view's work. A worker process imports this, and so needs no dashboard library."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from histolearn.evaluation.monitor import Reading
from histolearn.learners.auto import AutoMetric
from histolearn_app.training.recipe import Recipe
from histolearn_app.training.split import Split

SearchEntry = dict[str, Any]  # an entry of `AutoMetric.search_`


class SearchProgress(NamedTuple):
    """The candidates so far and, at the end, the fitted model and its held-out error."""

    candidates: Sequence[SearchEntry]
    model: AutoMetric | None = None
    error: float = 0.0


def search(model: AutoMetric, split: Split) -> Iterator[SearchProgress]:
    for reading in split.measure(model):
        if reading is None:
            yield SearchProgress(model.search_)
        else:
            yield SearchProgress(model.search_, model, reading.test_error)


def sweep(recipe: Recipe, split: Split, name: str, values: list[float]) -> Iterator[Reading | None]:
    """A fresh fit for each value."""
    for value in values:
        varied = replace(recipe, params={**recipe.params, name: value})
        yield from split.measure(varied.learner(split))
