"""Decide which way a table runs, and give it a row for each sample."""

from dataclasses import replace

import numpy as np

from histolearn.io.cells import BINS, PERHAPS_BINS, column_names, typed_name
from histolearn.io.decisions import Decisions
from histolearn.io.errors import listing
from histolearn.io.layout.columns import Columns
from histolearn.io.layout.direction import DirectionEvidence, joined_names, row_of
from histolearn.io.layout.family import KIND, MEASURE, standing_apart
from histolearn.io.layout.kinds import REASONS, find_kinds, is_identifier
from histolearn.io.layout.label_columns import is_named_as_label
from histolearn.io.layout.long import pivoted
from histolearn.io.layout.margins import without_margin_rows
from histolearn.io.layout.metadata import Metadata
from histolearn.io.options import Options, as_list
from histolearn.io.table import RawTable, is_nameless, table_of_matrix

_DOUBT = "nothing shows whether each row is a sample, or each column."


def with_samples_in_rows(
    table: RawTable, options: Options, metadata: Metadata | None, log: Decisions
) -> Columns:
    if table.declares_bins:
        table = _oriented_matrix(table, options, metadata, log)
        return Columns(table, find_kinds(table), options, log)
    kinds = find_kinds(table, log)
    if not table.roles.tool and (wide := pivoted(table, kinds, options, metadata, log)):
        return Columns(wide, find_kinds(wide), options, log)

    samples = _sample_columns(table, kinds, options, metadata)
    heads = _naming_columns(table, kinds, samples)
    sign = None
    if table.roles.transpose is not None:
        sign = table.roles.transpose, ""
    elif not samples or (len(samples) == 1 and options.wants_labels):
        sign = False, ""
    elif options.transpose is None:
        sign = DirectionEvidence(table, kinds, samples, heads, options, metadata).sign()
    guess, why = sign or (None, "")
    whole = table
    doubted: list[str] = []
    if log.pick("transpose", options.transpose, (False, True), guess, _DOUBT):
        if not samples:
            raise log.ask("no column holds numbers, so none can be a sample.", "transpose", [False])
        is_guess = why and options.transpose is None
        note = f"The samples seem to be in columns, since {why}."
        log.notes.append(note if is_guess else "Each column is a sample.")
        samples, doubted = _without_strangers(table, samples, options, metadata, log)
        table = _turned(table, kinds, samples, heads, options, log)
    if not table.roles.settles_bins:
        table = without_margin_rows(table, log)
    if table is not whole:
        kinds = find_kinds(table, log)
    if len(table) == 1:  # One cell cannot show whether its column repeats.
        lone = [name for name, kind in kinds.items() if kind in ("category", "code")]
        kinds |= {name: "name" for name in lone if not is_named_as_label(name)}
    if options.expected is not None:
        kinds |= dict.fromkeys(set(options.expected.among(table.names)) - {options.ids}, "number")
    return Columns(table, kinds, options, log, doubted)


def _oriented_matrix(
    table: RawTable, options: Options, metadata: Metadata | None, log: Decisions
) -> RawTable:
    """A bare matrix has only its shape to go by."""
    if table.roles.transpose is not None:
        is_asked = options.transpose is not None and "transpose" not in log.guesses
        if is_asked and log.match("transpose", options.transpose, (False, True)):
            raise log.error("the file says which are the samples, so transpose does not apply.")
        return table
    X, fits = table.matrix, []
    if metadata is not None:
        fits = [size == len(metadata.table) for size in X.shape]
    elif options.expected is not None:
        fits = [size == options.expected.n_bins for size in X.shape[::-1]]
    guess = fits[1] if sum(fits) == 1 else None
    if guess is None and (table.roles.is_usually_in_rows or fits == [False, False]):
        guess = False
    if not log.pick("transpose", options.transpose, (False, True), guess, _DOUBT):
        return table
    log.notes.append("Each column is a sample.")
    return table_of_matrix(X.T, None, {}, table.roles)


