"""Folders and zips: of images, of texts, with a file of counts for each sample, or from 10x."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from histolearn.io.decisions import Decisions
from histolearn.io.folders.counts import count_files, read_count_files
from histolearn.io.folders.images import read_image_files
from histolearn.io.folders.listing import TEXT_SUFFIXES, FolderEntry, entry_of, listed, some
from histolearn.io.folders.tenx import read_tenx, tenx_files
from histolearn.io.folders.texts import read_text_files
from histolearn.io.formats import FORMATS, Format, packed
from histolearn.io.options import OF_WORDS, Options

_BY_CLASS = "A folder or zip with a sub-folder per class."
IMAGES = Format("Images", (".zip",), _BY_CLASS, read_image_files, ("features", "white", "encoding"))
TEXTS = Format("Texts", (".zip",), _BY_CLASS, read_text_files, ("encoding", *OF_WORDS))
COUNTS = Format(
    "A file per sample",
    (".zip",),
    "A folder or zip of files that list bins and their counts, as from HTSeq or Kraken.",
    read_count_files,
    ("columns", "separator", "decimal", "header", "skip", "encoding"),
)
TENX = Format("10x folder", (".zip",), "matrix.mtx, with its barcodes and features.", read_tenx)
FOLDER_FORMATS = (IMAGES, TEXTS, COUNTS, TENX)

_ABOUT = re.compile(r"readme|licen[sc]e|citation|index$|.*\.names$", re.IGNORECASE)
_TABLE_SUFFIXES = {suffix for entry in FORMATS for suffix in entry.suffixes}.union(packed.SUFFIXES)


@contextmanager
def entries_of(path: Path, options: Options, log: Decisions) -> Iterator[list[FolderEntry]]:
    """The files that are read together. There are none for a table that stands by itself."""
    if path.is_dir() or path.suffix.lower() in (".zip", ".qza"):
        with listed(path, log, options.encoding) as entries:
            if not entries:
                raise log.error("it holds no images, texts or tables. It is empty.")
            yield entries
    elif entry_of(path).is_image or _is_one_text(path, options):
        yield [entry_of(path)]
    elif "matrix.mtx" in path.name:
        prefix = path.name.partition("matrix.mtx")[0]
        beside = [file for file in path.parent.iterdir() if file.name.startswith(prefix)]
        yield tenx_files([entry_of(file) for file in beside if file.is_file()], prefix)
    else:
        yield []


def _is_one_text(path: Path, options: Options) -> bool:
    """For a model of texts, tell a plain text from a table of them, whose every line has a tab."""
    if options.expected is None or options.expected.kind != "texts":
        return False
    lines = [line for line in packed.head_of(path, 100_000).splitlines()[:20] if line.strip(b" \0")]
    is_table = len(lines) > 1 and all(b"\t" in line.strip() for line in lines[:-1])
    return path.suffix.lower() in TEXT_SUFFIXES and not is_table


def table_among(entries: list[FolderEntry], options: Options, log: Decisions) -> FolderEntry | None:
    """Find the table in a zip that holds no set of samples' files. A README may lie beside it."""
    if log.name.lower().endswith(".qza"):
        tables = [entry for entry in entries if entry.parts[1:] == ("data", "feature-table.biom")]
        if not tables:
            raise log.error(
                "this artifact holds no counts. Give one of the type FeatureTable[Frequency]."
            )
        return tables[0]
    if not log.name.lower().endswith(".zip") or options.features is not None:
        return None
    if kind_of(entries, options) in (COUNTS, TENX):
        return None
    files = [entry for entry in entries if not _ABOUT.match(entry.parts[-1])]
    if len(files) == 1 and not files[0].is_image:
        return files[0]
    samples = [entry for entry in files if entry.is_image or entry.is_text]
    tables = [e for e in files if not e.is_text and Path(e.name).suffix.lower() in _TABLE_SUFFIXES]
    if len(samples) > 1 or not tables:
        return None
    if len(tables) > 1:
        raise log.error(
            f"there are several tables: {some([entry.name for entry in tables])}. "
            "Unpack the zip, and give one of them."
        )
    return tables[0]


def kind_of(entries: list[FolderEntry], options: Options) -> Format[list[FolderEntry]]:
    if tenx_files(entries):
        return TENX
    n_images = sum(entry.is_image for entry in entries)
    takes_bins = options.expected is None or options.expected.kind == "bins"
    if takes_bins and len(count_files(entries, options)) > max(1, 2 * n_images):
        return COUNTS
    # Images often come with a text each, and texts with a picture or two.
    return TEXTS if sum(entry.is_text for entry in entries) > 2 * n_images else IMAGES
