"""Read a folder or a zip of images."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from io import BytesIO

import numpy as np

from histolearn.datasets import Dataset, Guess, limits
from histolearn.evaluation.holdout import holdout_rows
from histolearn.features import FEATURES
from histolearn.features.base import ProgressCallback, tracked
from histolearn.features.fitting import describe_images
from histolearn.features.pixels import (
    LONGEST_SIDE,
    UnreadableImage,
    brightest,
    decode,
    is_deep,
    opened,
)
from histolearn.io.decisions import Decisions
from histolearn.io.folders.files import table_of_files, without_unreadable
from histolearn.io.folders.listing import FolderEntry, some
from histolearn.io.layout.samples import Samples
from histolearn.io.options import Options
from histolearn.io.table import RawTable

_LAYOUT = (
    "Put each class's JPEG, PNG or text files in a sub-folder of its own, such as cats/1.jpg and "
    "dogs/1.jpg. Give a table by itself."
)
# Fractions, and the depths of cameras and scanners.
_WHITES = tuple(2**bits - 1 for bits in (1, 8, 10, 12, 14, 16))


def read_image_files(entries: list[FolderEntry], options: Options, log: Decisions) -> RawTable:
    features = "colour" if options.features is None else options.features
    if not isinstance(features, str) or features not in FEATURES:
        raise ValueError(f"Unknown features {features!r}; choose from {', '.join(FEATURES)}.")
    log.guesses["features"] = Guess(features, tuple(FEATURES))
    files, others = [e for e in entries if e.is_image], [e for e in entries if not e.is_image]
    if not files:
        found = some([entry.name for entry in others])
        raise ValueError(f"{log.name} holds no images that can be read, only {found}. {_LAYOUT}")
    files, table = table_of_files(files, others, "image", options, log)
    return replace(table, files=_Images(files, features, options, log))


@dataclass(frozen=True)
class _Images:
    entries: list[FolderEntry]
    features: str
    options: Options
    log: Decisions

    def to_dataset(self, samples: Samples) -> Dataset:
        log, progress, expected = self.log, self.options.progress, self.options.expected
        entries = [self.entries[row] for row in samples.rows]
        step, white = FEATURES[self.features](), None
        if deep := _check_headers(entries, log.name, progress):
            # New images are scaled as their model's were, however dim these few are.
            given = self.options.white or (expected.white if expected else None)
            white = step.white_ = _pick_white(deep, given, log, progress)
        raw, faults = _decode_all(entries, white, progress)
        samples = without_unreadable(samples, faults, "image", log)
        train_rows = np.arange(len(raw))
        if step.learned and samples.y is not None and not self.options.keeps_unlabelled:
            train_rows = holdout_rows(samples.y, 0, groups=samples.groups)[0]
            log.notes.append(
                "The visual words were learned from training images, not from held-out ones."
            )
        are_grey = 2 * sum(map(_is_grey, raw)) > len(raw)
        if self.features == "colour" and are_grey and expected is None:
            log.notes.append(
                'Most images are grey, so colour says little. Try "sift", "words" or "llc".'
            )
        dataset = describe_images(step, raw, samples.y, train_rows, log.name, progress)
        return replace(dataset, ids=samples.ids, groups=samples.groups, about=samples.about)


def _check_headers(
    entries: list[FolderEntry], title: str, progress: ProgressCallback | None
) -> list[FolderEntry]:
    """Refuse what is too large before time goes into decoding, and return the deep images."""
    kept, deep = 0, []
    for entry in tracked(entries, "Checking images", progress, False):
        limits.BYTES.check(entry.size, entry.name)
        try:
            file = entry.open()
        except Exception:  # reported when it is decoded
            continue
        with file, suppress(UnreadableImage), opened(file, entry.name) as image:
            kept += min(image.width * image.height, LONGEST_SIDE**2) * len(image.getbands())
            if is_deep(image):
                deep.append(entry)
        limits.UNPACKED.check(kept, title)
    return deep


def _pick_white(
    deep: list[FolderEntry],
    given: float | str | None,
    log: Decisions,
    progress: ProgressCallback | None,
) -> float:
    """A 12-bit camera saves 16-bit files, so the set's brightest pixel tells its depth."""
    if given is None:
        top = 0.0
        for entry in tracked(deep, "Finding the images' depth", progress, False):
            with suppress(UnreadableImage):
                top = max(top, brightest(_contents(entry), entry.name))
        white = next((level for level in _WHITES if top <= level), math.ceil(top))
    elif str(given).isdecimal() and int(given) > 0:
        white = int(given)
    else:
        raise log.ask(f"white must be a whole number above 0, not {given!r}.", "white", _WHITES)
    log.guesses["white"] = Guess(white, tuple(sorted({*_WHITES, white})))
    log.notes.append(f"In the images of more than 8 bits, {white} stands for white.")
    return white


def _decode_all(
    entries: list[FolderEntry], white: float | None, progress: ProgressCallback | None
) -> tuple[tuple[np.ndarray, ...], dict[int, str]]:
    images, faults = [], {}
    shown = False if progress else None
    for place, entry in enumerate(tracked(entries, "Reading images", progress, shown)):
        try:
            images.append(decode(_contents(entry), entry.name, white))
        except UnreadableImage as fault:
            faults[place] = str(fault)
    return tuple(images), faults


def _contents(entry: FolderEntry) -> BytesIO:
    try:
        return BytesIO(entry.read())
    except ValueError as error:
        raise UnreadableImage(str(error)) from error


def _is_grey(pixels: np.ndarray) -> bool:
    return pixels.ndim == 2 or bool((pixels[::4, ::4] == pixels[::4, ::4, :1]).all())
