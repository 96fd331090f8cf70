"""What the user has said of the samples, in order, and how far the guesses can be trusted."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from scipy.stats import binomtest

_RECENT_CHECKS = 40
_LARGE_ANSWER = 0.1  # as a share of the rows that had no label


class Answer(NamedTuple):
    """One act, which one undo takes back. A label of None skips its row."""

    rows: list[int]
    labels: list[Any]
    #: For rows that were drawn at random as spot checks: whether the guess had been right.
    checks: list[bool | None]


class Accuracy(NamedTuple):
    """How many spot checks were guessed rightly beforehand, with a 95 % interval in per cent."""

    right: int
    checked: int
    low: float
    high: float


class Answers(NamedTuple):
    """The outcome of a history."""

    labels: dict[int, Any]
    skipped: set[int]
    checks: dict[int, bool]

    @classmethod
    def of(cls, history: Sequence[Answer], n_rows: int) -> "Answers":
        labels: dict[int, Any] = {}
        skipped: set[int] = set()
        checks: dict[int, bool] = {}
        for answer in history:
            # A lasso takes the easy rows away, so earlier checks would flatter those that are left.
            if len(answer.rows) > max(1, _LARGE_ANSWER * (n_rows - len(labels))):
                checks.clear()
            for row, label, check in zip(*answer, strict=True):
                labels.pop(row, None)
                if label is None:
                    skipped.add(row)
                else:
                    labels[row] = label
                    skipped.discard(row)
                if check is not None:
                    checks[row] = check
        return cls(labels, skipped, dict(list(checks.items())[-_RECENT_CHECKS:]))

    def accuracy(self) -> Accuracy:
        right, checked = sum(self.checks.values()), len(self.checks)
        low, high = binomtest(right, checked).proportion_ci(method="wilson") if checked else (0, 1)
        return Accuracy(right, checked, 100 * float(low), 100 * float(high))
