"""The file that a command writes: never one that it reads, nor one of another kind unasked."""

import argparse
import os
from collections.abc import Callable, Mapping
from pathlib import Path


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--force", action="store_true", help="replace a file that this command did not write"
    )


def check_out(
    out: str, inputs: Mapping[str, str | None], is_own: Callable[[bytes], bool], force: bool
) -> Path:
    """Return the path to write, unless it cannot be written or is one of the named inputs.

    Without `force`, only a file that is empty, or whose first bytes pass `is_own`, is replaced.
    """
    from histolearn.models.archive import check_writable

    path = Path(os.path.expanduser(out))
    target = check_writable(path)
    if not target.exists():
        return path
    with open(target, "rb") as file:
        head = file.read(64)
    is_foreign = bool(head) and not is_own(head)
    for what, given in inputs.items():
        if given is None or not os.path.exists(source := os.path.expanduser(given)):
            continue
        if target.samefile(source):
            raise ValueError(f"--out is the {what} itself. Give another name.")
        if is_foreign and any(folder.samefile(source) for folder in target.parents):
            raise ValueError(f"--out is a file of the {what}. Give another name.")
    if is_foreign and not force:
        raise ValueError(
            f"{out} exists, and is not of the kind that this command writes. Give another name, "
            "or pass --force to replace it."
        )
    return path
