"""Run experiments in full, and rewrite their sections of docs/reference/measurements.md.

python -m tests.benchmarks.papers [NAME ...] [--cache DIR]
"""

import argparse
import re
import sys
import textwrap
import time
from pathlib import Path

import pandas as pd

from histolearn.experiments import Result, run

PAGE = Path(__file__).parents[2] / "docs/reference/measurements.md"
SHOWN = {"cdml-fig4": (10, 50), "cdml-fig9": (-0.1, -0.05, 0, 0.05, 0.1)}


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def bullets(notes):
    return "\n".join(
        textwrap.fill(f"- {note}", 100, subsequent_indent="  ", break_on_hyphens=False)
        for note in notes
    )


def figure(row, result):
    digits = 2 if "(s)" in result.y_label else 4 if row.n == 1 else 1
    text = f"{row.mean:.{digits}f}" + (f" ± {row.std:.{digits}f}" if row.n > 1 else "")
    if pd.notna(row.paper):
        text += f" ({row.paper} ± {row.paper_std})"
    return text + (f", least {row.min:.1f}" if result.name == "dmkd-fig5" else "")


def table(result):
    rows = result.table
    rows = rows[rows.x.isin(SHOWN.get(result.name, rows.x))]
    lines = {}
    for row in rows.itertuples():
        if result.kind in ("bars", "boxes"):
            line, column = row.method, row.panel or result.y_label
        else:
            line, column = ", ".join(filter(None, (row.panel, row.method))), row.x
        lines.setdefault(line, {})[column] = figure(row, result)
    header = ["", *next(iter(lines.values()))]
    return markdown(header, [[line, *cells.values()] for line, cells in lines.items()])


def section(result):
    caption = result.y_label + "."
    if result.kind in ("table", "lines"):
        caption += f" Columns: {result.x_label[0].lower()}{result.x_label[1:]}."
    if result.table.paper.notna().any():
        caption += " The paper's figures are in brackets."
    heading = f"### {result.paper} {result.title} (`{result.name}`)"
    parts = [heading, bullets(result.notes), caption, table(result)]
    if result.claims:
        claims = [[claim.text, f"**{claim.verdict}**", claim.evidence] for claim in result.claims]
        parts.append(markdown(["Claim", "Verdict", "Evidence"], claims))
    return "\n\n".join(parts)


def rewrite(result):
    """Replace one section, and leave the others as they are."""
    head, *sections = re.split(r"\n+(?=### )", PAGE.read_text(encoding="utf-8").rstrip())
    by_name = {re.match(r".*\(`(.*)`\)", text)[1]: text for text in sections}
    by_name[result.name] = section(result)
    PAGE.write_text("\n\n".join([head, *by_name.values()]) + "\n", encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--cache")
    given = parser.parse_args()
    for item in run(given.names or None, cache=given.cache, n_jobs=1):
        if isinstance(item, Result):
            if item.error:
                sys.exit(f"{item.name}: {item.error}")
            rewrite(item)
    print(f"{time.process_time():.0f} s of processor time")


if __name__ == "__main__":
    main()
