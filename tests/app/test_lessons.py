"""Each lesson is taken as a student would, and its claims are checked against what is drawn."""

import math
import re
from urllib.parse import parse_qsl

import numpy as np
import pytest

from histolearn.explain.triangle import from_plane
from histolearn_app.figures.scene import Area, Boxes, Image, Line, Note, Points, Ring, Scene
from histolearn_app.hosts.dashboard import Dashboard
from histolearn_app.pages.train.board import build_panel
from histolearn_app.state.layouts import parse_layout
from histolearn_app.state.lessons.files import FOLDER_VARIABLE, find_lessons
from histolearn_app.state.linked import control_names
from histolearn_app.state.links import LinkWriter
from histolearn_app.state.settings import apply_settings
from histolearn_app.state.store import Store
from histolearn_app.training.run import Run
from histolearn_app.widgets.diagram import Diagram
from histolearn_app.widgets.lesson_card import LessonCard
from histolearn_app.widgets.plot import Plot
from histolearn_app.widgets.strip import Strip
from histolearn_app.widgets.text import Text
from tests.app.conftest import finish, trainers

LESSONS, FAULTS = find_lessons()
PAGES = [
    (name, n + 1)
    for name, lesson in LESSONS.items()
    for n in range(len(lesson.pages))
    if not lesson.needs_server  # its claims are checked in test_collection.py
]
_runs, _scenes = {}, {}


@pytest.fixture
def scenes_kept(monkeypatch):
    """A plot holds its scene only as JSON."""
    to_json = Scene.to_json

    def keep(scene, **how):
        _scenes[text := to_json(scene, **how)] = scene
        return text

    monkeypatch.setattr(Scene, "to_json", keep)
    yield
    _scenes.clear()


class Screen:
    """The page's panels, and no others, once training has finished."""

    def __init__(self, stage, pinned=None):
        self.store = store = Store()
        apply_settings(store, stage.settings)
        key = repr(store.recipe()), store.playing
        if key not in _runs:
            run = Run(store.recipe())
            while store.playing and not run.finished:
                run.advance()
            _runs[key] = run.progress()
        state = _runs[key]
        store.param.update(split=state.frame.split, frame=state.frame, progress=state)
        store.pinned = pinned
        names = {name for row in parse_layout(store.panels) for name in row}
        self.panels = {name: build_panel(name, store).__panel__() for name in names}

    def text(self, panel):
        texts = self.panels[panel].select(Text)
        return " ".join(part[0] for text in texts for part in text.spans)

    def drawn(self, panel):
        return self.panels[panel].select(Diagram)[0].content

    def numbers(self, panel, pattern):
        return [float(found) for found in re.findall(pattern, self.text(panel))]

    def layers(self, panel, kind, plot=0):
        scene = _scenes[self.panels[panel].select(Plot)[plot].scene]
        return [layer for layer in scene.layers if isinstance(layer, kind)]

    def notes(self, panel, pattern):
        found = (re.match(pattern, note.text) for note in self.layers(panel, Note))
        return [match.groups() for match in found if match]

    def curve(self, panel, name):
        return np.array(next(line.y for line in self.layers(panel, Line) if line.name == name))

    @property
    def plain(self):
        return self.numbers("headline", r"([\d.]+) %")[0]

    @property
    def error(self):
        return self.numbers("headline", r"([\d.]+) %")[1]

    @property
    def below_zero(self):
        return self.numbers("losses", r"([\d.]+) % of margins below 0")[0]

    def share_of_margins(self, low, high):
        """Of the grey bars' area, the part that lies between two margins."""
        bars = self.layers("losses", Boxes)[0].edges()
        middles = (bars["left"] + bars["right"]) / 2
        return bars["high"][(low < middles) & (middles < high)].sum() / bars["high"].sum()

    def rings(self):
        """The width and height of the innermost Euclidean ring, and of the χ² one."""
        sides = (self.layers("triangle", Area, plot) for plot in (0, 1))
        return [np.min([np.ptp(ring.outline, axis=0) for ring in side], axis=0) for side in sides]

    def cells(self):
        return self.layers("heatmap", Image)[0].cells

    def places(self):
        training, held_out = self.layers("map", Points)[:2]
        xy, groups = np.vstack([training.xy, held_out.xy]), np.r_[training.groups, held_out.groups]
        return Points(xy, groups, held_out.looks)


