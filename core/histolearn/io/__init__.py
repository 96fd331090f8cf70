"""Read and write files."""

from typing import TYPE_CHECKING

from histolearn.lazy import lazy_names

if TYPE_CHECKING:
    from histolearn.io.errors import ChoiceError
    from histolearn.io.read import read_collection, read_dataset
else:
    __getattr__, __dir__ = lazy_names(
        __name__, {"ChoiceError": ".errors", "read_collection": ".read", "read_dataset": ".read"}
    )

__all__ = ["ChoiceError", "read_collection", "read_dataset"]
