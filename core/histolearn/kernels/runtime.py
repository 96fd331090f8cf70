"""How kernels are compiled, and how they are spread over threads.

Kernels are serial and release the GIL. numba's own threading layer is never used, because
its workqueue variant aborts the process when two threads enter it at once.
"""

import hashlib
import inspect
import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from numbers import Integral
from typing import Any

import numba
import numba.extending
import numpy as np
from joblib import cpu_count
from numpy.typing import DTypeLike
from threadpoolctl import ThreadpoolController

from histolearn.kernels import intrinsics

# Everything in fastmath but the assumption that NaN and infinity never occur.
_FASTMATH = {"nsz", "arcp", "contract", "afn", "reassoc"}
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": _FASTMATH}
# Waking a thread costs about as much as this many arithmetic operations.
_WORK_PER_THREAD = 2_000_000
# A kernel cannot be interrupted, so one call does about this many: up to a tenth of a second.
_WORK_PER_SHARE = 100_000_000
_CACHE_LINE = 64
_INTRINSICS_DIGEST = hashlib.sha256(inspect.getsource(intrinsics).encode()).hexdigest()[:8]

#: Once the event that a thread has put here is set, its kernels raise `CancelledError`.
stop_signal: ContextVar[threading.Event | None] = ContextVar("stop_signal", default=None)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, with a disk cache if any cache folder is writable.

    The cache misses changes in other files, so a kernel uses only its own file and `intrinsics`.
    numba names the cache's files after the function, so a digest in that name covers the latter.
    """
    function.__qualname__ += f"_{_INTRINSICS_DIGEST}"
    compiled = uncached_kernel(function)
    if is_compiled(compiled):  # NUMBA_DISABLE_JIT leaves it as it is
        intrinsics.cache_on_disk(compiled)
    return compiled


def uncached_kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use in each process, as a kernel must that is handed another function."""
    return numba.njit(**_OPTIONS)(function)


def is_compiled(function: Callable[..., Any]) -> bool:
    """Tell whether a kernel can call `function`."""
    return bool(numba.extending.is_jitted(function))


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """Return an empty array that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = np.empty(size + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, buffer, -buffer.ctypes.data % _CACHE_LINE)


@cache
def _cores() -> int:
    return int(cpu_count())


@cache
def _controller() -> ThreadpoolController:
    import sklearn  # noqa: F401 (it loads OpenMP, whose limit we follow)

    return ThreadpoolController()


@cache
def _openmp() -> list[Any]:
    return list(_controller().select(user_api="openmp").lib_controllers)


def _allowed_cores() -> int:
    """`OMP_NUM_THREADS` and threadpoolctl limit our threads, as they do scikit-learn's."""
    return min([_cores(), *(int(library.num_threads) for library in _openmp())])


class _BlasLimit:
    """OpenBLAS has one limit for the process, which only the thread that set it can lift."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._keeper = ThreadPoolExecutor(1, thread_name_prefix="histolearn-blas")

    def take(self) -> None:
        with self._lock:
            if not self._users:
                self._limit = self._keeper.submit(_limit_blas).result()
            self._users += 1

    def release(self) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._keeper.submit(self._limit.restore_original_limits).result()


def _limit_blas() -> Any:
    return _controller().limit(limits=1, user_api="blas")


_blas_limit = _BlasLimit()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Idle BLAS threads spin, and their number changes the rounding."""
    _blas_limit.take()
    try:
        with _limit_blas():  # for a library whose limit is each thread's own
            yield
    finally:
        _blas_limit.release()


def in_threads(
    function: Callable[[Any], Any], items: Sequence[Any], n_jobs: int | None
) -> list[Any]:
    """Map a function of BLAS calls over items. The results do not depend on the threads."""
    with ThreadPoolExecutor(thread_count(n_jobs)) as pool:
        return list(pool.map(one_blas_thread()(function), items))


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_cores(), thread_name_prefix="histolearn-kernel")


if hasattr(os, "register_at_fork"):
    # A forked child inherits the pool but none of its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)
    os.register_at_fork(after_in_child=_blas_limit.__init__)  # type: ignore[misc]


def thread_count(n_jobs: int | None, work: float = float("inf")) -> int:
    """Return how many threads to use for about `work` operations."""
    if n_jobs is None:
        n_jobs = -1
    if not isinstance(n_jobs, int | Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None (every core) or a non-zero integer, not {n_jobs!r}.")
    wanted = n_jobs if n_jobs > 0 else _allowed_cores() + 1 + n_jobs
    return int(max(1, min(wanted, work / _WORK_PER_THREAD)))


def run_shares(
    function: Callable[..., Any], threads: int, *args: Any, work: float = 0
) -> Sequence[Any]:
    """Call ``function(*args, share, shares)`` for every share; return the results.

    Each thread has one share, or several if `work` is large: thread t takes those with
    ``share % threads == t``, in turn. Ctrl-C and `stop_signal` act between two shares.
    """
    shares = threads * max(1, math.ceil(work / threads / _WORK_PER_SHARE))
    results: list[Any] = [None] * shares
    stop, abandoned = stop_signal.get(), False

    def take_turns(thread: int) -> None:
        for share in range(thread, shares, threads):
            if abandoned or (stop is not None and stop.is_set()):
                raise CancelledError
            results[share] = function(*args, share, shares)

    others = []
    try:
        for thread in range(1, threads):
            others.append(_pool().submit(take_turns, thread))
        take_turns(0)
        for other in others:
            other.result()
    except BaseException as error:
        abandoned = True
        wait([other for other in others if not other.cancel()])
        # numba wraps a Ctrl-C that it meets while it returns an array.
        if isinstance(error, SystemError) and isinstance(error.__cause__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise
    return results
