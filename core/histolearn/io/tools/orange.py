"""The headers in which Orange says what each column is for."""

import re
from collections.abc import Sequence

from histolearn.io.table import RawTable, Roles

_FLAGGED = re.compile(r"([cmiw]?[CDST]?|[CDST][cmiw])#(.+)")
_TYPES = {"c": "C", "continuous": "C", "d": "D", "discrete": "D", "s": "S", "string": "S"}
_TYPES |= {"text": "S", "t": "T", "time": "T"}
_FLAGS = {"class": "c", "meta": "m", "ignore": "i", "weight": "w"}


def one_line_header(rows: Sequence[Sequence[str]]) -> tuple[int, list[str]] | None:
    """Fold the lines of names, types and flags into one, and say how many lines they were."""
    if len(rows) < 3:
        return None
    names, types, flags = rows[:3]
    # A list of its values also declares a column discrete.
    if sum(cell in _TYPES for cell in types) < max(2, len(names) / 2) or not all(
        cell in _TYPES or " " in cell or not cell for cell in types
    ):
        return None
    words = [cell.partition(" ")[0] for cell in flags]
    has_flags = all(not w or w in _FLAGS or w in _FLAGS.values() or "=" in w for w in words)
    if not has_flags and not any(cell[:1].isdigit() for cell in flags):
        return None
    header = []
    for i, name in enumerate(names):
        kind = _TYPES.get(types[i], "D") if i < len(types) and types[i] else ""
        word = words[i] if has_flags and i < len(words) and "=" not in words[i] else ""
        flag = _FLAGS.get(word, word)
        header.append(f"{flag}{kind}#{name}" if name and flag + kind else name)
    return 2 + has_flags, header


def roles_of(table: RawTable) -> Roles | None:
    """Read the flags in names such as cD#soil."""
    names = table.names
    found = {name: m for name in names if "#" in name and (m := _FLAGGED.fullmatch(name)) and m[1]}
    plain = [found[name][2] if name in found else name for name in names]
    # C#4 and D#4 are musical notes.
    is_flagged = len(found) == len(names) or any(not m[1].isupper() for m in found.values())
    if not found or not is_flagged or len(set(plain)) < len(plain):
        return None

    def marked(letters: str) -> list[str]:
        return [match[2] for match in found.values() if set(match[1]) & set(letters)]

    labels = marked("c")
    return Roles(
        tool="Orange",
        transpose=False,
        label=labels[0] if len(labels) == 1 else None,
        kinds=dict.fromkeys(marked("Dc"), "nominal") | dict.fromkeys(marked("miwT"), "side"),
        renamed={name: match[2] for name, match in found.items()},
        settles_bins=True,
    )
