"""Count the words in texts."""

import copy
import unicodedata
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.utils.validation import check_is_fitted

# The bound keeps a stray blob from widening every entry of the vocabulary's array.
_WORD = r"(?u)\b\w{2,40}\b"


def _fold(text: str) -> str:
    # An accent stored as a character of its own would split the word.
    return unicodedata.normalize("NFC", text).lower()


class BagOfWords(TransformerMixin, BaseEstimator):
    """Turn texts into sparse counts of their commonest words, in lower case.

    Parameters
    ----------
    max_words : int, default=1000
        How many words to keep.
    stop_words : "english" or None, default="english"
        Whether to leave out words such as "the".

    Attributes
    ----------
    words_ : ndarray of str
        The word that each bin counts.

    Examples
    --------
    >>> BagOfWords().fit_transform(["the oak, the ash", "Oak and oak"]).toarray().tolist()
    [[1.0, 1.0], [0.0, 2.0]]
    """

    _is_private: np.ndarray | None = None  # whether each word occurs in one text only

    def __init__(self, max_words: int = 1000, stop_words: str | None = "english") -> None:
        self.max_words = max_words
        self.stop_words = stop_words

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        """Choose the words."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[str], y: Any = None) -> sparse.csr_matrix:
        """Choose the words and count them."""
        counter = CountVectorizer(
            max_features=self.max_words,
            stop_words=self.stop_words,
            token_pattern=_WORD,
            preprocessor=_fold,
        )
        texts = X if isinstance(X, str) else list(X)  # scikit-learn refuses a single string
        counts = counter.fit_transform(texts)
        self.words_ = counter.get_feature_names_out().astype(str)
        distinct = counts[~pd.Series(texts).duplicated().to_numpy()]  # a repeated text counts once
        self._is_private = np.asarray((distinct > 0).sum(axis=0)).ravel() == 1
        return counts.astype(float)

    def without_samples(self) -> tuple[Self, str]:
        """The step without the words of one text only, such as a surname. Their bins stay empty."""
        if self._is_private is None or not self._is_private.any():
            return self, ""
        bare, places = copy.copy(self), np.flatnonzero(self._is_private)
        words = self.words_.astype(object)
        words[places] = [f"(withheld {place})" for place in places]  # no text can hold such a word
        bare.words_, bare._is_private = words.astype(str), None
        return bare, f"the words that occur in one text only ({len(places):,})"

    def transform(self, X: Iterable[str]) -> sparse.csr_matrix:
        """Count the chosen words."""
        check_is_fitted(self)
        counter = CountVectorizer(
            vocabulary=self.words_.tolist(), token_pattern=_WORD, preprocessor=_fold
        )
        return counter.transform(X).astype(float)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the word that each bin counts."""
        check_is_fitted(self)
        return self.words_.astype(object)
