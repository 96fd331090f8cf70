"""Work in a process of its own, which shares no GIL with the caller, and can be killed."""

import ctypes
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any, NamedTuple, TypeVar

import cloudpickle
import psutil
from threadpoolctl import threadpool_limits

from histolearn.distances.table import DISTANCES
from histolearn.kernels.runtime import stop_signal
from histolearn.learners import LEARNERS

Item = TypeVar("Item")

# Not multiprocessing, which would run the user's script again, or fork a process that has threads.
_WORKER = f"import sys; sys.path[:] = sys.argv[2:]; import {__name__} as this; this._serve()"
_READY = b"histolearn is ready\n"
_NICENESS = 5  # about a quarter of a contested core; with less, a busy machine would starve it
_POLL_SECONDS = 0.05
_PR_SET_PDEATHSIG = 1
_MOST_IDLE_BYTES = 700 * 2**20
# Each worker loads the libraries anew, which takes memory.
_MOST_WORKERS = max(2, min(8, psutil.virtual_memory().total >> 30))
_places, _places_for_calls = threading.Semaphore(_MOST_WORKERS), threading.Semaphore(_MOST_WORKERS)
# On Linux a worker dies with the thread that started it, so one that lasts starts them all.
_starter = ThreadPoolExecutor(1, "worker-starter")
_idle: list["_Worker"] = []
_channel: IO[bytes] | None = None  # in a worker, to its parent


@dataclass(frozen=True)
class Caps:
    """A worker is killed at this much memory, or this much processor time with no report."""

    n_bytes: float
    seconds: float


class CapError(ValueError):
    """A worker has passed one of its caps, or has died."""


class _End(NamedTuple):
    error: Exception | None


def stop_on(event: threading.Event) -> None:
    """Once `event` is set, let this thread's kernels and workers raise `CancelledError`."""
    stop_signal.set(event)


def run_in_process(work: Callable[..., Iterable[Item | None]], *args: Any) -> Iterator[Item | None]:
    """Yield the items of ``work(*args)``, made at low priority in a process of their own.

    The process knows the learners and distances that are registered here, and is killed when the
    iteration ends, however it does. The work is done in this thread instead if it cannot be
    pickled, or if too many workers are running.
    """
    if _places.acquire(blocking=False):
        try:
            with suppress(_CannotStart):
                worker = _Worker()
                try:
                    yield from worker.run(work, args)
                finally:
                    worker.kill()
                return
        finally:
            _places.release()
    yield from work(*args)


def run_capped(work: Callable[..., Iterable[Item]], *args: Any, caps: Caps) -> Iterator[Item]:
    """As `run_in_process`, but never in this process. A worker that ends well is kept for more."""
    with _places_for_calls:
        worker = _idle_worker()
        try:
            yield from worker.run(work, args, caps)
        finally:
            is_sound = worker.is_idle and worker.used_bytes() < _MOST_IDLE_BYTES
            if is_sound and not _idle:
                _idle.append(worker)
            else:
                worker.kill()


def start_idle_worker() -> None:
    """Let the next `run_capped` find its libraries loaded."""
    if not _idle:
        with suppress(_CannotStart):
            _idle.append(_Worker())


def report(item: object) -> None:
    """In a worker, add an item to those that its work yields, such as from a callback."""
    assert _channel is not None
    sys.stdout.flush()
    _channel.write(cloudpickle.dumps(item))
    _channel.flush()


def _idle_worker() -> "_Worker":
    with suppress(IndexError):
        if (worker := _idle.pop()).used_bytes():
            return worker
        worker.kill()
    return _Worker()


class _CannotStart(ValueError):
    def __init__(self) -> None:
        super().__init__("No process could be started for this work. Is the memory full?")


