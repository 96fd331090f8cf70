"""Joins one store to its trainer: settings go in, frames come out."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from histolearn_app.state.store import FOR_ANY_NUMBERS, Store
from histolearn_app.training.trainer import Trainer
from histolearn_app.widgets.pacer import Pacer


class Session:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.pacer = Pacer(start=self.start, draw=self.draw, stop=self.stop)
        self._trainer = Trainer(self.pacer.request_draw)
        self._recipe = store.recipe()
        self._prepared = False
        self._closers: list[Callable[[], None]] = []
        watch = store.param.watch
        watch(self._retrain, ["dataset", "own_data", "opened", "method", "seed", "params"])
        watch(lambda _: self._trainer.play(store.playing), "playing")
        watch(lambda _: self._trainer.pace(store.speed), "speed")
        watch(lambda _: self._replay(), "replay")
        watch(lambda _: self._trainer.train(self._recipe), "bend")
        watch(self._transport, ["play", "step", "reset"])
        watch(self._transport, "seek", onlychanged=False)

    def prepare(self) -> None:
        """Compute iteration 0, which can be done while the browser loads the page."""
        if not self._prepared:
            self._prepared = True
            self._replay()

    def _replay(self) -> None:
        store = self.store
        if self._prepared:
            self._trainer.replay(
                replace(self._recipe, before=store.before, opens_at=store.iteration)
            )

    def start(self) -> None:
        """Begin training, once the page can show it."""
        self._trainer.pace(self.store.speed)
        self.prepare()
        self._trainer.play(self.store.playing)

    def stop(self) -> None:
        self._trainer.release()
        for close in self._closers:
            close()

    def on_stop(self, close: Callable[[], None]) -> None:
        self._closers.append(close)

    def draw(self) -> bool:
        """Put the newest frame in the store, and say whether there was one."""
        progress = self._trainer.take_progress()
        if progress is None or progress is self.store.progress:
            return False
        if not progress.recipe.same_run(self._recipe):
            return False
        if progress.phase == "unsuited":
            self.store.method = FOR_ANY_NUMBERS
            return False
        self.pacer.is_flat_out = self._trainer.is_flat_out
        if (frame := progress.frame) is None:
            self.store.progress = progress
        else:
            shown = {"split": frame.split, "frame": frame}
            changed = {k: v for k, v in shown.items() if getattr(self.store, k) is not v}
            self.store.param.update(**changed, progress=progress)
            if "split" in changed:
                self.store.announce_data()
                if frame.split.subsampled:
                    self.store.notify(
                        f"To stay live, this view uses {len(frame.split.rows):,} of the "
                        f"{len(frame.split.dataset.y):,} rows, drawn by class. Export fits on all.",
                        replace=True,
                    )
        return True

    def _retrain(self, *_: Any) -> None:
        recipe = self.store.recipe()
        if recipe != self._recipe:
            self._recipe = recipe
            self.store.param.update(before=(), iteration=0)  # they led up to another run
            if self._prepared:
                self._trainer.train(recipe)

    def _transport(self, event: Any) -> None:
        self.store.playing = event.name == "play"
        if event.name == "play":
            self._trainer.play(True)
        elif event.name == "step":
            self._trainer.step()
        elif event.name == "reset":
            self._trainer.restart()
        else:
            self._trainer.seek(event.new)
