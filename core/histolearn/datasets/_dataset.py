"""The record that every loader returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Guess:
    """A decision about a file, and the alternatives. A tuple as `value` picks several of them.

    Examples
    --------
    >>> Guess(",", choices=(",", ";")).value
    ','
    """

    value: Any
    choices: tuple[Any, ...]


@dataclass(frozen=True, kw_only=True, eq=False)
class Dataset:
    """Labelled samples, with what is needed to show them.

    Attributes
    ----------
    X : ndarray of shape (n_samples, n_features)
        The samples, a row each. Histograms may be raw counts.
    y : ndarray of shape (n_samples,)
        The class of each row; None if the set was read with ``labelled=False``.
    ids : tuple of str, optional
        A name for each row.
    groups : ndarray of shape (n_samples,), optional
        The group of each row, such as its family or its book. No split parts a group.
    about : DataFrame, optional
        The table's side columns and the metadata, with a row for each sample.
    name : str
        A short name.
    description : str
        What the set is, in one plain sentence.
    credit : str
        Who made it.
    feature_names : tuple of str, optional
        A name for each column.
    pictures : sequence of ndarray, optional
        A uint8 image for each row, grey (height, width) or RGB (height, width, 3), top row first.
    bin_pictures : sequence of ndarray, optional
        A uint8 image for each column, such as the patch that a visual word stands for.
    image_shape : (int, int), optional
        The height and width of a sample, where the features are its pixels.
    notes : tuple of str
        What the user should know about how the set was read.
    histograms : bool
        Whether the rows are counts, which comparisons scale to sum to 1 for every method.
    guesses : mapping of str to Guess
        What `read_dataset` decided, under the name of the argument that overrides it.
    options : mapping, optional
        The arguments that `read_dataset` was given after the path; None for a set from elsewhere.
    raw : sequence, optional
        The images or texts that the rows were made from.
    feature_step : transformer, optional
        The fitted step that turns `raw` into X.
    n_unlabelled : int
        How many samples of the file were left out for having no label.

    Examples
    --------
    >>> import numpy as np
    >>> data = Dataset(X=np.array([[3, 1], [0, 4]]), y=np.array(["oak", "ash"]), name="leaves")
    >>> data.X.shape
    (2, 2)
    """

    X: np.ndarray = field(repr=False)
    y: np.ndarray = field(repr=False)
    ids: tuple[str, ...] | None = field(default=None, repr=False)
    groups: np.ndarray | None = field(default=None, repr=False)
    about: "pd.DataFrame | None" = field(default=None, repr=False)
    name: str = ""
    description: str = ""
    credit: str = ""
    feature_names: tuple[str, ...] | None = field(default=None, repr=False)
    pictures: Sequence[np.ndarray] | None = field(default=None, repr=False)
    bin_pictures: Sequence[np.ndarray] | None = field(default=None, repr=False)
    image_shape: tuple[int, int] | None = None
    notes: tuple[str, ...] = ()
    histograms: bool = True
    guesses: Mapping[str, Guess] = field(default_factory=dict, repr=False)
    options: Mapping[str, Any] | None = field(default=None, repr=False)
    raw: Sequence[Any] | None = field(default=None, repr=False)
    feature_step: Any = field(default=None, repr=False)
    n_unlabelled: int = field(default=0, repr=False)
