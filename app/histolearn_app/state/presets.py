"""The settings that suit a data set better than a learner's usual ones."""

from typing import Any

# The paper's own choice: 20 rows of L lose too much of 800 visual words.
_FULL_RANK = {"n_components": 800, "search": "auto"}
# `python -m tests.benchmarks.presets` measures them.
_PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "digit-words": {"cdml": {"n_components": 64, "mu": 0.9}},
    "dslr": {"cdml": _FULL_RANK | {"mu": 0.9}},
    "webcam": {"cdml": _FULL_RANK},
    "amazon": {"cdml": _FULL_RANK},
    "caltech": {"cdml": _FULL_RANK},
}


def preset_of(dataset: str, method: str) -> dict[str, Any]:
    return dict(_PRESETS.get(dataset, {}).get(method, {}))
