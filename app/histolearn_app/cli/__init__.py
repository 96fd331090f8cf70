"""The ``histolearn`` command.

A sub-command is a module with a docstring, ``add_arguments(parser)`` and ``run(arguments)``. It
imports what is slow inside ``run``, and raises ``ValueError`` for a mistake of the user's.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import NoReturn

from histolearn_app.cli import (
    compare,
    download,
    fit,
    predict,
    publish,
    reproduce,
    search,
    serve,
    transform,
)
from histolearn_app.cli.interrupt import INTERRUPTED, prompt_ctrl_c
from histolearn_app.cli.terminal import Questions, say

__all__ = ["main"]

_COMMANDS = {
    "serve": serve,
    "publish": publish,
    "compare": compare,
    "fit": fit,
    "predict": predict,
    "transform": transform,
    "search": search,
    "reproduce": reproduce,
    "download": download,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        say(f"{self.prog}: {message}. See '{self.prog} --help'.")
        self.exit(2)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the ``histolearn`` command.

    Parameters
    ----------
    argv : sequence of str, optional
        The arguments; by default, the process's own.

    Returns
    -------
    int
        The exit status.

    Examples
    --------
    >>> main(["serve", "--port", "8000", "--no-browser"])  # doctest: +SKIP
    """
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            # A pipe on Windows would get a code page, which lacks χ² and most of the world's names.
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    parser = _Parser(prog="histolearn", description="Distance metric learning for histograms.")
    # Not `histolearn.__version__`, whose import takes seconds.
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('histolearn')}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in _COMMANDS.items():
        summary = (module.__doc__ or "").partition("\n")[0]
        module.add_arguments(commands.add_parser(name, help=summary, description=summary))
    arguments = parser.parse_args(argv)
    arguments.argv = sys.argv[1:] if argv is None else list(argv)
    try:
        with prompt_ctrl_c():
            _COMMANDS[arguments.command].run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has left, as `head` does. Python flushes once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (ValueError, OSError) as error:
        say(f"histolearn {arguments.command}: {error}")
        for line in error.further_lines if isinstance(error, Questions) else ():
            say(line)
        return 1
    except MemoryError:
        say(f"histolearn {arguments.command}: out of memory. Use fewer rows, bins or components.")
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0
