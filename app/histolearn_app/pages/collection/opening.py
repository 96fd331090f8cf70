"""The slow part of opening a collection, which tabs and reloads share."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from histolearn.collection import Collection
from histolearn.datasets import load_dataset
from histolearn_app.pages.collection.journal import fingerprints
from histolearn_app.training.unsorted import Unsorted
from histolearn_app.widgets.background import Background


class Opened(NamedTuple):
    collection: Collection  # the tab's own
    fingerprints: list[str]
    places: np.ndarray


@dataclass
class _Shared:
    learning: threading.Lock = field(default_factory=threading.Lock)
    arranging: threading.Lock = field(default_factory=threading.Lock)
    opened: Opened | None = None


_shared: WeakKeyDictionary[Unsorted, _Shared] = WeakKeyDictionary()


@cache
def with_labels_hidden(name: str) -> Unsorted:
    dataset = load_dataset(name)
    no_labels: Any = None
    about = pd.DataFrame({"the hidden labels": dataset.y.astype(str)})
    return Unsorted(replace(dataset, y=no_labels, about=about))


def opening(source: Unsorted | str) -> Iterator[str | Opened | np.ndarray]:
    """Words on the progress, then the collection with a rough map, and last the final map."""
    unsorted = with_labels_hidden(source) if isinstance(source, str) else source
    shared, dataset = _shared.setdefault(unsorted, _Shared()), unsorted.dataset

    def progress(done: int, total: int, what: str) -> None:
        Background.report(f"{what}: {100 * done // max(total, 1)} %")

    with shared.learning:
        if shared.opened is None:
            if dataset.y is not None:  # a typed "3" must be the file's class 3
                dataset = replace(dataset, y=np.asarray(dataset.y).astype(str))
            collection = Collection(dataset, progress=progress)
            shared.opened = Opened(collection, fingerprints(dataset), collection.layout(rough=True))
    opened = shared.opened
    yield opened._replace(collection=opened.collection.copy())
    # t-SNE's threads would spin while answers and other tabs want the cores.
    with shared.arranging, threadpool_limits(1, "openmp"):
        places = opened.collection.layout()
        shared.opened = opened._replace(places=places)
    yield places
