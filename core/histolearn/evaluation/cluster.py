"""Run tasks on a Dask cluster. The data goes out with them, so workers need no files."""

import warnings
from collections.abc import Callable, Generator, Mapping, Sequence
from typing import Any
from uuid import uuid4

from histolearn.extras import import_extra

_PATIENCE_SECONDS = 10


def connect(address: str) -> Any:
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


def on_cluster(
    client: Any, tasks: Sequence[tuple[Callable[[Any], Any], str]], data: Mapping[str, Any]
) -> Generator[Any, None, None]:
    """Yield the results as they end. A task is a function, and the name of its data."""
    as_completed = import_extra("distributed", "dask", "A scheduler").as_completed
    # Not joblib's Dask backend: it scatters the data, which is then lost with a worker.
    # As a task, the data stays with the scheduler too.
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a large graph
        shared = {
            name: client.submit(_Sealed(data[name]).open, key=f"data-{uuid4().hex}")
            for name in {name for _, name in tasks}
        }
    futures = [client.submit(work, shared[name], key=f"cell-{uuid4().hex}") for work, name in tasks]
    try:
        for future in as_completed(futures, loop=client.loop):
            yield future.result()
    finally:
        if client.status == "running":
            client.cancel([*futures, *shared.values()])


class _Sealed:
    """Keeps Dask from taking a dataclass apart."""

    def __init__(self, data: Any) -> None:
        self._data = data

    def open(self) -> Any:
        return self._data
