"""How the file of new samples was read, and a form that corrects it."""

from collections.abc import Callable, Mapping

from histolearn.datasets import Dataset, Guess
from histolearn.io import ChoiceError
from histolearn_app.figures.words import span
from histolearn_app.pages.data.guesses import form, with_questions
from histolearn_app.pages.data.wording import title_of
from histolearn_app.widgets.plain import button, grid, row
from histolearn_app.widgets.text import Text

# The model settles these, or they serve training alone.
_NOT_ASKED = (
    *("labelled", "metadata", "label_pattern", "groups"),
    *("features", "white", "stop_words", "max_words"),
)


class ReadingForm:
    def __init__(self, correct: Callable[[str, object], None]) -> None:
        self._correct = correct
        self._guesses: dict[str, Guess] = {}
        self._notes = Text()
        self._form = row(gap="10px 16px", align="start", wrap=True)
        self._unfold = button("Correct the reading", self._show_form, "link")
        self.layout = grid(row(self._notes, self._unfold), self._form)
        self.clear()

    def clear(self) -> None:
        self._guesses, self._notes.spans = {}, []
        self.layout.visible = self._form.visible = self._unfold.visible = False

    def show(
        self, samples: Dataset | None, corrections: Mapping[str, object], error: Exception | None
    ) -> None:
        # A correction that caused an error must stay within reach.
        guesses = {
            name: Guess(value, self._guesses[name].choices)
            for name, value in corrections.items()
            if name in self._guesses
        }
        guesses |= getattr(error, "guesses", {}) if samples is None else samples.guesses
        asked = with_questions(guesses, error)
        self._guesses = {name: g for name, g in guesses.items() if name not in _NOT_ASKED}
        self._form.objects = form(self._guesses, corrections, asked, self._correct)
        self._notes.spans = [span(note, "aside") for note in (samples.notes if samples else ())]
        self._form.visible = error is not None or bool(corrections)
        self._unfold.visible = bool(self._guesses) and not self._form.visible
        self.layout.visible = bool(self._guesses or self._notes.spans)

    def in_words(self, error: Exception) -> str:
        """The error, with a field of the form as its way out."""
        if not isinstance(error, ChoiceError):
            return str(error) or type(error).__name__
        if error.option not in self._guesses:
            return str(error.args[0])
        return f"{error.args[0]} Choose below, under “{title_of(error.option)}”."

    def _show_form(self) -> None:
        self._form.visible, self._unfold.visible = True, False
