"""The store: every setting with its bounds and help, and the run that is on screen."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import param

from histolearn.datasets import DATASETS, DEFAULT_DATASET, Dataset
from histolearn.learners import LEARNERS
from histolearn.learners.common.base import Learner
from histolearn.learners.common.settings import RANK, Choice, Number, Setting
from histolearn_app.state.layouts import parse_layout, rearranged
from histolearn_app.state.presets import preset_of
from histolearn_app.training.frame import RunState
from histolearn_app.training.origins import file_names
from histolearn_app.training.pin import Pin
from histolearn_app.training.recipe import Recipe, Stretch, restarting

OWN_DATA = "own"
FOR_ANY_NUMBERS = "dmkd"  # takes over where a learner needs counts and the data has none
_MANY_ROWS = 3000  # beyond this, settings start at what is quick
COMMON_CONTROLS = ("dataset", "method", "seed", "tune")
SPEEDS = {"1 / s": 1, "3 / s": 3, "10 / s": 10, "20 / s": 20, "Fastest": math.inf}


def _choice(objects: dict[str, Any], **options: Any) -> Any:
    return param.Selector(objects=objects, **options)


def _count(default: int | None, low: int, high: int | None, label: str, doc: str) -> Any:
    return param.Integer(default, bounds=(low, high), label=label, doc=doc)


def starting_params(learner: type[Learner]) -> dict[str, Any]:
    """Where each of a learner's controls starts."""
    defaults = learner().get_params()
    params = {setting.name: defaults[setting.name] for setting in learner.settings}
    for setting in learner.settings:
        if isinstance(setting, Number) and setting.start is not None:
            params[setting.name] = setting.start
    return params


def _has_rank(learner: type[Learner]) -> bool:
    return any(
        isinstance(setting, Number) and setting.name == RANK.name and setting.high is None
        for setting in learner.settings
    )


class Store(param.Parameterized):
    """Views read and write this, and nothing else."""

    view = _choice(
        {
            "Train": "train",
            "Lessons": "lessons",
            "Tune": "tune",
            "Compare": "compare",
            "Data": "data",
            "Predict": "predict",
            "Export": "export",
            "Papers": "papers",
        }
    )
    dataset = _choice(
        {entry.label: name for name, entry in DATASETS.items()},
        default=DEFAULT_DATASET,
        label="Data set",
    )
    method: Any = param.Selector(objects=["cdml"])
    seed = _count(0, 0, 2**31 - 1, "Seed", "Chooses which rows are held out.")
    params: Any = param.Dict({}, doc="A value for each setting that the learner declares.")

    playing = param.Boolean(True)
    speed = _choice(SPEEDS, default=20, doc="Iterations a second.")
    query = _count(None, 0, None, "Query", "The query's row in the data set.")
    show_change = param.Boolean(False, label="Change since start")
    group_columns = param.Boolean(True, label="Group merged bins")
    as_pictures = param.Boolean(True, label="As pictures")
    neighbor = _count(None, 0, None, "Neighbour", "The row whose distance to the query is shown.")
    row = _count(None, 0, None, "Row", "The chosen row of L.")
    pair = param.String(doc='Two class numbers, as "3,8"; empty for all classes.')
    cell = param.String(doc='A true and a predicted class number, as "3,8"; empty for none.')
    mark_changes = param.Boolean(False, label="Mark fixed and broken")
    slow = param.Boolean(False, doc="Whether one iteration is shown in slow motion.")
    phase = _count(1, 1, 4, "Phase", "The part of that iteration.")
    point = param.NumericTuple((0.34, 0.33, 0.33), doc="A histogram on the 3-bin triangle.")
    mix = param.NumericTuple((1, 0, 0, 0, 1, 0, 0, 0, 1), doc="A 3 × 3 L, row by row.")
    panels = param.String(doc="The layout, in the notation of layouts.py; empty for the usual one.")
    extra = param.List(doc="The panels that were opened on demand, beside the layout.")
    closed = param.List(doc="The panels of the layout that were put away.")
    enlarged = param.String(doc="The panel that fills the window; empty for none.")
    sought = param.String(doc="The panel that was last asked for, which is scrolled into view.")
    hide = param.List(doc="The names of the controls and bars that are not shown.")
    controls = param.Parameter(doc="The controls that the lesson needs; None is all.")
    lesson: Any = param.Selector(objects=[""], check_on_set=True)
    page = _count(1, 1, 1, "Page", "The lesson's page.")
    prediction = _count(0, 0, 0, "Prediction", "The choice that was tried, from 1; 0 for none.")
    projector = param.Boolean(False, doc="Large type.")
    theme = _choice({"Light": "light", "Dark": "dark"})
    before = param.Parameter((), doc="The earlier settings of a linked run, which it replays.")
    iteration = _count(0, 0, None, "Iteration", "Where a linked run opens.")
    pinned: Any = param.ClassSelector(class_=Pin, doc="A run to compare with.")
    left_run = param.Parameter(doc="A `Bookmark` of the run to give back after a lesson.")
    tuning: Any = param.Parameter(doc="Tune's finished results by name, kept over a reload.")
    play = param.Event(doc="Train on, also after the run has finished.")
    tune = param.Event()
    step = param.Event()
    reset = param.Event()
    replay = param.Event(doc="Train anew, through `before` and up to `iteration`.")
    bend = param.Event(doc="Go on from the frame on screen with `params`.")
    seek = param.Integer(0, doc="The iteration that the timeline was last dragged to.")

    own_data = param.ClassSelector(class_=Dataset)
    opened = param.Parameter(doc="A saved learner from which the run starts.")
    outside_query = param.Parameter(doc="A dropped query, which takes the place of `query`.")
    notice = param.String(doc="Something that the user should know, until it is dismissed.")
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
        self._told: tuple[str, Any] = "", None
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

    def course(self) -> tuple[tuple[Stretch, ...], int]:
        """The earlier settings of the run, and its iteration."""
        state = self.progress
        if state is None or state.frame is None or not state.recipe.same_run(self.recipe()):
            return self.before, self.iteration
        return state.stretches(), state.frame.iteration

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
        self._told = "", None
        self.param.update(opened=None, notice="")

    def _close_tuned_model(self, *_: Any) -> None:
        """It was trained on rows that another seed holds out, and on this seed's codebook."""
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
        """Add the frame's caveat to the notice once, and take it back when it no longer holds."""
        if (frame := self.frame) is None:
            return
        caveat = frame.caveat()
        # At iteration 0 the notice on a new split may still replace it.
        if (caveat, frame.split) == self._told or (caveat and frame.is_untrained):
            return
        others = self.notice.replace(self._told[0], "").strip()
        self._told, self.notice = (caveat, frame.split), f"{others} {caveat}".strip()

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
        return needed and not {control, "controls"} & set(self.hide)

    def offers_any(self) -> bool:
        return any(map(self.offers, (*COMMON_CONTROLS, *self.params)))

    def keep_tuning(self, name: str, result: Any) -> None:
        self.tuning = (self.tuning or {}) | {name: (self.recipe().source, self.seed, result)}

    def kept_tuning(self, name: str) -> Any:
        """A result from `keep_tuning`, if it is for the data and the seed on screen."""
        source, seed, result = (self.tuning or {}).get(name, (None, None, None))
        is_current = self.current is not None and (source, seed) == (
            self.recipe().source,
            self.seed,
        )
        return result if is_current else None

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
