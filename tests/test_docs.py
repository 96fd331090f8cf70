"""The manual's examples print what they show, its links resolve, and its lists are whole."""

import inspect
import re
import shlex
import shutil
import tomllib
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from unittest.mock import patch
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest
from markdown_it import MarkdownIt
from PIL import Image

from histolearn.distances import DISTANCES
from histolearn.learners import LEARNERS
from histolearn_app.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
RECIPES = ROOT / "docs/guides/recipes.md"  # run by test_recipes.py
API = (ROOT / "docs/reference/api.md").read_text(encoding="utf-8")
MODULES = dict(re.findall(r"^## `(\S+)`\n(.*?)(?=^## )", API, re.MULTILINE | re.DOTALL))


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def examples(page, language="python"):
    return [token for token in tokens(page) if token.type == "fence" and token.info == language]


def anchors(page):
    """As GitHub makes them from the headings."""
    parsed = tokens(page)
    titles = [parsed[i + 1] for i, token in enumerate(parsed) if token.type == "heading_open"]
    texts = ("".join(child.content for child in title.children) for title in titles)
    return {re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in texts}


def broken_links(page):
    for token in tokens(page):
        for child in token.children or ():
            link = urlsplit(child.attrs.get("href") or child.attrs.get("src") or "")
            target = page.parent / unquote(link.path) if link.path else page
            if not link.scheme and (
                not target.exists()
                or (link.fragment and unquote(link.fragment) not in anchors(target))
            ):
                yield link.geturl()


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    """A working folder with the files that the examples name."""
    shutil.copytree(ROOT / "assets", tmp_path / "assets")
    random = np.random.default_rng(0)
    for name in ["new.jpg", *(f"photos/{kind}/{i}.jpg" for kind in "ab" for i in range(5))]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(256, size=(48, 48, 3), dtype=np.uint8)).save(
            tmp_path / name
        )
    shutil.make_archive(tmp_path / "photos", "zip", tmp_path / "photos")
    monkeypatch.chdir(tmp_path)


def assert_shows(shown, printed):
    """Spacing is free, and "…" stands for a part of a line that may differ between machines."""
    shown, printed = (re.sub(" +", " ", text.strip()) for text in (shown, printed))
    pattern = ".+".join(re.escape(part) for part in shown.split("…"))
    assert re.fullmatch(pattern, printed), f"The page shows {shown!r}, but this prints {printed!r}"


def shown_outputs(page):
    """From a line's number to the comment after its `print`, which is the output."""
    shown = {}
    for block in examples(page):
        for number, line in enumerate(block.content.splitlines(), start=block.map[0] + 2):
            if match := re.fullmatch(r"\s*print\(.*\)  # (.*)", line):
                shown[number] = match[1]
    return shown


def run_examples(page):
    """Run a page's Python, check the outputs that it shows, and return its variables."""
    printed = defaultdict(list)

    def record(*values):
        line_number = inspect.currentframe().f_back.f_lineno
        printed[line_number].append(" ".join(map(str, values)))

    namespace = {"__name__": "example", "print": record}
    with patch.dict(DISTANCES), patch.dict(LEARNERS):  # examples add to them
        for block in examples(page):
            # Padded, so that a traceback shows the page's own lines.
            exec(compile("\n" * (block.map[0] + 1) + block.content, page, "exec"), namespace)
    for line_number, shown in shown_outputs(page).items():
        assert_shows(shown, " ".join(printed[line_number]))
    return namespace


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page) and page != RECIPES], ids=lambda p: p.name
)
def test_the_examples_run(page, readers_folder):
    run_examples(page)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page, "console")], ids=lambda page: page.name
)
def test_the_commands_print_what_is_shown(page, readers_folder, capsys):
    for block in examples(page, "console"):
        for session in re.split(r"^\$ ", block.content, flags=re.MULTILINE)[1:]:
            command, _, shown = session.partition("\n")
            program, *arguments = shlex.split(command)
            assert program == "histolearn"
            assert main(arguments) == 0
            assert_shows(shown, capsys.readouterr().out)


def test_a_wrong_output_is_seen(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("```python\nprint(1, 25)  # 1 …\nprint(1 + 1)  # 3\n```", encoding="utf-8")
    with pytest.raises(AssertionError, match="shows '3', but this prints '2'"):
        run_examples(page)


def test_the_glossary_page_agrees_with_the_dashboards():
    source = ROOT / "app/histolearn_app/state/glossary.toml"
    entries = tomllib.loads(source.read_text(encoding="utf-8"))
    page = (ROOT / "docs/reference/glossary.md").read_text(encoding="utf-8")
    listed = re.findall(r"^- \*\*(.+?)\*\*: (.*)", page, re.MULTILINE)
    assert sorted(listed) == sorted((term, entry["meaning"]) for term, entry in entries.items())
    spellings = [form for term, entry in entries.items() for form in (term, *entry["forms"])]
    assert len(spellings) == len(set(spellings))


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    pages = {page.relative_to(ROOT).as_posix() for page in (ROOT / "docs").rglob("*.md")}
    assert set(re.findall(r"\((docs/\S+?\.md)", readme)) == pages


def test_extensions_import_only_public_modules():
    blocks = examples(ROOT / "docs/developers/extending.md")
    code = "".join(block.content for block in blocks)
    assert set(re.findall(r"from (histolearn\S*)", code)) == {"histolearn.extend", "histolearn_app"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_resolve(page):
    assert list(broken_links(page)) == []


def test_a_broken_link_is_seen(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# The `L`, again\n[a](#the-l-again) [b](a.md#l) ![c](c.png) [d](b.md#x)")
    assert list(broken_links(page)) == ["a.md#l", "c.png", "b.md#x"]


def listed_names(module):
    """From each name in the first column of a module's first table to its listed arguments."""
    table = re.search(r"\|---.*\n((?:\|.*\n)+)", MODULES[module]).group(1)
    cells = " ".join(line.split("|")[1] for line in table.splitlines())
    return dict(re.findall(r"`(\w+)(?:\((.*?)\))?`", cells))


def test_every_package_that_exports_names_is_listed():
    exporting = {
        ".".join(path.parent.relative_to(ROOT / top).parts)
        for top in ("core", "app")
        for path in (ROOT / top).rglob("__init__.py")
        if "__all__" in path.read_text(encoding="utf-8")
    }
    assert exporting - set(MODULES) == {"histolearn_app.cli"}  # listed as commands


@pytest.mark.parametrize("name", MODULES)
def test_the_api_page_lists_what_a_module_exports(name):
    module, listed = import_module(name), listed_names(name)
    listed_above = set(listed_names("histolearn")) if name == "histolearn.learners" else set()
    assert set(listed) == set(module.__all__) - listed_above
    for function, arguments in listed.items():
        if named := re.findall(r"\w+", arguments):
            assert (
                named == list(inspect.signature(getattr(module, function)).parameters)[: len(named)]
            )


def test_the_api_page_lists_every_command_and_option(capsys):
    def usage(*command):
        with pytest.raises(SystemExit):
            main([*command, "--help"])
        return capsys.readouterr().out.split("\n\n")[0]

    rows = dict(re.findall(r"^\| `histolearn (\w+).*?` \| (.*?) \|", API, re.MULTILINE))
    assert list(rows) == re.search(r"{(.*)}", usage()).group(1).split(",")
    for command, options in rows.items():
        assert re.findall(r"--[\w-]+", options) == re.findall(r"--[\w-]+", usage(command))
