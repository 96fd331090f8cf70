"""Names for unfinished files and folders, by which those of a killed process are cleared away."""

import hashlib
import os
import re
import shutil
import socket
import tempfile
import time
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

_DRAFT = re.compile(r"\.?histolearn-(?P<machine>[0-9a-f]{8})-(?P<pid>\d{1,9})-\w+\.part")
_DAY_SECONDS = 24 * 3600
_CLOCK_SLACK_SECONDS = 3600


def draft_in(folder: Path) -> Path:
    """Return an unused name in `folder`, which no sweep touches while this process lives."""
    return folder / f".{_prefix()}{uuid.uuid4().hex}.part"


def is_draft(path: Path) -> bool:
    return _DRAFT.fullmatch(path.name) is not None


def scratch_folder(parent: Path | None = None) -> tempfile.TemporaryDirectory[str]:
    """Sweep `parent`, by default the system's temporary folder, and make a private folder in it."""
    parent = parent or Path(tempfile.gettempdir())
    sweep(parent)
    return tempfile.TemporaryDirectory(".part", _prefix(), parent, ignore_cleanup_errors=True)


def sweep(folder: Path) -> None:
    """Delete the drafts in `folder` whose process has gone."""
    with suppress(OSError):
        for draft in filter(None, map(_DRAFT.fullmatch, os.listdir(folder))):
            path = folder / draft[0]
            with suppress(OSError, psutil.Error):  # another user's, or just swept by another
                if not _is_abandoned(draft, path.lstat().st_mtime):
                    continue
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink()


def _is_abandoned(draft: re.Match[str], written: float) -> bool:
    if draft["machine"] != _machine():  # whose processes cannot be seen from here
        return time.time() - written > _DAY_SECONDS
    try:
        owner = psutil.Process(int(draft["pid"]))
    except psutil.NoSuchProcess:
        return True
    inherited_number = owner.create_time() > written + _CLOCK_SLACK_SECONDS
    return bool(inherited_number or owner.status() == psutil.STATUS_ZOMBIE)


def _prefix() -> str:
    return f"histolearn-{_machine()}-{os.getpid()}-"


@cache
def _machine() -> str:
    """Stands for the place where a process's number holds: a host, or a container in it."""
    place = socket.gethostname()
    with suppress(OSError):
        place += os.readlink("/proc/self/ns/pid")
    return hashlib.sha256(os.fsencode(place)).hexdigest()[:8]
