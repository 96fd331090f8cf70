"""How much of the distance goes to the learned maps, and how much to the class scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from histolearn.distances import pairwise
from histolearn.distances.neighbors import VOTERS, usual_reach
from histolearn.learners.cdmlcv.folds import Fold

# A larger share for the scores would help among the known classes, and harm among new ones.
MAPS_SHARE = 0.9
# Scores that tell nothing apart are nearly constant, and must not be magnified.
_LEAST_MAPS_MASS = 0.9


class Blend(NamedTuple):
    maps_mass: float  # the part of each output row that the maps fill
    familiar_within: float  # as `Learner.familiar_within` gives it


def blend(folds: Sequence[Fold], learned: Sequence[np.ndarray], scores: np.ndarray) -> Blend:
    """Give the maps their share, given the folds' distances under them and left-out scores."""
    by_class = [pairwise(scores[fold.held], scores[fold.train], n_jobs=1) for fold in folds]
    of_maps, of_scores = (
        np.mean([matrix.mean() for matrix in part]) + 1e-6 for part in (learned, by_class)
    )
    # χ² scales with mass.
    mass = MAPS_SHARE * of_scores / (MAPS_SHARE * of_scores + (1 - MAPS_SHARE) * of_maps)
    mass = max(float(mass), _LEAST_MAPS_MASS)
    nearest = [
        np.sort(mass * maps + (1 - mass) * classes, axis=1)[:, :VOTERS].mean(axis=1)
        for maps, classes in zip(learned, by_class, strict=True)
    ]
    mean = mass * of_maps + (1 - mass) * of_scores
    return Blend(mass, float(usual_reach(np.concatenate(nearest)) / mean))
