"""The published site: its folder, and whether its recordings are what the dashboard shows."""

import base64
import gzip
import json
import subprocess
import sys
from functools import cache
from pathlib import Path
from unittest.mock import patch

import pytest

from histolearn_app.cli import main
from histolearn_app.figures.run import result
from histolearn_app.figures.words import hint, span, without_hints
from histolearn_app.site.build import publish
from histolearn_app.site.folder import MARK, recording_name, write_site
from histolearn_app.state.lessons.files import read_lesson
from histolearn_app.state.store import Store
from histolearn_app.training.run import Run

TITLE = "</script><b>Mine</b>"
LESSON = f"""
title = "{TITLE}"
settings = {{ dataset = "toy", n_components = 2 }}

[[page]]
panels = "transport/headline/heatmap,merged"
controls = ["n_components"]
text = "<img src=x> stays text."
question = "What happens?"
choices = ["Nothing", "A collapse"]
answer = 2
then = "Click a row."
then_live = "Edit L."
try = {{ mu = 0 }}
why = "Only pull is left."

[[page]]
panels = "mixer"
settings = {{ playing = false }}
text = "Drag the point."
"""


def publish_own_lesson(tmp_path):
    (tmp_path / "own.toml").write_text(LESSON, encoding="utf-8")
    lessons = {"my #1": read_lesson(tmp_path / "own.toml")}
    with patch.dict("histolearn_app.site.recorder._DRAG_STEPS", mixer=1):  # the corners, for speed
        publish(tmp_path / "a site", lessons, lambda *_: None, playground=False)
    return tmp_path / "a site"


@cache
def headline_after(**settings):
    run = Run(Store(dataset="toy", **settings).recipe())
    while not run.finished:
        run.advance()
    return result(run.frame)


def recording_in(folder):
    (script,) = folder.glob("*.js")
    return json.loads(gzip.decompress(base64.b64decode(script.read_text().split('"')[1])))


def spans_in(values, place):
    node = values[place]
    if node["kind"] == "Text":
        yield values[node["values"]["spans"]]
    for child in node.get("children", ()):
        yield from spans_in(values, child)


def test_each_take_ends_on_the_result_of_its_own_settings(tmp_path):
    recording = recording_in(publish_own_lesson(tmp_path))
    page = recording["contents"][0]
    assert page["card"]["quiz"]["then"] == "Click a row."
    (slider,) = page["sliders"]
    assert slider["stops"] == [2, 3]
    for take, settings in (
        (page["before"], {"n_components": 2}),
        (page["main"], {"n_components": 2, "mu": 0}),
        (slider["takes"][1], {"n_components": 3, "mu": 0}),
    ):
        texts = list(spans_in(recording["values"], take["shots"][-1]["board"]))
        assert headline_after(**settings) in texts
        assert "click" not in str(texts).lower()
    clicks = page["main"]["clicks"]["Heatmap"]["places"]
    assert [row for _, row, _ in clicks] == [0, 1]
    for _, row, board in clicks:
        assert f"row {row:.0f} of L" in str(list(spans_in(recording["values"], board)))


def test_the_playground_opens_as_the_dashboard_does(tmp_path):
    """A made-up preset shows that the set's own settings apply. Only one slider is recorded."""
    with (
        patch("histolearn_app.state.store.preset_of", return_value={"mu": 0.25, "max_iter": 2}),
        patch.dict("histolearn_app.site.pages._STOPS", {"mu": (0,)}, clear=True),
        patch.dict("histolearn_app.site.recorder._CLICKS", clear=True),
        patch("histolearn_app.site.recorder._MOST_PRESSES", 0),
    ):
        publish(tmp_path, {}, lambda *_: None)
    (playground,) = recording_in(tmp_path)["contents"]
    (slider,) = playground["sliders"]
    assert (slider["value"], slider["stops"]) == (0.25, [0, 0.25])
    assert "click" not in str(recording_in(tmp_path)["values"]).lower().replace("click for", "")


def test_only_gestures_that_work_are_invited():
    prose = span("Draw near; click is a word.", "aside")
    drag = hint(" Drag.", works_in_site=True)
    spans = [prose, hint("; click one"), drag]
    assert without_hints(spans, for_site=True) == [prose, drag]
    assert without_hints(spans) == [prose]


def write(folder, content):
    write_site(folder, MARK.encode() + content, {recording_name(content): content})


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["notes.txt", "index.html"])
def test_a_folder_of_other_files_is_refused(tmp_path, capsys, name):
    (tmp_path / name).write_bytes(b"mine")
    assert main(["publish", str(tmp_path)]) == 1
    assert f"holds other files, such as {name}" in capsys.readouterr().err
    assert files_in(tmp_path) == {name: b"mine"}


def test_publishing_again_replaces_only_the_site(tmp_path):
    write(tmp_path, b"old")
    (tmp_path / "CNAME").write_bytes(b"mine")
    write(tmp_path, b"new")
    site = {"index.html": MARK.encode() + b"new", recording_name(b"new"): b"new"}
    assert files_in(tmp_path) == site | {"CNAME": b"mine"}


def test_a_full_disk_leaves_the_former_site_whole(tmp_path, monkeypatch):
    write(tmp_path, b"old")
    former, write_bytes = files_in(tmp_path), Path.write_bytes

    def fill_up(path, content):
        write_bytes(path, content[:1])
        if path.name == "index.html":
            raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    with pytest.raises(OSError, match="No space"):
        write(tmp_path, b"new")
    assert files_in(tmp_path) == former


def test_a_folder_that_cannot_be_made_is_refused_before_any_training(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert main(["publish", str(tmp_path / "file" / "site")]) == 1
    said = capsys.readouterr().err
    assert "Cannot write in" in said and "Training" not in said


def test_what_a_killed_publish_left_is_cleared_away(tmp_path):
    script = "import os, sys, pathlib, histolearn.drafts as d\n"
    script += "kept = d.scratch_folder(pathlib.Path(sys.argv[1])); os._exit(0)"
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
    assert list(tmp_path.iterdir())
    write(tmp_path, b"new")
    assert set(files_in(tmp_path)) == {"index.html", recording_name(b"new")}
