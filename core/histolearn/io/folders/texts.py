"""Read a folder or a zip of texts, a file for each sample."""

from dataclasses import dataclass, replace

from histolearn.datasets import Dataset, limits
from histolearn.features.base import tracked
from histolearn.io.decisions import Decisions
from histolearn.io.encoding import OTHER_ENCODING, as_utf8, pick_encoding
from histolearn.io.folders.files import table_of_files, without_unreadable
from histolearn.io.folders.listing import FolderEntry
from histolearn.io.formats import check_is_text
from histolearn.io.layout.samples import Samples
from histolearn.io.layout.words import count_words
from histolearn.io.options import Options
from histolearn.io.table import RawTable


def read_text_files(entries: list[FolderEntry], options: Options, log: Decisions) -> RawTable:
    files, others = [e for e in entries if e.is_text], [e for e in entries if not e.is_text]
    limits.UNPACKED.check(sum(entry.size for entry in files), log.name)
    if [entry.name for entry in entries] == [log.name]:
        log.notes.append(
            "The whole file is one text. A table of texts needs tabs, or the extension .csv."
        )
    files, table = table_of_files(files, others, "text", options, log)
    return replace(table, files=_Texts(files, options, log))


@dataclass(frozen=True)
class _Texts:
    entries: list[FolderEntry]
    options: Options
    log: Decisions

    def to_dataset(self, samples: Samples) -> Dataset:
        """Decode each file by itself, since a collection is seldom in one encoding."""
        options, log = self.options, self.log
        entries = [self.entries[row] for row in samples.rows]
        texts, faults, n_western = [], {}, 0
        for place, entry in enumerate(tracked(entries, "Reading texts", options.progress, False)):
            limits.BYTES.check(entry.size, entry.name)
            own = Decisions(entry.name)
            try:
                check_is_text(contents := entry.read(), own)
                texts.append(as_utf8(contents, own, options.encoding).decode())
            except ValueError as fault:
                faults[place] = fault.args[0]
            else:
                n_western += own.guesses["encoding"].value == "cp1252"
        if options.encoding is None and n_western:
            pick_encoding(log, None, "cp1252")
            log.notes.append(
                f"Read {n_western:,} of the texts as cp1252 (Western European). {OTHER_ENCODING}"
            )
        samples = without_unreadable(samples, faults, "text", log)
        return count_words(texts, samples, "the texts", options, log)
