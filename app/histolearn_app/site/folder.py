"""Puts a site in a folder, so that a failure leaves the former site whole."""

import hashlib
import re
from pathlib import Path

from histolearn.drafts import is_draft, scratch_folder

MARK = '<meta name="generator" content="histolearn publish">'
_RECORDING = re.compile(r"recording-[0-9a-f]{16}\.js")


def check_folder(folder: Path) -> None:
    """Refuse a folder of other files. Hidden ones, such as `.git`, and drafts do not count."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise ValueError(f"{folder} is a file. Name a new or empty folder.")
    index = folder / "index.html"
    if index.is_file() and MARK.encode() in index.read_bytes():
        return
    names = (path.name for path in folder.glob("[!.]*") if not is_draft(path))
    if others := sorted(name for name in names if not _RECORDING.fullmatch(name)):
        raise ValueError(
            f"{folder} holds other files, such as {others[0]}. Name a new or empty folder."
        )


def prepare_folder(folder: Path) -> None:
    """Make the folder and write in it once, so that no training is spent on a hopeless place."""
    check_folder(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        scratch_folder(folder).cleanup()
    except OSError as error:
        raise ValueError(
            f"Cannot write in {folder}: {error.strerror}. Name another folder."
        ) from error


def recording_name(content: bytes) -> str:
    """Named by its content, so that neither a browser's cache nor a former page mixes two up."""
    return f"recording-{hashlib.sha256(content).hexdigest()[:16]}.js"


def write_site(folder: Path, index: bytes, recordings: dict[str, bytes]) -> None:
    """The page is replaced in one step, after its recordings are there and before the old go."""
    check_folder(folder)
    files = recordings | {"index.html": index}
    with scratch_folder(folder) as drafts:
        for name, content in files.items():
            Path(drafts, name).write_bytes(content)
        for name in files:
            Path(drafts, name).replace(folder / name)
    for path in list(folder.iterdir()):
        if _RECORDING.fullmatch(path.name) and path.name not in files:
            path.unlink()
