"""The ways on from a collection: its downloads, and its given labels in Train or a study."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path

from histolearn.collection.export import write_sorted
from histolearn.datasets import Dataset
from histolearn_app.pages.collection.work import Work
from histolearn_app.state.store import Store
from histolearn_app.training.split import check_trainable
from histolearn_app.widgets.dropper import MOST_BYTES
from histolearn_app.widgets.plain import button, csv_file, download

_TABLE = "labels.csv"


class Outputs:
    def __init__(self, store: Store, complain: Callable[[str], None]) -> None:
        self._store, self._complain = store, complain
        self._work: Work | None = None
        self._files: Path | None = None
        self._table = download("Download the table", _TABLE, self._table_file)
        self._copy = download("Download a sorted copy", "sorted.zip", self._sorted_copy)
        self._train = button("Train on my labels", partial(self._hand_on, "train"))
        self._study = button("Study my labels", partial(self._hand_on, "compare"))
        self.parts = [self._table, self._copy, self._train, self._study]
        self.show(None, None)

    def show(self, work: Work | None, files: Path | None) -> None:
        self._work, self._files = work, files
        n_classes = 0 if work is None else len(work.classes())
        has_images = work is not None and work.collection.dataset.pictures is not None
        is_folder = files is not None and (files.is_dir() or files.suffix.lower() == ".zip")
        self._copy.visible = has_images and is_folder
        self._table.disabled = self._copy.disabled = n_classes == 0
        self._train.disabled = self._study.disabled = n_classes < 2

    def _table_file(self) -> BytesIO:
        assert self._work is not None
        self._work.catch_up()
        return csv_file(self._work.collection.table())

    async def _sorted_copy(self) -> BytesIO:
        assert self._work is not None
        assert self._files is not None
        self._work.catch_up()
        table, file = self._work.collection.table(), BytesIO()
        try:
            _check_size(self._files)
            await asyncio.to_thread(write_sorted, self._files, table, file)
        except (ValueError, OSError) as error:
            self._complain(f"No sorted copy was made. {error}")
            raise
        file.seek(0)
        return file

    def _hand_on(self, view: str) -> None:
        if self._work is None:
            return
        self._work.catch_up()
        try:
            dataset = _described(self._work.collection.labelled())
            check_trainable(dataset)
        except ValueError as error:
            self._complain(f"These labels are not enough yet. {error}")
            return
        store = self._store
        store.playing = False
        store.use(dataset)
        store.keep_study("sorted", self._files)  # so that Study does not call them unread
        store.param.update(view=view, playing=view == "train")
        if view == "compare":
            store.param.trigger("verdict")
        if len(dataset.y) == self._work.collection.dataset.X.shape[0]:
            return
        store.notify(
            "Train and Study use only the labels that you had given when you handed them on, and "
            "no guess. Those samples need not be typical, so the error on the rest may differ."
        )


def _described(dataset: Dataset) -> Dataset:
    """So that a script or a report reads the same samples again, with the downloaded table."""
    if dataset.options is None:
        return replace(dataset, name=f"{dataset.name}, with your labels")
    kept = {k: v for k, v in dataset.options.items() if k not in ("labelled", "label_pattern")}
    return replace(dataset, options=kept | {"metadata": _TABLE, "label": "label"})


def _check_size(files: Path) -> None:
    if sum(f.stat().st_size for f in (files, *files.rglob("*")) if f.is_file()) > MOST_BYTES:
        raise ValueError(
            f"The files are over the {MOST_BYTES // 2**20} MB that one download can hold. "
            "Download the table, which gives each file's class."
        )
