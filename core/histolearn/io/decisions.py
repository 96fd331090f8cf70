"""The record of what a reader decides about a file, and of what it has to ask."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from histolearn.datasets import Guess
from histolearn.datasets.limits import LimitError
from histolearn.extras import MissingExtraError
from histolearn.io.errors import ChoiceError, NoLabelsError, ReadError, listing

_ROWS_NAMED = 5


class Decisions:
    """The guesses, notes and open questions about the file that messages call `name`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.guesses: dict[str, Guess] = {}
        self.notes: list[str] = []
        self.n_unlabelled = 0  # samples left out for having no label
        self.questions: list[ChoiceError] = []
        self.corner: list[list[str]] = []
        self._left_out: dict[str, str] = {}

    def pick(
        self, option: str, given: Any, choices: Iterable[Any], guess: Any = None, doubt: str = ""
    ) -> Any:
        """Record and return the caller's choice, or else the guess.

        With neither, the question is kept for the end of the reading, which goes on with the first
        choice. So the user learns at once of all that is open.
        """
        choices = tuple(choices)
        if given is not None:
            guess = self.match(option, given, choices)
        self.guesses[option] = Guess(guess, choices)
        if guess is not None:
            return guess
        self.questions.append(self.ask(doubt, option, choices))
        return choices[0]

    @contextmanager
    def asking(self) -> Iterator[None]:
        """Raise the open questions at the end. A fault that follows one may be due to it."""
        try:
            yield
        except ChoiceError as question:
            if question.option not in [earlier.option for earlier in self.questions]:
                self.questions.append(question)
        except ValueError as error:
            if not self.questions:
                vars(error).setdefault("guesses", self.guesses)
                raise
        if self.questions:
            first = self.questions[0]
            first.others, first.corner = tuple(self.questions[1:]), self.corner
            raise first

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
        except (LimitError, ReadError, MissingExtraError, MemoryError):
            raise
        except Exception as error:
            raise self.error(
                f"this is not a whole {kind} file. It is cut off or damaged, or has the wrong "
                "extension. Save or copy it again."
            ) from error
