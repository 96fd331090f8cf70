"""Where cells run. Data goes out with them and outcomes come back, so workers need no files."""

import warnings
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from joblib import Parallel, delayed

from histolearn.evaluation.cluster import connect, on_cluster
from histolearn.experiments._cache import Arrays
from histolearn.experiments._cells import Cell, Data, attempt

Ended = Generator[tuple[Cell, Arrays | str], None, None]
Scheduler = Callable[[Sequence[Cell], Mapping[str, Data]], Ended]


@contextmanager
def scheduler_for(n_jobs: int, address: str | None) -> Iterator[Scheduler]:
    if address is None:
        yield partial(_on_joblib, n_jobs)
    else:
        with connect(address) as client:
            yield partial(_on_dask, client)


def _on_joblib(n_jobs: int, cells: Sequence[Cell], data: Mapping[str, Data]) -> Ended:
    parallel = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
    ended = parallel(delayed(attempt)(cell, data[cell.data]) for cell in cells)
    try:
        for outcome in ended:  # noqa: UP028 (`yield from` would close it, with a warning)
            yield outcome
    finally:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            ended.close()


def _on_dask(client: Any, cells: Sequence[Cell], data: Mapping[str, Data]) -> Ended:
    return on_cluster(client, [(partial(attempt, cell), cell.data) for cell in cells], data)
