"""The histolearn dashboard and command line."""

import warnings
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from histolearn_app.dashboard import Dashboard

__all__ = ["explore"]


def explore(X: Any = None, y: Any = None) -> "Dashboard":
    """The live dashboard, as a Panel object for a notebook.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_bins), optional
        Counts or histograms. By default, the built-in digits.
    y : array-like of shape (n_samples,), optional
        The class of each row of X.

    Examples
    --------
    >>> explore()  # doctest: +SKIP
    """
    # Imported late, so that the command line starts quickly.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "IProgress not found")  # from a bar that is not used
        from histolearn_app.notebook import open_dashboard

    return open_dashboard(X, y)
