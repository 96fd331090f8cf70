"""The ``histolearn`` command.

A sub-command is a module with a docstring, ``add_arguments(parser)`` and ``run(arguments)``. It
imports what is slow inside ``run``, and raises ``ValueError`` for a mistake of the user's.
"""

import argparse
import sys
from collections.abc import Sequence
from typing import NoReturn

from histolearn_app.cli import serve

__all__ = ["main"]

_COMMANDS = {"serve": serve}
_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See '{self.prog} --help'.\n")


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
    parser = _Parser(prog="histolearn", description="Distance metric learning for histograms.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in _COMMANDS.items():
        summary = (module.__doc__ or "").partition("\n")[0]
        module.add_arguments(commands.add_parser(name, help=summary, description=summary))
    arguments = parser.parse_args(argv)
    try:
        _COMMANDS[arguments.command].run(arguments)
    except ValueError as error:
        print(f"histolearn {arguments.command}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0
