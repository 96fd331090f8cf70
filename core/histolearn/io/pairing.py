"""Tell which of two files holds the samples, and whether the other one describes them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from histolearn.io.layout.metadata import Metadata
from histolearn.io.read import read_dataset, read_metadata_file

# A table of labels may hold a few numbers, such as an age.
_FEW_COLUMNS = 2


@dataclass(frozen=True)
class DroppedFile:
    """A file that may hold samples or their labels. `cells` is None if it is no readable table."""

    path: Path
    cells: Metadata | None

    @classmethod
    def of(cls, path: Path) -> "DroppedFile":
        try:
            return cls(path, read_metadata_file(path))
        except ValueError:
            return cls(path, None)

    @property
    def n_numbers(self) -> float:
        """Images and matrices count as more than any table."""
        if self.cells is None:
            return np.inf
        numeric = sum(kind == "number" for kind in self.cells.kinds.values())
        return numeric * len(self.cells.table) if numeric > _FEW_COLUMNS else 0

    @property
    def is_mostly_numbers(self) -> bool:
        return self.cells is not None and self.n_numbers > 0.9 * self.cells.table.values.size


def samples_first(one: DroppedFile, other: DroppedFile) -> tuple[DroppedFile, DroppedFile]:
    """The samples are in the file with more numbers, or else in the larger one."""
    samples, labels = sorted(
        (one, other), key=lambda file: (file.n_numbers, file.path.stat().st_size), reverse=True
    )
    return samples, labels


def describes(labels: DroppedFile, samples: DroppedFile, *, are_needed: bool) -> bool:
    """Whether `labels` is about these samples, and is no other table of samples.

    It takes less to convince if labels `are_needed`.
    """
    if labels.cells is None:
        return False
    if samples.cells is None:
        return (are_needed or not labels.n_numbers) and _joins(labels.path, samples.path)
    header = samples.cells.table.names
    shared = set(header).intersection(labels.cells.table.names)
    if len(shared) > max(1, len(header) / 2):
        return False
    for names in (header, *samples.cells.keys.values()):
        if 2 * labels.cells.n_known(names) < min(len(names), len(labels.cells.table)):
            continue
        # Any two tables may number their rows alike.
        has_words = not all(name.isdecimal() for name in names)
        is_slight = 2 * labels.n_numbers < samples.n_numbers
        if are_needed or not labels.n_numbers or (has_words and is_slight):
            return True
    return False


def _joins(labels: Path, samples: Path) -> bool:
    try:
        read_dataset(samples, metadata=labels, labelled=False)
    except ValueError:
        return False
    return True
