"""Make a data set of texts, whether they come from a column or from files."""

from histolearn.datasets import Dataset
from histolearn.features.text import BagOfWords
from histolearn.io.decisions import Decisions
from histolearn.io.layout.samples import Samples, dataset_of
from histolearn.io.options import Options

_SIZES = (100, 300, 1000, 3000, 10000)
_DEFAULT_SIZE = 1000


def count_words(
    texts: list[str], samples: Samples, source: str, options: Options, log: Decisions
) -> Dataset:
    """Count the commonest words. `source` words where the texts stand, such as "the texts"."""
    is_for_model = options.expected is not None  # which counts its own words
    usual = "none" if is_for_model else "english"
    stop_words = log.pick("stop_words", options.stop_words, ("english", "none"), usual)
    sizes, max_words = set(_SIZES), options.max_words
    if str(max_words).isdecimal() and int(str(max_words)) > 0:
        sizes.add(int(str(max_words)))
    size = log.pick("max_words", max_words, sorted(sizes), _DEFAULT_SIZE)
    words = BagOfWords(size, None if stop_words == "none" else stop_words)
    try:
        X = words.fit_transform(texts)
    except ValueError as error:
        if stop_words == "none":
            raise log.error(f"there is no word of two letters or more in {source}.") from error
        doubt = f"there is no word in {source} but English stop words, such as 'the'."
        raise log.ask(doubt, "stop_words", ("none",)) from error
    note = f"The bins count the {X.shape[1]:,} commonest words in {source}"
    if stop_words == "none" and not is_for_model:
        log.notes.append(f"{note}, stop words included.")
    elif not is_for_model:
        log.notes.append(
            f"{note}, without English stop words such as 'the'. To keep those, which tell "
            "authors apart, set stop_words to none."
        )
    names = tuple(words.get_feature_names_out())
    return dataset_of(X, samples, options, log, feature_names=names, raw=texts, feature_step=words)
