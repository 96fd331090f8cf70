"""Read CSV and its relatives."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from histolearn.datasets import limits
from histolearn.io.cells import HEAD_ROWS, LABELS, column_names, looks_numeric
from histolearn.io.decisions import Decisions
from histolearn.io.encoding import as_utf8
from histolearn.io.formats.header import find_start, rows_to_skip
from histolearn.io.options import Options
from histolearn.io.table import RawTable, table_of_cells

SEPARATORS = {"tab": "\t", ";": ";", "|": "|", ",": ",", "space": " "}
_HEAD_CELLS = 50_000
# pandas spends as long on each column as on hundreds of cells, so wide tables go without it.
_WIDE, _MOST_WIDE_CELLS = 1000, 5_000_000
# Quoted text, and marks that CleverCSV would try as quotes or escapes, though pandas will not.
_DISTRACTING = re.compile(r'"[^"]*"|[^\w\s,;|.+-]')

# A column of mixed types is reported later, with the line at fault.
warnings.filterwarnings("ignore", category=pd.errors.DtypeWarning, module=re.escape(__name__))


def read_delimited(path: Path, options: Options, log: Decisions) -> RawTable:
    return table_of_text(as_utf8(path.read_bytes(), log, options.encoding), options, log)


def table_of_text(data: bytes, options: Options, log: Decisions) -> RawTable:
    if data.startswith(b"```"):  # The fence of a table copied from Markdown.
        data = b"\n" + data.partition(b"\n")[2].rstrip().removesuffix(b"```")
    mark, quotes = _find_separator(data, options, log), options.quotes
    quoted = quotes is None or log.pick("quotes", quotes, (True, False))
    head = _head(data, mark, quoted, rows_to_skip(options))
    if not head:
        raise log.error("the file is empty.")
    start, titles = find_start([row for _, row in head], options, log)
    if start == len(head):
        raise log.error(
            "there are no samples below the header. Is the file cut off, or in another encoding?"
        )
    first_line, rows = head[start][0], [row for _, row in head[start:]]
    width = Counter(map(len, rows)).most_common(1)[0][0]
    if titles is not None and len(titles) == width - 1 and all(row[-1] for row in rows):
        first = [row[0] for row in rows]
        if len(set(first)) < len(rows) and any(map(looks_numeric, first)):
            raise log.error(f"line {first_line} has {width} cells, but the header has one less.")
        titles = ["", *titles]  # R writes no heading above its row names.
    width = max(width, len(titles or ()))
    n_lines = _count(data, "\n") + (not data.endswith(b"\n")) - first_line + 1
    limits.CELLS.check(n_lines * width, log.name)
    decimal = find_decimal(rows, mark, log, options.decimal)
    names = column_names(titles, width)
    needed = max(i + 1 for i, title in enumerate(titles) if title) if titles else width

    def check_widths(lines: Iterable[tuple[int, list[str]]] | None = None) -> None:
        for line, row in lines or records(data, mark, quoted=quoted):
            if line >= first_line and (len(row) < needed or any(row[needed:])):
                count = len(row) if len(row) < needed else len(row) - _trailing_blanks(row)
                column = f"column {names[count]!r} is missing" if count < needed else "too many"
                raise log.error(
                    f"line {line} has {count} cells instead of {needed}: {column}. "
                    "Mend or remove the line."
                )

    def where(index: int) -> str:
        if len(frame) == n_lines:
            return f"line {first_line + index}"
        every = records(data, mark, blank=True, quoted=quoted)
        below = (line for line, _ in every if line >= first_line)
        return f"line {next(islice(below, index, None))}"

    def check_quotes(last_line: int | None = None) -> None:
        if quotes is None and (line := _stray_quote(data, mark, width, last_line)):
            doubt = (
                f"line {line} opens a quotation mark that is not closed there, and so takes in "
                "the lines below. Unless the file is cut off, such marks may be plain text, not "
                "quotes around cells."
            )
            raise log.ask(doubt, "quotes", (False, True))

    stream = io.BytesIO(data)
    for _ in range(first_line - 1):
        stream.readline()
    body = stream.tell()
    n_marks = _count(data, mark, body)

    def parse(n_columns: int) -> pd.DataFrame:
        stream.seek(body)
        return _parse(
            stream, mark, decimal, n_columns, rows, _position(options.label, names), quoted
        )

    check_quotes(head[-1][0])
    check_widths(head)
    if width >= _WIDE and n_lines * width <= _MOST_WIDE_CELLS:
        lines = {n: row for n, row in records(data, mark, quoted=quoted) if n >= first_line}
        if len(lines) < n_lines:
            check_quotes()
        check_widths(lines.items())
        cells = np.full((len(lines), width), np.nan, object)
        for filled, row in zip(cells, lines.values(), strict=True):
            filled[: len(row)] = np.fromiter(row, object, min(len(row), width))
            if not all(row):
                filled[filled == ""] = np.nan
        frame = pd.DataFrame(cells, index=list(lines), columns=names, dtype=object, copy=False)
        return table_of_cells(frame, "line {}".format, decimal)
    try:
        frame = parse(width)
    except pd.errors.ParserError:
        check_quotes()
        check_widths()
        try:  # Some rows end in more separators than any of the first.
            frame = parse(max(len(row) for _, row in records(data, mark, True, quoted)))
        except pd.errors.ParserError:
            raise log.error("a quotation mark is never closed. Is the file cut off?") from None
    if len(frame) < n_lines:
        check_quotes()
    suspects = frame[frame[needed - 1].isna() | frame.iloc[:, needed:].notna().any(axis=1)]
    # pandas pads short rows, and silently trims a long one that opens one of its chunks.
    n_rows = frame[needed - 1].count()
    if suspects.notna().any(axis=None) or n_marks != n_rows * (frame.shape[1] - 1):
        check_widths()
    frame = frame.iloc[:, :width].set_axis(names, axis=1)

    def as_typed(position: int) -> np.ndarray:
        stream.seek(body)
        column = _parse(stream, mark, decimal, width, rows, {position}, quoted, only=position)
        return column.to_numpy().ravel()

    return table_of_cells(frame, where, decimal, as_typed)


def records(
    data: bytes, mark: str, blank: bool = False, quoted: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """Yield the line on which each row starts, and its trimmed cells."""
    # The csv module refuses long cells, and its limit is shared by the whole process.
    csv.field_size_limit(max(csv.field_size_limit(), min(len(data), 2**31 - 1)))
    lines = (line.decode() for line in io.BytesIO(data))
    if mark == " ":
        lines = (line.strip() + "\n" for line in lines)
    quote = '"' if quoted else None
    reader = csv.reader(lines, delimiter=mark, quotechar=quote, skipinitialspace=True)
    line = 1
    for row in reader:
        text = "".join(row)
        cells = row if text.split(maxsplit=1) == [text] else list(map(str.strip, row))
        if blank or any(cells):
            yield line, cells
        line = reader.line_num + 1


def _find_separator(data: bytes, options: Options, log: Decisions) -> str:
    """Return the mark between cells: the one given, or what CleverCSV finds in the first lines."""
    from clevercsv import Detector  # slow to import

    lines, marks = _first_lines(data, rows_to_skip(options)), list(SEPARATORS.values())
    if options.expected is not None and options.expected.kind == "texts":
        marks.remove(" ")
    if "\t" in lines and ".tsv" in log.name.lower():
        marks = ["\t"]  # Short texts may well have equally many spaces or commas each.
    names = {mark: name for name, mark in SEPARATORS.items()}
    given = names.get(options.separator or "", options.separator)
    dialect = None if given else Detector().detect(lines, delimiters=marks)
    # A single column has no separator, and a tab leaves its cells whole.
    guess = None if dialect is None else names[dialect.delimiter or "\t"]
    doubt = "it is not clear what separates the cells."
    return SEPARATORS[log.pick("separator", given, SEPARATORS, guess, doubt)]


def find_decimal(
    rows: Sequence[Sequence[str]], mark: str, log: Decisions, given: str | None
) -> str | None:
    """Pick the decimal mark, or return None if no number shows it."""
    cells = dict.fromkeys(chain.from_iterable(row[:_WIDE] for row in rows))
    with_marks = (cell for cell in cells if "," in cell or "." in cell)
    marked = filter(looks_numeric, with_marks)
    votes: Counter[str] = Counter()
    unclear = []
    for cell in marked:
        last = max(".,", key=cell.rfind)
        if cell.count(last) > 1:
            if re.fullmatch(r"[+-]?\d{1,3}([.,]\d{3})+", cell):
                votes["," if last == "." else "."] += 1
        elif re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", cell) and (last == "," or mark == ";"):
            unclear.append(cell)
        else:
            votes[last] += 1
    guess = None if unclear else "."
    if votes:
        guess = votes.most_common(1)[0][0]
    doubt = f"the mark in {unclear[0]!r} may set off decimals or thousands." if unclear else ""
    decimal = log.pick("decimal", given, (".", ","), guess, doubt)
    if decimal == ",":
        log.notes.append("The decimal mark is a comma.")
    return decimal if given or votes else None


def _first_lines(data: bytes, skip: int) -> str:
    """Take 30 lines that are not blank, or fewer if they are long: CleverCSV's time is by cell."""
    lines = [line for line in io.BytesIO(data).readlines(100_000) if line.strip()]
    lines = (lines[skip:] or lines)[:30]
    # The start of a very long line tells as much as the whole.
    lines = [line if len(line) < 20_000 else line[:2000] + b"\n" for line in lines]
    while len(lines) > 5 and sum(map(len, lines)) > 4000:
        lines.pop()
    return _DISTRACTING.sub("x", b"".join(lines).decode(errors="ignore"))