def flatness(outline):
    spreads = np.linalg.svd(outline - outline.mean(axis=0), compute_uv=False)
    return spreads[1] / spreads[0]


def the_short_bar_tells(a, b):
    assert "really" not in a.drawn("nearest"), "the answer is given away"
    assert "new: really sport" in b.drawn("nearest")


def euclidean_votes_wrongly(a, b):
    assert "votes" not in a.drawn("nearest")
    assert "Euclidean distance: 2 for cooking, 1 for sport. Wrong." in b.text("nearest")


def chi2_votes_rightly(_, b):
    assert "χ²: 3 for sport. Right." in b.text("nearest")


def right_digits_come_near(_, b):
    plain, learned = (
        sum(tile[2] == "right" for tile in row[-1])
        for row in b.panels["retrieval"].select(Strip)[0].rows
    )
    assert learned > plain


def training_rows_flatter(_, b):
    assert (b.store.split.n_train, b.store.split.n_test) == (799, 201)
    assert b.curve("errors", "training")[-1] < b.error < b.plain


def beside_a_friend(screen):
    xy, groups = screen.places().xy, screen.places().groups
    gaps = np.linalg.norm(xy[:, None] - xy, axis=2) + np.diag([np.inf] * len(xy))
    return np.mean(groups[gaps.argmin(axis=1)] == groups)


def classes_gather(a, b):
    assert beside_a_friend(a) + 0.1 < beside_a_friend(b) < 0.95


def only_chi2_flattens(a, b):
    def roundness(screen, plot):
        """The innermost ring's least radius over its largest, but for where an edge cuts it."""
        ring = screen.layers("triangle", Area, plot)[0].outline
        inside = np.array([place for place in ring if from_plane(place).min() > 1e-6])
        radii = np.linalg.norm(inside - screen.layers("triangle", Points, plot)[0].xy, axis=1)
        return radii.min() / radii.max()

    assert min(roundness(a, 0), roundness(b, 0)) > 0.95
    assert roundness(a, 1) > 0.8 > 0.5 > roundness(b, 1)
    assert not re.search("empty|everywhere", a.text("triangle")), "the answer is given away"


def the_rings_shrink(_, b):
    centre = Screen(LESSONS["why-chi2"].pages[0].before)
    assert np.all(b.rings()[1] < 0.7 * centre.rings()[1])


def merging_noise_helps(a, b):
    before, after = b.numbers("mixer", r"([\d.]+) %")
    assert a.numbers("mixer", r"([\d.]+) %") == [before, before]
    assert after < before / 3
    assert flatness(b.layers("mixer", Area, plot=1)[0].outline) < 1e-9


def merging_signal_hurts(_, b):
    before, after = b.numbers("mixer", r"([\d.]+) %")
    assert after > 2 * before
    assert flatness(b.layers("mixer", Area, plot=1)[0].outline) < 1e-9


def margins_turn_positive(a, b):
    def negative(screen):
        return screen.numbers("hits", r"(\d+) of 49 margins")[0]

    assert "(training)" in a.text("hits")
    assert negative(a) > 49 / 2 and negative(b) == 0
    others = []
    for _ in range(3):
        b.store.next_query(hard=True)
        assert "held out" in b.text("hits")
        others.append(negative(b))
    assert any(others)


def one_neighbour_overfits(a, b):
    assert b.curve("errors", "training")[-1] < a.curve("errors", "training")[-1] + 2
    assert b.error > 1.5 * a.error
    assert b.below_zero == 0 and b.share_of_margins(-1, 0) < 0.005


