"""The choices and sliders."""

from functools import partial
from numbers import Real
from typing import Any

import panel as pn
import param

from histolearn.learners import LEARNERS
from histolearn.learners.common.base import Learner
from histolearn.learners.common.settings import Choice, Number
from histolearn_app.figures.words import span
from histolearn_app.pages.photographs import DatasetOffer
from histolearn_app.panels.base import View
from histolearn_app.state.linked import key_of
from histolearn_app.state.settings import apply_leniently
from histolearn_app.state.stops import stops_of
from histolearn_app.state.store import OWN_DATA, Store, starting_params
from histolearn_app.widgets.base import scope_of
from histolearn_app.widgets.phone import HIDDEN, restyle_on_phone
from histolearn_app.widgets.plain import Select, button, grid, styled, wrapping_grid
from histolearn_app.widgets.slider import Slider
from histolearn_app.widgets.text import Text

_VIEWS_OF_A_LEARNER = ("train", "tune", "lessons")


class Controls(View):
    """Makes a control for each setting that the chosen learner declares."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._about, self._barred = Text(), Text(visible=False)
        self._fields = {
            "dataset": self._chooser("dataset"),
            "method": self._chooser("method"),
            "seed": self._seed_box(),
        }
        self._tune = button("Auto-tune", self._auto_tune, sizing_mode="stretch_width")
        self._learner: type[Learner] | None = None
        self._sliders: dict[Number, Slider] = {}
        self._menus: dict[Choice, Select] = {}
        self._menu_grid, self._column = wrapping_grid(least_rem=6.5), grid(gap="12px")
        self._top = [
            grid(self._fields["dataset"], self._about, DatasetOffer(store), gap="4px"),
            grid(self._fields["method"], self._barred, gap="4px"),
        ]
        # On a phone the controls lie under the panels, in two columns and with few words.
        restyle_on_phone(
            self._column, "grid-template-columns: repeat(2, minmax(0, 1fr))", "gap: 4px 16px"
        )
        for group in (*self._top, self._menu_grid):
            restyle_on_phone(group, "display: contents")
        for text in self._about, self._barred:
            restyle_on_phone(text, HIDDEN)
        store.param.watch(
            self._show_settings, ["view", "hide", "controls", "method", "params", "split"]
        )
        self._params: dict[str, Any] = {}  # as the controls show them
        store.param.watch(self._follow_timeline, "progress")
        self._show_settings()
        self.follow(self._show_data, "split")
        self.follow(self._show_automatic, "frame")

    def __panel__(self) -> pn.Column:
        return self._column

    def _chooser(self, name: str) -> Select:
        """A menu for the data set or the method, which also applies the settings that suit them."""
        store, setting = self.store, self.store.param[name]
        menu = Select(label=setting.label, **styled(sizing_mode="stretch_width"))

        def show(*_: Any) -> None:
            menu.param.update(options=dict(setting.names), value=getattr(store, name))

        show()
        menu.param.watch(lambda event: store.choose(name, event.new), "value")
        store.param.watch(show, [name, "own_data"])
        return menu

    def _seed_box(self) -> pn.widgets.IntInput:
        """Checked here, as a box with bounds of its own keeps showing what it has refused."""
        store = self.store
        box = pn.widgets.IntInput(
            label="Seed", value=store.seed, **styled(sizing_mode="stretch_width")
        )

        def take(event: param.parameterized.Event) -> None:
            for fault in apply_leniently(store, {"seed": event.new}):
                store.notify(f"The {fault} It stays at {store.seed}.", replace=True)
                box.value = store.seed

        box.param.watch(take, "value")
        store.param.watch(lambda _: setattr(box, "value", store.seed), "seed")
        return box

    def _auto_tune(self) -> None:
        self.store.view = "tune"
        self.store.param.trigger("tune")

    def _build(self) -> None:
        self._learner = learner = self.store.learner
        self._starting = starting_params(learner)
        self._sliders, self._menus = {}, {}
        for setting in learner.settings:
            if isinstance(setting, Number):
                self._sliders[setting] = Slider(
                    partial(self._move, setting),
                    [],
                    symbol=setting.symbol,
                    label=setting.label,
                    setting=setting.name,
                    scope=scope_of(self.store),
                )
            else:
                self._menus[setting] = self._menu(setting)

    def _menu(self, setting: Choice) -> Select:
        menu = Select(
            label=setting.label,
            options=dict(setting.options),
            value=self.store.shown_params[setting.name],
            **styled(sizing_mode="stretch_width"),
        )
        menu.param.watch(lambda event: self._set(setting, event.new), "value")
        return menu

    def _move(self, setting: Number, stop: float | None) -> None:
        self._set(setting, self._starting.get(setting.name) if stop is None else stop)

    def _set(self, setting: Number | Choice, value: Any) -> None:
        # A move can still be on its way when the learner changes.
        if setting in self.store.learner.settings:
            self.store.move_control(setting.name, value)

    def _follow_timeline(self, *_: Any) -> None:
        if self.store.shown_params != self._params:
            self._show_settings()

    def _show_settings(self, *_: Any) -> None:
        store = self.store
        self._params = store.shown_params
        is_new = store.learner is not self._learner
        if is_new:
            self._build()
        of_learner = store.view in _VIEWS_OF_A_LEARNER
        for setting, slider in self._sliders.items():
            self._show_slider(setting, slider)
            slider.visible = of_learner and store.offers(key_of(setting))
        for choice, menu in self._menus.items():
            menu.value = self._params[choice.name]
            menu.visible = of_learner and store.offers(key_of(choice))
        self._fields["dataset"].visible = store.offers("dataset")
        self._fields["seed"].visible = store.offers("seed")
        self._fields["method"].visible = of_learner and store.offers("method")
        tunable = store.learner.distance == "chi2"
        self._tune.visible = of_learner and tunable and store.offers("tune")
        self._show_automatic()
        if is_new:
            self._menu_grid.objects = [*self._menus.values(), self._fields["seed"]]
            sliders = self._sliders.values()
            self._column.objects = [*self._top, *sliders, self._menu_grid, self._tune]

    def _show_slider(self, setting: Number, slider: Slider) -> None:
        store = self.store
        value = self._params[setting.name] if self._is_number(setting) else None
        bins = int(value or setting.low) if store.split is None else store.split.most_components
        if setting.high is None and value is not None:
            value = min(value, bins)
        stops: list[float | None] = [*stops_of(setting, max(1, bins))]
        if not isinstance(self._starting[setting.name], Real):
            stops.insert(0, None)
        reason = setting.why_idle(self._params)
        slider.param.update(
            stops=stops, value=value, disabled=bool(reason), help=reason or setting.help
        )

    def _is_number(self, setting: Number) -> bool:
        return isinstance(self._params[setting.name], Real)

    def _show_data(self) -> None:
        split = self.store.split
        rows, columns = split.X.shape
        unit = "bins" if split.plain == "chi2" else "features"
        size = f"{rows:,} samples, {columns:,} {unit}, {len(split.classes)} classes."
        if split.dataset.groups is not None:
            size += " Each group is kept together: it trains, or it is held out."
        if split.most_components < columns:
            size += f" Here r stops at {split.most_components:,}; histolearn fit can go higher."
        # A file's description is only its size.
        about = "" if self.store.dataset == OWN_DATA else split.dataset.description
        self._about.spans = [span(f"{about} {size}".strip(), "aside")]
        barred = [name for name, learner in LEARNERS.items() if not split.suits(learner)]
        self._fields["method"].param.update(disabled_options=barred)
        names = "; ".join(LEARNERS[name].label for name in barred)
        reason = f"Off, as they need counts and this set has negative values: {names}."
        self._barred.param.update(spans=[span(reason, "aside")], visible=bool(barred))

    def _show_automatic(self) -> None:
        frame = self.store.frame
        for setting, slider in self._sliders.items():
            readout = "" if self._is_number(setting) else "auto"
            if readout and frame is not None and type(frame.model) is self._learner:
                chosen = frame.model.value_of(setting.name)
                if isinstance(chosen, Real):
                    readout = f"auto ({chosen:.2g})" if chosen < 10 else f"auto ({chosen:.0f})"
            slider.readout = readout
