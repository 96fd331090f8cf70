"""The DATA argument that the commands share, and the flags that say how to read it."""

import argparse
import os
import shlex
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from histolearn_app.cli.terminal import ProgressCallback, Questions

if TYPE_CHECKING:
    from histolearn.datasets import Dataset
    from histolearn.io import ChoiceError

    Reader = Callable[..., Dataset]

_OWN_FLAGS = ("label", "metadata", "groups", "features")
_LISTS = ("columns", "side", "exclude")
_LONGEST_CELL = 16


def add_arguments(parser: argparse.ArgumentParser, *, required: bool) -> None:
    parser.add_argument(
        "data",
        nargs=None if required else "?",
        metavar="DATA",
        help="a table, an array file, a folder or zip of images, or a name such as digit-words",
    )
    parser.add_argument("--label", metavar="COLUMN", help="the column that holds the classes")
    parser.add_argument(
        "--metadata",
        metavar="FILE",
        help="a second table, or a sheet, with the samples' labels and groups; joined by name",
    )
    parser.add_argument(
        "--groups",
        metavar="COLUMN",
        help="the column that names related samples, such as a family; no split parts a group",
    )
    parser.add_argument(
        "--features", metavar="NAME", help="what images become: colour, sift, csift, words or llc"
    )
    parser.add_argument(
        "--read",
        type=assignment,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="override a guess of the reader, such as columns=margin,shape; may be repeated",
    )


def assignment(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not (name.strip() and value):
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE")
    return name.strip().replace("-", "_"), value


def check_no_options(arguments: argparse.Namespace, reason: str) -> None:
    for flag in (*_OWN_FLAGS, "read"):
        if getattr(arguments, flag):
            raise ValueError(f"{reason}. Leave out --{flag}.")


def read(
    arguments: argparse.Namespace, progress: ProgressCallback, reader: "Reader | None" = None
) -> "Dataset":
    """Return the data set. A file or folder wins over a known set of the same name."""
    from histolearn.datasets import DATASETS, load_dataset
    from histolearn.io import ChoiceError, read_dataset
    from histolearn.io.errors import NoLabelsError

    source = arguments.data
    if not os.path.exists(os.path.expanduser(source)):
        if source not in DATASETS:
            raise ValueError(
                f"there is no file or folder {source!r}. "
                f"Give a path, or one of: {', '.join(DATASETS)}."
            )
        check_no_options(arguments, f"{source} is not a file, and is read in one way only")
        return load_dataset(source)
    try:
        return _read_file(reader or read_dataset, source, _options(arguments), progress)
    except ChoiceError as error:
        lines = _questions(error)
        if reader is None and isinstance(error, NoLabelsError):
            command = f"histolearn serve {shlex.quote(source)}"
            lines += ["", f"If there are no labels yet, give some in Collection: {command}"]
        raise Questions(lines) from error


def _options(arguments: argparse.Namespace) -> dict[str, Any]:
    from histolearn.io.options import KEYWORDS

    options: dict[str, Any] = {}
    for name, value in arguments.read:
        if name not in KEYWORDS:
            raise ValueError(f"--read cannot set {name}. It takes {', '.join(KEYWORDS)}.")
        if name in _LISTS:
            options[name] = (*options.get(name, ()), *map(str.strip, value.split(",")))
        else:
            options[name] = value
    flags = {name: getattr(arguments, name) for name in _OWN_FLAGS}
    return options | {name: value for name, value in flags.items() if value is not None}


def _read_file(
    read_dataset: "Reader", source: str, options: dict[str, Any], progress: ProgressCallback
) -> "Dataset":
    from histolearn.io import ChoiceError

    try:
        return read_dataset(source, progress=progress, **options)
    except ChoiceError as error:
        # A number that is no column's name is a position.
        if error.option == "label" and options.get("label", "").isdecimal():
            with suppress(ChoiceError):
                by_position = options | {"label": int(options["label"])}
                return read_dataset(source, progress=progress, **by_position)
        raise


def _questions(error: "ChoiceError") -> list[str]:
    """All that is open, the table as the first answers would read it, and those as flags."""
    from histolearn.io.errors import NoLabelsError

    questions = [error, *error.others]
    lines = [f"{question.args[0]} {_flag_to_pass(question)}" for question in questions]
    flags = [
        _flag(q.option, q.choices[0])
        for q in questions
        if q.choices and not isinstance(q, NoLabelsError)
    ]
    if error.corner:
        lines += ["", f"With {' '.join(flags)} it is read as:" if flags else "It is read as:"]
        cells = [[_shortened(cell) for cell in row] for row in error.corner]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines += ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    return lines


def _shortened(cell: str) -> str:
    return cell if len(cell) <= _LONGEST_CELL else f"…{cell[1 - _LONGEST_CELL :]}"


def _flag(option: str, value: object) -> str:
    text = ",".join(value) if isinstance(value, tuple) else str(value)
    text = text.lower() if isinstance(value, bool) else shlex.quote(text)
    return f"--{option} {text}" if option in _OWN_FLAGS else f"--read {option}={text}"


def _flag_to_pass(error: "ChoiceError") -> str:
    from histolearn.io.errors import NoLabelsError, listing
    from histolearn.io.options import NONE

    option, choices = error.option, error.choices
    if isinstance(error, NoLabelsError):
        if (sheets := error.guesses.get("metadata")) and sheets.value == NONE:
            others = listing(sheets.choices[1:])
            return f"Pass --metadata with the file or the sheet ({others}) that has the labels."
        return (
            "Pass --metadata FILE, a table with each sample's name and its label or, if the "
            "samples have no names, their labels in order."
        )
    if not choices:
        return f"Leave out --{option}." if option in _OWN_FLAGS else f"Leave out --read {option}."
    if option == "transpose" and len(choices) == 2:
        return f"Pass {_flag(option, False)} for rows, or {_flag(option, True)} for columns."
    if option in ("label", "groups") and len(choices) > 1:  # none is likelier than the others
        return f"Pass --{option} with one of: {listing(choices)}."
    if len(choices) <= 3 or option == "side":
        return f"Pass {', or '.join(_flag(option, choice) for choice in choices)}."
    return f"Pass {_flag(option, choices[0])}, or another of: {listing(choices[1:])}."
