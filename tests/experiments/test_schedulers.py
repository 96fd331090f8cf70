import socket
import sys
import threading

import pandas as pd
import psutil
import pytest
from distributed import LocalCluster
from joblib.externals.loky import get_reusable_executor

from histolearn.experiments import Progress, run

from .conftest import results

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}


@pytest.fixture
def expected(small, tmp_path):
    return results("small", cache=tmp_path / "serial")[0].table


@pytest.mark.slow
def test_processes_give_the_same_numbers(expected, tmp_path):
    try:
        (result,) = results("small", cache=tmp_path, n_jobs=2)
    finally:
        get_reusable_executor(reuse=True).shutdown()
    pd.testing.assert_frame_equal(result.table, expected, check_exact=True)


@pytest.mark.slow
def test_dask_gives_the_same_numbers_also_when_a_worker_is_killed(expected, tmp_path):
    with LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster:
        address = cluster.scheduler_address
        (whole,) = results("small", cache=tmp_path / "whole", scheduler=address)
        pd.testing.assert_frame_equal(whole.table, expected, check_exact=True)

        # A suspended worker cannot finish its share, so it is sure to die with cells in hand.
        nanny = cluster.workers[0]
        victim = psutil.Process(nanny.pid)
        victim.suspend()
        killer = threading.Timer(1, victim.kill)
        killer.start()
        items = list(run("small", cache=tmp_path / "killed", scheduler=address))
        assert not killer.is_alive(), "the run did not depend on the killed worker"
        assert items[-2] == Progress(12, 12, "small: done")
        pd.testing.assert_frame_equal(items[-1].table, expected, check_exact=True)


def test_an_unreachable_scheduler_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("histolearn.evaluation.cluster._PATIENCE_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(ValueError, match=f"No Dask scheduler answers at {address}"):
            results("cdml-fig9", cache=tmp_path, scheduler=address)


@pytest.mark.slow
def test_a_scheduler_without_workers_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("histolearn.evaluation.cluster._PATIENCE_SECONDS", 1)
    with (
        LocalCluster(n_workers=0, **LOOPBACK) as cluster,
        pytest.raises(ValueError, match="has no workers"),
    ):
        results("cdml-fig9", cache=tmp_path, scheduler=cluster.scheduler_address)


def test_an_empty_address_and_a_missing_extra_are_explained(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="must be an address"):
        results("cdml-fig9", cache=tmp_path, scheduler="")
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ValueError, match=r"\[dask\]"):
        results("cdml-fig9", cache=tmp_path, scheduler="")