def _head(data: bytes, mark: str, quoted: bool, skip: int) -> list[tuple[int, list[str]]]:
    head, cells = [], 0
    for line, row in islice(records(data, mark, quoted=quoted), skip + HEAD_ROWS):
        head.append((line, row))
        cells += len(row)
        if cells > _HEAD_CELLS and len(head) >= skip + 20:
            break
    return head


def _stray_quote(data: bytes, mark: str, width: int, last_line: int | None) -> int | None:
    """Find a line whose quotation mark joins rows, rather than the lines of one text."""
    if b'"' not in data:
        return None
    lines, unread = io.BytesIO(data), 1
    for line, row in records(data, mark):
        if last_line is not None and line > last_line:
            break
        if n_more := "".join(row).count("\n"):
            joined = list(islice(lines, line - unread, line - unread + n_more + 1))
            unread = line + n_more + 1
            # Prose has commas and spaces of its own, but seldom as many in each line.
            telling = mark not in ", " or width > 3 or n_more > 3
            like_rows = telling and all(raw.count(mark.encode()) == width - 1 for raw in joined)
            text = b"".join(joined).decode()
            if like_rows or _closes_inside_a_cell(text, mark):
                return line
    return None


def _closes_inside_a_cell(row: str, mark: str) -> bool:
    """Tell whether more text follows the mark that closes a cell of several lines."""
    cells = re.finditer(rf'(?:^|{re.escape(mark)}) *"((?:[^"]|"")*+)"(?=(.{{0,40}}))', row)
    return any("\n" in cell[1] and cell[2].partition(mark)[0].strip() for cell in cells)


