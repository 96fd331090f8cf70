"""docs/developers/equations.md names code that exists, and every equation by its number."""

import pkgutil
import re
from pathlib import Path

import pytest

from histolearn.equations import cdml, dmkd

PAGE = (Path(__file__).parents[2] / "docs/developers/equations.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", sorted(set(re.findall(r"`(\w+(?:\.\w+)+)`", PAGE))))
def test_the_name_exists(name):
    assert pkgutil.resolve_name(f"histolearn.{name}")


@pytest.mark.parametrize(("paper", "count"), [(cdml, 9), (dmkd, 8)])
def test_each_equation_has_the_row_of_its_number(paper, count):
    module = paper.__name__.removeprefix("histolearn.")
    rows = re.findall(rf"^\| (\d) \|.*?\| `{module}\.(\w+)`", PAGE, re.MULTILINE)
    assert [int(number) for number, _ in rows] == list(range(1, count + 1))
    assert rows == [(name[2], name) for name in vars(paper) if re.match(r"eq\d_", name)]
