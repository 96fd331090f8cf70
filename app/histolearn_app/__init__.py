"""The histolearn dashboard and command line."""

import warnings
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from histolearn_app.hosts.notebook import Explorer

__all__ = ["explore"]


def explore(X: Any = None, y: Any = None, **options: Any) -> "Explorer":
    """The live dashboard, as a Panel object for a notebook.

    Parameters
    ----------
    X : array-like, sparse matrix, DataFrame, Dataset or path, optional
        The samples, a row each. By default, the built-in digits.
    y : array-like of shape (n_samples,) or str, optional
        The class of each row, or the name of the column that holds it. For a DataFrame or a
        file it is found if it is not given, and identifiers are left out. Samples with few
        labels or none open in the Collection view.
    **options
        Starting settings under the names that links use, such as ``method``, ``mu`` or
        ``lesson``; and choices of `read_dataset`, such as ``columns`` or ``metadata``.
        ``groups`` keeps related rows on one side of every split: it is the group of each row,
        or the name of the column that holds it.

    Returns
    -------
    Explorer
        Display it for the whole dashboard. ``.panel(name)`` is one live panel, and ``.model``
        is the learned estimator.

    Examples
    --------
    >>> explore(dataset="toy", n_components=2).model.components_.shape
    (2, 3)
    """
    # Imported late, so that the command line starts quickly.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "IProgress not found")  # from a bar that is not used
        from histolearn_app.hosts.notebook import open_explorer

    return open_explorer(X, y, options)
