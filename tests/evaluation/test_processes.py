"""Work in a process of its own: what it knows, and how it ends."""

import contextvars
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import CancelledError

import psutil
import pytest

from histolearn.datasets import load_dataset
from histolearn.distances import pairwise
from histolearn.evaluation.processes import run_in_process, stop_on
from histolearn.evaluation.trials import Trials
from histolearn.learners import LDA, LEARNERS

pytestmark = pytest.mark.slow

HOST = """
from histolearn.evaluation.processes import run_in_process
def stuck():
    import os
    yield os.getpid()
    sum(range(10**12))  # never lets go of the GIL
for pid in run_in_process(stuck):
    print(pid, flush=True)
"""


def test_a_worker_knows_an_outside_learner_and_gives_the_same_results(monkeypatch):
    class Outside(LDA):
        label = "Outside"

    def work(trials):
        print("a learner may print")
        yield os.getpid(), os.nice(0)
        yield from trials
        raise KeyError("broken")

    monkeypatch.setitem(LEARNERS, "outside", Outside)
    trials, got = Trials(load_dataset("toy"), ["outside"], 2), []
    with pytest.raises(ValueError, match="KeyError: 'broken'"):
        got.extend(run_in_process(work, trials))
    (pid, niceness), *done = got
    assert not psutil.pid_exists(pid) and niceness == min(19, os.nice(0) + 5)
    expected = [trial.precisions.mean() for trial in trials if trial]
    assert [trial.precisions.mean() for trial in done] == pytest.approx(expected)


def test_a_stop_kills_the_worker_in_the_middle_of_a_call_and_stops_kernels():
    def stuck():
        yield os.getpid()
        sum(range(10**12))

    def stop_it():
        stop_on(stop := threading.Event())
        pid = next(items := run_in_process(stuck))
        stop.set()
        with pytest.raises(CancelledError):
            next(items)
        assert not psutil.pid_exists(pid)
        with pytest.raises(CancelledError):
            pairwise([[1, 2]])

    contextvars.Context().run(stop_it)


def test_work_that_cannot_be_pickled_is_done_here():
    assert list(run_in_process(lambda lock: [os.getpid()], threading.Lock())) == [os.getpid()]


def test_a_worker_ends_with_a_host_that_is_killed():
    with subprocess.Popen([sys.executable, "-c", HOST], stdout=subprocess.PIPE) as host:
        worker = psutil.Process(int(host.stdout.readline()))
        host.kill()
    assert worker.pid != host.pid
    with pytest.raises(psutil.NoSuchProcess):
        for _ in range(200):
            if worker.status() == psutil.STATUS_ZOMBIE:  # a container may have no reaper
                raise psutil.NoSuchProcess(worker.pid)
            time.sleep(0.05)
        worker.kill()
