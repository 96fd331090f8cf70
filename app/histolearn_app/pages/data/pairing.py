"""What a dropped file is to the files that are there."""

from pathlib import Path

from histolearn.io.pairing import DroppedFile, describes, samples_first
from histolearn_app.pages.data.upload import Upload


def arrange(one: Path, other: Path) -> Upload:
    """Two files that were dropped together belong together."""
    samples, labels = samples_first(DroppedFile.of(one), DroppedFile.of(other))
    return Upload(samples.path, labels.path)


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
