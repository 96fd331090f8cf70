"""The flags of ``histolearn compare`` that score the methods on a second study."""

import argparse
import shlex
from collections import Counter
from typing import TYPE_CHECKING

from histolearn_app.cli import data
from histolearn_app.cli.terminal import Questions, progress_bar, say

if TYPE_CHECKING:
    from histolearn.datasets import Dataset
    from histolearn.evaluation.trials import Trial, Trials
    from histolearn.study.second_study import SecondStudy
    from histolearn_app.report.page import SecondScores

_FLAGS = ("metadata", "label", "read", "classes")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--test", metavar="DATA", help="a second study with labels, on which to score the methods")
    add("--test-metadata", metavar="FILE", help="its table of labels")
    add("--test-label", metavar="COLUMN", help="its column of classes")
    add(
        "--test-read",
        type=data.assignment,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="as --read, for it",
    )
    add(
        "--test-classes",
        action="append",
        default=[],
        metavar="ITS=OURS",
        help="a class that it spells otherwise, such as CD=Crohn; may be repeated",
    )


def read(arguments: argparse.Namespace, known: "Dataset") -> "SecondStudy | None":
    """Read it before the slow work, so that its questions come at once."""
    from histolearn.io import ChoiceError
    from histolearn.study.second_study import matched, read_second

    if arguments.test is None:
        for flag in _FLAGS:
            if getattr(arguments, f"test_{flag}"):
                raise ValueError(f"--test-{flag} describes a second study. Name that with --test.")
        return None
    own = argparse.Namespace(
        data=arguments.test,
        label=arguments.test_label,
        metadata=arguments.test_metadata,
        read=arguments.test_read,
        groups=None,
        features=None,
    )
    try:
        with progress_bar() as progress:
            test = data.read(
                own, progress, lambda path, **options: read_second(path, known, **options)
            )
    except Questions as questions:
        lines = [str(questions), *questions.further_lines]
        for flag in _FLAGS:
            lines = [line.replace(f"--{flag} ", f"--test-{flag} ") for line in lines]
        raise Questions(lines) from None
    for note in test.notes:
        say(f"{test.name}: {note}")
    renamed = {pair.partition("=")[0]: pair.partition("=")[2] for pair in arguments.test_classes}
    try:
        return matched(known, test, renamed)
    except ChoiceError as error:
        flags = (f"--test-classes {shlex.quote(f'{a}={b}')}" for a, b in error.choices[0].items())
        raise ValueError(f"{error.args[0]} For example, pass {' '.join(flags)}") from None


def score(second: "SecondStudy", trials: "Trials", done: list["Trial"]) -> "SecondScores":
    from histolearn.evaluation.verdict import Verdict
    from histolearn.study.second_study import carry_over, caution_on_copies, scores_on, table_of
    from histolearn_app.report.page import SecondScores

    verdict, rows = Verdict(trials, done), []
    methods = {label: trials.methods[label] for label in verdict.results}
    with progress_bar("Scoring the second study") as progress:
        progress(0, len(methods), "Scoring the second study")
        for row in scores_on(second, methods, trials.seed):
            rows.append(row)
            progress(len(rows), len(methods), "Scoring the second study")
    recommended = next(
        (label for label in methods if methods[label] == verdict.recommended()[0]), None
    )
    scores = table_of(rows)
    sentence = f"{carry_over(scores, recommended)} {caution_on_copies(second)}".strip()
    sizes = Counter(second.test.y[second.is_scored].tolist())
    return SecondScores(
        second.test.name, second.notes, scores, sentence, dict(sorted(sizes.items()))
    )
