"""Turn estimators into plain JSON values and arrays, and back.

None, booleans, integers, finite floats, text and lists stand for themselves. Anything else is
an object with a "kind".
"""

import copy
import inspect
import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import preprocessing
from sklearn.base import BaseEstimator

from histolearn.features.text import BagOfWords
from histolearn.models.classes import BORROWED_PARAMETERS, Normalizer, known_classes
from histolearn.models.migrations import migrated

PLAIN_DTYPES = "biufSUMm"


class UnknownNameError(Exception):
    """The file names a parameter or a kind of value that this release lacks."""


class UnknownClassError(Exception):
    """The file names a class that is neither built in nor a registered learner."""


class DamageError(ValueError):
    """The file's contents cannot be right, for a reason that the user can be told."""


def _parameters(cls: type) -> tuple[str, ...]:
    return BORROWED_PARAMETERS.get(cls) or tuple(inspect.signature(cls).parameters)


def _is_state(cls: type, name: str) -> bool:
    """Whether an attribute is fitted state. One that hides a method or a parameter is not."""
    if cls in BORROWED_PARAMETERS:
        return name in ("n_features_in_", "feature_names_in_") and not hasattr(cls, name)
    if name == "_metadata_request":  # scikit-learn's routing, which belongs to one program
        return False
    fitted = name.startswith("_") or name.endswith("_")
    return fitted and not name.startswith("__") and not hasattr(getattr(cls, name, 0), "__get__")


class Encoder:
    """Collects in `arrays` the arrays that the values from `encode` refer to by position.

    Unless it `keeps_samples`, it asks each estimator to give them up. `left_out` then says what is
    lost by that, and `renamed` has the stand-in for each bin's name that came from one sample.
    """

    def __init__(self, keeps_samples: bool = True) -> None:
        self._keeps_samples = keeps_samples
        self.left_out: list[str] = []
        self.renamed: dict[str, str] = {}
        self.arrays: list[np.ndarray] = []
        self._places: dict[int, int] = {}

    def encode(self, value: Any, where: str) -> Any:
        if isinstance(value, np.ndarray):
            return self._array(value, where)
        if isinstance(value, sparse.csr_array):
            arrays = self.encode([value.data, value.indices, value.indptr], where)
            return {"kind": "csr", "shape": list(map(int, value.shape)), "arrays": arrays}
        if isinstance(value, np.generic) and not isinstance(value, str | float):
            return {"kind": "scalar", "value": self._array(np.asarray(value), where)}
        if isinstance(value, float) and not math.isfinite(value):
            return {"kind": "float", "value": str(value)}
        if value is None or isinstance(value, int | float | str):
            return value
        if isinstance(value, list):
            return [self.encode(item, where) for item in value]
        if isinstance(value, tuple):
            return {"kind": "tuple", "items": self.encode(list(value), where)}
        if isinstance(value, range):
            return {"kind": "range", "items": [value.start, value.stop, value.step]}
        if isinstance(value, dict):
            return {"kind": "dict", "items": self.encode([[*p] for p in value.items()], where)}
        if isinstance(value, np.random.RandomState):
            return {"kind": "random", "state": self.encode(value.get_state(), where)}
        if value is np.sqrt:
            return {"kind": "sqrt"}
        return self._estimator(value, where)

    def _array(self, array: np.ndarray, where: str) -> Any:
        if array.dtype.kind not in PLAIN_DTYPES:
            items = self.encode(array.ravel().tolist(), where)
            return {"kind": "objects", "shape": list(array.shape), "items": items}
        if id(array) not in self._places:
            self._places[id(array)] = len(self.arrays)
            self.arrays.append(array)
        return {"kind": "array", "index": self._places[id(array)]}

    def _estimator(self, value: Any, where: str) -> Any:
        cls = Normalizer if type(value) is preprocessing.Normalizer else type(value)
        if cls is preprocessing.FunctionTransformer and (
            value.func is not np.sqrt or value.kw_args
        ):
            raise ValueError(
                "A model file cannot hold this step, a FunctionTransformer of anything but "
                "np.sqrt. Keep this step in your code."
            )
        name = next((name for name, known in known_classes().items() if known is cls), None)
        if name is None:
            way_out = (
                "Keep this step in your code or, if it is a learner, add it to LEARNERS."
                if isinstance(value, BaseEstimator)
                else "Set it to a number, text or None first."
            )
            raise ValueError(f"A model file cannot hold {where}, a {cls.__name__}. {way_out}")
        if not self._keeps_samples:
            value = self._without_samples(value)

        def encoded(keys: Iterable[str]) -> dict[str, Any]:
            return {key: self.encode(getattr(value, key), f"{cls.__name__}.{key}") for key in keys}

        return {
            "kind": "estimator",
            "class": name,
            "parameters": encoded(_parameters(cls)),
            "state": encoded(key for key in vars(value) if _is_state(cls, key)),
        }

    def _without_samples(self, estimator: Any) -> Any:
        # On the class, since a FrozenEstimator passes on the attributes of what it holds.
        if hasattr(type(estimator), "without_samples"):
            whole, (estimator, lost) = estimator, estimator.without_samples()
            self.left_out += [lost] if lost else []
            if isinstance(whole, BagOfWords):
                words = zip(whole.words_.tolist(), estimator.words_.tolist(), strict=True)
                self.renamed.update(words)
        if self.renamed and "bin_names_" in vars(estimator):
            estimator = copy.copy(estimator)
            estimator.bin_names_ = tuple(self.renamed.get(n, n) for n in estimator.bin_names_)
        return estimator


