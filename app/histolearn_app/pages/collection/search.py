"""More like this: a query, the marks on its results, and the next results."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from histolearn.collection import Collection
from histolearn.collection.searching import Searcher, intake_like
from histolearn.datasets import Dataset
from histolearn.models.samples import expected_by, read_expected
from histolearn_app.pages.collection.looks import look_of
from histolearn_app.training.uploads import read_safely

_RESULTS = 12


@dataclass
class Search:
    query: Any  # a row number, or a new sample's counts
    name: str
    look: dict[str, str]
    marks: dict[int, bool] = field(default_factory=dict)

    def shown(self, collection: Collection) -> dict[str, Any]:
        right = [row for row, is_right in self.marks.items() if is_right]
        wrong = [row for row, is_right in self.marks.items() if not is_right]
        found = collection.search(self.query, _RESULTS, right, wrong).tolist()
        return {
            "row": self.query if isinstance(self.query, int) else None,
            "name": self.name,
            "look": self.look,
            "found": found,
            "right": right,
            "wrong": wrong,
            "looks": {row: look_of(collection.dataset, row) for row in found},
        }


def search_for_file(dataset: Dataset, path: Path) -> Search:
    samples = read_safely([path], read_expected, path, expected_by(intake_like(dataset)))
    n_samples, name = samples.X.shape[0], path.name
    if n_samples > 1:
        name = f"the first of the {n_samples:,} samples in {name}"
    bins: Any = Searcher(dataset).bins(samples)
    return Search(bins[[0]], name, look_of(samples, 0))
