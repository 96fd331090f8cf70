"""The store: every setting with its bounds and help, and the run that is on screen."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import param

from histolearn.datasets import Dataset
from histolearn.learners import LEARNERS
from histolearn.learners.common.base import Learner
from histolearn.learners.common.settings import RANK, Choice, Number, Setting
from histolearn_app.state.layouts import parse_layout, rearranged
from histolearn_app.state.linked import COMMON_CONTROLS, LinkedSettings
from histolearn_app.state.presets import preset_of
from histolearn_app.training.frame import RunState
from histolearn_app.training.origins import file_names
from histolearn_app.training.pin import Pin
from histolearn_app.training.recipe import Recipe, Segment, restarting
from histolearn_app.training.unsorted import Unsorted

OWN_DATA = "own"
FOR_ANY_NUMBERS = "dmkd"  # takes over where a learner needs counts and the data has none
_MANY_ROWS = 3000  # beyond this, settings start at what is quick
# How long a server keeps a closed tab's upload, and how much it keeps for all visitors.
KEPT_MINUTES = 60
KEPT_GIGABYTES = 1


def starting_params(learner: type[Learner]) -> dict[str, Any]:
    """Where each of a learner's controls starts."""
    defaults = learner().get_params()
    params = {setting.name: defaults[setting.name] for setting in learner.settings}
    for setting in learner.settings:
        if setting.start is not None:
            params[setting.name] = setting.start
    return params


def _has_rank(learner: type[Learner]) -> bool:
    return any(
        isinstance(setting, Number) and setting.name == RANK.name and setting.high is None
        for setting in learner.settings
    )


