"""Unpack a compressed file, or the one table in a zip, for the reader of its format."""

import bz2
import gzip
import lzma
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import IO

from histolearn.datasets import limits
from histolearn.drafts import scratch_folder
from histolearn.io.decisions import Decisions

SUFFIXES = (".gz", ".bz2", ".xz")
Opener = Callable[[], IO[bytes] | BufferedIOBase]
_CHUNK = 1 << 20


def head_of(path: Path, size: int = 16) -> bytes:
    """Return a file's first bytes."""
    with path.open("rb") as file:
        return file.read(size)


def is_zip(path: Path) -> bool:
    """Tell a zip archive by its start. `zipfile.is_zipfile` also finds one inside an .xls."""
    return head_of(path).startswith(b"PK")


def decompressor(path: Path) -> Opener | None:
    """Return what opens a compressed file. Its name proves nothing: browsers unpack downloads."""
    head = head_of(path)
    if head.startswith(b"\x1f\x8b"):
        return lambda: gzip.open(path)
    if head.startswith(b"BZh") and head[4:10] == b"1AY&SY":
        return lambda: bz2.open(path)
    if head.startswith(b"\xfd7zXZ"):
        return lambda: lzma.open(path)
    return None


@contextmanager
def unpacked(path: Path, open_contents: Opener, log: Decisions) -> Iterator[Path]:
    """Yield a temporary file of the contents. It has the name of `path`, for messages."""
    with scratch_folder() as folder:
        target = Path(folder, path.name)
        with target.open("wb") as file:
            for chunk in _chunks(open_contents, log):
                limits.UNPACKED.check(file.tell() + len(chunk), f"The start of {path.name}")
                file.write(chunk)
        if head_of(target, 262)[257:] == b"ustar":
            raise log.error("this is a tar archive. Unpack it, and give the table or the folder.")
        yield target


def _chunks(open_contents: Opener, log: Decisions) -> Iterator[bytes]:
    with log.parsing("compressed"), open_contents() as stream:
        while chunk := stream.read(_CHUNK):
            yield chunk
