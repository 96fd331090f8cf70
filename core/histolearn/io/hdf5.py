"""Keep the reading of an HDF5 file within the limits, and within the one file."""

from pathlib import Path
from typing import TYPE_CHECKING

from histolearn.datasets import limits
from histolearn.datasets.limits import LimitError

if TYPE_CHECKING:
    import h5py

_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_MATLAB_HEADER_BYTES = 512


def is_hdf5(path: Path) -> bool:
    """Tell without h5py, which the older MATLAB files do not need."""
    with path.open("rb") as file:
        head = file.read(_MATLAB_HEADER_BYTES + len(_SIGNATURE))
    return head.startswith(_SIGNATURE) or head[_MATLAB_HEADER_BYTES:] == _SIGNATURE


def check_hdf5(file: "h5py.File", name: str) -> None:
    """Refuse a file before a library reads all of it."""
    import h5py

    paths: list[str] = []
    file.visit_links(paths.append)
    size = 0
    for path in paths:
        if not isinstance(file.get(path, getlink=True), h5py.HardLink):
            raise links_outside(name)
        if isinstance(node := file[path], h5py.Dataset):
            if node.external or node.is_virtual:
                raise links_outside(name)
            size += node.nbytes
    limits.UNPACKED.check(size, name)


def links_outside(name: str) -> LimitError:
    """Make the error for a file that points to another."""
    return LimitError(
        f"{name} links to data elsewhere, which is never followed. "
        "Save the arrays in the file itself."
    )
