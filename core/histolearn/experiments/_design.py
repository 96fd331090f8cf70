"""What an experiment is: cells to run, and how their outcomes become a table and verdicts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from histolearn.distances.neighbors import VOTERS
from histolearn.evaluation.protocols import PaperSplit, Rule
from histolearn.experiments._cache import Arrays
from histolearn.experiments._cells import Cell, Entrant
from histolearn.experiments._records import COLUMNS, Claim, Kind

#: A panel, a method's label and an x.
Place = tuple[str, str, str | float]
Outcomes = Mapping[Place, Sequence[Arrays]]


@dataclass(frozen=True, eq=False)
class Sample:
    """Figures that pair up between methods.

    `sizes` is the numbers of training and test rows, if the figures come from overlapping
    splits. `groups` is how many equal runs of figures the table averages them into.
    """

    values: np.ndarray
    sizes: tuple[int, int] | None = None
    groups: int | None = None


DataSource = Mapping[Place, Sample]


@dataclass(frozen=True, kw_only=True)
class Design:
    cells: Mapping[Place, Sequence[Cell]]
    measure: Callable[[Outcomes], DataSource]
    judge: Callable[[DataSource], Iterable[Claim]]
    notes: tuple[str, ...]
    cuts: tuple[str, ...] = ()
    printed: Mapping[Place, tuple[float, float]] = field(default_factory=dict)

    def distinct_cells(self) -> list[Cell]:
        """A split at a time, so that neighbours can share its principal axes."""
        cells = dict.fromkeys(cell for own in self.cells.values() for cell in own)
        return sorted(cells, key=lambda cell: (cell.data, cell.split.size, cell.split.number))

    def table(self, samples: DataSource) -> pd.DataFrame:
        rows = []
        for place, sample in samples.items():
            values = sample.values.reshape(sample.groups or len(sample.values), -1).mean(axis=1)
            std = values.std(ddof=1) if len(values) > 1 else np.nan
            printed = self.printed.get(place, (np.nan, np.nan))
            summary = values.mean(), std, len(values), *printed, values.min()
            rows.append((*place, *summary, tuple(values.tolist())))
        return pd.DataFrame(rows, columns=list(COLUMNS))


@dataclass(frozen=True)
class Experiment:
    """An entry of `EXPERIMENTS`: its `title`, and the `paper` that it is from."""

    title: str
    paper: str
    _kind: Kind
    _x_label: str
    _y_label: str
    _design: Callable[[bool], Design]


def repeated(
    data: str, method: Entrant, rule: Rule, runs: int, size: int = 0, voters: int = VOTERS
) -> list[Cell]:
    return [Cell(data, PaperSplit(rule, number, size), method, voters) for number in range(runs)]


def errors(outcomes: Outcomes) -> DataSource:
    """Each split's error, in per cent."""
    return {
        place: Sample(
            np.array([100 * outcome["wrong"].mean() for outcome in own]),
            (int(own[0]["n_train"]), len(own[0]["wrong"])),
        )
        for place, own in outcomes.items()
    }


def accuracies(outcomes: Outcomes) -> DataSource:
    return {place: Sample(100 - s.values, s.sizes) for place, s in errors(outcomes).items()}
