"""Put a report in a folder, and replace nothing there but an earlier report."""

import re
from collections.abc import Mapping
from pathlib import Path

from histolearn.models.archive import check_writable, replacing
from histolearn_app.report.page import MARK

_OWN_FILE = re.compile(
    r"index\.html|(roc|roc-classes|calibration|confusions|bins|ordination(-\d+)?)\.svg"
    r"|(methods|predictions|confusions|calibration|ordination|bins|suspects|confounders|test)\.csv"
)


def check_folder(folder: Path, force: bool) -> None:
    """Make the folder, or refuse it before the work."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ValueError(
            f"{folder} cannot be made a folder ({error.strerror}). Name another."
        ) from None
    check_writable(folder / "index.html")
    foreign = {path.name for path in folder.iterdir() if _OWN_FILE.fullmatch(path.name)} - _listed(
        folder
    )
    if foreign and not force:
        raise ValueError(
            f"{folder / min(foreign)} exists, and is no part of a report. Name another folder, or "
            "pass --force to replace it."
        )


def write_report(folder: Path, files: Mapping[str, bytes]) -> None:
    """The page comes first and lists the files, so that a killed run's are known as ours."""
    stale = _listed(folder) - files.keys()
    for name in stale:
        (folder / name).unlink(missing_ok=True)
    listing = f"<!-- files: {' '.join(files)} -->\n".encode()
    for name, contents in files.items():
        with replacing(folder / name) as file:
            file.write(contents + listing if name == "index.html" else contents)


def _listed(folder: Path) -> set[str]:
    page = (folder / "index.html").read_bytes() if (folder / "index.html").is_file() else b""
    found = re.search(rb"<!-- files: ([\w. -]+) -->\s*$", page) if MARK in page else None
    return set(filter(_OWN_FILE.fullmatch, found[1].decode().split())) if found else set()
