"""What to train: the settings, frozen."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from histolearn.datasets import Dataset

# A change to one of these alters the shape or the meaning of the state being optimised.
RESTARTING = ("n_components", "solver")


@dataclass(frozen=True)
class Recipe:
    source: str | Dataset
    method: str
    seed: int
    params: Mapping[str, Any]
    start: Any = None  # a fitted learner to begin at

    def same_run(self, other: "Recipe") -> bool:
        """Whether training can go on from one recipe to the other without a restart."""
        return self._identity() == other._identity()

    def _identity(self) -> tuple[Any, ...]:
        return self.source, self.method, self.seed, self.start, *map(self.params.get, RESTARTING)
