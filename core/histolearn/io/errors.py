"""What a reader raises, beyond a plain ValueError."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from histolearn.datasets import Guess


class ReadError(ValueError):
    """A file is refused. `guesses` holds what had been decided about it by then."""

    guesses: Mapping[str, Guess] = {}


class ChoiceError(ReadError):
    """A file can be read in several ways, and the caller must pick one.

    Attributes
    ----------
    option : str
        The keyword of `read_dataset` that settles it.
    choices : tuple
        The values that the keyword may take.
    guesses : dict
        What had been decided about the file by then, as in `Dataset.guesses`.
    others : tuple of ChoiceError
        Whatever else is open, if each question gets its first choice.
    corner : list of list of str
        A header and the first rows and columns, as those first choices would read them.

    Examples
    --------
    >>> print(ChoiceError("Two columns could be the label.", "label", ["site", "kind"]))
    Two columns could be the label. Set label to one of: 'site', 'kind'.
    """

    others: tuple["ChoiceError", ...] = ()
    corner: Sequence[Sequence[str]] = ()

    def __init__(self, message: str, option: str, choices: Iterable[Any]) -> None:
        self.option = option
        self.choices = tuple(choices)
        super().__init__(message, option, self.choices)

    def __str__(self) -> str:
        return " ".join(f"{each.args[0]} {each.way_out()}" for each in (self, *self.others))

    def way_out(self) -> str:
        return f"Set {self.option} to one of: {listing(self.choices)}."


class NoLabelsError(ChoiceError):
    """A table holds no labels. They may be in a second one, or may not be needed."""

    def way_out(self) -> str:
        return (
            "Name a table that has them with metadata, or set labelled=False to read the samples "
            "alone."
        )


def listing(items: Iterable[Any], most: int = 12) -> str:
    """Quote the first few items, and count the rest."""
    items = list(items)
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(repr(item) for item in items[:most]) + rest
