"""CDML's logistic loss of the margin, over listed triplets."""

import numpy as np

from histolearn.kernels.pairs import add_pair_gradient, pair_distances
from histolearn.learners.simplex.losses import logistic_and_slope
from histolearn.learners.simplex.objective import Cost
from histolearn.learners.weak.knowledge import Triplets


def triplet_cost(Z: np.ndarray, triplets: Triplets, beta: float, n_jobs: int | None) -> Cost:
    others = np.hstack([triplets.hits, triplets.misses])
    to_hits, to_misses = np.hsplit(pair_distances(Z, Z, others, n_jobs), 2)
    margins = to_misses - to_hits
    losses, slopes = logistic_and_slope(margins, beta)

    def gradient() -> np.ndarray:
        G, pulls = np.zeros_like(Z), triplets.weights * slopes
        add_pair_gradient(G, Z, others, np.hstack([pulls, -pulls]), n_jobs)
        return G

    push = float(np.sum(triplets.weights * losses, dtype=float))
    return Cost(0.0, push, margins[triplets.weights > 0], gradient)
