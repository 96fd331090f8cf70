"""The store: every setting with its bounds and help, and the run that is on screen."""

import math
from typing import Any

import param

from histolearn.datasets import DATASETS, Dataset
from histolearn.learners import LEARNERS
from histolearn_app.training.recipe import Recipe

OWN_DATA = "own"
SYMBOLS = {
    "mu": "μ",
    "beta": "β",
    "lam": "λ",
    "n_neighbors": "k",
    "n_components": "r",
    "margin": "m",
}
LEARNER_SETTINGS = (*SYMBOLS, "loss", "penalty", "solver")
SPEEDS = {"1 / s": 1, "3 / s": 3, "10 / s": 10, "20 / s": 20, "Fastest": math.inf}


class Store(param.Parameterized):
    """Views read and write this, and nothing else. Learner settings bear the learners' names."""

    dataset: param.Selector = param.Selector(
        default="digit-words",
        objects={entry.label: name for name, entry in DATASETS.items()},
        label="Data set",
    )
    method: param.Selector = param.Selector(
        default="cdml", objects={"CDML": "cdml", "χ²-LMNN": "chi2lmnn"}
    )
    seed = param.Integer(0, bounds=(0, 2**31 - 1), doc="Chooses which rows are held out.")

    mu = param.Number(
        0.5, bounds=(0, 1), label="Balance", doc="Low pulls hits in; high pushes misses away."
    )
    beta = param.Number(
        50.0, bounds=(1, 1000), label="Sharpness", doc="High counts only the hardest margins."
    )
    lam = param.Number(
        0.0, bounds=(0, 20), label="Penalty weight", doc="High keeps L simple, with fewer rows."
    )
    n_neighbors = param.Integer(
        0, bounds=(0, 20), label="Neighbours", doc="Hits and misses that each sample looks at."
    )
    n_components = param.Integer(
        20, bounds=(2, None), label="Output size", doc="Rows of L. A change restarts training."
    )
    margin = param.Number(
        0.05,
        bounds=(0.001, 0.2),
        label="Hinge margin",
        doc="The lead that a hit needs over a miss.",
    )
    loss: param.Selector = param.Selector(objects={"Logistic": "logistic", "Hinge": "hinge"})
    penalty: param.Selector = param.Selector(objects={"ℓ2,1": "l21", "Frobenius": "frobenius"})
    solver: param.Selector = param.Selector(
        objects={"Projected": "projected", "Soft-max": "softmax"}
    )

    playing = param.Boolean(True)
    speed: param.Selector = param.Selector(default=20, objects=SPEEDS, doc="Iterations a second.")
    query = param.Integer(None, bounds=(0, None), doc="The query's row in the data set.")
    show_change = param.Boolean(False, label="Change since start")
    group_columns = param.Boolean(True, label="Group merged bins")
    play = param.Event(doc="Train on, also after the run has finished.")
    step = param.Event()
    reset = param.Event()
    seek = param.Integer(0, doc="The iteration that the timeline was last dragged to.")

    own_data = param.ClassSelector(class_=Dataset)
    # Written by the session alone. Frame and split outlive a run that is being replaced or
    # has failed, so that the panels are never blanked.
    progress = param.Parameter()
    frame = param.Parameter()
    split = param.Parameter()

    @property
    def running(self) -> bool:
        stopped = self.progress is not None and self.progress.phase in ("finished", "failed")
        return self.playing and not stopped

    def toggle_play(self) -> None:
        if self.running:
            self.playing = False
        else:
            self.param.trigger("play")

    def use(self, dataset: Dataset) -> None:
        """Add the user's own data to the choices, and choose it."""
        others = {k: v for k, v in self.param.dataset.names.items() if v != OWN_DATA}
        self.param.dataset.objects = {f"Your data: {dataset.name}": OWN_DATA, **others}
        self.param.update(own_data=dataset, dataset=OWN_DATA)

    def owns(self, name: str) -> bool:
        """Whether the chosen learner has this setting."""
        return name in LEARNERS[self.method]().get_params()

    def why_idle(self, name: str) -> str:
        """Why a setting has no effect at present, or "" if it has."""
        if not self.owns(name):
            return "Not a setting of this method."
        if name == "beta" and self.loss != "logistic":
            return "Applies to the logistic loss only."
        if name == "margin" and self.owns("loss") and self.loss != "hinge":
            return "Applies to the hinge loss only."
        return ""

    def recipe(self) -> Recipe:
        defaults = LEARNERS[self.method]().get_params()
        params: dict[str, Any] = {
            name: getattr(self, name) for name in LEARNER_SETTINGS if name in defaults
        }
        if params.get("n_neighbors") == 0:
            params["n_neighbors"] = defaults["n_neighbors"]
        source: Any = self.own_data if self.dataset == OWN_DATA else self.dataset
        return Recipe(source, self.method, self.seed, params)

    def query_sample(self) -> int:
        """The query's number in the split: a hard held-out sample until one is picked."""
        matches = (self.split.rows == self.query).nonzero()[0]
        return int((matches if len(matches) else self.split.hard_queries())[0])
