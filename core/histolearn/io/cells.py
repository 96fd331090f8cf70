"""Read single cells, as numbers, names and labels."""

import math
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from histolearn.io.encoding import decode_name

SURE_LABELS = frozenset({"label", "labels", "class", "classes", "target", "y", "gnd"})
LABELS = SURE_LABELS | {"category", "species", "group", "type", "digit", "topic", "outcome"}
# Headings of a first column that lists bins. The second kind may also list samples.
BINS = re.compile(
    r"#? ?(otus?|asvs?|taxon|taxa|taxonomy|lineage|clade|mutation[ _.]?types?)([ _.]?(id|name))?"
    r"|# ?feature ?id",
    re.I,
)
PERHAPS_BINS = re.compile(
    r"(gene|feature|term|word|probe|k-?mer|compound|metabolite|bin)s?([ _.]?(id|name|symbol))?",
    re.I,
)
# Headings of a column that names samples.
SAMPLES = re.compile(
    r"#?(sample|site|plot|station|patient|subject|specimen|cell|barcode|run|doc(ument)?|image"
    r"|file|quadrat|transect|lake|core)s?([ _.-]?(id|name|no|number|code))?",
    re.I,
)
HEAD_ROWS = 200

_NUMERIC = re.compile(
    r"(?!\d\d?\.\d\d?\.\d|\d{4}\.\d\d?\.\d)"  # A date is no number.
    r"[+-]?[.,]?\d+([.,]\d*|['’ \xa0\u202f]\d{3})*([eE][+-]?\d+)?"
)
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_SPACED = re.compile(r"(?<=\d)['’ \xa0\u202f](?=\d{3}(\D|$))")
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "nd", "-", "–", "—", "?", "."}
_MISSING |= {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}  # a spreadsheet's errors
_BELOW_LIMIT = re.compile(r"(<=?|≤) ?([\d.,]+(e-?\d+)?|lo[dq]|m?dl)|b\.?d\.?l?\.?|n\.d\.", re.I)
_WHOLE = re.compile(r"[+-]?(0|[1-9]\d{0,14})(\.0+|,00?)?|-?\d\.\d+e\+\d\d")


def is_missing(cell: object) -> bool:
    return str(cell).strip().casefold() in _MISSING


def is_below_limit(cell: object) -> bool:
    """Tell whether a cell says that there was too little to measure, as <0.5 does."""
    return _BELOW_LIMIT.fullmatch(str(cell).strip()) is not None


def looks_numeric(cell: object) -> bool:
    """Tell whether a cell is a number in some country's spelling."""
    if isinstance(cell, str):
        is_count = cell.isdecimal() and cell.isascii()
        return is_count or _NUMERIC.fullmatch(_plain(cell)) is not None
    return isinstance(cell, int | float | np.number | Decimal) and not isinstance(cell, bool)


def to_number(cell: Any, decimal: str | None) -> float:
    """Read a cell, or return NaN. The other mark groups thousands only if `decimal` is known."""
    if not isinstance(cell, str):
        return float(cell) if looks_numeric(cell) else math.nan
    text = _SPACED.sub("", _plain(cell))
    if decimal:
        other = "," if decimal == "." else "."
        if other in text:
            if not re.fullmatch(rf"[+-]?[1-9]\d?\d?([{other}]\d{{3}})+([{decimal}]\d*)?", text):
                return math.nan
            text = text.replace(other, "")
        text = text.replace(decimal, ".")
    return float(text) if _PLAIN.fullmatch(text) else math.nan


def column_names(header: Sequence[str] | None, width: int) -> list[str]:
    """Give each column a name of its own."""
    if header is None:
        return [f"column {i + 1}" for i in range(width)]
    names: dict[str, None] = {}
    for i, cell in enumerate([*header, *[""] * width][:width]):
        name = tidy(cell) or f"Unnamed: {i}"
        while name in names:
            name = f"{name} (column {i + 1})"
        names[name] = None
    return list(names)


def typed_name(name: str) -> str:
    """Take off what `column_names` adds to a name that repeats."""
    return re.sub(r"( \(column \d+\))+$", "", name) if name.endswith(")") else name


def _plain(cell: str) -> str:
    """Respell full-width digits and the typographic minus."""
    if not cell.isascii() and not any(unicodedata.category(c) == "No" for c in cell):
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    return cell.strip()


def tidy(text: str) -> str:
    """Remove the differences that cannot be seen: spacing, and how accents are stored."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").split())


def tidy_labels(values: ArrayLike) -> np.ndarray:
    """Return integers if nothing is lost by it, or else trimmed text; a missing label is ''."""
    codes, distinct = pd.factorize(np.asarray(values, dtype=object))
    texts = [tidy(decode_name(v) if isinstance(v, bytes) else str(v)) for v in distinct]
    if (codes >= 0).all() and all(_WHOLE.fullmatch(text) for text in texts):
        numbers = np.array([float(text.replace(",", ".")) for text in texts])
        if (numbers % 1 == 0).all() and (abs(numbers) < 2**53).all():
            return numbers.astype(np.int64)[codes]
    return np.array([*texts, ""])[codes]


def as_names(cells: np.ndarray) -> list[str]:
    """Spell cells as names: 7 and not 7.0, and '' for an empty one."""
    if cells.dtype.kind in "iu":
        return list(map(str, cells.tolist()))
    return [_name(cell) for cell in np.where(pd.isna(cells), "", cells.astype(object)).tolist()]


def _name(cell: object) -> str:
    if isinstance(cell, str):
        return cell if cell.isascii() and cell.isalnum() else tidy(cell)
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def could_be_classes(cells: np.ndarray) -> bool:
    """Tell whether values repeat as classes do: not 231 of one and 1 of another."""
    codes, distinct = pd.factorize(cells)
    codes = codes[codes >= 0]
    if 0 < len(distinct) <= HEAD_ROWS:
        codes = pd.factorize(tidy_labels(distinct))[0][codes]
    sizes = np.bincount(codes)
    is_mostly_filled = 2 * sizes.sum() > len(cells)
    has_few_values = 2 * len(sizes) <= len(cells) + 1
    least_size = 2 if len(cells) >= 10 else 1
    return bool(is_mostly_filled and has_few_values and (sizes >= least_size).sum() >= 2)