class Store(LinkedSettings):
    """Views read and write this, and nothing else. The settings of a link are in its base class."""

    params: Any = param.Dict({}, doc="A value for each setting that the learner declares.")
    sought = param.String(doc="The panel that was last asked for, which is scrolled into view.")
    controls = param.Parameter(doc="The controls that the lesson needs; None is all.")
    before = param.Parameter((), doc="The earlier settings of a linked run, which it replays.")
    iteration = param.Integer(0, bounds=(0, None), doc="Where a linked run opens.")
    pinned: Any = param.ClassSelector(class_=Pin, doc="A run to compare with.")
    left_run = param.Parameter(doc="A `Bookmark` of the run to give back after a lesson.")
    tuning: Any = param.Parameter(doc="Tune's finished results by name, kept over a reload.")
    study: Any = param.Dict({}, doc="The work of the Study tab's steps, kept over a reload.")
    play = param.Event(doc="Train on, also after the run has finished.")
    tune = param.Event()
    verdict = param.Event(doc="Compare the methods on the data in use, unless that is done.")
    step = param.Event()
    reset = param.Event()
    replay = param.Event(doc="Train anew, through `before` and up to `iteration`.")
    bend = param.Event(doc="Go on from the frame on screen with `params`.")
    seek = param.Integer(0, doc="The iteration that the timeline was last dragged to.")

    own_data = param.ClassSelector(class_=Dataset)
    unsorted: Any = param.ClassSelector(class_=Unsorted, doc="The user's samples in Collection.")
    opened = param.Parameter(doc="A saved learner from which the run starts.")
    outside_query = param.Parameter(doc="A dropped query, which takes the place of `query`.")
    notices = param.List(doc="What the user should know, until it is dismissed.")
    # Written by the session alone. Frame and split outlive a run that is being replaced or
    # has failed, so that the panels are never blanked.
    progress = param.Parameter()
    frame = param.Parameter()
    split = param.Parameter()

    def __init__(self, **settings: Any) -> None:
        super().__init__()
        self.param.method.objects = {learner.label: name for name, learner in LEARNERS.items()}
        self.params = starting_params(self.learner)
        self._has_many_rows = False
        self._caveat = ""  # the last one that was shown
        self._caveat_split: Any = None
        self._waiting_for_data: list[Callable[[], None]] = []
        # First in line, so that no other watcher sees one learner with another's settings.
        self.param.watch(self._change_learner, "method")
        self.param.watch(self._suit_size, ["dataset", "own_data"])
        self.param.watch(self._tell_caveat, "frame")
        self.param.watch(self._close_model, ["dataset", "own_data", "method"])
        self.param.watch(self._close_tuned_model, "seed")
        self.param.watch(lambda *_: setattr(self, "outside_query", None), ["query", "split"])
        self.param.watch(lambda *_: setattr(self, "query", None), ["dataset", "own_data"])
        self.param.watch(lambda *_: setattr(self, "neighbor", None), ["query", "dataset", "seed"])
        self.param.watch(self._forget_choices, ["dataset", "own_data"])
        self.param.watch(self._make_way_for_why, "neighbor")
        self.apply(settings)

    @property
    def learner(self) -> type[Learner]:
        return LEARNERS[self.method]

    @property
    def declared(self) -> dict[str, Setting]:
        """The chosen learner's settings, by name."""
        return {setting.name: setting for setting in self.learner.settings}

    @property
    def running(self) -> bool:
        stopped = self.progress is not None and self.progress.phase in ("finished", "failed")
        return self.playing and not stopped

    @property
    def current(self) -> RunState | None:
        """The state on screen, unless it lacks a frame or the settings have changed since."""
        state = self.progress
        is_current = state is not None and state.frame is not None and state.recipe == self.recipe()
        return state if is_current else None

    @property
    def shown_params(self) -> dict[str, Any]:
        """`params`, or the earlier ones if the timeline stands before a change."""
        return dict(self.current.shown_recipe().params) if self.current else self.params

    def course(self) -> tuple[tuple[Segment, ...], int]:
        """The earlier settings of the run, and its iteration."""
        state = self.progress
        if state is None or state.frame is None or not state.recipe.same_run(self.recipe()):
            return self.before, self.iteration
        return state.earlier_segments(), state.frame.iteration

    def apply(self, settings: Mapping[str, Any]) -> None:
        """Set several values, the learner's among them; the method first, as it resets those."""
        self.method = settings.get("method", self.method)
        own = {name: value for name, value in settings.items() if name in self.param}
        with param.parameterized.batch_call_watchers(self):
            self.set_params({name: value for name, value in settings.items() if name not in own})
            self.param.update(**own)

    def set_params(self, values: Mapping[str, Any]) -> None:
        """Change some of the learner's settings."""
        params = self.params | dict(values)
        if restarting(self.learner, params) != restarting(self.learner, self.params):
            self._close_model()
        self.params = params

    @property
    def preset(self) -> dict[str, Any]:
        """The data set's own settings for the chosen learner."""
        return preset_of(self.dataset, self.method)

    def choose(self, name: str, value: str) -> None:
        """Set the data set or the method as its menu does: the set's own settings go with it."""
        if getattr(self, name) == value:
            return
        with param.parameterized.batch_call_watchers(self):
            self._drop_preset()
            setattr(self, name, value)
        preset = self.preset
        if name == "method":  # an r that the user chose is kept, to compare at the same size
            starting = starting_params(self.learner)
            preset = {key: preset[key] for key in preset if self.params[key] == starting[key]}
        self.set_params(preset)

    def _drop_preset(self) -> None:
        """Put back the usual value of each of the set's own settings that was left alone."""
        starting = starting_params(self.learner)
        untouched = [key for key, value in self.preset.items() if self.params[key] == value]
        self.set_params({key: starting[key] for key in untouched})

    def move_control(self, name: str, value: Any) -> None:
        """Change one of the settings that the controls show, and keep the others as shown."""
        shown = self.shown_params
        if shown[name] == value:
            return
        if shown | {name: value} == self.params:
            self.param.trigger("bend")
        self.set_params(shown | {name: value})

    def adopt_params(self, values: Mapping[str, Any]) -> None:
        """Move the controls to a model's parameters, as far as they can show them."""
        starting = starting_params(self.learner)
        self.set_params(
            {
                name: values[name]
                for name, setting in self.declared.items()
                if name in values
                and (setting.admits(values[name]) or values[name] == starting[name])
            }
        )

    def _forget_choices(self, *_: Any) -> None:
        self.param.update(row=None, pair="", cell="")

    def _make_way_for_why(self, *_: Any) -> None:
        if self.neighbor is not None:
            self.param.update(enlarged="", closed=[name for name in self.closed if name != "why"])
        elif self.enlarged == "why" and not self.shows("why"):
            self.enlarged = ""

    def _close_model(self, *_: Any) -> None:
        self._caveat, self._caveat_split = "", None
        self.param.update(opened=None, notices=[])

    def _close_tuned_model(self, *_: Any) -> None:
        """A tuned model belongs to its seed: another would hold out rows that it trained on."""
        if self.opened is not None and self.opened not in file_names:
            self._close_model()

    def _change_learner(self, event: param.parameterized.Event) -> None:
        params = starting_params(self.learner) | self.params_for_size()
        # r is kept, so that two learners are compared at the same size.
        if _has_rank(self.learner) and _has_rank(LEARNERS[event.old]):
            params[RANK.name] = self.params[RANK.name]
        self.params = params

    def params_for_size(self) -> dict[str, Any]:
        """The settings that start elsewhere than usual, as the data has many rows."""
        return {
            setting.name: setting.for_many_rows
            for setting in self.learner.settings
            if self._has_many_rows and isinstance(setting, Choice) and setting.for_many_rows
        }

    def _suit_size(self, *_: Any) -> None:
        own = self.own_data if self.dataset == OWN_DATA else None
        has_many_rows = own is not None and own.X.shape[0] > _MANY_ROWS
        if has_many_rows != self._has_many_rows:
            usual = {name: starting_params(self.learner)[name] for name in self.params_for_size()}
            self._has_many_rows = has_many_rows
            self.set_params(usual | self.params_for_size())

    def _tell_caveat(self, *_: Any) -> None:
        """Show the frame's caveat once, and withdraw it when it no longer holds."""
        if (frame := self.frame) is None:
            return
        caveat = frame.caveat()
        if caveat == self._caveat and frame.split is self._caveat_split:
            return
        if caveat and frame.is_untrained:
            return  # wait for iteration 1, since a notice about the new data would replace it
        self.withdraw(self._caveat)
        self._caveat, self._caveat_split = caveat, frame.split
        if caveat:
            self.notify(caveat)

    @property
    def notice(self) -> str:
        """All the notices, as the line that is shown."""
        return " ".join(self.notices)

    def notify(self, text: str, *, replace: bool = False) -> None:
        """Show a notice after the others or, with `replace`, in their place."""
        if replace:
            self.notices = [text]
        elif text not in self.notices:
            self.notices = [*self.notices, text]

    def withdraw(self, text: str) -> None:
        self.notices = [other for other in self.notices if other != text]

    def dismiss_notices(self) -> None:
        self.notices = []

    def when_data_arrives(self, callback: Callable[[], None]) -> None:
        """Call this once, after all the views have been given the first split."""
        self._waiting_for_data.append(callback)

    def announce_data(self) -> None:
        while self._waiting_for_data:
            self._waiting_for_data.pop(0)()

    def toggle_play(self) -> None:
        if self.running:
            self.playing = False
        else:
            self.param.trigger("play")

    def restart(self, playing: bool) -> None:
        self.param.trigger("reset")
        self.playing = playing

    def pin_of_run(self) -> Pin | None:
        return Pin.of(self.progress)

    def toggle_pin(self) -> None:
        self.pinned = None if self.pinned else self.pin_of_run()

    def toggle_slow(self) -> None:
        self.param.update(slow=not self.slow, playing=False, enlarged="")

    def layout(self) -> list[list[str]]:
        """The rows of the Train view, before any panel is opened or put away."""
        if self.slow:
            return parse_layout("transport/slow")
        explains = self.neighbor is not None
        if self.panels and explains and "why" not in self.panels:
            return parse_layout(f"{self.panels}/why")
        if self.panels:
            return parse_layout(self.panels)
        learner = self.frame.model if self.frame else self.learner
        middle = "why" if explains else ",".join(("errors", "objective", *learner.shows))
        return parse_layout(
            f"transport/headline/heatmap,heatmap,map/{middle}/retrieval,retrieval,correct"
        )

    def shown_rows(self) -> list[list[str]]:
        rows = self.layout()
        return rows if self.slow else rearranged(rows, self.extra, self.closed)

    def shows(self, panel: str) -> bool:
        return any(panel in row for row in self.shown_rows())

    def open_panel(self, name: str) -> None:
        """Show a panel, if it is not shown, and scroll it into view."""
        if not self.shows(name):
            self.param.update(slow=False, closed=[other for other in self.closed if other != name])
        if not self.shows(name):
            self.extra = [*self.extra, name]
        if self.enlarged != name:
            self.enlarged = ""
        self.sought = ""  # so that asking twice scrolls twice
        self.sought = name

    def close_panel(self, name: str) -> None:
        self.extra = [other for other in self.extra if other != name]
        if name == "why":
            self.neighbor = None
        if self.shows(name):
            self.closed = [*self.closed, name]
        if self.enlarged == name:
            self.enlarged = ""

    def use(self, dataset: Dataset) -> None:
        """Add the user's own data to the choices, and choose it."""
        others = {k: v for k, v in self.param.dataset.names.items() if v != OWN_DATA}
        self.param.dataset.objects = {f"Your data: {dataset.name}": OWN_DATA, **others}
        with param.parameterized.batch_call_watchers(self):
            self._drop_preset()
            self.param.update(own_data=dataset, dataset=OWN_DATA)

    def sort(self, unsorted: Unsorted) -> None:
        """Open the user's samples in Collection."""
        self.param.update(unsorted=unsorted, practice="", view="collection", playing=False)

    @staticmethod
    def method_of(learner: Learner) -> str:
        for name, kind in LEARNERS.items():
            if type(learner) is kind:
                return name
        raise ValueError(f"The dashboard cannot show a {type(learner).__name__}.")

    def show(self, learner: Learner) -> None:
        """Start a paused run at a fitted learner, with the controls at its parameters."""
        self.param.update(playing=False, method=self.method_of(learner))
        self.adopt_params(learner.get_params() | {RANK.name: learner.rank()})
        self.param.update(opened=learner, view="train")

    def offers(self, control: str) -> bool:
        needed = self.controls is None or control in self.controls
        is_hidden = control in self.hide or "controls" in self.hide
        return needed and not is_hidden

    def offers_any(self) -> bool:
        if self.view == "collection":  # which no control of a run bears on
            return False
        return any(map(self.offers, (*COMMON_CONTROLS, *self.params)))

    def keep_study(self, name: str, work: Any) -> None:
        self.study = self.study | {name: work}

    def keep_tuning(self, name: str, result: Any) -> None:
        self.tuning = (self.tuning or {}) | {name: (self.recipe().source, self.seed, result)}

    def kept_tuning(self, name: str) -> Any:
        """A result from `keep_tuning`, if it is for the data and the seed on screen."""
        source, seed, result = (self.tuning or {}).get(name, (None, None, None))
        if self.current is None or source != self.recipe().source or seed != self.seed:
            return None
        return result

    def recipe(self) -> Recipe:
        source: Any = self.own_data if self.dataset == OWN_DATA else self.dataset
        return Recipe(source, self.method, self.seed, self.params, self.opened)

    def next_query(self, hard: bool) -> None:
        """Go on to the next held-out sample, or the next hard one."""
        if (split := self.split) is None:
            return
        samples = split.hard_queries() if hard else np.arange(split.n_train, len(split.rows))
        following = np.searchsorted(samples, self.query_sample(), side="right")
        chosen = int(split.rows[samples[following % len(samples)]])
        self.param.update(query=chosen, outside_query=None)

    def query_sample(self) -> int:
        """The query's number in the split: the split's opening one until another is picked."""
        matches = (self.split.rows == self.query).nonzero()[0]
        return int(matches[0]) if len(matches) else self.split.opening_query
