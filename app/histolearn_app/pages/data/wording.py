"""The readers' options and their values, in the words of the form."""

from typing import Any

from histolearn.features import FEATURES

# In the order of the form: what a user decides, then what a reader seldom gets wrong.
TITLES = {
    "sheet": "Sheet",
    "variable": "Matrix",
    "transpose": "Each sample is",
    "cutoff": "Cut-off",
    "side": "Numbers that are no counts",
    "repeats": "Counts listed twice",
    "metadata": "Sheet of labels",
    "label": "Label",
    "label_pattern": "Class in the names",
    "cut": "Cut the label into",
    "groups": "Groups to keep together",
    "ids": "Samples' names",
    "empty": "An empty cell",
    "text": "Text to count",
    "stop_words": "Words such as “the”",
    "max_words": "Vocabulary",
    "features": "Image descriptor",
    "white": "Value of white",
    "exclude": "Leave out",
    "columns": "Bins",
    "separator": "Separator",
    "decimal": "Decimal mark",
    "encoding": "Encoding",
    "header": "Header line",
    "skip": "Lines to skip",
    "quotes": "Quotation marks",
    "zero_based": "Indices start at",
}
_MARKS = {"\t": "tab", " ": "space", ",": "comma", ";": "semicolon", ".": "point"}
_VALUES: dict[str, dict[Any, str]] = {
    "transpose": {False: "a row", True: "a column"},
    "label_pattern": {
        r"(.*)::": "the part before “::”",
        r"(.*)/": "the part before “/”",
        r"^([^_]+)_": "the part before “_”",
        r"^([^-]+)-": "the part before “-”",
        r"^([^.]+)\.": "the part before “.”",
        r"^([^\W\d_]+)": "the letters at the start",
    },
    "cut": {2: "2 classes", 3: "3 classes", 4: "4 classes", "(none)": "a class for each value"},
    "repeats": {"sum": "are added up", "mean": "are averaged"},
    "empty": {"error": "is an error", "zero": "counts as 0", "drop": "drops its sample"},
    "stop_words": {"english": "are left out", "none": "are counted"},
    "features": {name: f"{kind.label} ({name})" for name, kind in FEATURES.items()},
    "quotes": {True: "enclose a cell", False: "are plain text"},
    "zero_based": {True: "0", False: "1"},
    "separator": _MARKS,
    "decimal": _MARKS,
}
# The readers word these ways out for someone who passes arguments.
_ADVICE = {
    "Use columns to pick among them.": "Pick among them under “Bins”.",
    "set groups to (none).": "choose (none) under “Groups to keep together”.",
    "set stop_words to none.": "have them counted.",
    "set another encoding": "choose another encoding",
    "Set label to the one attribute to learn.": "Choose the one attribute to learn as the label.",
    " as metadata. New samples need no labels.": ".",
}


def for_the_form(message: str) -> str:
    for argument, field in _ADVICE.items():
        message = message.replace(argument, field)
    return message


def title_of(option: str) -> str:
    return TITLES.get(option, option.replace("_", " ").capitalize())


def words_for(option: str, value: Any) -> str:
    if value in _VALUES.get(option, {}):
        return _VALUES[option][value]
    if isinstance(value, tuple):
        return ", ".join(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if option == "max_words":
        return f"at most {value:,} words"
    return "(none)" if value is None else str(value)
