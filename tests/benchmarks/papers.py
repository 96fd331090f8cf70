"""Run every experiment in full, and rewrite the results in docs/results.md.

python -m tests.benchmarks.papers [CACHE]
"""

import sys
import time
from pathlib import Path

import pandas as pd

from histolearn.experiments import Result, run

PAGE = Path(__file__).parents[2] / "docs" / "results.md"
MARK = "<!-- What follows is written by python -m tests.benchmarks.papers -->"
SHOWN = {"cdml-fig4": (10, 50), "cdml-fig9": (-0.1, -0.05, 0, 0.05, 0.1)}


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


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


def section(result, said):
    """`said` has the notes of earlier sections, which are not repeated."""
    caption = result.y_label + "."
    if result.kind in ("table", "lines"):
        caption += f" Columns: {result.x_label[0].lower()}{result.x_label[1:]}."
    if result.table.paper.notna().any():
        caption += " The paper's figures are in brackets."
    earlier = dict.fromkeys(f"`{said[note]}`" for note in result.notes if note in said)
    notes = [note for note in result.notes if note not in said]
    said.update(dict.fromkeys(notes, result.name))
    if earlier:
        notes.append(f"{'Otherwise as' if notes else 'As'} in {', '.join(sorted(earlier))}.")
    parts = [f"### {result.paper} {result.title} (`{result.name}`)", " ".join(notes)]
    parts += [caption, table(result)]
    if result.claims:
        claims = [[claim.text, f"**{claim.verdict}**", claim.evidence] for claim in result.claims]
        parts.append(markdown(["Claim", "Verdict", "Evidence"], claims))
    return "\n\n".join(parts)


def main(cache=None):
    results = [item for item in run(cache=cache, n_jobs=1) if isinstance(item, Result)]
    if failures := [f"{result.name}: {result.error}" for result in results if result.error]:
        sys.exit("\n".join(failures))
    said, head = {}, PAGE.read_text(encoding="utf-8").split(MARK)[0]
    sections = [section(result, said) for result in results]
    PAGE.write_text("\n\n".join([head + MARK, *sections]) + "\n", encoding="utf-8")
    print(f"{time.process_time():.0f} s of processor time")


if __name__ == "__main__":
    main(*sys.argv[1:])
