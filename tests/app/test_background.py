import asyncio
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

from histolearn_app.widgets.background import Background


def test_items_and_then_the_error_arrive_on_the_loop():
    def items():
        yield from (1, None, 2)
        raise ValueError("broken")

    async def run():
        got, ended = [], asyncio.get_running_loop().create_future()

        def deliver(batch):
            got.extend((item, threading.get_ident()) for item in batch)

        Background(items(), deliver, ended.set_result)
        return got, await asyncio.wait_for(ended, 10), threading.get_ident()

    with ThreadPoolExecutor(1) as pool:  # the browser tests keep a loop in the main thread
        got, error, loop_thread = pool.submit(asyncio.run, run()).result()
    assert got == [(1, loop_thread), (2, loop_thread)] and str(error) == "broken"


def test_cancel_ends_the_thread_and_the_deliveries():
    async def run():
        got = []
        job = Background(itertools.count(), got.append, got.append)
        job.cancel()
        await asyncio.sleep(0.6)
        return got, job.thread.is_alive()

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(asyncio.run, run()).result() == ([], False)
