"""One browser's answers about one data set, on disk.

Lines are only ever added, so two tabs, or two servers, cannot overwrite each other.
"""

import hashlib
import json
import os
import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_data_path
from scipy import sparse

from histolearn.collection.answers import Answer, Answers
from histolearn.datasets import Dataset


def fingerprints(dataset: Dataset) -> list[str]:
    """Images and texts count as they are, so that another descriptor keeps the answers."""
    samples: Any = dataset.raw
    if samples is None:
        X = sparse.csr_array(dataset.X, dtype=float).sorted_indices()
        cells = np.column_stack([X.indices, X.data])
        samples = np.split(cells, X.indptr[1:-1])
    prints = []
    for name, sample in zip(dataset.ids or [""] * len(samples), samples, strict=True):
        content = sample.tobytes() if isinstance(sample, np.ndarray) else ascii(sample).encode()
        prints.append(_digest(ascii(name).encode() + content))
    return prints


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _folder() -> Path:
    chosen = os.environ.get("HISTOLEARN_ANSWERS")
    return Path(chosen).expanduser() if chosen else user_data_path("histolearn") / "answers"


class Journal:
    def __init__(self, browser: str, samples: Sequence[str]) -> None:
        """`samples` are their fingerprints."""
        self._browser, self._samples = browser, samples
        name = _digest(" ".join(samples).encode())
        self._path = _folder() / _digest(ascii(browser).encode()) / f"{name}.jsonl"
        self._saved: list[dict[str, Any]] = []
        self._unsaved: list[dict[str, Any]] = []
        self._own: set[str] = set()
        self._size = 0
        self.fault = ""  # why the latest answers are not on disk

    def answers(self) -> dict[str, Answer]:
        """All that stand, from any tab, in order and by key."""
        self._read()
        answers: dict[str, Answer] = {}
        for line in [*self._saved, *self._unsaved]:
            if "undo" in line:
                answers.pop(line["undo"], None)
            else:
                answers[line["key"]] = Answer(*line["answer"])
        return answers

    def carry_over(self) -> int:
        """Begin with the labels given before samples were added or removed, and count them."""
        rows = {sample: row for row, sample in enumerate(self._samples)}
        with suppress(OSError):
            journals = [] if self._path.exists() else self._path.parent.glob("*.jsonl")
            for path in sorted(journals, key=os.path.getmtime, reverse=True):
                former = path.with_suffix(".samples").read_text().split()
                if 2 * len(rows.keys() & former) < min(len(rows), len(former)):
                    continue
                history = list(Journal(self._browser, former).answers().values())
                given = Answers.of(history, len(former)).labels
                kept = {rows[former[row]]: given[row] for row in given if former[row] in rows}
                if kept:
                    self.add(Answer(list(kept), list(kept.values()), [None] * len(kept)))
                    return len(kept)
        return 0

    def add(self, answer: Answer) -> None:
        key = secrets.token_hex(6)
        self._own.add(key)
        self._write({"key": key, "answer": answer})

    def latest(self) -> str | None:
        """The key that an undo takes back: this tab's own answers go before another's."""
        keys = list(self.answers())
        keys = [key for key in keys if key in self._own] or keys
        return keys[-1] if keys else None

    def undo(self, key: str) -> None:
        self._write({"undo": key})

    def _read(self) -> None:
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            if self._path.stat().st_size == self._size:
                return
            content = self._path.read_bytes()
            self._saved, self._size = [], len(content)
            for line in content.splitlines():
                with suppress(ValueError):  # a crash may have cut a line short
                    self._saved.append(json.loads(line))

    def _write(self, line: dict[str, Any]) -> None:
        self._unsaved.append(line)
        # The break comes first, so that a line that was cut short does not spoil this one.
        text = "".join(f"\n{json.dumps(each)}" for each in self._unsaved)
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._path.exists():
                self._path.with_suffix(".samples").write_text(" ".join(self._samples))
            with self._path.open("ab") as file:
                file.write(text.encode())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            self.fault = error.strerror or type(error).__name__
        else:
            self._unsaved, self.fault = [], ""
