"""Read and write files."""

from histolearn.io.errors import ChoiceError
from histolearn.io.formats import read_dataset

__all__ = ["ChoiceError", "read_dataset"]
