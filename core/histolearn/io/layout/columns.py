"""A table with a sample in each row, while its columns are given their jobs."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from histolearn.io.decisions import Decisions
from histolearn.io.layout.kinds import REASONS
from histolearn.io.options import Options, as_list
from histolearn.io.table import RawTable, to_numbers

if TYPE_CHECKING:
    from histolearn.io.layout.metadata import Join

NAMES, LABEL, GROUPS = "the samples' names", "the label", "the groups"


@dataclass
class Columns:
    table: RawTable
    kinds: dict[str, str]
    options: Options
    log: Decisions
    # Columns of the file as it stood, which were taken for no samples, and may be some.
    doubted_samples: list[str] = field(default_factory=list)
    jobs: dict[str, str] = field(default_factory=dict)  # of each column that has been taken
    join: "Join | None" = None

    def free(self) -> dict[str, str]:
        """The kinds of the columns that have no job yet, and that the caller has given none."""
        taken = {*self.jobs, *as_list(self.options.exclude), self.options.text}
        return {name: kind for name, kind in self.kinds.items() if name not in taken}

    def joined(self) -> list[str]:
        """The columns of the metadata."""
        if self.join is None:
            return []
        return [name for name in self.join.metadata.table.names if name != self.join.key]

    def find(self, given: object) -> str | None:
        """A column of the metadata or of the table: by name in any letter case, or by position."""
        own = self.table.names if self.join is None else self.join.metadata.table.names
        if isinstance(given, int) and -len(own) <= given < len(own):
            return own[given]
        names = dict.fromkeys([*own, *self.kinds])
        if given in names:
            return str(given)
        alike = [name for name in names if name.casefold() == str(given).strip().casefold()]
        return alike[0] if len(alike) == 1 else None

    def cells(self, name: str) -> np.ndarray:
        if self.join is None or (name in self.kinds and name not in self.joined()):
            return self.table.cells(name)
        return self.join.cells(name)

    def take(self, name: str, job: str) -> np.ndarray:
        self.jobs.setdefault(name, job)
        if self.join is not None and name in self.joined():
            self.join.check_repeats(name, self.log)
        return self.cells(name)

    def about(self, bins: Collection[str]) -> pd.DataFrame:
        """The side columns and the metadata."""
        taken = {name for name, job in self.jobs.items() if job != GROUPS}
        if not self.table.declares_bins:
            taken.update(bins)
        about = {
            name: self.table.numbers(name) if kind == "number" else self.table.cells(name)
            for name, kind in self.kinds.items()
            if name not in taken and kind not in ("aside", "empty", "ignored")
        }
        for name in self.joined():
            if self.join is not None and name not in taken:
                cells = self.join.cells(name)
                is_amount = self.join.metadata.kinds[name] == "number"
                about[name] = to_numbers(cells, None) if is_amount else cells
        return pd.DataFrame(about, index=pd.RangeIndex(len(self.table)))

    def note_left_out(self, bins: Collection[str]) -> None:
        table, chosen = self.table, set(bins)
        for name, kind in () if table.declares_bins else self.kinds.items():
            if self.jobs.get(name) == NAMES and not (table.turned and name == table.roles.ids):
                self.log.leave_out(name, NAMES)
            elif name not in self.jobs and name not in chosen:
                self.log.leave_out(name, REASONS.get(kind, "not picked"))
        in_file = "Rows" if table.turned else "Columns"
        self.log.note_left_out("Bins" if table.declares_bins else in_file)
