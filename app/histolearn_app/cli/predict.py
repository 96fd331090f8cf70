"""Label new samples with a saved model, and name the nearest known ones."""

import argparse
import os
from functools import partial

from histolearn_app.cli import new_samples
from histolearn_app.cli.terminal import printable

_MOST_CLASSES = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    new_samples.add_arguments(parser)
    parser.add_argument(
        "--neighbors",
        type=count,
        metavar="N",
        help="how many known samples vote, and are named (default: 3, or a saved MetricKNN's own)",
    )


def run(arguments: argparse.Namespace) -> None:
    from histolearn import load_classifier
    from histolearn.models.gallery import NoGalleryError
    from histolearn.models.labelling import label_samples

    new_samples.check_order(arguments)
    out = new_samples.checked_out(arguments)
    try:
        classifier = load_classifier(os.path.expanduser(arguments.model))
    except NoGalleryError as error:
        raise ValueError(
            f"{arguments.model} has no gallery, the known samples that labels come from. Run "
            "histolearn fit again, without --no-gallery. histolearn transform needs no gallery."
        ) from error
    work = partial(label_samples, classifier, n_neighbors=arguments.neighbors)
    table = new_samples.write_table(arguments, classifier, work, out)
    if out is not None:
        counts = table["predicted"].value_counts()
        print(printable(f"Wrote {arguments.out}: labels for {new_samples.samples(counts.sum())}."))
        for name, size in counts.iloc[:_MOST_CLASSES].items():
            print(printable(f"  {name}: {new_samples.samples(size)}"))
        if len(rest := counts.iloc[_MOST_CLASSES:]):
            others = "1 other class" if len(rest) == 1 else f"{len(rest):,} other classes"
            print(f"  {others}: {new_samples.samples(rest.sum())}")


def count(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)
