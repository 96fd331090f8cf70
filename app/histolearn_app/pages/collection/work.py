"""A tab's collection, kept in step with the answers on disk."""

from collections.abc import Callable, Sequence

from histolearn.collection import Collection, Question
from histolearn.collection.answers import Answer
from histolearn.io.layout.metadata import reads_as_no_label
from histolearn_app.pages.collection.journal import Journal


class Work:
    def __init__(self, collection: Collection, journal: Journal) -> None:
        self.collection, self.journal = collection, journal
        self.question: Question | None = None
        self.catch_up()
        self.question = collection.question()

    def catch_up(self) -> bool:
        """Take in what other tabs have answered, and say whether there was any."""
        history = list(self.journal.answers().values())
        is_new = history != self.collection.history
        if is_new:
            self.collection.history = history
            self.question = self.collection.question()
        return is_new

    def classes(self) -> list[str]:
        """In the order of their first naming, so that a class keeps its key and its colour."""
        in_use = set(self.collection.answers().labels.values())
        from_file = self.collection.dataset.y
        named = [] if from_file is None else sorted(set(from_file.tolist()))
        named += [label for answer in self.collection.history for label in answer.labels]
        return [label for label in dict.fromkeys(named) if label in in_use]

    def answer(self, row: int, label: str | None) -> None:
        """Reply to the question about `row`. None skips it."""
        check = self.question == Question(row, True)
        self.catch_up()
        is_given = row in self.collection.answers().labels  # in another tab, meanwhile
        if label is not None:
            known = self._as_known(label)
            self._record(lambda: self.collection.tell([row], known, check=check and not is_given))
        elif not is_given:
            self._record(lambda: self.collection.skip(row, check=check))

    def label(self, rows: Sequence[int], label: str, overwrite: bool) -> None:
        self.catch_up()
        given, known = self.collection.answers().labels, self._as_known(label)
        chosen = [row for row in rows if overwrite or row not in given]
        self._record(lambda: self.collection.tell(chosen, known))

    def merge(self, answer: Answer) -> int:
        """Add a table's answers, and count the labels that it changed."""
        self.catch_up()
        before = self.collection.answers().labels
        self._record(lambda: self.collection.merge(answer))
        return len(self.collection.answers().labels.items() - before.items())

    def undo(self, key: str) -> None:
        answer = self.journal.answers().get(key)
        if answer is not None:
            self.journal.undo(key)
        self.catch_up()
        labels, skipped, _ = self.collection.answers()
        if answer and len(answer.rows) == 1 and answer.rows[0] not in {*labels, *skipped}:
            self.question = Question(answer.rows[0], answer.checks[0] is not None)

    def _as_known(self, label: str) -> str:
        """A name that differs from a class's in letter case alone is a slip."""
        name, classes = " ".join(label.split()), self.classes()
        if label in classes:
            return label
        name = next((known for known in classes if known.casefold() == name.casefold()), name)
        if name and name not in classes and reads_as_no_label(name):
            raise ValueError(
                f"In a table, “{name}” means that a sample has no label, so this class would be "
                "lost. Give it another name, such as “other”, or skip the sample."
            )
        return name

    def _record(self, act: Callable[[], None]) -> None:
        n_before = len(self.collection.history)
        act()
        for answer in self.collection.history[n_before:]:
            self.journal.add(answer)
        self.question = self.collection.question()
