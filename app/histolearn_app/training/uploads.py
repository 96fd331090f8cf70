"""Read visitors' files in a process that is timed, capped and killed, so none stops the server."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import psutil

from histolearn.evaluation.processes import CapError, Caps, report, run_capped

Result = TypeVar("Result")
_LEAST_BYTES, _BYTES_PER_BYTE = 2**30, 100  # a compressed table grows that much as numbers
_LEAST_SECONDS, _SECONDS_PER_BYTE = 30, 2e-6


class _Progress(NamedTuple):
    done: int
    total: int
    what: str


def read_safely(
    paths: Sequence[Path],
    read: Callable[..., Result],
    *args: Any,
    progress: Callable[[int, int, str], object] | None = None,
    **keywords: Any,
) -> Result:
    """Return ``read(*args, **keywords)``, which opens the files at `paths`."""
    files = [file for path in paths for file in (path, *path.rglob("*")) if file.is_file()]
    size = sum(file.stat().st_size for file in files)
    spare = max(_LEAST_BYTES, psutil.virtual_memory().available / 2)
    caps = Caps(
        min(_LEAST_BYTES + _BYTES_PER_BYTE * size, spare), _LEAST_SECONDS + _SECONDS_PER_BYTE * size
    )
    if progress is not None:
        keywords["progress"] = _report_progress
    try:
        for item in run_capped(_call, read, args, keywords, caps=caps):
            if isinstance(item, _Progress) and progress is not None:
                progress(*item)
            else:
                (result,) = item
    except CapError as error:
        raise ValueError(
            f"{paths[0].name} could not be read. {error} Save the table alone, as CSV, or use the "
            "command line, which has no such cap."
        ) from None
    return result


def _call(read: Callable[..., Any], args: Any, keywords: dict[str, Any]) -> Iterator[Any]:
    yield (read(*args, **keywords),)  # wrapped, since None would not be sent


def _report_progress(done: int, total: int, what: str) -> None:
    report(_Progress(done, total, what))