def decode(node: Any, array_at: Callable[[int], np.ndarray]) -> Any:
    """Invert `Encoder.encode`."""
    if isinstance(node, list):
        return [decode(item, array_at) for item in node]
    if not isinstance(node, dict):
        return node
    match node["kind"]:
        case "array":
            return array_at(node["index"])
        case "csr":
            return _checked_csr(decode(node["arrays"], array_at), node["shape"])
        case "scalar":
            return decode(node["value"], array_at)[()]
        case "float":
            return float(node["value"])
        case "tuple":
            return tuple(decode(node["items"], array_at))
        case "range":
            return range(*node["items"])
        case "dict":
            return dict(decode(node["items"], array_at))
        case "objects":
            return np.fromiter(decode(node["items"], array_at), object).reshape(node["shape"])
        case "random":
            random = np.random.RandomState()
            random.set_state(_checked_twister(decode(node["state"], array_at)))
            return random
        case "sqrt":
            return np.sqrt
        case "estimator":
            return _estimator(node, array_at)
    raise UnknownNameError(f"a value of kind {node['kind']!r:.60}")


def _checked_csr(arrays: list[np.ndarray], shape: list[int]) -> sparse.csr_array:
    # Neither SciPy's products nor the kernels check the bounds of its indices.
    n_rows, n_columns = shape
    matrix = sparse.csr_array(tuple(arrays), (n_rows, n_columns))
    matrix.check_format(full_check=True)
    if (np.diff(matrix.indptr) < 0).any():
        raise ValueError("not the starts of rows")
    if not np.isfinite(matrix.data).all():
        raise DamageError("a sparse array in it holds NaN or infinity")
    return matrix


def _checked_twister(state: Any) -> Any:
    # NumPy indexes the key by this position without checking it.
    if not isinstance(state, tuple) or not 0 <= state[2] <= len(state[1]) == 624:
        raise ValueError("not a random generator's state")
    return state


def _estimator(node: Any, array_at: Callable[[int], np.ndarray]) -> Any:
    cls = known_classes().get(node["class"])
    if cls is None:
        raise UnknownClassError(f"{node['class']!r:.60}")
    if unknown := sorted(node["parameters"].keys() - _parameters(cls)):
        raise UnknownNameError(f"the parameter {unknown[0]!r:.60} of {cls.__name__}")
    parameters = {name: decode(value, array_at) for name, value in node["parameters"].items()}
    estimator = cls(**migrated(cls, parameters))
    for name, value in node["state"].items():
        if not _is_state(cls, name):
            raise ValueError(f"{name!r} is not fitted state")
        vars(estimator)[name] = decode(value, array_at)
    _check_arrays(estimator)
    return estimator


def _check_arrays(estimator: Any) -> None:
    """The kernels check no bounds, so each fitted estimator vouches for its own arrays."""
    has_state = any(name.endswith("_") or name.startswith("_") for name in vars(estimator))
    is_fitted = has_state and hasattr(type(estimator), "arrays_agree")
    if is_fitted and not estimator.arrays_agree():
        raise DamageError("the sizes of its arrays disagree, or they hold NaN or infinity")
    if "components_" in vars(estimator) and not np.isfinite(estimator.components_).all():
        raise DamageError("its matrix L holds NaN or infinity")
