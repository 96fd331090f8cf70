"""Where cells run. Data goes out with them and outcomes come back, so workers need no files."""

import warnings
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any
from uuid import uuid4

from joblib import Parallel, delayed

from histolearn.experiments._cache import Arrays
from histolearn.experiments._cells import Cell, Data, attempt
from histolearn.extras import import_extra

Ended = Generator[tuple[Cell, Arrays | str], None, None]
Scheduler = Callable[[Sequence[Cell], Mapping[str, Data]], Ended]

_PATIENCE_SECONDS = 10


@contextmanager
def scheduler_for(n_jobs: int, address: str | None) -> Iterator[Scheduler]:
    if address is None:
        yield partial(_on_joblib, n_jobs)
    else:
        with _connect(address) as client:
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


def _connect(address: str) -> Any:
    distributed = import_extra("distributed", "dask", "A scheduler")
    if not isinstance(address, str) or not address.strip():  # Dask would start its own cluster
        raise ValueError(f"scheduler must be an address like tcp://HOST:8786, not {address!r}.")
    try:
        client = distributed.Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except Exception as error:
        raise ValueError(
            f"No Dask scheduler answers at {address} ({error}). Check the address, start one "
            "with `dask scheduler`, or leave the scheduler out to run here."
        ) from error
    try:
        client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
    except TimeoutError as error:
        client.close()
        raise ValueError(
            f"The Dask scheduler at {address} has no workers. Start one: dask worker {address}"
        ) from error
    return client


def _on_dask(client: Any, cells: Sequence[Cell], data: Mapping[str, Data]) -> Ended:
    as_completed = import_extra("distributed", "dask", "A scheduler").as_completed
    # Not joblib's Dask backend: it scatters the data, which is then lost with a worker.
    # As a task, the data stays with the scheduler too.
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a large graph
        shared = {
            name: client.submit(_Sealed(data[name]).open, key=f"data-{uuid4().hex}")
            for name in {cell.data for cell in cells}
        }
    futures = [
        client.submit(partial(attempt, cell), shared[cell.data], key=f"cell-{uuid4().hex}")
        for cell in cells
    ]
    try:
        for future in as_completed(futures, loop=client.loop):
            yield future.result()
    finally:
        if client.status == "running":
            client.cancel([*futures, *shared.values()])


class _Sealed:
    """Keeps Dask from taking a dataclass apart."""

    def __init__(self, data: Data) -> None:
        self._data = data

    def open(self) -> Data:
        return self._data
