"""Read svmlight (LIBSVM) files.

scikit-learn's reader refuses labels that are text, indices that are words or out of order, and
does not name the line at fault.
"""

import io
import re
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse

from histolearn.datasets import limits
from histolearn.io.decisions import Decisions
from histolearn.io.encoding import as_utf8
from histolearn.io.options import Options
from histolearn.io.table import RawTable, Roles, table_of_matrix

_COMMENT = re.compile(r"(^|\s)#.*|(?<=\d)#.*")
_PAIR = re.compile(r".+:[-+.\deE]+")


def looks_like_svmlight(head: bytes) -> bool:
    """Tell whether the first lines are each a label and then index:value pairs."""
    rows = [_COMMENT.sub("", line.decode("latin-1")).split() for line in head.splitlines()[:20]]
    pairs = [row[1] for row in rows if len(row) > 1]
    return bool(pairs) and all(re.fullmatch(r"[^:,;]+:[-+.\deE]*", pair) for pair in pairs)


def read_svmlight(path: Path, options: Options, log: Decisions) -> RawTable:
    """Read lines of the form ``label index:value index:value``, or all without a label."""
    text = as_utf8(path.read_bytes(), log, options.encoding)
    labelled = any(tokens and not _PAIR.fullmatch(tokens[0]) for _, tokens in _lines(text))
    labels: list[str] = []
    keys: dict[str, int] = {}
    values, slots, ends, lines = array("d"), array("q"), [0], []
    for number, pairs in _lines(text):
        if labelled:
            if not pairs:
                continue
            labels.append(_label(pairs, number, log))
            del pairs[0]
        for pair in pairs:
            key, _, value = pair.rpartition(":")
            if key == "qid":
                continue
            try:
                values.append(float(value if key else ""))
            except ValueError:
                raise log.error(
                    f"line {number} holds {pair[:40]!r}. Write it as index:number. "
                    "Is the file cut off?"
                ) from None
            slots.append(keys.setdefault(key, len(keys)))
        ends.append(len(values))
        lines.append(number)
    if not keys:
        raise log.error("there are no index:value pairs. Check the file's extension.")

    names = list(keys)
    if all(key.isdecimal() for key in keys):
        places = [int(key) for key in keys]
        first = _first_index(places, options, log)
        limits.check_sparse(len(values), (len(lines), max(places) + 1 - first), log.name)
        log.notes.append(f"The indices count from {first}.")
        columns = np.array(places) - first
        feature_names = None
    else:
        if options.zero_based is not None:
            raise log.error("zero_based does not apply, since the indices are words.")
        limits.check_sparse(len(values), (len(lines), len(keys)), log.name)
        log.notes.append("The indices are words, which name the bins.")
        words, columns = np.unique(np.array(names, dtype=object), return_inverse=True)
        feature_names = tuple(words)
    X = sparse.csr_matrix((np.asarray(values), columns[np.asarray(slots)], ends))
    X.sum_duplicates()
    if X.nnz < len(values):
        line_number = lines[np.argmax(np.diff(X.indptr) != np.diff(ends))]
        raise log.error(f"line {line_number} has an index twice. Keep one of the two.")
    expected = options.expected
    if expected is not None and expected.names is None and feature_names is None:
        # The file ends at the last bin that it fills.
        if beyond := X[:, expected.n_bins :].nnz:
            log.notes.append(
                f"Left out what lies beyond the model's {expected.n_bins:,} bins: {beyond:,} of "
                f"the {X.nnz:,} values."
            )
        X.resize((X.shape[0], expected.n_bins))
    roles = Roles(transpose=False, label="label" if labelled else None)
    return table_of_matrix(X, feature_names, {"label": labels} if labelled else {}, roles)


def _first_index(indices: list[int], options: Options, log: Decisions) -> int:
    """A few new samples need not fill the first bin, so they count as their model's file did."""
    ways, expected = (True,) if min(indices) == 0 else (False, True), options.expected
    guess: bool | None = ways[0]
    doubt = ""
    if expected is not None and expected.zero_based is not None:
        guess = expected.zero_based if expected.zero_based in ways else None
        doubt = (
            "it has an index 0, but the model's indices count from 1. Number the bins as the "
            "model's were, or confirm that these count from 0."
        )
    elif expected is not None and not expected.names and max(indices) + ways[0] != expected.n_bins:
        guess = None
        doubt = (
            f"the model takes {expected.n_bins:,} bins, and this file ends at another index. Do "
            "its indices count from 0, rather than from 1?"
        )
    return 0 if log.pick("zero_based", options.zero_based, ways, guess, doubt) else 1


def _lines(text: bytes) -> Iterator[tuple[int, list[str]]]:
    """Each line's number and tokens. Blank lines stay: without labels, they are empty samples."""
    for number, raw in enumerate(io.BytesIO(text), 1):
        line = raw.decode()
        if "#" not in line:
            yield number, line.split()
        elif tokens := _COMMENT.sub("", line).split():
            yield number, tokens


def _label(tokens: list[str], number: int, log: Decisions) -> str:
    label = tokens[0]
    if "," in label or (len(tokens) > 1 and label.isdigit() and tokens[1].isdigit()):
        raise log.error(
            f"line {number} has several labels: this is multi-label data, or not svmlight. "
            "Give each sample one class, then index:value pairs."
        )
    if _PAIR.fullmatch(label):
        raise log.error(f"line {number} has no label. Start each line with its class.")
    return label