def margins_hug_the_hinge(a, b):
    heights = b.layers("losses", Boxes)[0].edges()["high"]
    assert b.share_of_margins(0, 0.005) == heights.max() / heights.sum() > 0.8
    assert a.error < a.plain < b.error


def the_margin_is_out_of_reach(a, b):
    assert b.layers("losses", Boxes)[0].edges()["right"].max() > 0.2
    assert b.share_of_margins(0.2, 1) < 0.02
    assert b.below_zero > a.below_zero


def a_sharp_loss_shrinks_margins(a, b):
    assert a.share_of_margins(0, 0.02) < 0.2 < 0.8 < b.share_of_margins(0, 0.02)
    assert b.below_zero <= 1
    assert abs(b.error - a.error) <= 2


def pull_collapses(a, b):
    assert np.abs(b.places().xy).max() < 0.1 * np.abs(a.places().xy).max()
    assert b.curve("objective", "total")[-1] < 0.01 * b.curve("objective", "pinned")[-1]
    assert b.error > 3 * b.plain
    assert "collapse" in b.text("headline") and "collapse" not in a.text("headline")


def push_alone_works(_, b):
    assert b.error < b.plain and "within the noise" not in b.text("headline")
    assert b.below_zero == 0


def ten_bins_win(a, b):
    assert (a.cells().shape, b.cells().shape) == ((20, 256), (10, 256))
    assert np.all(np.diff(b.cells().argmax(axis=0)) >= 0), "a staircase"
    assert b.error < b.plain
    assert "within the noise" in b.text("headline")


def three_bins_overlap(a, b):
    assert beside_a_friend(b) < 0.5 < beside_a_friend(a)
    assert min(b.error, b.curve("errors", "training")[-1]) > 3 * b.plain


def the_penalty_spreads_mass(a, b):
    assert np.mean(a.cells() == 0) > 0.5 > 2 * np.mean(b.cells() == 0)
    bars = b.layers("heatmap", Boxes, plot=1)[0].edges()["right"]
    assert bars.min() > 0.5 * bars.max()


def projection_cuts_to_zero(a, b):
    negative = a.numbers("slow", r"(\d+) of 20 entries below 0")[0]
    cut = b.numbers("slow", r"clip at 0 what falls below: (\d+) of 20")[0]
    assert 0 < negative < cut < 20, "small positive entries are cut too"
    assert "clip" not in a.text("slow"), "the answer is given away"
    run = Run(a.store.recipe())
    zeros = []
    for _ in range(20):
        run.advance()
        zeros.append(run.frame.step.components == 0)
    assert (np.diff(np.array(zeros, int), axis=0) < 0).any(), "a later step revives an entry"


def softmax_stalls(_, b):
    projection, softmax = (b.curve("objective", name) for name in ("pinned", "total"))
    assert softmax[10] < projection[10] and softmax[-1] > 1.1 * projection[-1]
    assert abs(b.error - b.numbers("headline", r"Pinned: ([\d.]+) %")[0]) <= 2


def dmkd_finds_the_spreads(a, b):
    share = [
        np.square(seen.cells()[:, :2]).sum() / np.square(seen.cells()).sum() for seen in (a, b)
    ]
    assert share[0] < 0.9 < share[1]
    names = [name for _, _, name in b.places().looks]
    sizes = {
        n: (np.ptp(e.x), np.ptp(e.y)) for n, e in zip(names, b.layers("map", Line), strict=True)
    }
    assert sizes["wide"][0] > 4 * sizes["wide"][1] and sizes["tall"][1] > 4 * sizes["tall"][0]
    assert max(sizes["tight"]) < sizes["tall"][1] / 4
    assert np.linalg.norm(b.layers("map", Ring)[0].place) > 2 * max(sizes["tight"]), "it is hidden"
    assert 0 < b.error < a.error - 15


