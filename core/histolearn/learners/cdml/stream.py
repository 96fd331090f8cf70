"""Training on a stream. A uniform sample of the past lends each chunk its hits and misses."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from histolearn.learners.cdml.minibatch import RATE, BatchGallery, Batching, adam_step, gallery_size
from histolearn.learners.common.adam import Moments
from histolearn.learners.common.checks import encode_labels
from histolearn.learners.simplex.objective import Iterate
from histolearn.learners.simplex.rows import HistogramRows

_STEADY_STEPS = 30  # after about this many, the rate falls as one over their square root


def merge_classes(
    known: np.ndarray, labels: np.ndarray, declared: ArrayLike | None
) -> tuple[np.ndarray, ...]:
    """Return all classes, and the places among them of the known ones and of a chunk's labels."""
    groups = [known, labels]
    if declared is not None:
        groups.append(encode_labels(declared, np.size(declared))[0])
        for label in set(labels.tolist()) - set(groups[2].tolist()):
            raise ValueError(f"y has the label {label!r}, which is not in classes. Add it there.")
    if len({isinstance(group[0], str) for group in groups if len(group)}) > 1:
        raise ValueError("The stream mixes text and numbers; convert the labels to one type.")
    merged, places = np.unique(np.concatenate(groups), return_inverse=True)
    return merged, *np.split(places.astype(np.int32), np.cumsum([len(known), len(labels)]))[:2]


@dataclass
class Stream:
    """What is remembered between chunks. Attributes are replaced, never written to."""

    X: sparse.csr_array
    codes: np.ndarray
    moments: Moments
    seed: int
    seen: int = 0

    @classmethod
    def begin(cls, W: np.ndarray, seed: int) -> "Stream":
        return cls(sparse.csr_array((0, len(W))), np.empty(0, np.int32), Moments.at_rest(W), seed)

    def pack(self) -> dict[str, Any]:
        """Return the state as plain arrays and numbers, which a model file can hold."""
        rows = self.X.data, self.X.indices, self.X.indptr
        return {**vars(self), "X": rows, "moments": tuple(self.moments)}

    @classmethod
    def unpack(cls, state: dict[str, Any], W: np.ndarray) -> "Stream":
        """Invert `pack`. The state may come from a file, and the kernels check no bounds."""
        X = sparse.csr_array(state["X"], (len(state["codes"]), len(W)))
        X.check_format(full_check=True)
        moments = Moments(*state["moments"])
        if moments.mean.shape != W.shape or moments.square.shape != (len(W), 1):
            raise ValueError("The stream's state does not match L. Start again from a clone.")
        return cls(X, state["codes"], moments, state["seed"], state["seen"])

    def learn(
        self, rows: HistogramRows, codes: np.ndarray, batching: Batching, W: np.ndarray
    ) -> tuple[BatchGallery, Iterate]:
        """Take a step for each half batch of new rows; return the last gallery, and the end."""
        rng = np.random.default_rng([self.seed, self.seen])
        pieces = -(-len(codes) // max(batching.batch_size // 2, 1))
        for piece in np.array_split(rng.permutation(len(codes)), pieces):
            X = sparse.vstack([self.X, rows.take(piece)], format="csr")
            all_codes, old = np.concatenate([self.codes, codes[piece]]), len(self.codes)
            # Replayed rows fill the batch, so that classes which a chunk lacks are not forgotten.
            replayed = rng.permutation(old)[: max(batching.batch_size - len(piece), 1)]
            batch = np.concatenate([replayed, np.arange(old, len(all_codes))])
            gallery = BatchGallery(X, all_codes, batching)
            if all_codes.min() < all_codes.max():  # one class alone could only be pulled together
                gradient = gallery.objective.gradient(gallery.at(W, batch))
                rate = RATE / (1 + self.moments.steps / _STEADY_STEPS) ** 0.5
                W, self.moments = adam_step(W, gradient, self.moments, rate, batching)
            kept = self._survivors(len(piece), gallery_size(batching.batch_size), rng)
            self.X, self.codes, self.seen = X[kept], all_codes[kept], self.seen + len(piece)
        return gallery, gallery.at(W, batch)

    def has_settled(self) -> bool:
        """Whether training has had the steps to leave its start, which can look collapsed."""
        return self.moments.steps >= _STEADY_STEPS

    def _survivors(self, new: int, capacity: int, rng: np.random.Generator) -> np.ndarray:
        """Choose among the old rows and the new, so that every row seen is as likely to stay."""
        old = len(self.codes)
        size = min(capacity, old + new)
        fresh = max(int(np.sum(rng.choice(self.seen + new, size, replace=False) < new)), size - old)
        staying = rng.permutation(old)[: size - fresh]
        return np.concatenate([staying, old + rng.permutation(new)[:fresh]])
