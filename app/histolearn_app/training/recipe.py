"""What to train: the settings, frozen."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from histolearn.datasets import Dataset
from histolearn.learners import LEARNERS
from histolearn_app.training.split import Split

# A change to one of these alters the shape or the meaning of the state being optimised.
RESTARTING = ("n_components", "solver")


class Stretch(NamedTuple):
    """Parameters that hold until an iteration."""

    end: int
    params: Mapping[str, Any]


@dataclass(frozen=True)
class Recipe:
    source: str | Dataset
    method: str
    seed: int
    params: Mapping[str, Any]
    start: Any = None  # a fitted learner to begin at
    before: tuple[Stretch, ...] = field(default=(), compare=False)  # replayed ahead of `params`

    def with_params(self, params: Mapping[str, Any]) -> "Recipe":
        """The same run, at other values of the settings that bend it."""
        bent = {name: value for name, value in params.items() if name not in RESTARTING}
        return replace(self, params={**self.params, **bent}, before=())

    def params_for(self, split: Split) -> dict[str, Any]:
        """The parameters, with r cut to what the data allows."""
        params = dict(self.params)
        if params.get("n_components") is not None:
            params["n_components"] = min(params["n_components"], split.most_components)
        return params

    def learner(self, split: Split) -> Any:
        model = LEARNERS[self.method](**self.params_for(split))
        if "random_state" in model.get_params():
            model.set_params(random_state=self.seed)
        return model

    def same_run(self, other: "Recipe") -> bool:
        """Whether training can go on from one recipe to the other without a restart."""
        return self._identity() == other._identity()

    def _identity(self) -> tuple[Any, ...]:
        return self.source, self.method, self.seed, self.start, *map(self.params.get, RESTARTING)
