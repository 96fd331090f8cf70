"""What to train: the settings, frozen."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from histolearn.datasets import Dataset
from histolearn.evaluation.methods import make_learner
from histolearn.learners import LEARNERS
from histolearn.learners.cdml import usual_neighbors
from histolearn.learners.common.base import Learner
from histolearn.learners.common.settings import Number
from histolearn_app.training.split import Split


def restarting(learner: type[Learner], params: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that cannot change without starting the training again."""
    names = {setting.name for setting in learner.settings if setting.restarts}
    return {name: value for name, value in params.items() if name in names}


@dataclass(frozen=True)
class Segment:
    """The iterations of a run over which the parameters stay the same."""

    start: int
    params: Mapping[str, Any]
    end: int | None = None  # None for the run's last segment


@dataclass(frozen=True)
class Recipe:
    source: str | Dataset
    method: str
    seed: int
    params: Mapping[str, Any]
    start: Any = None  # a fitted learner to begin at
    before: tuple[Segment, ...] = field(default=(), compare=False)  # replayed ahead of `params`
    opens_at: int = field(default=0, compare=False)  # the first iteration to show

    @property
    def kind(self) -> type[Learner]:
        return LEARNERS[self.method]

    def with_params(self, params: Mapping[str, Any]) -> "Recipe":
        """The same run, at other values of the settings that bend it."""
        kept = restarting(self.kind, self.params)
        return replace(self, params={**self.params, **params, **kept}, before=(), opens_at=0)

    def params_for(self, split: Split) -> dict[str, Any]:
        """The parameters, with r cut to what the data allows."""
        params = dict(self.params)
        for setting in self.kind.settings:
            if isinstance(setting, Number) and setting.high is None and params.get(setting.name):
                params[setting.name] = min(params[setting.name], split.most_components)
        return params

    def params_as_used(self, split: Split) -> dict[str, Any]:
        """The same with k as a number, so that two runs that are alike compare equal."""
        params = self.params_for(split)
        if params.get("n_neighbors") == "auto":
            params["n_neighbors"] = usual_neighbors(split.codes[: split.n_train])
        return params

    def learner(self, split: Split) -> Learner:
        return make_learner(self.method, self.params_for(split), self.seed)

    def same_run(self, other: "Recipe") -> bool:
        """Whether training can go on from one recipe to the other without a restart."""
        return self._identity() == other._identity()

    def _identity(self) -> tuple[Any, ...]:
        return self.source, self.method, self.seed, self.start, restarting(self.kind, self.params)
