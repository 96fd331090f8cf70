"""What the caller says about how a file is to be read."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from os import PathLike
from typing import Any, Literal

from histolearn.features.base import ProgressCallback

NONE = "(none)"  # turns a guess off


@dataclass(frozen=True)
class Expected:
    """What a model takes. For its new samples, that is evidence of how a file is laid out."""

    kind: Literal["bins", "texts", "images"]
    n_bins: int
    names: tuple[str, ...] | None = None  # None unless they are real names
    zero_based: bool | None = None  # of the svmlight file that it was fitted on
    white: float | None = None  # of the deep images that it was fitted on

    def among(self, names: Sequence[str]) -> list[str]:
        """Those of `names` that are the model's bins, in any letter case."""
        known = {name.strip().casefold() for name in self.names or ()}
        return [name for name in names if name.strip().casefold() in known]


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keywords of `read_dataset`. None leaves a decision to the evidence."""

    label: str | int | None = None
    metadata: str | PathLike[str] | None = None
    groups: str | None = None
    ids: str | None = None
    label_pattern: str | None = None
    cut: int | str | None = None
    labelled: bool | str | None = None
    transpose: bool | str | None = None
    columns: Sequence[str] | str | None = None
    side: Sequence[str] | str | None = None
    exclude: Sequence[str] | str | None = None
    empty: str | None = None
    repeats: str | None = None
    cutoff: str | None = None
    text: str | None = None
    stop_words: str | None = None
    max_words: int | str | None = None
    header: bool | str | None = None
    skip: int | str | None = None
    separator: str | None = None
    decimal: str | None = None
    quotes: bool | str | None = None
    encoding: str | None = None
    sheet: str | None = None
    variable: str | None = None
    zero_based: bool | str | None = None
    features: str | None = None
    white: float | str | None = None
    progress: ProgressCallback | None = None
    expected: Expected | None = None
    keeps_unlabelled: bool = False  # their label is then ""

    @property
    def wants_labels(self) -> bool:
        return str(self.labelled).strip().casefold() != "false"

    @property
    def has_metadata(self) -> bool:
        return self.metadata not in (None, NONE)

    @property
    def has_pattern(self) -> bool:
        return self.label_pattern not in (None, NONE)

    def given(self) -> dict[str, Any]:
        return {name: value for name in KEYWORDS if (value := getattr(self, name)) is not None}


_INTERNAL = ("progress", "expected", "keeps_unlabelled")
KEYWORDS = tuple(f.name for f in fields(Options) if f.name not in _INTERNAL)
# The keywords that apply to every file, to a table of cells, and to texts.
OF_SAMPLES = (
    *("label", "metadata", "groups", "ids", "label_pattern", "cut", "labelled", "empty"),
    *("transpose", "exclude"),
)
OF_WORDS = ("stop_words", "max_words")
OF_CELLS = ("columns", "side", "repeats", "cutoff", "text", *OF_WORDS)


def as_list(names: Sequence[str] | str | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())
