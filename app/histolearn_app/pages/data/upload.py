"""The files of one data set, and the user's corrections to how they are read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from histolearn.datasets import Dataset
from histolearn.features.base import ProgressCallback
from histolearn.io import read_collection, read_dataset
from histolearn_app.training.uploads import read_safely

_OF_LABELS = ("metadata", "label", "label_pattern", "labelled", "groups")
_OF_COLUMNS = ("label", "groups", "ids", "columns", "side", "exclude", "text")
# A correction withdraws those that it contradicts, or whose columns it may take away.
_WITHDRAWS = {
    "label": ("label_pattern", "labelled"),
    "label_pattern": ("label", "labelled"),
    "labelled": ("label", "label_pattern"),
    "metadata": _OF_LABELS,
    "side": ("columns",),
    **dict.fromkeys(("sheet", "transpose", "header", "skip", "separator"), _OF_COLUMNS),
}


@dataclass(frozen=True)
class Upload:
    samples: Path
    labels: Path | None = None
    corrections: Mapping[str, Any] = field(default_factory=dict)

    @property
    def paths(self) -> list[Path]:
        return [self.samples] if self.labels is None else [self.samples, self.labels]

    def corrected(self, option: str, value: Any) -> Self:
        """None leaves the option to the reader again."""
        kept = self._corrections_without(option, *_WITHDRAWS.get(option, ()))
        if option == "exclude" and value and "columns" in kept:
            kept["columns"] = tuple(name for name in kept["columns"] if name not in value)
        return replace(self, corrections=kept if value is None else kept | {option: value})

    def with_labels(self, labels: Path | None) -> Self:
        return replace(self, labels=labels, corrections=self._corrections_without(*_OF_LABELS))

    def as_labels_of(self, samples: Path) -> Self:
        """The file turns out to describe other samples. Its chosen columns stay chosen."""
        chosen = self.corrections if self.labels is None else {}
        kept = {name: chosen[name] for name in ("label", "groups") if name in chosen}
        return type(self)(samples, self.samples, kept)

    def renewed(self, path: Path) -> Self | None:
        """The same, with a mended copy of one of the files; None if `path` is named as neither."""
        if path.name == self.samples.name:
            return replace(self, samples=path)
        if self.labels is not None and path.name == self.labels.name:
            return replace(self, labels=path)
        return None

    def read(self, progress: ProgressCallback, *, keeps_unlabelled: bool = False) -> Dataset:
        reader = read_collection if keeps_unlabelled else read_dataset
        joined = {} if self.labels is None else {"metadata": self.labels}
        options = {**self.corrections, **joined}
        return read_safely(self.paths, reader, self.samples, progress=progress, **options)

    def _corrections_without(self, *options: str) -> dict[str, Any]:
        return {name: value for name, value in self.corrections.items() if name not in options}