def pooling_makes_it_lda(a, b):
    lda = Screen(LESSONS["spreads"].pages[0].before)
    assert abs(b.error - lda.error) <= 3 and abs(b.error - b.plain) <= 3
    assert b.error > a.error + 15
    heights = [np.ptp(ellipse.y) for ellipse in b.layers("map", Line)]
    assert max(heights) > 2 * min(heights)


def digits_share_the_rows(_, b):
    def levels():
        return np.array(b.notes("merged", r"([\d.]+) %  class \d"), float)

    assert b.cells().shape == (20, 256)
    assert levels().max() > 2.5 * levels().min()
    patches = np.array(b.store.split.dataset.bin_pictures, float).reshape(256, 9)
    gaps = np.linalg.norm(patches[:, None] - patches, axis=2)
    words = np.array(b.notes("merged", r"[\d.]+ %  \w+ (\d+)$")[:10], int).ravel()
    assert gaps[np.ix_(words, words)].max() > 0.8 * gaps.mean(), "its patches all look alike"
    rows = []
    for row in range(20):
        b.store.row = row
        rows.append(levels().ravel())
    most, least = np.max(rows, axis=1), np.min(rows, axis=1)
    assert np.shape(rows) == (20, 10) and np.all(most < 0.5 * np.sum(rows, axis=1))
    assert np.median(most / least) > 2


def a_pair_has_its_own_words(a, b):
    overall, pair = (
        {word: float(score) for score, word in seen.notes("bins", r"([\d.]+) %  (\w+ \d+)")}
        for seen in (a, b)
    )
    assert "3 against 9" in b.text("bins") and len(overall) == len(pair) == 20
    stayed = overall.keys() & pair.keys()
    assert 0 < len(stayed) < 8 and f"{len(stayed)} of the best 20" in b.text("bins")
    assert {word for (word,) in b.notes("bins", r"[\d.]+ %  (\w+ \d+).*✓")} == stayed
    assert sum(pair.values()) > 1.2 * sum(overall.values())


def learning_breaks_a_few(a, b):
    plain, learned = (int(count) for (count,) in b.notes("confusion", r".*: (\d+) errors?$"))
    fixed, broken = b.numbers("map", r"(\d+) (?:fixed|broken)")
    assert 0 < broken < fixed and broken < (b.store.split.n_test - plain) / 10
    assert plain - learned == fixed - broken
    assert "broken" not in a.text("map"), "the answer is given away"


def noise_is_learned_by_heart(a, b):
    split = b.store.split
    assert (split.n_train, split.n_test, b.store.frame.model.components_.size) == (80, 20, 4000)
    assert a.curve("errors", "training")[-1] > 40
    assert b.curve("errors", "training")[-1] < 5 and b.error >= 30


def the_seed_moves_the_error(a, b):
    assert a.store.split.n_test == b.store.split.n_test == 20
    assert a.plain > 65 and b.plain < 40
    assert a.error - b.error >= 10


def relatives_leak(a, b):
    def kin(screen):
        """In each row of results, which are of the query's family."""
        strip = screen.panels["retrieval"].select(Strip)[0]
        family = strip.query[-1].split(",")[0]
        assert "(held-out)" in screen.text("retrieval")
        return np.array([[t[-1].split(",")[0] == family for t in row[-1]] for row in strip.rows])

    assert a.store.split.n_test == b.store.split.n_test == 100
    assert max(a.plain, a.error) < 12 and 30 < min(b.plain, b.error) <= max(b.plain, b.error) < 70
    assert np.all(kin(a)[:, :3].sum(axis=1) >= 2) and not kin(b).any()


