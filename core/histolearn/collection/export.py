"""The answers as a table that resumes the work, and as a sorted copy of the files."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pandas as pd

from histolearn.collection.answers import Answer, Answers
from histolearn.io.cells import as_names
from histolearn.io.decisions import Decisions
from histolearn.io.errors import listing
from histolearn.io.export import unguarded
from histolearn.io.folders.listing import listed
from histolearn.io.read import read_metadata_file

COLUMNS = ("label", "status", "guess", "probability", "check")
_CHECKS = {"right": True, "wrong": False}
_UNFIT_FOR_A_FOLDER = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^[. ]|[. ]$')
_LONGEST_FOLDER = 60


def table_of(labels: pd.DataFrame, answers: Answers, ids: Sequence[str] | None) -> pd.DataFrame:
    """Only given labels are under "label", so that no reader takes a guess for the truth."""
    given, words = labels["given"], {value: word for word, value in _CHECKS.items()}
    status = given.map({True: "given", False: "guessed"}).where(labels["label"].notna(), "open")
    status.iloc[sorted(answers.skipped)] = "skipped"
    columns = (
        labels["label"].where(given),
        status,
        labels["label"].mask(given),
        labels["probability"].mask(given).round(3),
        pd.Series(answers.checks, dtype=object).map(words).reindex(labels.index),
    )
    table = pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))
    if ids is not None:
        table.insert(0, "id", list(ids))
    return table


def answer_in(table: pd.DataFrame) -> Answer:
    """What a table with a row for each sample says. Only the column "label" is required."""
    cells = table.reindex(columns=COLUMNS).astype(object).reset_index(drop=True).fillna("")
    cells = cells[(cells["label"] != "") | (cells["status"] == "skipped")]
    labels = [None if label == "" else label for label in cells["label"]]
    return Answer(cells.index.tolist(), labels, [_CHECKS.get(word) for word in cells["check"]])


def read_answers(path: Path, ids: Sequence[str] | None, n_rows: int) -> Answer:
    raw = read_metadata_file(path).table
    table = pd.DataFrame(
        {name.casefold(): list(map(unguarded, as_names(raw.cells(name)))) for name in raw.names}
    )
    if "label" not in table:
        raise ValueError(f"{path.name} has no column 'label'. Give a table of exported labels.")
    if ids is None or table.get("id", pd.Series()).tolist() == list(ids):
        if len(table) != n_rows:
            raise ValueError(
                f"{path.name} has {len(table):,} rows, and the collection {n_rows:,} samples with "
                "no names. Give the table that was exported from this collection."
            )
        return answer_in(table)
    names = table["id"] if "id" in table else table.iloc[:, 0]
    labelled = set(names[table["label"] != ""])
    strangers = sorted(labelled - set(ids))
    if strangers and 2 * len(strangers) >= len(labelled):  # a few may have been removed since
        raise ValueError(
            f"{path.name} labels samples that are not in this collection: {listing(strangers, 5)}. "
            "Give the table that was exported from it, or remove those rows."
        )
    if names.duplicated().any():
        twice = names[names.duplicated()].iloc[0]
        raise ValueError(f"{path.name} lists {twice!r} more than once. Keep one of those rows.")
    return answer_in(table.set_axis(names).reindex(ids))


def write_sorted(source: Path, table: pd.DataFrame, out: IO[bytes]) -> None:
    """Zip copies of the files as given/CLASS/… and guessed/CLASS/…, so that they stay apart."""
    folders = _folder_names([*table["label"].dropna(), *table["guess"].dropna()])
    taken: set[str] = set()
    with listed(source, Decisions(source.name)) as entries, zipfile.ZipFile(out, "w") as archive:
        files = {entry.name: entry for entry in entries}
        for name, label, guess in zip(table["id"], table["label"], table["guess"], strict=True):
            if name not in files:
                raise ValueError(f"{name} is no longer in {source.name}. Put it back.")
            if pd.notna(label):
                folder = f"given/{folders[label]}"
            else:
                folder = f"guessed/{folders[guess]}" if pd.notna(guess) else "unsorted"
            path = PurePosixPath(folder, name.replace("/", "_").replace("\\", "_"))
            archive.writestr(_unique(path, taken), files[name].read())


def _folder_names(labels: Sequence[Any]) -> dict[Any, str]:
    taken: set[str] = set()
    safe = {
        label: _UNFIT_FOR_A_FOLDER.sub("_", str(label)[:_LONGEST_FOLDER])
        for label in dict.fromkeys(labels)
    }
    return {label: _unique(PurePosixPath(name), taken) for label, name in safe.items()}


def _unique(path: PurePosixPath, taken: set[str]) -> str:
    """Some file systems ignore letter case."""
    name, copies = str(path), 1
    while name.casefold() in taken:
        copies += 1
        name = str(path.with_stem(f"{path.stem} ({copies})"))
    taken.add(name.casefold())
    return name
