"""Arrays on disk, each under a key that covers all that it depends on."""

import hashlib
import os
import tempfile
import zipfile
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pooch

Arrays = dict[str, np.ndarray]


class Cache:
    """A folder of .npz files. A file is whole or absent, so runs may be killed or share it."""

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        default = pooch.os_cache("histolearn") / "experiments"
        self.folder = Path(default if folder is None else folder).expanduser()
        self._version = version("histolearn")
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.folder).close()
        except OSError as error:
            raise ValueError(
                f"The cache folder {self.folder} cannot be written ({error.strerror}). "
                "Name another as the cache."
            ) from error

    def _path(self, key: object) -> Path:
        digest = hashlib.sha256(repr((self._version, key)).encode()).hexdigest()
        return self.folder / f"{digest[:32]}.npz"

    def get(self, key: object) -> Arrays | None:
        """None if there is no such entry, or it is damaged."""
        try:
            with self._path(key).open("rb") as file, np.load(file) as arrays:
                return dict(arrays)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            return None

    def put(self, key: object, arrays: Arrays) -> None:
        handle, partial = tempfile.mkstemp(".partial", dir=self.folder)
        try:
            with os.fdopen(handle, "wb") as file:
                np.savez(file, **arrays)  # type: ignore[arg-type]
            os.replace(partial, self._path(key))
        finally:
            with suppress(FileNotFoundError):
                os.unlink(partial)