# For each page: the words of the right choice, and the check of them and of the explanation.
CLAIMS = {
    ("the-task", 1): ("Sport", the_short_bar_tells),
    ("the-task", 2): ("Cooking", euclidean_votes_wrongly),
    ("the-task", 3): ("Sport", chi2_votes_rightly),
    ("why-chi2", 1): ("Only the χ² rings flatten", only_chi2_flattens),
    ("why-chi2", 2): ("Smaller", the_rings_shrink),
    ("what-l-does", 1): ("It falls", merging_noise_helps),
    ("what-l-does", 2): ("It rises", merging_signal_hurts),
    ("first-training", 1): ("The one with the learned L", right_digits_come_near),
    ("first-training", 2): ("That of the training rows", training_rows_flatter),
    ("first-training", 3): ("It gathers each class", classes_gather),
    ("hits-and-misses", 1): ("None", margins_turn_positive),
    ("hits-and-misses", 2): ("Only the held-out error rises much", one_neighbour_overfits),
    ("logistic-and-hinge", 1): ("Just above m", margins_hug_the_hinge),
    ("logistic-and-hinge", 2): ("Hardly any", the_margin_is_out_of_reach),
    ("logistic-and-hinge", 3): ("They shrink", a_sharp_loss_shrinks_margins),
    ("pull-push", 1): ("Everything shrinks to one point", pull_collapses),
    ("pull-push", 2): ("Yes", push_alone_works),
    ("compression", 1): ("Still better", ten_bins_win),
    ("compression", 2): ("No, far from it", three_bins_overlap),
    ("compression", 3): ("L gets fewer zeros", the_penalty_spreads_mass),
    ("solvers", 1): ("It becomes exactly 0", projection_cuts_to_zero),
    ("solvers", 2): ("Projection", softmax_stalls),
    ("spreads", 1): ("The first two", dmkd_finds_the_spreads),
    ("spreads", 2): ("About as poor as LDA", pooling_makes_it_lda),
    ("what-it-learned", 1): ("Several, unevenly", digits_share_the_rows),
    ("what-it-learned", 2): ("Fewer than half", a_pair_has_its_own_words),
    ("what-it-learned", 3): ("Yes, a few", learning_breaks_a_few),
    ("trust", 1): ("Only the training error falls to about 0", noise_is_learned_by_heart),
    ("trust", 2): ("By tens of points", the_seed_moves_the_error),
    ("trust", 3): ("It rises to about a half", relatives_leak),
}


def test_every_page_has_a_checked_claim():
    assert not FAULTS
    assert list(CLAIMS) == PAGES


@pytest.mark.slow
@pytest.mark.parametrize(("name", "number"), PAGES)
def test_what_a_page_claims_is_drawn(scenes_kept, name, number):
    page = LESSONS[name].pages[number - 1]
    words, check = CLAIMS[name, number]
    assert page.question.choices[page.question.answer] == words
    before = Screen(page.before)
    check(before, Screen(page.question.after, pinned=before.store.pin_of_run()))


OWN_LESSON = """
title = "Mine"
panels = "transport/headline"
settings = { dataset = "toy", speed = inf }
[[page]]
text = "Text"
question = "Well?"
choices = ["Yes", "No"]
answer = 1
why = "Because."
try = { mu = 0.9 }
"""


class Student:
    def __init__(self, query):
        app = Dashboard(link=dict(parse_qsl(query)))
        self.store, self.session, self.course = app._store, app._session, app._course
        self.card = app._main.select(LessonCard)[0]
        self.session.start()
        self.settle()

    def press(self, *actions):
        for action in actions:
            self.card._handle_msg(action)

    def settle(self):
        """Take frames until there are no more. The last of one run may start the next."""
        while trainers() or self.store.progress is not self.session._trainer.progress:
            finish(self.session)
        return self.card.stage


@pytest.fixture
def student(tmp_path, monkeypatch):
    students = []

    def student(query="lesson=mine", lesson=OWN_LESSON):
        (tmp_path / "mine.toml").write_text(lesson)
        monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
        students.append(Student(query))
        return students[-1]

    yield student
    for each in students:
        each.session.stop()
        finish(each.session)


