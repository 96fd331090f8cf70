"""What ``predict`` and ``transform`` share: a model and new samples in, a table out."""

import argparse
import codecs
import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from histolearn_app.cli import data
from histolearn_app.cli.output import add_force, check_out
from histolearn_app.cli.terminal import printable, progress_bar, say

if TYPE_CHECKING:
    import pandas as pd
    from sklearn.base import BaseEstimator

    from histolearn.datasets import Dataset
    from histolearn.models.labelling import Outcome

_OWN_HEADERS = (b"id,predicted,probability,neighbours", b"id,z1", b"id,z,value")
_NOT_CSV = (".xlsx", ".xlsm", ".xls", ".ods", ".tsv", ".json", ".parquet", ".npz", ".gz", ".zip")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file, as from histolearn fit")
    parser.add_argument(
        "data", metavar="DATA", help="new samples: a table, or a folder or zip of images or texts"
    )
    parser.add_argument("--out", metavar="CSV", help="the table to write (default: print it)")
    add_force(parser)
    parser.add_argument(
        "--label", metavar="COLUMN", help="a column of classes to leave out, if it passes for a bin"
    )
    parser.add_argument(
        "--read",
        type=data.assignment,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="override a guess of the reader, such as ids=sample; may be repeated",
    )
    parser.set_defaults(metadata=None, groups=None, features=None)


def check_order(arguments: argparse.Namespace) -> None:
    if _is_model(arguments.data) and not _is_model(arguments.model):
        raise ValueError(
            f"{arguments.model} is not a histolearn model, but {arguments.data} is. Give the "
            "model first, and then the new samples."
        )


def _is_model(path: str) -> bool:
    from histolearn.io.formats.packed import head_of
    from histolearn.models.archive import starts_as_model

    file = Path(path).expanduser()
    return file.is_file() and len(head := head_of(file, 64)) == 64 and starts_as_model(head)


def checked_out(arguments: argparse.Namespace) -> Path | None:
    if arguments.out is None:
        return None
    if (suffix := Path(arguments.out).suffix.lower()) in _NOT_CSV:
        raise ValueError(f"--out is written as CSV, not as {suffix}. End its name in .csv.")
    metadata = dict(arguments.read).get("metadata")
    inputs = {"model": arguments.model, "data": arguments.data, "metadata": metadata}
    return check_out(arguments.out, inputs, _is_own_table, arguments.force)


def _is_own_table(head: bytes) -> bool:
    return head.removeprefix(codecs.BOM_UTF8).startswith(_OWN_HEADERS)


def write_table(
    arguments: argparse.Namespace,
    model: "BaseEstimator",
    work: Callable[["Dataset"], "Outcome"],
    out: Path | None,
) -> "pd.DataFrame":
    """Read the samples, say what was decided, and write the table that `work` makes of them."""
    from histolearn.io.export import table_csv
    from histolearn.models.archive import replacing
    from histolearn.models.samples import read_samples

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        with progress_bar() as progress:
            dataset = data.read(arguments, progress, partial(read_samples, model=model))
        with progress_bar("Mapping the samples"):
            table, notes = work(dataset)
    for note in dict.fromkeys([*dataset.notes, *notes, *(str(each.message) for each in caught)]):
        say(note)
    if out is None:
        # A pipe may end at a terminal too.
        shown = table.rename(columns=printable)
        for name, column in shown.select_dtypes(exclude="number").items():
            shown[name] = [printable(cell) if isinstance(cell, str) else cell for cell in column]
        sys.stdout.write(table_csv(shown).replace("\r\n", "\n"))
    else:
        with replacing(out) as file:
            # The byte-order mark makes spreadsheets read it as UTF-8.
            file.write(table_csv(table).encode("utf-8-sig", errors="backslashreplace"))
    return table


def samples(count: int) -> str:
    return "1 sample" if count == 1 else f"{count:,} samples"
