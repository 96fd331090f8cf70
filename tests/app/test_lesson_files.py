"""A teacher's own lesson files."""

import re
from pathlib import Path

import pytest

from histolearn_app.state.lessons.files import FOLDER_VARIABLE, find_lessons, read_lesson
from histolearn_app.state.lessons.prose import to_html

MANUAL = (Path(__file__).parents[2] / "docs/guides/teaching.md").read_text(encoding="utf-8")
EXAMPLE = re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL).group(1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_manuals_lesson_is_found_however_it_was_saved(tmp_path, monkeypatch, encoding, newline):
    (tmp_path / "9-mine.TOML").write_text(EXAMPLE, encoding=encoding, newline=newline)
    (tmp_path / "._9-mine.toml").write_bytes(b"\0\5\x16\7")
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    lessons, faults = find_lessons()
    assert not faults
    assert list(lessons)[-1] == "mine"
    page = lessons["mine"].pages[0]
    assert "<math" in page.text and page.question.changes == {"n_components": 40}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("title =", "titel =", "has no 'titel'"),
        ("answer = 2", "answer = 4", "Page 1: answer must be .* 1 to 2"),
        ("answer = 2", 'answer = "2"', "answer must be a whole number"),
        ("answer = 2", "", "needs 'answer'"),
        ("n_components = 40", "n_components = 1", "n_components must be a whole number from 2"),
        ("n_components = 40", "n_component = 40", "Is it n_components"),
        ("n_components = 40", 'theme = "dark"', "cannot set theme"),
        ("heatmap", "heat", "no panel 'heat'"),
        ('["n_components"]', '["r"]', "no control 'r'"),
        ("[[page]]", "[page]", r"page must be a list"),
        ("'''", '"""', "single quotes"),
        (r"\times", r"\tims", r"unknown command \\tims"),
        (r"\times", r"\frac{", "cannot be typeset"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, message):
    assert old in EXAMPLE
    path = tmp_path / "mine.toml"
    path.write_text(EXAMPLE.replace(old, new).replace("r \\times", "r \\cdot \\times"), "utf-8")
    with pytest.raises(ValueError, match=message):
        read_lesson(path)


def test_a_bad_file_leaves_the_other_lessons(tmp_path, monkeypatch):
    built_in, _ = find_lessons()
    (tmp_path / "empty.toml").touch()
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    lessons, faults = find_lessons()
    assert lessons == built_in
    assert faults == ["empty.toml was left out. The lesson needs 'title'."]


def test_a_lesson_runs_no_script_and_loads_nothing():
    html = to_html(
        "<script>1</script> ![](a.png) [a](javascript:1) $\\text{<img src=a onerror=1>}$ **b**"
    )
    assert "&lt;script&gt;" in html and "<strong>b</strong>" in html
    assert not re.search("<script|<img|href", html)


def test_headings_and_code_blocks_keep_their_form():
    html = to_html("# Aim\n## Step\n```python\nif a < b:\n    fit()\n```\n> Note\n\n3. third")
    assert "<h4>Aim</h4>" in html and "<h5>Step</h5>" in html
    assert "<pre><code>if a &lt; b:\n    fit()\n</code></pre>" in html
    assert "<blockquote>" in html and '<ol start="3">' in html


@pytest.mark.parametrize(
    ("change", "message"),
    [("pooling = 1", "try sets pooling, which CDML"), ("n_components = 20", "try changes nothing")],
)
def test_an_idle_try_is_named_and_its_lesson_kept(tmp_path, monkeypatch, change, message):
    (tmp_path / "mine.toml").write_text(EXAMPLE.replace("n_components = 40", change), "utf-8")
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    lessons, (fault,) = find_lessons()
    assert "mine" in lessons
    assert fault.startswith(f"mine.toml, page 1: {message}")


@pytest.mark.parametrize(
    "text",
    ["a = " + "[" * 5000 + "]" * 5000, "a = " + "{a = " * 5000, "a." * 200_000 + "a = 1"],
    ids=["lists", "tables", "keys"],
)
def test_a_deeply_nested_file_is_left_out(tmp_path, monkeypatch, text):
    (tmp_path / "deep.toml").write_text(text, "utf-8")
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    lessons, (fault,) = find_lessons()
    assert "why-chi2" in lessons and fault.startswith("deep.toml was left out.")


def test_a_file_that_replaces_a_lesson_is_named(tmp_path, monkeypatch):
    (tmp_path / "20-solvers.toml").write_text(EXAMPLE, "utf-8")
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    lessons, (fault,) = find_lessons()
    assert lessons["solvers"].title == "Are more bins better?"
    assert "20-solvers.toml replaces the lesson “Projection against soft-max”" in fault


def test_the_end_of_a_task_that_follows_the_result_is_kept_for_it(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(EXAMPLE.replace("with r = 40.", "with r = 40. Then move r."), "utf-8")
    question = read_lesson(path).pages[0].question
    assert (question.task, question.then_live) == ("This trains again with r = 40.", "Move r.")
