"""List the files in a folder or a zip, and tell their classes."""

import gzip
import os
import re
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from histolearn.datasets import limits
from histolearn.io.decisions import Decisions
from histolearn.io.encoding import OTHER_ENCODING, pick_encoding
from histolearn.io.options import Options
from histolearn.io.table import Roles

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".gif", ".bmp", ".tif", ".tiff", ".webp"),
    *(".ppm", ".pgm", ".pbm"),
)
TEXT_SUFFIXES = (".txt", ".text", ".md", ".rst", ".eml")
FILE_NAME, SUB_FOLDER = "file name", "sub-folder"
_LITTER = {"__macosx", "thumbs.db", "desktop.ini"}
_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation"}
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


@dataclass(frozen=True)
class FolderEntry:
    parts: tuple[str, ...]
    size: int
    open: Callable[[], IO[bytes]]

    @property
    def name(self) -> str:
        return "/".join(self.parts)

    @property
    def is_image(self) -> bool:
        return self.parts[-1].lower().endswith(IMAGE_SUFFIXES)

    @property
    def is_text(self) -> bool:
        suffix = Path(self.parts[-1]).suffix.lower()
        return not suffix or suffix in TEXT_SUFFIXES or suffix[1:].isdigit()

    def read(self) -> bytes:
        """Return the contents, unpacked if they are gzipped, or raise a ValueError."""
        try:
            with self.open() as file:
                if not self.name.endswith(".gz"):
                    return file.read(self.size)
                contents = gzip.GzipFile(fileobj=file).read(limits.UNPACKED.value + 1)
        except Exception as error:  # each of zip's compressions has its own kind
            reason = getattr(error, "strerror", None) or error
            raise ValueError(f"{self.name} cannot be read ({reason}).") from error
        limits.UNPACKED.check(len(contents), f"The start of {self.name}")
        return contents


