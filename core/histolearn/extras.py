"""Libraries that only some formats and methods need, and that pip installs as extras."""

import importlib
from types import ModuleType


class MissingExtraError(ValueError):
    """A format or a method needs a library that is not installed."""


def import_extra(module: str, extra: str, needed_for: str) -> ModuleType:
    """Import a module, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"{needed_for} needs the extra {extra!r}. In your clone of histolearn, run: "
            f'pip install -e ".[{extra}]"'
        ) from error
