"""Every notebook runs from top to bottom, with no browser and no download."""

import re
import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def test_the_manual_lists_every_notebook():
    manual = (ROOT / "docs/guides/jupyter.md").read_text(encoding="utf-8")
    assert re.findall(r"\]\(\.\./\.\./notebooks/(.+?)\)", manual) == [
        path.name for path in NOTEBOOKS
    ]


@pytest.mark.slow
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_the_notebook_and_its_answers_run(path, tmp_path, monkeypatch):
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "Clear the outputs."
    own_cells = list(notebook.cells)
    prose = "\n".join(cell.source for cell in own_cells if cell.cell_type == "markdown")
    for link in re.findall(r"\]\((.+?)\)", prose):
        assert (path.parent / link).exists(), link
    answers = re.findall(r"```python\n(.*?)```", prose, re.DOTALL)
    notebook.cells += map(nbformat.v4.new_code_cell, answers)

    shutil.copytree(ROOT / "assets", tmp_path / "assets")
    (folder := tmp_path / "notebooks").mkdir()
    for name in ("JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR", "HISTOLEARN_DATA"):
        monkeypatch.setenv(name, str(tmp_path / name))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": folder}}).execute()

    outputs = [output for cell in own_cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert any("application/vnd.holoviews_exec.v0+json" in out.get("data", {}) for out in outputs)
