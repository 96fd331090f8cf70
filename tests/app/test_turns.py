import threading

from histolearn_app.training import turns as module
from histolearn_app.training.turns import Turns


class Tab:
    pass


def never():
    return False


def test_the_tab_that_has_had_less_time_goes_first(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(module.time, "monotonic", lambda: now[0])
    turns, slow, quick, holder, order = Turns(1), Tab(), Tab(), Tab(), []
    for tab, seconds in (slow, 0.2), (quick, 0.01):
        with turns.take(tab, never):
            now[0] += seconds

    def work(tab):
        with turns.take(tab, never):
            order.append(tab)

    threads = [threading.Thread(target=work, args=(tab,)) for tab in (slow, quick)]
    with turns.take(holder, never):
        for waiting, thread in enumerate(threads, 2):
            thread.start()
            while turns.demand < waiting:
                thread.join(0.001)
        assert order == []
    for thread in threads:
        thread.join()
    assert order == [quick, slow]


def test_an_order_ends_the_wait_and_a_long_iteration_gives_way(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(module.time, "monotonic", lambda: now[0])
    turns, first, second = Turns(1), Tab(), Tab()
    with turns.take(first, never):
        with turns.take(second, lambda: True) as granted:
            assert not granted
        now[0] += 1
        with turns.take(second, lambda: True) as granted:
            assert granted
    assert turns.demand == 0
