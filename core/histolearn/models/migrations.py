"""What opens the model files and pickles of earlier releases.

It imports nothing of ours, so that an estimator of any layer can call it while it is unpickled.
"""

from typing import Any

# By class: the parameters that came later, each with the value that gives the former behaviour.
_LATER_PARAMETERS: dict[str, dict[str, Any]] = {
    "CDML": {"batch_size": "auto", "init": "identity", "search": "exact"},
    "MetricKNN": {"weights": "uniform"},
}


def migrated(cls: type, stored: dict[str, Any]) -> dict[str, Any]:
    """An estimator's stored parameters or state, with whatever its release did not have."""
    own = (base for base in cls.__mro__ if base.__module__.startswith("histolearn."))
    return _LATER_PARAMETERS.get(next(own, object).__name__, {}) | stored
