"""The settings that suit a data set better than a learner's usual ones."""

from typing import Any

# The paper's own choice: 20 rows of L lose too much of 800 visual words.
_FULL_RANK = {"n_components": 800}
# Values that are not the paper's were chosen on seeds from 10 up, and are measured on 0 to 9.
_PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "digit-words": {"cdml": {"n_components": 80, "mu": 0.9}},
    "dslr": {"cdml": _FULL_RANK | {"mu": 0.9}},
    "webcam": {"cdml": _FULL_RANK},
    "amazon": {"cdml": _FULL_RANK},
    "caltech": {"cdml": _FULL_RANK},
}


def preset_of(dataset: str, method: str) -> dict[str, Any]:
    return dict(_PRESETS.get(dataset, {}).get(method, {}))
