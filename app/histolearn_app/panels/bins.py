"""Which bins matter: the best by `bin_scores`, for all classes or for two."""

import time
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd

from histolearn.explain.inputs import Inputs
from histolearn.explain.scores import BinScorer, rows_of_pair
from histolearn_app.figures.bins import best_bins, ranked_bins, scores_caption
from histolearn_app.figures.samples import bin_names
from histolearn_app.figures.words import span, titled
from histolearn_app.panels.bar_lists import BarListView
from histolearn_app.state.store import Store
from histolearn_app.training.frame import Frame
from histolearn_app.widgets.panel_internals import Select
from histolearn_app.widgets.plain import csv_file, download, styled

_ALL = -1
_REST = 10  # while training runs, scoring takes at most about one part in this many of the time


class BinScores(BarListView):
    def __init__(self, store: Store) -> None:
        self._first = Select(label="Classes", options={"All classes": _ALL}, **styled(width=150))
        self._second = Select(label="Against", visible=False, **styled(width=150))
        table = download("Download CSV", "bin-scores.csv", self._csv)
        super().__init__(store, "bins", "Which bins matter", self._first, self._second, table)
        self._prepared_for: object = None
        self._scored: Frame | None = None
        self._trained: list[int] = []  # the classes that have training samples
        self._rests_until, self._is_filling_menus = 0.0, False
        for menu in (self._first, self._second):
            menu.param.watch(self._choose, "value")
        layout = "panels", "closed", "enlarged"
        self.follow(self._draw, "frame", "pair", "playing", "progress", *layout)

    def _choose(self, *_: Any) -> None:
        if self._is_filling_menus or not self._trained:
            return
        first, second = self._first.value, self._second.value
        if second in (None, first):
            second = next(code for code in self._trained if code != first)
        self.store.pair = "" if first == _ALL else f"{first},{second}"

    def _draw(self) -> None:
        store, frame = self.store, self.store.frame
        split, model = frame.split, frame.model
        shares_row = any("bins" in row and len(set(row)) > 1 for row in store.shown_rows())
        n_lists = 1 if shares_row and store.enlarged != "bins" else 2
        key = split, type(model), model.input_power(), store.pair, n_lists
        if key != self._prepared_for:
            self._prepare(frame)
            self._prepared_for = key
        elif frame is self._scored or self._can_skip(frame):
            return
        began = time.monotonic()
        self._scores = self._scorer.scores(model, split.transform(model)[self._rows])
        self._scored = frame
        about = self._compared(frame)
        if store.pair and not self._pair:
            about += f", as {store.pair} is no pair of this set's classes"
        if frame.is_untrained:
            about += ", before training"
        elif frame.iteration:
            about += f", at iteration {frame.iteration}"
        title, stayed = titled("Which bins matter", about), set()
        if self._pair and len(self._trained) > 2:
            overall = self._overall.scores(model, split.transform(model)[: split.n_train])
            listed = best_bins(overall, n_lists)
            stayed = listed & best_bins(self._scores, n_lists)
            text = f"✓ {len(stayed)} of the best {len(listed)} for all classes stayed"
            title += [span(text, "strong")] if listed else []
        lists = ranked_bins(split, self._scores, self._fullest, stayed)[:n_lists]
        self.show_lists(title, scores_caption(lists), lists)
        self._rests_until = began + _REST * (time.monotonic() - began)

    def _can_skip(self, frame: Frame) -> bool:
        goes_on = self._scored is not None and frame.iteration > self._scored.iteration
        return goes_on and self.store.running and time.monotonic() < self._rests_until

    def _prepare(self, frame: Frame) -> None:
        split, codes = frame.split, frame.split.codes[: frame.split.n_train]
        self._trained = np.unique(codes).tolist()
        asked = [int(code) for code in self.store.pair.split(",") if code]
        self._pair = asked if len(set(asked) & set(self._trained)) == 2 else None
        self._rows, renumbered = rows_of_pair(codes, self._pair)
        inputs = Inputs.of(frame.model, split.inputs(frame.model)[self._rows], renumbered)
        self._scorer = self._overall = BinScorer(inputs)
        if self._pair:
            rows, all_codes = rows_of_pair(codes, None)
            everyone = Inputs.of(frame.model, split.inputs(frame.model)[rows], all_codes)
            self._overall = BinScorer(everyone)
        self._fullest = np.array(self._pair or self._trained)[inputs.class_means.argmax(axis=0)]

        first, second = self._pair or (_ALL, None)
        names = {split.classes[code]: code for code in self._trained}
        everything = "All classes"
        while everything in names:
            everything += "\N{NO-BREAK SPACE}"
        others = {name: code for name, code in names.items() if code != first}
        self._is_filling_menus = True
        self._first.param.update(options={everything: _ALL, **names}, value=first)
        # A value that Panel picks by itself for new options never reaches the browser.
        against = next(iter(others.values()), None) if second is None else second
        self._second.param.update(options=others, value=against, visible=second is not None)
        self._is_filling_menus = False

    def _compared(self, frame: Frame) -> str:
        names = [frame.split.classes[code] for code in self._pair or ()]
        return " against ".join(names) if names else "all classes"

    def _csv(self) -> BytesIO:
        """All bins, as they were last scored."""
        if self._scored is None:
            return csv_file(pd.DataFrame(columns=["bin", "score", "highest in", "classes"]))
        split = self._scored.split
        columns = {"bin": bin_names(split), "score": self._scores}
        table = pd.DataFrame(columns | {"highest in": np.array(split.classes)[self._fullest]})
        table["highest in"] = table["highest in"].where(self._scores > 0)
        ranked = table.sort_values("score", ascending=False, kind="stable")
        return csv_file(ranked.assign(classes=self._compared(self._scored)))
