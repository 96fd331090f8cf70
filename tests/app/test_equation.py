"""The live equation: its formulas give the learners' values, and its values add up."""

import json
import re
from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from histolearn.learners import CDML, LEARNERS, Step
from histolearn.learners.common.formula import Formula, Part
from histolearn.learners.common.settings import Number
from histolearn_app.panels.equation import EXPLAINERS, Equation, rounded_to_add_up
from histolearn_app.state.layouts import PANELS
from histolearn_app.state.store import Store
from tests.app.conftest import finish
from tests.app.outsider import Outsider

CODES = np.arange(24) % 3
X = np.random.default_rng(0).dirichlet(np.ones(5), 24) + 0.2 * np.eye(5)[CODES]


def read(text):
    return Decimal(text.replace("−", "-").replace(",", ""))


def shown(model, step=None):
    """The caption and the widget, at the learner's last step."""
    *_, last = model.steps(X, CODES)
    store = Store()
    frame = SimpleNamespace(model=model, step=step or last, split=SimpleNamespace(n_train=len(X)))
    panel = Equation(store)
    panel.store = SimpleNamespace(frame=frame)
    panel._draw()
    return "".join(text for text, _, _ in panel._title.spans[1:]), panel._equation


def mathml(widget):
    parts = widget.formula["terms"] + widget.formula["definitions"]
    return "".join(part["mathml"] for part in parts)


@pytest.mark.parametrize("name", LEARNERS)
def test_each_learner_shows_terms_that_add_up_and_a_symbol_for_each_slider(name):
    model = LEARNERS[name](n_components=2)
    if model.iterates:
        model.set_params(max_iter=2)
    caption, widget = shown(model)
    total, *terms = map(read, widget.values)
    ending = "the values are estimates" if name == "weakcdml" else "click"  # it draws its triplets
    assert f"minimises; {ending}" in caption
    assert terms and sum(terms) == total
    assert float(total) == pytest.approx(model.objective_, rel=1e-4)
    assert "cannot be" not in mathml(widget) and "\\" not in mathml(widget)
    json.dumps(widget.formula)
    parts = widget.formula["terms"] + widget.formula["definitions"]
    governing = {setting for part in parts for setting in part["settings"]}
    assert governing == {setting["name"] for setting in widget.formula["settings"]}
    symbols = {s.symbol: s.name for s in model.settings if isinstance(s, Number)}
    for part in parts:
        letters = set(re.findall("<mi>(.)</mi>", part["mathml"])) & set(symbols)
        assert {symbols[letter] for letter in letters} <= set(part["settings"])
    assert all(f"<mi>{s['symbol']}</mi>" in mathml(widget) for s in widget.formula["settings"])
    assert {part["panel"] for part in parts} & {"losses", "divergences"} <= set(model.shows)


def test_the_formula_follows_the_loss_and_the_penalty():
    _, usual = shown(CDML(max_iter=1))
    _, other = shown(CDML(max_iter=1, loss="hinge", penalty="frobenius"))
    for piece in "<mi>β</mi>", "<mn>2</mn><mo>,</mo><mn>1</mn>":
        assert piece in mathml(usual) and piece not in mathml(other)
    assert "<mi>m</mi>" in mathml(other) and "<mtext>F</mtext>" in mathml(other)
    assert usual.readings == ["μ = 0.5", "β = 50", "λ = 0", "k = 3", "r = 5"]
    assert other.readings[-1] == "m = 0.05"


@pytest.mark.parametrize("params", [{"search": "cached"}, {"batch_size": 8}])
def test_estimates_are_called_so(params):
    assert "estimates" in shown(CDML(max_iter=1, **params))[0]


def test_a_saved_model_shows_only_its_total():
    caption, widget = shown(CDML(max_iter=1), Step(0, 2.5, np.eye(5), {}))
    assert "only the total" in caption and widget.values == ["2.5000", "–", "–", "–"]


@pytest.mark.parametrize(
    ("terms", "values"),
    [({}, []), ({"a": 1.0, "b": 2.0}, ["1.0000", "2.0000"]), ({"a": 1.0, "b": 7.0}, [])],
)
def test_a_learner_that_declares_nothing_shows_only_what_adds_up(terms, values):
    caption, widget = shown(Outsider(), Step(0, 3.0, np.eye(5), terms))
    assert "Outsider declares no formula" in caption
    assert widget.values == ["3.0000", *values]


def test_faulty_latex_is_named_as_text():
    class Slipped(Outsider):
        def formula(self):
            return Formula((Part("gap", r"<b>\frac{1"),))

    text = mathml(shown(Slipped())[1])
    assert "Check its braces" in text and "<b>" not in text


@seed(0)
@given(
    st.lists(st.floats(-1e3, 1e3).map(lambda x: round(x, 7)), min_size=1, max_size=4),
    st.integers(-12, 9),
)
def test_rounded_terms_add_up_and_stay_within_a_last_digit(terms, power):
    terms = [term * 10.0**power for term in terms]
    total, *rounded = map(read, rounded_to_add_up(sum(terms), terms))
    assert sum(rounded) == total
    digit = 1e-4 * max(map(abs, [sum(terms), *terms]))
    assert [float(value) for value in rounded] == pytest.approx(terms, abs=1.001 * digit, rel=0)


def test_it_follows_a_scrub_without_typesetting_again_and_opens_panels(session):
    store = session.store
    widget = Equation(store)._equation
    session.start()
    finish(session)
    typeset = []
    widget.param.watch(typeset.append, "formula")
    store.seek = 1
    point = finish(session).history[1]
    expected = [point.objective, *point.terms.values()]
    values = [float(read(value)) for value in widget.values]
    assert values == pytest.approx(expected, abs=1e-4 * point.objective)
    assert not typeset
    widget._handle_msg({"panel": "no such"})
    widget._handle_msg({"panel": "hits"})
    assert store.extra == ["hits"]
    assert {panel for panel, _ in EXPLAINERS.values()} <= set(PANELS)
