"""From a path to a data set: open it, let its format give a raw table, and lay that out."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from histolearn.datasets import Dataset, Guess, limits
from histolearn.features.base import ProgressCallback
from histolearn.io import folders, formats
from histolearn.io.decisions import Decisions
from histolearn.io.errors import ChoiceError, NoLabelsError, ReadError, listing
from histolearn.io.formats import packed
from histolearn.io.layout import lay_out
from histolearn.io.layout.metadata import Metadata
from histolearn.io.options import NONE, OF_SAMPLES, Options
from histolearn.io.table import RawTable


def read_dataset(
    path: str | os.PathLike[str],
    label: str | int | None = None,
    *,
    metadata: str | os.PathLike[str] | None = None,
    groups: str | None = None,
    ids: str | None = None,
    label_pattern: str | None = None,
    cut: int | str | None = None,
    labelled: bool | None = None,
    transpose: bool | None = None,
    columns: Sequence[str] | str | None = None,
    side: Sequence[str] | str | None = None,
    exclude: Sequence[str] | str | None = None,
    empty: str | None = None,
    repeats: str | None = None,
    cutoff: str | None = None,
    text: str | None = None,
    stop_words: str | None = None,
    max_words: int | None = None,
    header: bool | None = None,
    skip: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    quotes: bool | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    variable: str | None = None,
    zero_based: bool | None = None,
    features: str | None = None,
    white: float | None = None,
    progress: ProgressCallback | None = None,
) -> Dataset:
    """Read samples from a table, an array file, or a folder or zip of files.

    Whatever is not given is decided by what the file shows. Where it shows too little, you are
    asked.

    Parameters
    ----------
    path : path-like
        The file or folder. The extension gives the format.
    label : str or int, optional
        The column (by name, or by position from 0) or variable that holds the classes.
    metadata : path-like, optional
        A second table or sheet about the samples, which is joined by name.
    groups, ids : str, optional
        The columns that hold each sample's group and its name, or "(none)".
    label_pattern : str, optional
        A regular expression whose first brackets find the class in a sample's name.
    cut : int, optional
        How many classes to make of a label that is a measurement.
    labelled : bool, optional
        False for new samples, whose ``y`` is None.
    transpose : bool, optional
        True if each column is a sample.
    columns, side, exclude : list of str, optional
        The bins; the columns of numbers that describe the samples; and any to leave out.
    empty : {"error", "zero", "drop"}, optional
        What becomes of a cell with no number.
    repeats : {"sum", "mean"}, optional
        What becomes of a sample and a bin that a long table lists several times.
    cutoff : str, optional
        Which of the cut-offs in a table from mothur to read.
    text, stop_words, max_words : optional
        The column whose words are counted, "english" or "none", and the vocabulary's size.
    header, skip, separator, decimal, quotes, encoding : optional
        How a text table is written.
    sheet, variable, zero_based : optional
        A workbook's sheet, an array file's matrix, and whether svmlight's indices count from 0.
    features, white : optional
        What images become, and the value of white in those of more than 8 bits.
    progress : callable, optional
        Called as ``progress(done, total, what)`` while a folder is read.

    Returns
    -------
    Dataset
        Its ``notes`` say what was decided and left out. X is sparse if the file is, or is text.

    Raises
    ------
    ChoiceError
        If the file can be read in several ways.
    ValueError
        If the file is missing, damaged or too large, or a keyword does not apply to it.

    Examples
    --------
    >>> read_dataset("assets/sample-counts.csv").guesses["label"].value
    'habitat'
    """
    keywords = {name: value for name, value in locals().items() if name != "path"}
    return read(Path(path), Options(**keywords))


def read_collection(path: str | os.PathLike[str], **options: Any) -> Dataset:
    """Read every sample, for a `Collection`. It takes the keywords of `read_dataset`.

    Labels that are plainly there are kept, with "" for a sample that has none. Else ``y`` is None.

    Examples
    --------
    >>> read_collection("assets/gut-new.txt").description
    '6 samples of 60 bins, with no labels.'
    """
    given = Options(**options, keeps_unlabelled=True)
    try:
        return read(Path(path), given)
    except ChoiceError as error:
        is_open = [q.option in ("label", "label_pattern") for q in (error, *error.others)]
        lacks_labels = isinstance(error, NoLabelsError) or any(is_open)
        if not lacks_labels or given.label is not None or given.has_pattern:
            raise
    return read(Path(path), replace(given, labelled=False))


def read(path: Path, options: Options) -> Dataset:
    path = path.expanduser()
    log = Decisions(path.resolve().name if path.is_dir() else path.name)
    with log.asking():
        metadata, layout_options = _metadata_for(path, options, log)
        with _raw_table(path, layout_options, log) as table:
            _offer_metadata(options, log)
            dataset = lay_out(table, layout_options, metadata, log)
    return replace(dataset, options=options.given())


@contextmanager
def _raw_table(
    path: Path, options: Options, log: Decisions, *, checks_options: bool = True
) -> Iterator[RawTable]:
    """Unpack what needs it, and read it. The files of a zip can be opened until this ends."""

    def check(own: Sequence[str]) -> None:
        if checks_options and (
            unfit := [n for n in options.given() if n not in (*own, *OF_SAMPLES)]
        ):
            takes = listing([*own, *OF_SAMPLES], most=30)
            raise log.error(f"the option {unfit[0]!r} does not apply. This format takes {takes}.")

    try:
        with ExitStack() as stack:
            name = path.name
            if not path.is_dir():
                if not (size := path.stat().st_size):
                    raise log.error("the file is empty. Save or copy it again.")
                limits.BYTES.check(size, name)
            if entries := stack.enter_context(folders.entries_of(path, options, log)):
                table = None if path.is_dir() else folders.table_among(entries, options, log)
                if table is None:
                    kind = folders.kind_of(entries, options)
                    check(kind.options)
                    yield kind.read(entries, options, log)
                    return
                path, name = stack.enter_context(packed.unpacked(path, table.open, log)), table.name
            if open_contents := packed.decompressor(path):
                path = stack.enter_context(packed.unpacked(path, open_contents, log))
            file_format = formats.format_of(path, name, log)
            check(file_format.options)
            yield file_format.read(path, options, log)
    except OSError as error:
        if error.strerror is None:  # not from the system, but such as from `progress`
            raise
        raise ReadError(f"{log.name} cannot be read: {error.strerror}. Check the path.") from error


def read_metadata_file(path: Path, sheet: str | None = None) -> Metadata:
    """Read the cells of a table in any format, and give them no roles."""
    log = Decisions(path.name)
    # Its numbers are mostly names, so the decimal mark needs no asking.
    options = Options(decimal=".", labelled=False, sheet=sheet)
    try:
        with log.asking(), _raw_table(path, options, log, checks_options=False) as table:
            if table.declares_bins:
                raise log.error("the labels must be in a table, such as a CSV file.")
            metadata = Metadata.of(table, f"the sheet {sheet!r}" if sheet else path.name, log)
    # The options and the guesses that an error could offer are those of the first file.
    except ChoiceError as error:
        raise ReadError(f"{error.args[0]} Save the table of samples alone, as CSV.") from None
    except ValueError as error:
        raise ReadError(str(error)) from error
    return metadata


def _metadata_for(path: Path, options: Options, log: Decisions) -> tuple[Metadata | None, Options]:
    """Read the second file or sheet. Of two sheets, the other one then holds the samples."""
    if options.metadata is None or not options.has_metadata:
        return None, options
    source = Path(options.metadata).expanduser()
    is_itself = source.is_file() and source.samefile(path)
    if path.suffix.lower() not in formats.WORKBOOK.suffixes or (source.is_file() and not is_itself):
        return read_metadata_file(source), options
    sheets = formats.sheet_names(path, log)
    found = [name for name in sheets if name.casefold() == str(options.metadata).casefold()]
    if not found:
        doubt = f"there is no file or sheet {str(options.metadata)!r}."
        if is_itself:
            doubt = "for labels in the same workbook, name their sheet, not the file."
        raise log.ask(doubt, "metadata", [name for name in sheets[::-1] if name != options.sheet])
    others = [name for name in sheets if name != found[0]]
    if len(others) == 1 and options.sheet is None:
        options = replace(options, sheet=others[0])
    return read_metadata_file(path, found[0]), options


def _offer_metadata(options: Options, log: Decisions) -> None:
    sheet = log.guesses.get("sheet")
    others = [name for name in sheet.choices if name != sheet.value] if sheet else []
    if options.has_metadata or others:
        source = os.fspath(options.metadata or NONE)
        log.guesses["metadata"] = Guess(source, tuple(dict.fromkeys([NONE, *others, source])))
