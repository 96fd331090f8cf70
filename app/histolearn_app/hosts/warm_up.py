"""Get a server ready before its first visitor."""

from contextlib import suppress

from tornado.ioloop import PeriodicCallback

from histolearn.datasets import Dataset
from histolearn.precompile import compile_training
from histolearn_app.hosts.page import prepare_process
from histolearn_app.hosts.starting import load_dashboard
from histolearn_app.hosts.upload_cache import shelf
from histolearn_app.state.store import Store
from histolearn_app.training.run import Run
from histolearn_app.training.threads import start_thread
from histolearn_app.training.trainer import Trainer
from histolearn_app.training.unsorted import Unsorted

_SWEEP_MS = 60_000


def warm_up(dataset: Dataset | Unsorted | None = None) -> None:
    """Load the opening data set and the kernels in the background."""

    second_process = load_dashboard()

    def work() -> None:
        with suppress(Exception):  # a real fault comes again in the tab, which can show it
            if second_process is not None:
                compile_training()
            Run((Store() if dataset is None else Store(dataset="toy")).recipe()).advance()
            Trainer.kernels_loaded = True
        if second_process is not None:
            second_process.kill()  # it has ended, or has nothing left to give
            second_process.wait()

    prepare_process()
    PeriodicCallback(shelf.sweep, _SWEEP_MS).start()
    start_thread(work, "histolearn-warm-up")