def _sample_columns(
    table: RawTable, kinds: dict[str, str], options: Options, metadata: Metadata | None
) -> list[str]:
    """The columns that would be samples if the table were turned."""

    def is_sample(name: str) -> bool:
        if (
            kinds[name] not in ("serial", "code", "date")
            or table.words[:, table.position[name]].all()
        ):
            return kinds[name] == "number"
        # A sample's few counts may look like anything, such as the rows' numbers.
        if options.expected is not None:
            return not is_identifier(name)
        return metadata is not None and metadata.n_known([name]) > 0

    first = table.names[0]
    names_bins = bool(
        BINS.fullmatch(first) or PERHAPS_BINS.fullmatch(first) or table.words[:, 0].any()
    )
    if options.expected is not None and not names_bins and len(table.names) > 1:
        names_bins = 2 * len({*options.expected.among(joined_names(table, [first]))}) > len(table)
    elif not names_bins:
        names_bins = _names_rows_by_numbers(table)
    return [name for name in table.names[1 if names_bins else 0 :] if is_sample(name)]


def _names_rows_by_numbers(table: RawTable) -> bool:
    """Sizes or wavelengths rise or fall steadily, as a sample's counts do not."""
    steps = np.diff(table.values[:, 0])
    has_header = not all(map(is_nameless, table.names))
    return has_header and len(steps) > 3 and bool((steps > 0).all() or (steps < 0).all())


def _naming_columns(table: RawTable, kinds: dict[str, str], samples: list[str]) -> list[str]:
    """Take the fewest of the columns before the samples that tell the rows apart."""
    if table.roles.ids is not None:
        return [table.roles.ids]
    before = table.names[: table.position[samples[0]]] if samples else []
    for count in range(1, len(before) + 1):
        if len(set(joined_names(table, before[:count]))) == len(table):
            return before[:count]
    return before or [name for name, kind in kinds.items() if kind in ("name", "prose")][:1]


def _without_strangers(
    table: RawTable, samples: list[str], options: Options, metadata: Metadata | None, log: Decisions
) -> tuple[list[str], list[str]]:
    """Leave out the numbers that describe the bins, such as a gene's length.

    Also return those that the user must be asked about, or has named.
    """
    if options.side is not None:
        doubted = unwanted = [name for name in as_list(options.side) if name in samples]
    else:
        apart = {} if table.roles.settles_bins else standing_apart(table, samples)
        # A blank or a control may well differ from the other samples in its name and its size.
        unwanted = [
            name
            for name, signs in apart.items()
            if {MEASURE, KIND} & set(signs) and not (metadata and metadata.n_known([name]))
        ]
        doubted = [name for name in unwanted if len(apart[name]) < 2 and metadata is None]
    for name in unwanted:
        log.leave_out(name, "about the bins")
    return [name for name in samples if name not in unwanted], doubted


def _turned(
    table: RawTable,
    kinds: dict[str, str],
    samples: list[str],
    heads: list[str],
    options: Options,
    log: Decisions,
) -> RawTable:
    used = {*heads, *samples}
    for name in table.names:
        if name not in used:
            log.leave_out(name, REASONS.get(kinds[name], "no sample"))
    log.note_left_out("Columns")
    if unwanted := set(as_list(options.exclude)).intersection(samples):
        log.notes.append(f"Samples left out, as asked: {listing(sorted(unwanted))}.")
        samples = [name for name in samples if name not in unwanted]
    if len(heads) > 1:
        log.notes.append(f"A bin's name joins its {listing(heads)}.")
    titles = joined_names(table, heads) if heads else [""] * len(table)
    titles = [title or f"row {i}" for i, title in enumerate(titles, 1)]
    # The header becomes the last column. It holds the samples' names, or else their classes.
    *bins, last = column_names([*titles, table.roles.label or "sample name"], len(titles) + 1)
    row_by_name = {name: row for row, name in enumerate(bins)}
    header = np.array([typed_name(name) for name in samples], dtype=object)

    def read_column(name: str) -> np.ndarray:
        return header if name == last else row_of(table, samples, row_by_name[name])

    values = np.full((len(samples), len(bins) + 1), np.nan, order="F")
    words = np.ones(values.shape, bool, order="F")
    values[:, :-1] = table.block(samples).T
    words[:, :-1] = table.words[:, [table.position[name] for name in samples]].T
    has_header = not all(map(is_nameless, samples))
    roles = replace(table.roles, ids=last if has_header else None, kinds={})
    if table.roles.label is not None:
        roles = replace(roles, ids=None, label=last, kinds={last: "category"})
    end = None if has_header else -1
    return RawTable(
        names=[*bins, last][:end],
        values=values[:, :end],
        words=words[:, :end],
        rows=np.arange(len(samples)),
        read_column=read_column,
        place_of=lambda row: f"column {samples[row]!r}" if has_header else samples[row],
        roles=roles,
        turned=True,
        names_before_turning=table.names,
        blank=table.blank,
    )
