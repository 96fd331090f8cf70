"""A program that was written against a release keeps working, and what it saved still opens."""

import json
import pickle
from pathlib import Path

import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

from histolearn import load, load_classifier
from histolearn.evaluation import compare
from tests.io.keep_models import ROWS, y
from tests.released import surface
from tests.released.record import SAMPLES, answers_of, output_of, run_of_link, runs_of_lesson

pytestmark = [
    pytest.mark.filterwarnings("ignore::histolearn.CollapseWarning"),
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning"),
]

RECORDS = Path(__file__).parent
OFFERS = {path.parent.name: json.loads(path.read_text()) for path in RECORDS.glob("*/offer.json")}
BY_POSITION = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
# Defaults that have changed, each with its upgrade step in the changelog.
CHANGED = {("search", "KEYWORD_ONLY", "'exact'"): ["search", "KEYWORD_ONLY", "'auto'"]}


def recorded(part):
    """Each release with each key of one part of its record."""
    return [(release, key) for release in sorted(OFFERS) for key in OFFERS[release].get(part, ())]


@pytest.fixture(scope="module")
def names():
    return surface.public_names()


def breaks(then, now):
    """The ways in which a call that suited the parameters `then` could fail `now`."""
    # Keywords may be spelled out in place of **, and the manual's examples then test them.
    spells_out = any(kind == "KEYWORD_ONLY" for _, kind, _ in now)
    kept = [old for old in then if not (old[1] == "VAR_KEYWORD" and spells_out)]
    as_required = [[name, kind, None] for name, kind, _ in now]  # gaining a default breaks no call
    found = [f"{old[0]} is gone or changed" for old in kept if old not in [*now, *as_required]]
    positions = [[name for name, kind, _ in side if kind in BY_POSITION] for side in (then, now)]
    if positions[0] != positions[1]:
        found.append("the positional parameters differ; a new one is keyword-only")
    added = [new for new in now if new not in then and new[1] == "KEYWORD_ONLY"]
    return found + [f"{name} has no default" for name, _, default in added if default is None]


def test_a_break_is_seen():
    then = surface.parameters(lambda a, b=1: None)
    assert not breaks(then, surface.parameters(lambda a, b=1, *, c=2: None))
    for changed in (lambda a: None, lambda a, b=2: None, lambda a, c=0, b=1: None):
        assert breaks(then, surface.parameters(changed))
    assert breaks(then, surface.parameters(lambda a, b=1, *, c: None))


@pytest.mark.parametrize(("release", "name"), recorded("names"))
def test_a_public_name_takes_the_same_calls(release, name, names):
    ((aspect, then),) = OFFERS[release]["names"][name].items()
    now = names[name][aspect]
    if aspect == "calls":
        then = {call: [CHANGED.get(tuple(old), old) for old in then[call]] for call in then}
        assert {call: breaks(then[call], now[call]) for call in then} == {c: [] for c in then}
    elif aspect == "value":
        assert now == then
    else:
        assert set(then) <= set(now)


@pytest.mark.parametrize(("release", "command"), recorded("flags"))
def test_a_command_keeps_its_flags(release, command):
    assert set(OFFERS[release]["flags"][command]) <= set(surface.flags(command))


def test_the_report_of_fit_keeps_its_keys_and_their_types(tmp_path):
    now = surface.fit_report_types(tmp_path)
    for offer in OFFERS.values():
        assert offer["fit report"].items() <= now.items()


def test_the_table_of_compare_keeps_its_columns():
    table = compare(ROWS, y, ["chi2", "euclidean"], 2)
    assert set(table.index) == {"χ²", "Euclidean"}
    assert set(table.columns) >= {
        *("error", "error_std", "mean_average_precision", "fit_time", "search_time"),
        *("splits", "verdict", "p_value", "note", "errors", "retrieval"),
    }


def opened(path):
    return pickle.loads(path.read_bytes()) if path.suffix == ".pickle" else load(path)


SAVED = sorted([*RECORDS.glob("*/*.pickle"), *RECORDS.glob("*/*.histolearn")])


@pytest.mark.slow
@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_saved_model_gives_its_output_and_can_be_fitted_again(path):
    model, expected = opened(path), OFFERS[path.parent.name]["outputs"][path.stem]
    kind = expected["input"]
    assert_allclose(output_of(model, kind), expected["output"], 1e-4, 1e-5)
    assert repr(clone(model)) == repr(model)
    assert len(output_of(model.fit(SAMPLES[kind], y), kind)) == len(expected["output"])


@pytest.mark.parametrize("release", sorted(OFFERS))
@pytest.mark.parametrize("suffix", [".pickle", ".histolearn"])
def test_a_saved_stream_goes_on(release, suffix):
    model = opened(RECORDS / release / f"cdml-stream{suffix}")
    before = model.n_iter_
    assert model.partial_fit(ROWS, y).n_iter_ > before


@pytest.mark.parametrize(("release", "name"), recorded("answers"))
def test_a_saved_classifier_says_the_same_of_new_samples(release, name):
    path, then = RECORDS / release / name, OFFERS[release]["answers"][name]
    classifier = opened(path) if path.suffix == ".pickle" else load_classifier(path)
    now = answers_of(classifier, then["input"])
    assert (now["labels"], now["neighbors"]) == (then["labels"], then["neighbors"])
    assert_allclose(now["distances"], then["distances"], 1e-3, 1e-5)
    assert_allclose(now["probabilities"], then["probabilities"], 1e-3, 1e-4)


@pytest.mark.parametrize(("release", "query"), recorded("links"))
def test_a_saved_link_keeps_its_run(release, query):
    then, now = OFFERS[release]["links"][query], run_of_link(query)
    assert now == then


@pytest.mark.parametrize("path", sorted(RECORDS.glob("*/lesson.toml")), ids=lambda p: p.parent.name)
def test_a_saved_lesson_keeps_its_runs(path):
    for then, now in zip(OFFERS[path.parent.name]["lesson"], runs_of_lesson(path), strict=True):
        assert then.items() <= now.items()
