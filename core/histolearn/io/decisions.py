"""The record of what a reader decides, and the checks that end every reading."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from histolearn.datasets import Dataset, Guess
from histolearn.datasets.limits import LimitError
from histolearn.extras import MissingExtraError
from histolearn.io.errors import ChoiceError, NoLabelsError, ReadError, listing

NONE = "(none)"
_MOST_OF_THE_MASS = 0.9
_ROWS_NAMED = 5


class Decisions:
    """The guesses and notes about one file."""

    def __init__(self, path: Path) -> None:
        self.name = path.name
        self.guesses: dict[str, Guess] = {}
        self.notes: list[str] = []
        # For new samples: the names, if any, of the bins of the model that they are read for.
        self.expected_bins: Sequence[str] | None = None
        self._left_out: dict[str, str] = {}

    def pick(
        self, option: str, given: Any, choices: Iterable[Any], guess: Any = None, doubt: str = ""
    ) -> Any:
        """Record and return the caller's choice, or else the guess; with neither, ask."""
        choices = tuple(choices)
        if given is not None:
            guess = self.match(option, given, choices)
        elif guess is None:
            raise self.ask(doubt, option, choices)
        self.guesses[option] = Guess(guess, choices)
        return guess

    def match(self, option: str, given: Any, choices: Sequence[Any]) -> Any:
        """Find `given` among the choices, in another letter case if need be."""
        if given in choices:
            return choices[choices.index(given)]
        alike = [c for c in choices if str(c).casefold() == str(given).strip().casefold()]
        if len(alike) != 1:
            raise self.ask(f"{option} cannot be {given!r}.", option, choices)
        return alike[0]

    def error(self, message: str) -> ValueError:
        """Make an error that names the file."""
        error = ReadError(f"{self.name}: {message}")
        error.guesses = self.guesses
        return error

    def ask(self, doubt: str, option: str, choices: Iterable[Any]) -> ChoiceError:
        """Make an error that one option settles."""
        error = ChoiceError(f"{self.name}: {doubt}", option, choices)
        error.guesses = self.guesses
        return error

    def no_labels(self, fault: str) -> NoLabelsError:
        error = NoLabelsError(f"{self.name}: {fault}", "labelled", [False])
        error.guesses = self.guesses
        return error

    def leave_out(self, name: str, reason: str) -> None:
        """Keep the first reason why a column is no bin, for `note_left_out`."""
        self._left_out.setdefault(name, reason)

    def note_left_out(self, noun: str) -> None:
        by_reason: dict[str, list[str]] = {}
        for name, reason in self._left_out.items():
            by_reason.setdefault(reason, []).append(name)
        if parts := [f"{listing(names)} ({reason})" for reason, names in by_reason.items()]:
            self.notes.append(f"{noun} left out: {'; '.join(parts)}.")
        self._left_out = {}

    def note_rows(
        self, heading: str, count: int, names: Sequence[str] | None, place: Callable[[int], str]
    ) -> None:
        """Count some samples, and point to the first few by name, or else by place."""
        shown = range(min(count, _ROWS_NAMED))
        first = ", ".join(repr(names[i]) if names and names[i] else place(i) for i in shown)
        self.notes.append(f"{heading}: {count:,} ({first}{', …' if count > len(shown) else ''}).")

    @contextmanager
    def parsing(self, kind: str) -> Iterator[None]:
        """Turn the many errors that a library raises on a damaged file into one."""
        try:
            yield
        except (LimitError, ChoiceError, MissingExtraError, MemoryError):
            raise
        except Exception as error:
            raise self.error(
                f"this is not a whole {kind} file. It is cut off or damaged, or has the wrong "
                "extension. Save or copy it again."
            ) from error

    def dataset(
        self, X: Any, y: np.ndarray | None, place: Callable[[int], str] | None = None, **fields: Any
    ) -> Dataset:
        """Check the samples and wrap them up. `place` words where a row is in the file."""
        if 0 in X.shape:
            raise self.error("there are no samples. Each needs a row of numbers and a label.")
        values = X.data if sparse.issparse(X) else X
        least, most = values.min(initial=0), values.max(initial=0)
        if not np.isfinite([least, most]).all():
            cells = sparse.coo_matrix(X)
            first = np.argmin(np.isfinite(cells.data))
            raise self.error(
                f"row {cells.row[first] + 1}, column {cells.col[first] + 1} is missing or "
                "infinite. Fill it in or remove the row."
            )
        histograms = bool(least >= 0)
        if not histograms:
            self.notes.append("Some values are negative, so the rows are not histograms.")
        elif X.shape[1] > 1 and self.expected_bins is None:
            self._note_mass(X, place, fields.get("ids"), fields.get("feature_names"))
        classes = [] if y is None else pd.unique(y).tolist()
        if len({str(name).casefold() for name in classes}) < len(classes):
            self.notes.append("Some labels differ in letter case only; they are separate classes.")
        return Dataset(
            X=X,
            y=cast(np.ndarray, y),
            name=self.name,
            description=describe(X.shape, classes if y is not None else None),
            notes=tuple(dict.fromkeys(self.notes)),
            guesses=self.guesses,
            histograms=histograms,
            **fields,
        )

    def _note_mass(
        self,
        X: Any,
        place: Callable[[int], str] | None,
        ids: Sequence[str] | None,
        bins: Sequence[str] | None,
    ) -> None:
        """Point out rows of zeros, and a bin that drowns the others."""
        totals = np.asarray(X.sum(axis=1), dtype=float).ravel()
        if (zeros := np.flatnonzero(totals == 0)).size:
            names = None if ids is None else [ids[i] for i in zeros.tolist()]
            where = place or (lambda row: f"row {row + 1}")
            heading = "Samples that hold only zeros"
            self.note_rows(heading, len(zeros), names, lambda i: where(zeros[i]))
        rows = np.flatnonzero(totals)[:: max(1, len(totals) // 1000)]
        if len(rows) and X.shape[1] > 2:
            shares = np.asarray(X[rows].T @ (1 / totals[rows])).ravel() / len(rows)
            if shares.max() >= _MOST_OF_THE_MASS:
                top = int(shares.argmax())
                name = top + 1 if bins is None else repr(bins[top])
                self.notes.append(
                    f"The bin {name} holds {100 * shares.max():.0f} % of the average sample. "
                    "If it is not an amount like the others, leave it out."
                )


def describe(shape: tuple[int, ...], labels: ArrayLike | None) -> str:
    classes = ", with no labels" if labels is None else f" in {len(np.unique(labels)):,} classes"
    return f"{shape[0]:,} samples of {shape[1]:,} bins{classes}."
