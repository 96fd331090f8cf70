"""What ``histolearn fit`` reports of a measurement. The way out of a poor one is given as flags."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from histolearn.evaluation.fitting import Measurement
from histolearn.evaluation.holdout import is_within_noise, per_cent, plain_distance
from histolearn.evaluation.methods import label_of, make_learner
from histolearn.learners import LEARNERS
from histolearn.learners.common.advice import (
    Move,
    describe_collapse,
    moves_against_collapse,
    moves_against_error,
)
from histolearn.learners.common.base import Learner
from histolearn.learners.common.groups import encode_groups


def learner_for(method: str, parameters: Mapping[str, Any], seed: int) -> Learner:
    """Make the learner. A parameter that it lacks is answered with the methods that have it."""
    if method in LEARNERS and (lacking := parameters.keys() - LEARNERS[method]().get_params()):
        able = [
            name
            for name, kind in LEARNERS.items()
            if parameters.keys() <= kind().get_params().keys()
        ]
        if able:
            others = f" ({', '.join(able[1:])} also can)" if able[1:] else ""
            remedy = f"To set it, pass --method {able[0]}{others}."
            raise ValueError(f"{method} has no parameter {min(lacking)!r}. {remedy}")
    return make_learner(method, parameters, seed)


def report_of(measured: Measurement) -> dict[str, Any]:
    held, learner, wrong = measured.held, measured.learner, measured.wrong
    dataset, guess_wrong = held.dataset, held.wrong_by_guessing()
    groups, plain = encode_groups(dataset.groups, len(dataset.y)), plain_distance(dataset)
    has_codebook = hasattr(dataset.feature_step, "training_rows_")
    return {
        "parameters": learner.get_params(deep=False),
        "n_rows": len(dataset.y),
        "n_bins": learner.n_features_in_,
        "n_classes": len(held.classes),
        "n_components": len(learner.components_) if isinstance(learner, Learner) else None,
        "n_train": len(held.train),
        "n_held_out": len(held.test),
        "n_fitted": len(dataset.y),
        "n_codebook_rows": len(held.train) if has_codebook else None,
        "error": per_cent(wrong),
        "plain_distance": plain,
        "plain_error": per_cent(measured.plain_wrong),
        "majority_error": per_cent(guess_wrong),
        "n_groups": None if groups is None else len(set(groups)),
        "n_held_out_groups": None if groups is None else len(set(groups[held.test])),
        "remarks": [
            *(
                against_plain(learner, wrong, measured.plain_wrong, plain)
                if isinstance(learner, Learner)
                else ()
            ),
            *against_guessing(wrong, guess_wrong),
        ],
    }


def against_plain(
    learner: Learner, wrong: np.ndarray, plain_wrong: np.ndarray, plain: str
) -> list[str]:
    """Given which held-out rows each gets wrong, say so if the learned metric is the worse."""
    if wrong.sum() <= plain_wrong.sum():
        return []
    worse = f"The learned metric is worse than plain {label_of(plain)} here"
    if is_within_noise(wrong, plain_wrong):
        worse += f", though within the noise of {len(wrong)} held-out rows."
    else:
        worse += ", by more than noise."
    return [worse, _remedy(learner, plain)]


def against_guessing(wrong: np.ndarray, guess_wrong: np.ndarray) -> list[str]:
    guessing = f"always guessing the largest class, which errs {100 * guess_wrong.mean():.1f} %"
    if wrong.sum() >= guess_wrong.sum():
        return [
            f"This model does not beat {guessing}.",
            "Do not rely on its labels. histolearn compare shows whether any method does better.",
        ]
    if is_within_noise(wrong, guess_wrong):
        return [
            f"This model errs less than {guessing}, but {len(wrong)} held-out rows are "
            "too few to rule out chance. histolearn compare measures it over several splits."
        ]
    return []


def on_solver(learner: Learner) -> list[str]:
    """Say so if mini-batches have put another solver in the place of the chosen one."""
    asked = learner.get_params().get("solver")
    if asked is None or (used := learner.value_of("solver")) == asked:
        return []
    return [
        f"Training ran in mini-batches, where solver={asked} becomes solver={used}. "
        "--set batch_size=None trains on all rows at once, which is slower."
    ]


def on_collapse(learner: Learner) -> str:
    flags = " or ".join(map(_flag, moves_against_collapse(learner)))
    return f"{describe_collapse(learner)} Try {flags or 'another --method'}."


def _flag(move: Move) -> str:
    return f"--set {move.setting.name}={move.target:g}"


def _remedy(learner: Learner, plain: str) -> str:
    if learner.stacks_maps:
        return "To keep plain χ² as the model, pass --method chi2."
    if moves := moves_against_error(learner, learner.n_features_in_):
        return f"Try {' '.join(map(_flag, moves))}."
    if plain == "chi2":
        return "Try --method auto, with no --set: it tunes itself."
    return "Try another --method: histolearn compare measures them over several splits."
