"""Find the samples most like a query. No labels are needed."""

import argparse
import os
from typing import TYPE_CHECKING, Any

from histolearn_app.cli import data
from histolearn_app.cli.predict import count
from histolearn_app.cli.terminal import printable, progress_bar, say

if TYPE_CHECKING:
    from histolearn.datasets import Dataset


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data.add_arguments(parser, required=True)
    parser.add_argument(
        "queries",
        nargs="+",
        metavar="QUERY",
        help="a sample's name in DATA (its number from 1, if the samples have no names), or a "
        "file of new samples",
    )
    parser.add_argument(
        "--model", metavar="MODEL", help="search under a saved model (default: learn a distance)"
    )
    parser.add_argument(
        "--neighbors", type=count, default=8, metavar="N", help="how many (default: %(default)s)"
    )


def run(arguments: argparse.Namespace) -> None:
    from functools import partial

    from histolearn import load
    from histolearn.collection.searching import Searcher
    from histolearn.io import read_collection
    from histolearn.io.export import table_csv
    from histolearn.models.samples import read_samples

    model = None if arguments.model is None else load(os.path.expanduser(arguments.model))
    reader: Any = read_collection if model is None else partial(read_samples, model=model)
    with progress_bar() as progress:
        dataset = data.read(arguments, progress, reader)
        searcher = Searcher(dataset, model)
        queries = [_query(text, arguments.data, dataset, searcher) for text in arguments.queries]
        table = searcher.nearest(queries, arguments.neighbors, progress)
    for note in dict.fromkeys([*dataset.notes, *searcher.notes]):
        say(note)
    table[["query", "id"]] = table[["query", "id"]].map(printable)
    print(table_csv(table).replace("\r\n", "\n"), end="")


def _query(text: str, source: str, dataset: "Dataset", searcher: Any) -> "int | Dataset":
    """A row of the data set, or new samples."""
    from difflib import get_close_matches
    from pathlib import Path

    from histolearn.io.errors import listing
    from histolearn.models.samples import ids_of

    ids = ids_of(dataset)
    path = Path(text).expanduser()
    folder = Path(source).expanduser().resolve()
    # A file inside the searched folder is one of its samples, named by its path there.
    if path.is_file() and path.resolve().is_relative_to(folder):
        text = path.resolve().relative_to(folder).as_posix()
    if ids.count(text) > 1:
        raise ValueError(f"several samples are named {text!r}. Give each its own name.")
    if text in ids:
        return ids.index(text)
    if path.exists():
        return searcher.read(path)
    examples = get_close_matches(text, ids) or ids[:3]
    raise ValueError(
        f"{text!r} is neither a sample of {source} nor a file. Its samples have names such as "
        f"{listing(examples)}."
    )
