"""Keep the reading of an HDF5 file within the limits, and within the one file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from histolearn.datasets import limits
from histolearn.datasets.limits import LimitError
from histolearn.extras import import_extra

_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_MATLAB_HEADER_BYTES = 512


def is_hdf5(path: Path) -> bool:
    """Tell without h5py, which the older MATLAB files do not need."""
    with path.open("rb") as file:
        head = file.read(_MATLAB_HEADER_BYTES + len(_SIGNATURE))
    return head.startswith(_SIGNATURE) or head[_MATLAB_HEADER_BYTES:] == _SIGNATURE


@contextmanager
def checked_hdf5(path: Path, name: str) -> Iterator[Any]:
    """Open a file, or refuse it before a library reads all of it."""
    h5py = import_extra("h5py", "hdf5", name)
    with h5py.File(path, "r") as file:
        links: list[str] = []
        file.visit_links(links.append)
        size = 0
        for link in links:
            if not isinstance(file.get(link, getlink=True), h5py.HardLink):
                raise links_outside(name)
            if isinstance(node := file[link], h5py.Dataset):
                if node.external or node.is_virtual:
                    raise links_outside(name)
                size += node.nbytes
        limits.UNPACKED.check(size, name)
        yield file


def links_outside(name: str) -> LimitError:
    """Make the error for a file that points to another."""
    return LimitError(
        f"{name} links to data elsewhere, which is never followed. "
        "Save the arrays in the file itself."
    )
