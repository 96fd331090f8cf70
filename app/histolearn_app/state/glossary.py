"""The glossary's terms, and the ways in which each is spelled."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any


@cache
def _entries() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def meanings() -> dict[str, str]:
    return {term: entry["meaning"] for term, entry in _entries().items()}


def spellings() -> dict[str, str]:
    """From each spelling to its term, the longest first, so that it wins over its parts."""
    terms = {}
    for term, entry in _entries().items():
        for form in (term, *entry["forms"]):
            terms[form] = term
            if len(form) > 1 and form.isascii() and form.islower():
                terms[form.capitalize()] = term  # at the start of a sentence
    return dict(sorted(terms.items(), key=lambda item: -len(item[0])))
