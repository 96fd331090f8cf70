"""What the view says of the answers."""

from collections.abc import Sequence

from histolearn.collection.answers import Answer, Answers
from histolearn_app.figures.words import counted

_FEWEST_CHECKS = 5


def tally(answers: Answers, n_rows: int) -> str:
    if not answers.labels:
        return f"None of the {n_rows:,} samples has a label yet."
    classes = counted(len(set(answers.labels.values())), "class", "classes")
    if len(answers.labels) == n_rows:
        return f"All {n_rows:,} samples are labelled, in {classes}."
    return (
        f"{len(answers.labels):,} labelled in {classes}; {n_rows - len(answers.labels):,} guessed."
    )


def trust(answers: Answers, n_rows: int) -> str:
    """Only spot checks count: the other questions are the hard ones, and probabilities flatter."""
    if len(answers.labels) in (0, n_rows):
        return ""
    right, checked, low, high = answers.accuracy()
    unknown = "How good the guesses are is not known yet."
    if not checked:
        is_over = len(answers.labels) + len(answers.skipped) == n_rows
        plan = " From 20 labels on, every fourth question is a random spot check."
        return unknown if is_over else unknown + plan
    score = f"{right} of the last {checked}" if checked > 1 else f"{right} of 1"
    if checked < _FEWEST_CHECKS:
        return f"{unknown} Spot checks guessed right: {score}, too few to tell."
    return (
        f"Spot checks guessed right: {score}. "
        f"So probably {low:.0f} to {high:.0f} % of the guesses are right."
    )


def last_answer(answer: Answer, names: Sequence[str]) -> str:
    labels = set(answer.labels)
    what = names[answer.rows[0]] if len(answer.rows) == 1 else counted(len(answer.rows), "sample")
    if len(labels) > 1:
        return f"Last: a table's answers for {what}"
    return f"Last: skipped {what}" if labels == {None} else f"Last: “{labels.pop()}” for {what}"
