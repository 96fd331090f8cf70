"""One browser's answers about one data set, on disk.

Lines are only ever added, so two tabs, or two servers, cannot overwrite each other.
"""

import hashlib
import json
import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_data_path
from scipy import sparse

from histolearn.collection.answers import Answer
from histolearn.datasets import Dataset


def digest_of(dataset: Dataset) -> str:
    """Images and texts count as they are, so that another descriptor keeps the answers."""
    digest = hashlib.sha256(repr((dataset.X.shape[0], dataset.ids)).encode())
    parts: Any = dataset.raw
    if parts is None:
        X: Any = dataset.X
        if sparse.issparse(X):
            X = X.tocsr().sorted_indices()
            parts = [X.indptr.astype(np.int64), X.indices.astype(np.int64), X.data]
        else:
            parts = X
    for part in parts:
        is_array = isinstance(part, np.ndarray)
        digest.update(part.tobytes() if is_array else ascii(part).encode())
    return digest.hexdigest()[:32]


def _folder() -> Path:
    chosen = os.environ.get("HISTOLEARN_ANSWERS")
    return Path(chosen).expanduser() if chosen else user_data_path("histolearn") / "answers"


class Journal:
    def __init__(self, browser: str, digest: str) -> None:
        owner = hashlib.sha256(ascii(browser).encode()).hexdigest()[:32]
        self._path = _folder() / owner / f"{digest}.jsonl"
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
            with self._path.open("ab") as file:
                file.write(text.encode())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            self.fault = error.strerror or type(error).__name__
        else:
            self._unsaved, self.fault = [], ""
