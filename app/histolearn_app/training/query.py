"""A retrieval query from outside the data set."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy import sparse

from histolearn.distances import as_histograms
from histolearn.distances.histograms import as_finite
from histolearn.distances.neighbors import nearest
from histolearn.evaluation.monitor import SHOWN_NEIGHBORS
from histolearn.learners.common.bins import are_names, match_bins
from histolearn_app.training.split import Split
from histolearn_app.training.uploads import read_safely


@dataclass(frozen=True, eq=False)
class OutsideQuery:
    name: str
    split: Split
    row: np.ndarray  # 1 × d, on the scale of `split.X`
    picture: np.ndarray | None

    def is_like(self, other: "OutsideQuery") -> bool:
        same_picture = np.array_equal(np.asarray(self.picture), np.asarray(other.picture))
        return same_picture and np.array_equal(self.row, other.row)

    def neighbors(self, model: Any = None) -> np.ndarray:
        """The nearest training samples under a learner, or under the plain distance."""
        split = self.split
        if model is None:
            query, gallery, metric = self.row, split.X[: split.n_train], split.plain
        else:
            gallery = split.transform(model)[: split.n_train]
            query, metric = model.transform(self.row).astype(gallery.dtype), model.distance
        return nearest(query, gallery, SHOWN_NEIGHBORS, metric)[0][0]


def read_query(path: Path, split: Split) -> OutsideQuery:
    """An image or a text where the set was made from such; otherwise a row of a CSV file."""
    # The reader is slow to import, and the first page does without it.
    from histolearn.io.encoding import read_text
    from histolearn.io.images import read_image

    dataset, picture = split.dataset, None
    step = dataset.feature_step
    if path.suffix.lower() in Image.registered_extensions():
        if step is None or dataset.pictures is None:
            raise ValueError(
                f"The bins of {dataset.name} were not computed here, so an image cannot be turned "
                "into them. Drop a CSV file with one row, or load images under Study."
            )
        picture = read_safely([path], read_image, path, white=getattr(step, "white_", None))
        row = step.transform([picture])
    elif step is not None and dataset.pictures is None and path.suffix.lower() == ".txt":
        row = step.transform([read_safely([path], read_text, path)])
    else:
        row = _first_row(path, split)
    return outside_query(path.name, split, row, picture)


def _first_row(path: Path, split: Split) -> Any:
    from histolearn.io.options import Expected
    from histolearn.models.samples import read_expected

    names, n_bins = split.dataset.feature_names, split.X.shape[1]
    expected = Expected("bins", n_bins, names if are_names(names) else None)
    samples = read_safely([path], read_expected, path, expected)
    row, given = as_finite(samples.X)[:1], samples.feature_names or ()
    if expected.names is not None and expected.among(given):
        return match_bins(expected.names, given, counts=split.plain == "chi2").take(row)
    if row.shape[1] != n_bins:
        raise ValueError(
            f"{path.name}: a row has {row.shape[1]:,} numbers, but the data has {n_bins:,} bins. "
            "Give one number for each bin, or a header that names them."
        )
    return row


def outside_query(name: str, split: Split, row: Any, picture: np.ndarray | None) -> OutsideQuery:
    """A query from a row with the data set's bins, in any scale if they are counts."""
    row = as_histograms(row, name) if split.plain == "chi2" else sparse.csr_array(row).toarray()
    return OutsideQuery(name, split, row, picture)