@pytest.mark.slow
@pytest.mark.parametrize("moves", [[], [{"beta": 5.0}], [{"mu": 0.1}, {"mu": 0.5}], [{"seed": 3}]])
def test_try_it_runs_the_pages_test_whatever_was_moved(student, moves):
    one = student()
    first, page = one.store.progress.history, one.course.page
    for move in moves:
        one.store.apply(move)
        one.settle()
    one.press(0, "try")
    assert one.card.stage == "running"
    assert one.settle() == "told"
    assert one.store.pinned.history == first
    assert one.store.progress.recipe == page.question.after.recipe
    assert len(one.store.progress.segments) == 1


@pytest.mark.slow
def test_the_verdict_stands_only_beside_the_result(student):
    one = student()
    store = one.store
    store.speed = 1
    one.press(1, "try")
    store.playing = False
    assert one.settle() == "running" and "Press Play" in one.card.note
    store.apply({"beta": 5.0, "speed": math.inf})
    assert one.settle() == "stopped"
    one.press(0, "try")
    assert one.settle() == "told" and one.card.chosen == 1
    store.seek = 1
    assert one.settle() == "past"
    one.press("try")
    assert one.settle() == "told"
    store.apply({"mu": 0.2})
    assert one.card.stage == "past"


@pytest.mark.slow
def test_an_answered_page_does_not_ask_again_until_the_lesson_is_started_anew(student):
    one = student(lesson=OWN_LESSON + '[[page]]\ntext = "More"')
    one.press(1, "try")
    one.settle()
    one.press("next", "back")
    assert (one.settle(), one.card.chosen) == ("past", 1)
    one.press("try")
    assert (one.settle(), one.card.chosen) == ("told", 1)
    one.course.start("mine")
    assert one.settle() == "asking"


@pytest.mark.slow
def test_a_reload_does_not_ask_again(student):
    one = student()
    one.press(1, "try")
    one.settle()
    link = LinkWriter(one.store).query()
    again = student(link)
    assert (again.card.stage, again.card.chosen) == ("told", 1)
    assert student(f"{link}&playing=false&iteration=1").card.stage == "running"
    assert "prediction must be" in student("lesson=mine&prediction=3").store.notice


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dataset", "change", "message"),
    [
        ("toy", "pooling = 1", "pooling, which CDML does not have"),
        ("toy", "mu = 0.5", "changes nothing"),
        ("toy", "n_components = 40", "allows at most 3"),
        ("toy", "margin = 0.1", "hinge loss only"),
        ("toy", "query = 999", "no such query"),
        ("toy", 'pair = "3,9", extra = "bins"', "no such pair"),
        ("toy", 'pair = "0,1"', "needs the panel bins"),
        ("spreads", 'method = "chi2lmnn"', "needs counts"),
    ],
)
def test_a_change_that_cannot_apply_gets_no_verdict(student, dataset, change, message):
    one = student(lesson=OWN_LESSON.replace("mu = 0.9", change).replace("toy", dataset))
    one.press(0, "try")
    assert one.settle() == "void"
    assert message in one.card.note


@pytest.mark.slow
def test_a_page_may_leave_the_learner_to_the_data(student):
    one = student(lesson=OWN_LESSON.replace("mu = 0.9", "pooling = 1").replace("toy", "spreads"))
    one.press(0, "try")
    assert one.settle() == "told"
    assert one.store.params["pooling"] == 1


@pytest.mark.slow
def test_leaving_brings_back_the_run_and_the_pin(student):
    one = student("dataset=toy&mu=0.9&seed=5&speed=inf&before=2:mu=0.2&playing=false&iteration=4")
    store = one.store
    store.toggle_pin()
    run, pin = store.progress, store.pinned
    one.course.start("mine")
    one.press(0, "try")
    one.settle()
    one.course.start("mine")
    assert one.card.stage == "asking" and store.pinned is None
    one.course.start("what-l-does")
    assert not store.offers("mu")
    one.press("next", "leave")
    one.settle()
    assert store.progress.history == run.history and store.frame.iteration == 4
    assert store.pinned is pin and not store.playing
    assert not store.panels and all(map(store.offers, control_names()))