@contextmanager
def listed(path: Path, log: Decisions, encoding: str | None = None) -> Iterator[list[FolderEntry]]:
    """The files that a user would see, sorted by folder and name.

    `encoding` is that of any names which are not in UTF-8.
    """
    names = _Names(log, encoding)
    if path.is_dir():
        yield sorted(_in_folder(path, names), key=lambda entry: entry.parts)
    else:
        with _open_zip(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            limits.UNPACKED.check(size, path.name)
            yield sorted(_in_zip(archive, path.name, names), key=lambda entry: entry.parts)


class _Names:
    """Decodes files' names, and tells the user once if they are not in UTF-8."""

    def __init__(self, log: Decisions, encoding: str | None) -> None:
        self._log, self._given = log, encoding

    def decode(self, name: bytes, legacy: str) -> str:
        """A zip that does not declare UTF-8 has the `legacy` encoding, by its specification."""
        with suppress(UnicodeDecodeError):
            return name.decode()
        if "encoding" not in self._log.guesses and self._given is None:
            self._log.notes.append(f"The files' names are read as {legacy}. {OTHER_ENCODING}")
        return name.decode(pick_encoding(self._log, self._given, legacy), "backslashreplace")


def entry_of(path: Path) -> FolderEntry:
    return FolderEntry((path.name,), path.stat().st_size, partial(_open, path))


def sample_columns(
    entries: list[FolderEntry], options: Options, log: Decisions
) -> tuple[list[FolderEntry], dict[str, list[str | None]]]:
    """The files that are samples, and columns with their classes if their folders show those."""
    classes, notes = _classes_of(entries)
    if len(set(classes.values())) < 2:
        return entries, {}
    has_other_source = options.has_metadata or options.has_pattern
    if options.wants_labels and not (has_other_source or options.keeps_unlabelled):
        log.notes.extend(notes)
        if loose := [entry.name for entry in entries if entry not in classes]:
            log.n_unlabelled += len(loose)
            log.notes.append(f"Left out the files that are in no class's folder: {some(loose)}.")
        entries = list(classes)
    return entries, {SUB_FOLDER: [classes.get(entry) for entry in entries]}


def roles_of_files(columns: Collection[str], noun: str) -> Roles:
    return Roles(
        transpose=False,
        ids=FILE_NAME,
        label=SUB_FOLDER if SUB_FOLDER in columns else None,
        why_no_label=f"the {noun}s lie in fewer than two sub-folders, so they have no classes. "
        "Each class needs a sub-folder of its own, unless the labels are elsewhere.",
    )


def _classes_of(entries: list[FolderEntry]) -> tuple[dict[FolderEntry, str], list[str]]:
    """The class of each file that lies in a class's folder, and what to tell the user."""
    folders = {entry: entry.parts[:-1] for entry in entries if len(entry.parts) > 1}
    notes = []
    while any(len(parts) > 1 for parts in folders.values()):
        tops = sorted({parts[0] for parts in folders.values()})
        if len(tops) > 1 and not {top.lower() for top in tops} <= _SPLITS:
            notes.append(
                f"The classes are the folders {some(tops)}; "
                "the folders inside each of them were merged."
            )
            break
        if len(tops) > 1:
            notes.append(f"The folders {some(tops)} were pooled; their split is not kept.")
        folders = {entry: parts[1:] for entry, parts in folders.items() if len(parts) > 1}
    classes = {entry: parts[0] for entry, parts in folders.items()}
    are_splits = {name.lower() for name in classes.values()} <= _SPLITS
    return ({}, []) if are_splits else (classes, notes)


def some(names: list[str], shown: int = 5) -> str:
    more = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + more


def _hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() in _LITTER


def _in_folder(folder: Path, names: _Names, above: tuple[Path, ...] = ()) -> Iterator[FolderEntry]:
    if any(folder.samefile(parent) for parent in above):  # a link that loops
        return
    try:
        paths = [path for path in folder.iterdir() if not _hidden(path.name)]
    except OSError as error:
        raise ValueError(f"The folder {folder.name} cannot be read: {error.strerror}.") from error
    for path in paths:
        if path.is_dir():
            yield from _in_folder(path, names, (*above, folder))
        elif path.is_file() or not path.exists():  # a broken link is reported when it is read
            parts = path.relative_to(above[0] if above else folder).parts
            decoded = tuple(names.decode(os.fsencode(part), "cp1252") for part in parts)
            size = path.stat().st_size if path.exists() else 0
            yield FolderEntry(decoded, size, partial(_open, path))


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _open_zip(path: Path) -> zipfile.ZipFile:
    try:
        with path.open("rb") as file:
            start = file.read(2)
    except OSError as error:
        raise ValueError(
            f"{path.name} cannot be opened: {error.strerror}. Check the path."
        ) from error
    try:
        return zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, OSError, ValueError) as error:
        fault = {b"": "is empty", b"PK": "is cut off or damaged"}.get(start, "is not a zip file")
        raise ValueError(
            f"{path.name} {fault}. Give a folder, or a whole zip, with a sub-folder for each class."
        ) from error


def _in_zip(archive: zipfile.ZipFile, title: str, names: _Names) -> Iterator[FolderEntry]:
    for member in archive.infolist():
        name = member.filename
        # macOS writes UTF-8 without saying so, and zipfile then takes it for the DOS code page.
        if not member.flag_bits & _UTF8_NAME:
            with suppress(UnicodeEncodeError):  # An extra field has given the true name.
                name = names.decode(name.encode("cp437"), "cp437")
        # Some Windows tools part folders by a backslash, which is also half of many a kanji.
        mark = "/" if "/" in name and not name.isascii() else r"[/\\]"
        *folders, last = re.split(mark, name)
        parts = (*(part for part in folders if part not in ("", ".")), last)
        if not last or any(map(_hidden, parts)):
            continue
        if member.flag_bits & _ENCRYPTED:
            raise ValueError(f"{title} needs a password. Zip the folder again without one.")
        yield FolderEntry(parts, member.file_size, partial(archive.open, member))
