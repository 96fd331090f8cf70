"""The table of panels, and the notation that arranges them: "heatmap,heatmap,map/errors"."""

from itertools import groupby, takewhile

# From a panel's name to its module and class, which are imported when it is first shown.
PANELS = {
    "transport": "panels.transport.Transport",
    "headline": "panels.headline.Headline",
    "heatmap": "panels.heatmap.Heatmap",
    "merged": "panels.merged.Merged",
    "bins": "panels.bins.BinScores",
    "map": "panels.sample_map.SampleMap",
    "errors": "panels.curves.ErrorCurves",
    "objective": "panels.curves.ObjectiveCurves",
    "equation": "panels.equation.Equation",
    "losses": "panels.curves.Losses",
    "divergences": "panels.divergences.Divergences",
    "retrieval": "panels.retrieval.Retrieval",
    "correct": "panels.curves.RetrievalCurve",
    "nearest": "panels.nearest.Nearest",
    "triangle": "panels.triangle.Triangle",
    "mixer": "panels.mixer.Mixer",
    "hits": "panels.hits.HitsAndMisses",
    "slow": "panels.slow_motion.SlowMotion",
    "why": "panels.why_close.WhyClose",
    "confusion": "panels.confusion.Confusion",
    "sketch": "panels.sketch.Sketch",
}
BARS = ("transport", "headline")  # as tall as their contents
COLUMNS = 12
_MOST_CELLS = 4
# A panel that opens on demand stands under the row of the one that it explains, or else last.
_UNDER = {
    **dict.fromkeys(("merged", "bins"), "heatmap"),
    **dict.fromkeys(("confusion", "sketch"), "retrieval"),
    "equation": "headline",
}


def parse_layout(text: str) -> list[list[str]]:
    """Rows are parted by slashes, and cells by commas. A name that repeats spans its cells."""
    rows = [[name.strip() for name in row.split(",")] for row in text.split("/")]
    names = [name for row in rows for name, _ in groupby(row)]
    if unknown := [name for name in names if name not in PANELS]:
        raise ValueError(f"There is no panel {unknown[0]!r}. Choose from: {', '.join(PANELS)}.")
    if len(set(names)) < len(names):
        raise ValueError("A panel can stand in one place only.")
    if max(map(len, rows)) > _MOST_CELLS:
        raise ValueError(f"A row holds at most {_MOST_CELLS} cells. Begin another with a slash.")
    return rows


def rearranged(rows: list[list[str]], extra: list[str], closed: list[str]) -> list[list[str]]:
    """The rows with one more for each extra panel, and without the closed ones."""
    placed = {name for row in rows for name in row}
    added = [name for name in extra if name not in placed]
    added.sort(key=lambda name: name != "sketch")  # it needs the neighbours in view
    arranged = []
    for row in rows:
        arranged.append([name for name in row if name not in closed])
        arranged += [[name] for name in added if _UNDER.get(name) in row]
    arranged += [[name] for name in added if _UNDER.get(name) not in placed]
    return [row for row in arranged if row]


def narrow(rows: list[list[str]]) -> list[list[str]]:
    """The same panels for a narrow screen: wide ones alone in a row, and the others in pairs."""
    arranged: list[list[str]] = []
    unpaired: list[str] | None = None
    for row in rows:
        for name in dict.fromkeys(row):
            if 2 * row.count(name) > len(row):
                arranged.append([name])
            elif unpaired is None:
                arranged.append(unpaired := [name])
            else:
                unpaired.append(name)
                unpaired = None
    return arranged


def narrow_and_low(rows: list[list[str]]) -> list[list[str]]:
    """Where a second row would be out of sight, a lone row stays whole, in equal parts."""
    if len(rows) == 1:
        return [list(dict.fromkeys(rows[0]))]
    return narrow(rows)


def split_off_bars(rows: list[list[str]]) -> tuple[list[list[str]], list[list[str]]]:
    """The leading rows that hold only bars, and the other rows."""
    bars = list(takewhile(lambda row: set(row) <= set(BARS), rows))
    return bars, rows[len(bars) :]
