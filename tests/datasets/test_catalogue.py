import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from histolearn.datasets import DATASETS, Dataset, load_dataset
from histolearn.datasets._catalogue import Entry


def tiny():
    return Dataset(X=np.eye(2), y=np.arange(2))


@pytest.mark.parametrize("name", ["amazn", None, ["toy"]])
def test_an_unknown_name_gets_the_list_of_names(name):
    with pytest.raises(ValueError, match=r"no data set .* digit-words, digits, toy, spreads, dslr"):
        load_dataset(name)


def test_what_is_shared_cannot_be_changed():
    data = load_dataset("digit-words")
    for array in (data.X, data.y, data.pictures[0], data.bin_pictures[0]):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_threads_share_one_load(monkeypatch, nothing_loaded):
    loads = []

    def load():
        time.sleep(0.05)
        loads.append(tiny())
        return loads[-1]

    monkeypatch.setitem(DATASETS, "slow", Entry("Slow", load))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(load_dataset, ["slow"] * 4))
    assert len(loads) == 1
    assert results == loads * 4


def test_a_slow_set_holds_up_no_other(monkeypatch, nothing_loaded):
    started, released = threading.Event(), threading.Event()

    def load():
        started.set()
        assert released.wait(5), "the toy set waited for this one"
        return tiny()

    monkeypatch.setitem(DATASETS, "slow", Entry("Slow", load))
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(load_dataset, "slow")
        assert started.wait(5)
        load_dataset("toy")
        released.set()
        assert slow.result().X.shape == (2, 2)