def _count(data: bytes, mark: str, start: int = 0) -> int:
    """Count a character, several times faster than `bytes.count` where it is frequent."""
    codes, step = np.frombuffer(data, np.uint8), 1 << 18
    blocks = (codes[i : i + step] for i in range(start, len(codes), step))
    return sum(int(np.count_nonzero(block == ord(mark))) for block in blocks)


def _trailing_blanks(row: list[str]) -> int:
    return next(i for i, cell in enumerate(reversed(row)) if cell)


def _position(label: str | int | None, names: list[str]) -> set[int]:
    """Find the columns that are named as the label, whose spelling must be kept."""
    if isinstance(label, int):
        return {label % len(names)}
    wanted = {str(label).casefold(), *LABELS}
    return {i for i, name in enumerate(names) if name.casefold() in wanted}


def _has_padding(data: bytes, start: int, mark: str) -> bool:
    """Tell whether any cell from `start` on begins with a space."""
    first = data.find(b" ", start)
    if first < 0:
        return False
    leads = (f"{lead} ".encode() for lead in (mark, "\n", "\r"))
    return first == start or any(data.find(lead, first - 1) >= 0 for lead in leads)


def _parse(
    stream: io.BytesIO,
    mark: str,
    decimal: str | None,
    width: int,
    rows: list[list[str]],
    verbatim: set[int],
    quoted: bool,
    only: int | None = None,
) -> pd.DataFrame:
    words = {
        cell
        for cell in set().union(*rows)
        if cell and (not looks_numeric(cell) or (cell[0] == "0" and cell[1:2].isdigit()))
    }
    verbatim = verbatim | {i for row in rows for i, cell in enumerate(row) if cell in words}
    width = max(width, *map(len, rows))
    return pd.read_csv(
        stream,
        sep=r"\s+" if mark == " " else mark,
        decimal=decimal or ".",
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        header=None,
        names=range(width),
        usecols=None if only is None else [only],
        dtype=dict.fromkeys(verbatim, object),
        keep_default_na=False,
        na_values=[""],
        # Asking for this costs pandas half its time again, so ask only where it is needed.
        skipinitialspace=_has_padding(stream.getvalue(), stream.tell(), mark),
        skip_blank_lines=False,
    )
