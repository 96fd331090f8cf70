"""A place in a run, to come back to. Training is repeatable, so it holds no frames."""

from dataclasses import dataclass
from typing import Any

from histolearn.learners.common.base import Learner
from histolearn_app.state.settings import apply_settings, settings_of
from histolearn_app.state.store import Store
from histolearn_app.training.pin import Pin
from histolearn_app.training.recipe import Segment

# They belong to the page, and not to the run.
_LEFT_ALONE = ("lesson", "page", "prediction", "projector", "theme", "hide", "view")


@dataclass(frozen=True, eq=False)
class Bookmark:
    settings: dict[str, Any]
    before: tuple[Segment, ...]
    iteration: int
    pinned: Pin | None
    opened: Learner | None

    @classmethod
    def of(cls, store: Store) -> "Bookmark":
        settings = {k: v for k, v in settings_of(store).items() if k not in _LEFT_ALONE}
        return cls(settings, *store.course(), store.pinned, store.opened)

    def restore(self, store: Store) -> None:
        """Bring back the settings and the pin, and train again up to the iteration."""
        apply_settings(store, self.settings)
        store.opened = self.opened
        store.param.update(pinned=self.pinned, before=self.before, iteration=self.iteration)
        store.param.trigger("replay")
