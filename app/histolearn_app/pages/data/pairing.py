"""What a dropped file is to the files that are there."""

from collections.abc import Collection
from pathlib import Path

from histolearn.io import ChoiceError, read_dataset
from histolearn.io.pairing import DroppedFile, describes, samples_first
from histolearn_app.pages.data.upload import Upload


def arrange(*paths: Path) -> tuple[Upload, Path | None]:
    """Two files that were dropped together belong together. A third holds new samples."""
    first, *others = map(DroppedFile.of, paths)
    new = None
    if len(others) == 2:
        first, *others = sorted([first, *others], key=_share_of_numbers)
        others[0], new = samples_first(*others)
    samples, labels = samples_first(first, others[0])
    return Upload(samples.path, labels.path), None if new is None else new.path


def place(
    upload: Upload, path: Path, is_complete: bool, bins: Collection[str]
) -> Upload | Path | None:
    """As `extend`, but the path itself if it holds new samples: the same `bins`, and no labels."""
    if upload.renewed(path) is not None or not _has_bins(path, bins):
        return extend(upload, path, is_complete)
    try:
        read_dataset(path)
    except ValueError as error:
        may_have_labels = not isinstance(error, ChoiceError) or error.option == "label"
        return None if may_have_labels else path
    return None


def _share_of_numbers(file: DroppedFile) -> float:
    return 1 if file.cells is None else file.n_numbers / max(1, file.cells.table.values.size)


def _has_bins(path: Path, bins: Collection[str]) -> bool:
    words = {name for name in bins if not name.isdecimal()}  # any two tables may number alike
    if not words or (cells := DroppedFile.of(path).cells) is None:
        return False
    sides = cells.table.names, *cells.keys.values()
    return any(2 * len(words.intersection(names)) > min(len(words), len(names)) for names in sides)


def extend(upload: Upload, path: Path, is_complete: bool) -> Upload | None:
    """The upload with one more file, or None if that file has nothing to do with it."""
    if (renewed := upload.renewed(path)) is not None:
        return renewed
    present = DroppedFile.of(upload.samples)
    is_much_larger = path.is_file() and path.stat().st_size > 10 * upload.samples.stat().st_size
    if is_complete and is_much_larger and present.is_mostly_numbers:
        return None  # known without reading the large file twice
    new = DroppedFile.of(path)
    samples, labels = samples_first(present, new)
    if describes(labels, samples, are_needed=not is_complete and upload.labels is None):
        return upload.with_labels(path) if labels is new else upload.as_labels_of(path)
    return None
