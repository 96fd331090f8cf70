"""Spread the trials of a comparison over the cores, or over a cluster."""

import copy
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from functools import lru_cache, partial

from histolearn.evaluation.cluster import connect, on_cluster
from histolearn.evaluation.holdout import HoldOut
from histolearn.evaluation.trials import Task, Trial, Trials
from histolearn.kernels.runtime import one_blas_thread, stop_signal, thread_count
from histolearn.learners.common.base import Learner

_MOST_AT_ONCE = 4
_MOST_VALUES, _MOST_ROWS = 2 * 10**7, 10_000  # beyond these, memory holds one trial at a time
_TICK_SECONDS = 0.2


def spread(
    trials: Trials, tasks: Sequence[Task] | None = None, scheduler: str | None = None
) -> Iterator[Trial | None]:
    """Yield what `Trials.run` does. The figures are the same, wherever a trial runs."""
    tasks = trials.tasks() if tasks is None else tasks
    if scheduler is not None:
        return _on_cluster(trials, tasks, scheduler)
    X, threads = trials.dataset.X, thread_count(trials.n_jobs)
    # Estimators of the user's own need not be safe in threads.
    are_ours = all(isinstance(method, str | Learner) for method in trials.methods.values())
    if threads == 1 or not are_ours or X.size > _MOST_VALUES or X.shape[0] > _MOST_ROWS:
        return trials.run(tasks)
    n_at_once, each = min(threads, _MOST_AT_ONCE), copy.copy(trials)
    each.n_jobs = threads // n_at_once
    return _in_threads(each, tasks, n_at_once)


def _finished(trials: Trials, task: Task, held: HoldOut, is_stopped: Callable[[], bool]) -> Trial:
    steps = trials.trial(*task, held)
    try:
        while not is_stopped():
            next(steps)
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]
    raise CancelledError


def _in_threads(trials: Trials, tasks: Sequence[Task], n_at_once: int) -> Iterator[Trial | None]:
    stop, lock, failed = threading.Event(), threading.Lock(), set()
    held_out = lru_cache(maxsize=n_at_once)(trials.held_out)

    def work(task: Task) -> Trial | None:
        if task[1] in failed:
            return None
        stop_signal.set(stop)
        with lock:  # a split's codebook is learned once
            held = held_out(task[0])
        with one_blas_thread():
            return _finished(trials, task, held, stop.is_set)

    pool = ThreadPoolExecutor(n_at_once, thread_name_prefix="histolearn-trial")
    try:
        for future in [pool.submit(work, task) for task in tasks]:
            while not wait([future], _TICK_SECONDS).done:
                yield None
            if (trial := future.result()) is not None and trial.method not in failed:
                if trial.failed:
                    failed.add(trial.method)
                yield trial
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _on_worker(task: Task, trials: Trials) -> Trial:
    return _finished(trials, task, trials.held_out(task[0]), lambda: False)


def _on_cluster(trials: Trials, tasks: Sequence[Task], address: str) -> Iterator[Trial | None]:
    each, failed = copy.copy(trials), set()
    each.n_jobs = trials.n_jobs or 1  # a worker has a task for each of its cores
    with connect(address) as client:
        work = [(partial(_on_worker, task), "trials") for task in tasks]
        for trial in on_cluster(client, work, {"trials": each}):
            if trial.method not in failed:
                if trial.failed:
                    failed.add(trial.method)
                yield trial
