"""Keeps a served page's address in step with its store, both ways."""

from functools import partial

import panel as pn
import param

from histolearn_app.hosts.upload_cache import UploadCache
from histolearn_app.state.linked import STORE_SETTINGS
from histolearn_app.state.links import LinkWriter, go_to_view
from histolearn_app.state.store import OWN_DATA, Store
from histolearn_app.widgets.toolbar import Toolbar


class Address:
    def __init__(self, store: Store, uploads: UploadCache) -> None:
        self._store, self._uploads, self._writer = store, uploads, LinkWriter(store)
        self._written_course: object = None
        self.toolbar = Toolbar(
            {
                "play": store.toggle_play,
                "step": partial(store.param.trigger, "step"),
                "reset": partial(store.param.trigger, "reset"),
                "pin": store.toggle_pin,
                "slow": store.toggle_slow,
                "projector": lambda: setattr(store, "projector", not store.projector),
            },
            arrive=self._arrive,
            go=partial(go_to_view, store),
        )
        kept = ["own_data", "opened", "pinned", "left_run", "tuning", "study", "unsorted"]
        store.param.watch(self._write, [*STORE_SETTINGS, "params", *kept])
        store.param.watch(self._follow_run, "progress")
        self._write()

    def _arrive(self, browser: str, iteration: int, pin: str, left_run: str) -> None:
        """After a reload, the browser says where its run in play stood, and what was kept."""
        store = self._store
        self._uploads.browser = browser
        if pin:
            # Panel does not send on a change that is made before the page has loaded.
            pn.state.onload(partial(self._uploads.restore_pin, store, pin))
        if left_run:
            pn.state.onload(partial(self._uploads.restore_left_run, store, left_run))
        if iteration > store.iteration and not self._uploads.has_lost_run:
            store.iteration = iteration
            store.param.trigger("replay")

    def _write(self, *_: param.parameterized.Event) -> None:
        store = self._store
        keys = self._uploads.keep(store)
        caveat = ", without the tuned model" if "tuned_model" in keys else ""
        has_files = not {"files", "labels"}.isdisjoint(store.study) or "unsorted" in keys
        if store.dataset == OWN_DATA or "own_model" in keys or has_files:
            caveat = ", without your files"
        pin, left_run = keys.pop("pin", ""), keys.pop("left_run", "")
        self.toolbar.param.update(
            query=self._writer.query(keys),
            pin=pin,
            left_run=left_run,
            iteration=self._iteration_in_play(),
            caveat=caveat,
            projector=store.projector,
        )

    def _follow_run(self, event: param.parameterized.Event) -> None:
        store = self._store
        course = event.new.segments, None if store.playing else store.course()
        if course != self._written_course:
            self._written_course = course
            self._write()
        else:
            self.toolbar.iteration = self._iteration_in_play()

    def _iteration_in_play(self) -> int:
        store = self._store
        if not store.playing:
            return 0
        _, iteration = store.course()
        # Play on a finished run would train past its end, so that one takes its last step again.
        return iteration if store.running else max(iteration - 1, 0)
