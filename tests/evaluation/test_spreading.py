"""A comparison gives the same figures in turn, in threads and on a cluster."""

import threading
import time

import pandas as pd
import pytest
from distributed import LocalCluster
from threadpoolctl import threadpool_limits

from histolearn.datasets import load_dataset
from histolearn.evaluation import compare
from histolearn.evaluation.spreading import spread
from histolearn.evaluation.trials import Trials
from histolearn.kernels.runtime import thread_count
from histolearn_app.cli import main, terminal
from tests.experiments.test_schedulers import LOOPBACK

METHODS, FIGURES = ["chi2", "cdml", "forest"], ["error", "auc", "splits", "verdict"]


def figures(**how):
    return compare(load_dataset("toy"), METHODS, **how)[FIGURES]


def test_threads_give_the_same_figures():
    pd.testing.assert_frame_equal(figures(n_jobs=3), figures(n_jobs=1))


@pytest.mark.slow
def test_a_cluster_gives_the_same_figures():
    with LocalCluster(n_workers=1, threads_per_worker=2, **LOOPBACK) as cluster:
        pd.testing.assert_frame_equal(figures(scheduler=cluster.scheduler_address), figures())


def test_closing_ends_the_threads():
    running = spread(Trials(load_dataset("toy"), ["chi2", "auto"], 500, n_jobs=2))
    next(running)
    threads = [each for each in threading.enumerate() if "histolearn-trial" in each.name]
    running.close()
    for thread in threads:
        thread.join(60)
    assert threads and not any(thread.is_alive() for thread in threads)


def test_threadpoolctl_limits_our_threads():
    with threadpool_limits(1):
        assert (thread_count(None), thread_count(2)) == (1, 2)


def test_long_work_reports_into_a_pipe_with_the_verdict_so_far(monkeypatch, capsys):
    monkeypatch.setattr("histolearn_app.cli.compare.PATIENCE_SECONDS", 0)
    assert main(["compare", "toy", "--methods", "chi2,logistic"]) == 0
    assert "After 3 of 10 splits" in capsys.readouterr().err
    monkeypatch.setattr(terminal, "PATIENCE_SECONDS", 0.01)
    said = ""
    with terminal.progress_bar() as progress:
        progress(3, 9, "Counting")
        for _ in range(1000):
            time.sleep(0.01)
            if "Counting: 3 of 9" in (said := said + capsys.readouterr().err):
                break
    assert "Counting: 3 of 9" in said