class _Worker:
    def __init__(self) -> None:
        try:
            # In a group of its own, it gets no Ctrl-C from the terminal, and its children die too.
            self._process = _starter.submit(
                subprocess.Popen,
                [sys.executable, "-c", _WORKER, str(os.getpid()), *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                process_group=None if sys.platform == "win32" else 0,
            ).result()
        except (OSError, RuntimeError):
            raise _CannotStart from None
        assert self._process.stdin and self._process.stdout
        self._to_worker, self._from_worker = self._process.stdin, self._process.stdout
        self._passed_cap = ""
        self._n_reports = 0
        self.is_idle = True

    def used_bytes(self) -> int:
        """0 once it has died."""
        with suppress(psutil.Error):
            return int(psutil.Process(self._process.pid).memory_info().rss)
        return 0

    def kill(self) -> None:
        _kill(self._process.pid)
        self._process.wait()
        with suppress(OSError), self._from_worker:
            self._to_worker.close()

    def run(self, work: Callable[..., Any], args: Any, caps: Caps | None = None) -> Iterator[Any]:
        stop, over = stop_signal.get() or threading.Event(), threading.Event()
        watcher = threading.Thread(
            target=self._watch, args=(stop, over, caps), name="histolearn-killer", daemon=True
        )
        self.is_idle = False
        watcher.start()
        try:
            self._hand_over(work, args)
            while not isinstance(item := self._receive(), _End):
                yield item
            self.is_idle = True
            if item.error is not None:
                raise item.error
        finally:
            over.set()
            watcher.join()
            if stop.is_set():
                self.is_idle = False
                raise CancelledError

    def _hand_over(self, work: Callable[..., Any], args: Any) -> None:
        settings = {name: value for name, value in os.environ.items() if "HISTOLEARN" in name}
        try:
            job = cloudpickle.dumps((dict(LEARNERS), dict(DISTANCES), settings, work, args))
            self._to_worker.write(job)
            self._to_worker.flush()
        except Exception:  # a user's class can hold anything, such as a lock
            raise _CannotStart from None
        # What the start of Python has printed there comes first.
        if not any(line.endswith(_READY) for line in self._from_worker):
            raise _CannotStart

    def _receive(self) -> Any:
        try:
            item = pickle.load(self._from_worker)
        except (EOFError, pickle.UnpicklingError):
            raise CapError(
                self._passed_cap
                or "The process that did this work has died, perhaps for lack of memory. Try again "
                "with less data."
            ) from None
        self._n_reports += 1
        return item

    def _watch(self, stop: threading.Event, over: threading.Event, caps: Caps | None) -> None:
        n_reports, last_report = -1, 0.0
        while not over.wait(_POLL_SECONDS):
            if caps is not None:
                with suppress(psutil.Error):
                    spent = sum(psutil.Process(self._process.pid).cpu_times()[:2])
                    if n_reports != self._n_reports:
                        n_reports, last_report = self._n_reports, spent
                    if spent - last_report > caps.seconds:
                        self._passed_cap = f"It took over {caps.seconds:.0f} s, and was stopped."
                if self.used_bytes() > caps.n_bytes:
                    gigabytes = caps.n_bytes / 2**30
                    self._passed_cap = (
                        f"It took over {gigabytes:.1f} GB of memory, and was stopped."
                    )
            if stop.is_set() or self._passed_cap:
                _kill(self._process.pid)
                return


def _kill(pid: int) -> None:
    with suppress(OSError):  # it has ended
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)


def _serve() -> None:
    """A worker's life. For each job it sends the items, and then the end."""
    global _channel
    _channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a learner may print
    _die_with(int(sys.argv[1]))
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(_NICENESS)
    from histolearn.evaluation.trials import reason  # slow to import

    while True:
        try:
            learners, distances, settings, work, args = pickle.load(sys.stdin.buffer)
        except Exception:  # the parent has gone, or only it can import a class's module
            return
        LEARNERS.update(learners)
        DISTANCES.update(distances)
        for name in [name for name in os.environ if "HISTOLEARN" in name]:
            del os.environ[name]
        os.environ.update(settings)
        threadpool_limits(1, "blas")  # idle BLAS threads spin
        _channel.write(_READY)
        _channel.flush()
        try:
            for item in work(*args):
                if item is not None:
                    report(item)
        except Exception as error:
            is_ours = isinstance(error, ValueError) and type(error).__module__.startswith(
                "histolearn.io"
            )
            report(_End(error if is_ours else ValueError(reason(error))))
        else:
            report(_End(None))
        item = args = None  # an idle worker holds no data


def _die_with(parent: int) -> None:
    if sys.platform == "linux":  # this works even while compiled code holds the GIL
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

    def watch() -> None:
        with suppress(psutil.Error):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(10 * _POLL_SECONDS)
        _kill(os.getpid())

    threading.Thread(target=watch, daemon=True).start()
