"""The Panels menu: what each panel is called, and the question that it answers."""

from collections.abc import Iterable
from typing import Any

from histolearn.learners import LEARNERS
from histolearn_app.state.layouts import PANELS

_GROUPS = {
    "The run": {
        "heatmap": ("The learned matrix", "Where does each bin go?"),
        "map": ("Map", "Do the classes move apart?"),
        "errors": ("kNN error", "Does learning beat the plain distance?"),
        "objective": ("Objective", "Is training still making progress?"),
        "losses": ("Logistic against hinge", "What does each margin cost?"),
        "divergences": ("Class divergences", "Which classes are still alike?"),
        "retrieval": ("Retrieval", "Which samples are nearest to a query?"),
        "correct": ("Correct results", "How many results share the query's class?"),
        "hits": ("Hits and misses", "Which margins does one query have?"),
        "why": ("Why are these two close?", "Which bins make up one distance?"),
    },
    "Inside the metric": {
        "equation": ("Equation", "What is optimised, and what is each term now?"),
        "merged": ("What was merged", "Which bins feed one row of the matrix?"),
        "bins": ("Which bins matter", "Which bins tell the classes apart?"),
        "confusion": ("Confusions", "Which classes are taken for each other?"),
        "sketch": ("Your own query", "What is near to a sample that you draw?"),
        "triangle": ("Equal distances", "How does χ² differ from Euclidean distance?"),
        "mixer": ("What L does", "What happens when you mix three bins by hand?"),
    },
}
TITLES = {name: title for group in _GROUPS.values() for name, (title, _) in group.items()}
TITLES |= {"slow": "Slow motion", "nearest": "Label the new sample"}


def menu_groups(own: Iterable[str]) -> list[list[Any]]:
    """As `Chooser` takes them. Of the panels that only some learners have, only `own`."""
    of_some = {name for learner in LEARNERS.values() for name in learner.shows}
    offered = (PANELS.keys() - of_some) | set(own)
    return [
        [heading, [[name, *words] for name, words in group.items() if name in offered]]
        for heading, group in _GROUPS.items()
    ]
