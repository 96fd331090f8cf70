"""A cell of the confusion matrices, and the held-out samples in it."""

from typing import NamedTuple

import numpy as np

from histolearn_app.training.frame import Frame


class ConfusionCell(NamedTuple):
    true: int
    called: int

    @classmethod
    def read(cls, text: str, frame: Frame) -> "ConfusionCell | None":
        """The store's "9,3"; None unless the data has these classes."""
        numbers = [int(number) for number in text.split(",") if number]
        return cls(*numbers) if numbers and max(numbers) < len(frame.split.classes) else None

    def under(self, frame: Frame, plain: bool) -> list[int]:
        """The samples that the plain distance, or else the frame's, puts here."""
        split = frame.split
        called = (split.baselines[split.plain] if plain else frame.reading).called
        inside = (split.codes[split.n_train :] == self.true) & (called == self.called)
        return [split.n_train + int(place) for place in np.flatnonzero(inside)]

    def samples(self, frame: Frame) -> list[int]:
        """The samples that either puts here, those of the frame's metric first."""
        return list(dict.fromkeys(self.under(frame, plain=False) + self.under(frame, plain=True)))
