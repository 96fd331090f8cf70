"""A form that corrects what a reader guessed."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

import panel as pn

from histolearn.datasets import Dataset, Guess
from histolearn.features import FEATURES
from histolearn.io import ChoiceError
from histolearn.io.layout.names import likely_patterns
from histolearn.io.options import NONE
from histolearn_app.figures.words import span
from histolearn_app.pages.data.wording import TITLES, title_of, words_for
from histolearn_app.widgets.picker import Picker
from histolearn_app.widgets.plain import Select, grid, styled
from histolearn_app.widgets.text import Text

_UNDECIDED = "Choose…"
_MOST_BOXES, _LONGEST_MENU = 12, 300
_WIDTH = 180
_Correct = Callable[[Any], None]


def form(
    guesses: Mapping[str, Guess],
    corrections: Mapping[str, Any],
    asked: Collection[str],
    correct: Callable[[str, Any], None],
) -> list[Any]:
    """The fields for the guesses. The options that are `asked` for are still to be chosen."""
    fields = []
    for option in dict.fromkeys(name for name in [*TITLES, *guesses] if name in guesses):
        guess, change = guesses[option], partial(correct, option)
        if option == "exclude":
            fields.append(_names(title_of(option), guess.choices, guess.value or (), change))
        elif option == "label_pattern":
            fields += _patterns(guess, option in asked, change)
        elif option == "columns" and isinstance(guess.value, tuple):
            fields += _bins(guess, option in corrections, change)
        else:
            fields.append(_one(option, guess, option in asked, change))
    for field in fields:
        field.align = "start"
    return fields


def with_questions(guesses: dict[str, Guess], error: Exception | None) -> list[str]:
    """Put the choices of each open question among the guesses, and return their options."""
    questions = [error, *error.others] if isinstance(error, ChoiceError) else []
    for question in questions:
        if question.choices:
            known = guesses[question.option].choices if question.option in guesses else ()
            choices = tuple(dict.fromkeys([*question.choices, *known]))
            guesses[question.option] = Guess(None, choices)
    return [question.option for question in questions]


def with_offers(guesses: Mapping[str, Guess], dataset: Dataset | None) -> dict[str, Guess]:
    """Add the options that a reader does not guess at, where they apply."""
    offers = {}
    if dataset is None:
        if columns := guesses.get("columns") or guesses.get("label"):
            offers["exclude"] = Guess((), columns.choices)
    elif dataset.feature_names and dataset.feature_step is None:
        offers["exclude"] = Guess((), dataset.feature_names)
    if dataset is not None and dataset.ids is not None:
        patterns = likely_patterns(dataset.ids)
        if dataset.y is None or (patterns and dataset.raw is None):
            offers["label_pattern"] = Guess(NONE, (NONE, *patterns))
    if (sheet := guesses.get("sheet")) is not None and sheet.value is not None:
        others = [name for name in sheet.choices if name != sheet.value]
        if others:
            chosen = guesses["metadata"].value if "metadata" in guesses else None
            return offers | dict(guesses) | {"metadata": Guess(chosen, (None, *others))}
    return offers | dict(guesses)


def explanation(guesses: Mapping[str, Guess]) -> str:
    """What the choices on the form mean, where their names do not say."""
    if "features" in guesses and guesses["features"].value in FEATURES:
        does = FEATURES[guesses["features"].value].explanation
        return f"A descriptor turns each image into bins. This one {does[0].lower()}{does[1:]}"
    if "groups" in guesses:
        return (
            "Related samples, such as those of one family, patient or book, are a group. If a "
            "split parts a group, the error looks lower than it will be on new samples."
        )
    return ""


def _one(option: str, guess: Guess, is_asked: bool, correct: _Correct) -> Any:
    options = {words_for(option, choice): choice for choice in guess.choices}
    if len(options) > _LONGEST_MENU:
        return Picker(
            list(options),
            lambda chosen: correct(options.get(chosen[0]) if chosen else None),
            label=title_of(option),
            chosen=[] if guess.value is None else [words_for(option, guess.value)],
            sizing_mode=None,
            width=_WIDTH,
        )
    present = _UNDECIDED if is_asked else words_for(option, guess.value)
    if present not in options:
        options = {present: guess.value} | options
    width = 300 if option == "features" else _WIDTH
    menu = Select(
        label=title_of(option), options=list(options), value=present, **styled(width=width)
    )
    menu.param.watch(lambda event: correct(options[event.new]), "value")
    return menu


def _patterns(guess: Guess, is_asked: bool, correct: _Correct) -> list[Any]:
    """A menu of the usual patterns that suit these names, and a field for any other."""
    typed = Picker(
        [],
        lambda chosen: correct(chosen[0] if chosen else None),
        label="Class in the names, by pattern",
        chosen=[] if guess.value in (None, NONE) else [guess.value],
        placeholder="such as _(.+)_",
        free=True,
        sizing_mode=None,
        width=_WIDTH,
    )
    if set(guess.choices) <= {NONE}:
        return [typed]
    menu = _one("label_pattern", guess, is_asked, lambda new: correct(None if new == NONE else new))
    return [menu] if guess.value == NONE else [menu, typed]


def _names(
    title: str, names: tuple[str, ...], chosen: tuple[str, ...], correct: _Correct
) -> Picker:
    return Picker(
        names,
        lambda chosen: correct(tuple(chosen) or None),
        label=title,
        chosen=list(chosen),
        several=True,
        sizing_mode=None,
        width=_WIDTH,
    )


def _bins(guess: Guess, is_corrected: bool, correct: _Correct) -> list[Any]:
    """A box for each of a few columns. Of many, the user names those to keep or to take back."""
    used = guess.value or ()
    if len(guess.choices) <= _MOST_BOXES:
        return [_boxes(guess.choices, used, correct)]
    if is_corrected and 2 * len(used) <= len(guess.choices):
        return [_names("Keep only", guess.choices, used, correct)]
    fields = [_names("Keep only", guess.choices, (), correct)]
    if used and (unused := tuple(sorted(set(guess.choices) - set(used)))):
        fields.append(
            _names("Count as a bin too", unused, (), lambda more: correct((*used, *more)))
        )
    return fields


def _boxes(names: tuple[str, ...], ticked: tuple[str, ...], correct: _Correct) -> pn.Column:
    boxes = pn.widgets.CheckBoxGroup(
        options=list(names), value=list(ticked), inline=True, **styled(sizing_mode="stretch_width")
    )
    boxes.param.watch(lambda event: correct(tuple(event.new)), "value")
    title = Text(span(title_of("columns"), "aside"))
    return grid(title, boxes, gap="6px", sizing_mode=None, width=2 * _WIDTH + 16)
