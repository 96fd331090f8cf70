"""What someone sees who changes nothing."""

from urllib.parse import parse_qsl

import pytest
from scipy.stats import binomtest

from histolearn_app import explore
from histolearn_app.state.lessons.files import read_lesson
from histolearn_app.state.links import LinkWriter
from histolearn_app.state.presets import preset_of
from histolearn_app.training.split import shared_split
from tests.app.test_links import opened

PAGE = (
    'title = "t"\nsettings = {{ dataset = "dslr" }}\n[[page]]\ntext = "a"\n[[page]]\ntext = "b"\n{}'
)


def opening_run(seed):
    store, split = opened(f"seed={seed}"), shared_split("digit-words", seed)
    *_, reading = split.measure(store.recipe().learner(split))
    fixed, broken = map(len, split.changes(reading))
    return split, reading, binomtest(fixed, fixed + broken).pvalue if fixed > broken else 1


@pytest.mark.slow
def test_the_opening_run_is_a_clear_win_and_its_query_improves():
    split, reading, p = opening_run(0)
    assert p < 0.001
    query = split.opening_query
    plain, learned = (
        (split.codes[split.neighbors(query, found)] == split.codes[query]).sum()
        for found in (split.baselines["chi2"], reading)
    )
    assert plain <= 4 and learned >= 7


@pytest.mark.slow
def test_it_wins_beyond_the_noise_on_most_seeds():
    assert sum(opening_run(seed)[2] < 0.05 for seed in range(10)) >= 8


@pytest.mark.parametrize(
    ("query", "rank"),
    [
        ("dataset=dslr", 800),
        ("dataset=dslr&seed=3&view=tune", 800),
        ("dataset=dslr&mu=7", 800),  # refused, and so not given
        ("dataset=dslr&pooling=0.5", 800),  # another learner's
        ("dataset=dslr&mu=0.5", 20),
        ("dataset=dslr&before=5:mu=0.2", 20),
        ("dataset=dslr&method=lmnn", 20),
    ],
)
def test_a_sets_own_settings_apply_unless_a_learners_setting_is_given(query, rank):
    store = opened(query)
    assert store.params["n_components"] == rank
    assert opened(LinkWriter(store).query()).params == store.params


def test_the_bare_address_stays_bare_until_a_slider_moves():
    store = opened("")
    assert store.params.items() >= preset_of("digit-words", "cdml").items()
    assert LinkWriter(store).query() == ""
    store.set_params({"beta": 100})
    link = LinkWriter(store).query()
    assert dict(parse_qsl(link)).keys() == {"beta", *store.preset}
    assert opened(link).params == store.params


def test_the_run_after_a_linked_lesson_is_the_opening_one():
    store = opened("lesson=pull-push")
    store.lesson = ""
    assert store.params == opened("").params


@pytest.mark.slow
def test_explore_applies_a_sets_own_settings():
    assert explore(dataset="dslr")._store.params["n_components"] == 800
    assert explore(dataset="dslr", mu=0.5)._store.params["n_components"] == 20


@pytest.mark.parametrize(("last_line", "rank"), [("", 800), ("settings = { mu = 0.3 }", 20)])
def test_a_lesson_gets_a_sets_own_settings_if_it_gives_none(tmp_path, last_line, rank):
    path = tmp_path / "lesson.toml"
    path.write_text(PAGE.format(last_line))
    assert [page.before.settings["n_components"] for page in read_lesson(path).pages] == [rank] * 2
