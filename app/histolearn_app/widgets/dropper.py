"""Receives dropped files and folders.

Panel's FileDropper is not used, since it keeps the file in memory: a file of 200 MiB raised the
server's peak by 409 MiB, against 20 MiB here. Nor can its prompt be changed, which is also its name
for screen readers, and it adds 0.2 MB of script to the first page (Panel 1.9.6).
"""

import base64
import re
import weakref
from collections.abc import Callable, Collection
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import param

from histolearn.drafts import scratch_folder
from histolearn_app.widgets.base import Component, asset

MOST_BYTES = 500 * 2**20
_LONGEST_NAME = 255  # in bytes, on the usual file systems


def _safe_name(name: str) -> str:
    """The visitor's name for the file, as one harmless component of a path."""
    last = re.sub(r"[\x00-\x1f]", "_", re.split(r"[/\\]", name)[-1])
    fitting = last.encode(errors="replace")[-_LONGEST_NAME:].decode(errors="ignore")
    return fitting.lstrip(". ") or "upload"


class Drop:
    """The files and folders of one drop, in a private folder that lasts as long as this."""

    def __init__(self) -> None:
        self._folder = scratch_folder()
        weakref.finalize(self, self._folder.cleanup)
        _drops.add(self)
        self._file, self.n_bytes = Path(), 0
        self.items: list[Path] = []

    def begin_file(self, folders: list[str], name: str) -> None:
        top, *below = map(_safe_name, [*folders, name])
        item = Path(self._folder.name, top)
        if item not in self.items:
            self.items.append(item)
        self._file = item.joinpath(*below)
        self._file.parent.mkdir(parents=True, exist_ok=True)
        self._file.write_bytes(b"")

    def write(self, chunk: bytes, announced: int) -> None:
        self.n_bytes += len(chunk)
        if max(announced, self.n_bytes) > MOST_BYTES:
            raise ValueError(
                f"{self.items[-1].name} is over the {MOST_BYTES // 2**20} MB that can be dropped "
                "at once. Open it with `histolearn serve FILE` instead."
            )
        with self._file.open("ab") as file:
            file.write(chunk)

    def gather(self, items: Collection[Path], name: str) -> Path:
        folder = Path(mkdtemp(dir=self._folder.name), name)  # an item may have that name
        folder.mkdir()
        for item in items:
            item.rename(folder / item.name)
        self.items = [*(item for item in self.items if item not in items), folder]
        return folder

    def delete(self) -> None:
        self._folder.cleanup()


_drops: weakref.WeakSet[Drop] = weakref.WeakSet()


def drops_of(paths: Collection[Path | None]) -> tuple[Drop, ...]:
    """Hold the result, and these files stay on disk, even after their inbox has closed."""
    return tuple(drop for drop in _drops if not set(drop.items).isdisjoint(paths))


class Inbox(Component):
    """Streams each drop in chunks to a private folder, where it stays until `keep_only`."""

    prompt = param.String()
    compact = param.Boolean(False)
    most = param.Integer(1, doc="How many files or folders one drop may hold.")
    folders = param.Boolean(False, doc="Whether a folder is taken too.")

    _esm = asset("dropper.js")
    _stylesheets = [asset("dropper.css")]  # noqa: RUF012

    def __init__(
        self, received: Callable[[list[Path]], None], refused: Callable[[str], None], **params: Any
    ) -> None:
        super().__init__(**params)
        self._received, self._refused = received, refused
        self._arriving: Drop | None = None
        self._arrived: list[Drop] = []

    def gather(self, paths: Collection[Path], name: str) -> Path:
        """Move some files of the latest drop into a folder of their own."""
        return self._arrived[-1].gather(paths, name)

    def keep_only(self, paths: Collection[Path]) -> None:
        """Let go of the drops that hold none of these. See `drops_of`."""
        self._arrived = [drop for drop in self._arrived if not set(drop.items).isdisjoint(paths)]

    def close(self) -> None:
        self._abandon()
        self.keep_only(())

    def _abandon(self) -> None:
        if self._arriving is not None:
            self._arriving.delete()
        self._arriving = None

    def _handle_msg(self, data: Any) -> None:
        try:
            self._take(data)
        except (ValueError, OSError) as error:
            self._abandon()
            self._send_msg(False)
            self._refused(getattr(error, "strerror", None) or str(error))

    def _take(self, data: Any) -> None:
        self._check(data)
        if "name" in data and not data.get("further"):
            self._abandon()
            self._arriving = Drop()
        if (drop := self._arriving) is None:
            return
        if "name" in data:
            drop.begin_file(data.get("folders", []), data["name"])
        drop.write(base64.b64decode(data.get("chunk", "")), data.get("size", 0))
        self._send_msg(True)
        if data.get("last"):
            self._arriving = None
            self._arrived.append(drop)
            self._received(drop.items)

    def _check(self, data: Any) -> None:
        if data.get("unreadable"):
            raise ValueError("The browser found no file there that it can read. Try a zip of it.")
        if data.get("folders") and not self.folders:
            raise ValueError("That is a folder. Drop one file.")
        if data.get("items", 1) > self.most:
            allowed = "one" if self.most == 1 else f"at most {self.most:,}"
            advice = ", or the folder that holds them" if self.folders else ""
            raise ValueError(f"Those are {data['items']:,} files. Drop {allowed}{advice}.")


class Dropper(Inbox):
    """Takes one file at a time, and keeps it until the next or `close`."""

    def __init__(
        self, received: Callable[[Path], None], refused: Callable[[str], None], **params: Any
    ) -> None:
        def replace_last(paths: list[Path]) -> None:
            self.keep_only(paths)
            received(paths[0])

        super().__init__(replace_last, refused, **params)
