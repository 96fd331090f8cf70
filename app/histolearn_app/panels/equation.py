"""The learner's objective, typeset, with each term's present value."""

import html
import math
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

import panel as pn

from histolearn.learners.common.base import Learner, Step
from histolearn.learners.common.formula import Formula, Part, Topic
from histolearn.learners.common.settings import RANK, Number
from histolearn_app.figures import style
from histolearn_app.figures.curves import TERM_LOOKS
from histolearn_app.figures.words import Span, hint, number, titled
from histolearn_app.panels.base import View, card, heading
from histolearn_app.state.lessons.prose import to_html
from histolearn_app.state.store import Store
from histolearn_app.training.frame import Frame
from histolearn_app.widgets.base import scope_of
from histolearn_app.widgets.equation import LiveEquation

# The panel that explains each topic, and what it shows.
EXPLAINERS: dict[Topic, tuple[str, str]] = {
    "objective": ("objective", "the objective by iteration"),
    "matrix": ("heatmap", "the learned matrix"),
    "neighbors": ("hits", "one sample’s hits and misses"),
    "losses": ("losses", "the loss over the margins"),
    "divergences": ("divergences", "the class divergences"),
    "map": ("map", "the map of the samples"),
}
_TOTAL = Part("objective", "f")
_DIGITS = 5


class Equation(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._title = heading("Equation")
        self._equation = LiveEquation(store.open_panel, scope=scope_of(store))
        self.follow(self._draw, "frame")

    def __panel__(self) -> pn.Column:
        return card("equation", self._title, self._equation)

    def _draw(self) -> None:
        frame = self.store.frame
        model, step = frame.model, frame.step
        formula, values = _terms_in(model.formula(), step)
        settings = _sliders_in_effect(model)
        self._title.spans = _title(frame, formula, values)
        unknown = ["–"] * (len(formula.terms) - len(values))
        self._equation.param.update(
            formula=_typeset(formula, settings, tuple(step.terms)),
            values=[*rounded_to_add_up(step.objective, values), *unknown],
            readings=[_setting_text(model, setting) for setting in settings],
        )


def _terms_in(declared: Formula, step: Step) -> tuple[Formula, list[float]]:
    """The formula to show and its terms' values, or neither if they do not sum to the objective."""
    if not step.terms:
        values = [step.objective] if len(declared.terms) == 1 else []
        return declared, values
    names_only = Formula(tuple(Part(name, "") for name in step.terms))
    for formula in declared, names_only:
        if formula.terms and all(term.name in step.terms for term in formula.terms):
            values = [step.terms[term.name] for term in formula.terms]
            slack = 1e-6 * sum(map(abs, values))
            if math.isclose(sum(values), step.objective, abs_tol=slack):
                return formula, values
    return Formula(), []


def _title(frame: Frame, formula: Formula, values: Sequence[float]) -> list[Span]:
    model = frame.model
    if not any(term.latex for term in formula.terms):
        return titled("Equation", f"{model.label} declares no formula for these values")
    what = f"{model.label}: what it minimises"
    if not values:
        return titled("Equation", f"{what}; this model keeps only the total")
    if model.estimates_objective(frame.split.n_train):
        return titled("Equation", f"{what}; the values are estimates")
    return [*titled("Equation", what), hint("; click a term to see it explained")]


def rounded_to_add_up(total: float, terms: Sequence[float]) -> list[str]:
    """The total and its terms to the same decimal place. The largest remainders round up."""
    numbers = [total, *terms]
    if not all(map(math.isfinite, numbers)):
        return [number(value) for value in numbers]
    largest = max(map(abs, numbers)) or 1
    places = _DIGITS - 1 - math.floor(math.log10(largest))
    scaled = [value * 10.0**places for value in terms]
    # Count in units of the last decimal place, so that the sum is exact.
    total_units = round(total * 10.0**places)
    units = [math.floor(value) for value in scaled]
    shortfall = max(0, total_units - sum(units))
    by_remainder = sorted(range(len(units)), key=lambda i: units[i] - scaled[i])
    for i in by_remainder[:shortfall]:
        units[i] += 1
    form = ",f" if -3 <= places <= 8 else "e"
    decimals = (Decimal(count).scaleb(-places) for count in (total_units, *units))
    texts = (format(value, form) if value else "0" for value in decimals)
    return [text.replace("-", "−") for text in texts]


def _sliders_in_effect(model: Learner) -> tuple[Number, ...]:
    params = {setting.name: getattr(model, setting.name) for setting in model.settings}
    return tuple(
        setting
        for setting in model.settings
        if isinstance(setting, Number) and not setting.why_idle(params)
    )


def _setting_text(model: Learner, setting: Number) -> str:
    value = model.rank() if setting.name == RANK.name else model.value_of(setting.name)
    return setting.phrase(float(f"{value:.4g}") if isinstance(value, float) else value)


@lru_cache(maxsize=64)
def _typeset(
    formula: Formula, settings: tuple[Number, ...], curves: tuple[str, ...]
) -> dict[str, Any]:
    """What the widget shows. A term has the colour of its curve among the objective's `curves`."""
    colors = {name: color for name, (color, _) in zip(curves, TERM_LOOKS, strict=False)}
    terms = [_typeset_part(_TOTAL, r"\displaystyle ") | {"sign": "", "color": style.BLUE}]
    for term in formula.terms:
        if len(terms) == 1:  # the first after the total
            sign = "="
        elif term.latex.startswith("-"):
            sign = ""
        else:
            sign = "+"
        color = colors.get(term.name, "")
        terms.append(_typeset_part(term, r"\displaystyle ") | {"sign": sign, "color": color})
    return {
        "terms": terms,
        "definitions": [_typeset_part(part) for part in formula.where],
        "settings": [
            {"name": setting.name, "symbol": setting.symbol, "label": setting.label}
            for setting in settings
        ],
    }


def _typeset_part(part: Part, prefix: str = "") -> dict[str, Any]:
    panel, subject = EXPLAINERS[part.topic]
    return {
        "name": part.name,
        "mathml": _mathml(prefix + part.latex.strip()) if part.latex else "…",
        "settings": list(part.settings),
        "panel": panel,
        "tip": f"{part.name[:1].upper()}{part.name[1:]}. Click for {subject}.",
    }


def _mathml(latex: str) -> str:
    try:
        return to_html(f"${latex}$", inline=True)
    except ValueError as fault:  # bad LaTeX from a third-party learner must not stop the redraw
        return html.escape(str(fault))
