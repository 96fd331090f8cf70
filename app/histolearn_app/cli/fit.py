"""Learn a metric from your data, measure it on held-out rows, and save it."""

import argparse
import json
import sys
import warnings
from contextlib import redirect_stdout, suppress
from typing import Any

from histolearn_app.cli import data
from histolearn_app.cli.interrupt import if_interrupted
from histolearn_app.cli.output import add_force, check_out
from histolearn_app.cli.terminal import printable, progress_bar, say

_SEEDS = 2**32
_WORDS = {"none": None, "true": True, "false": False}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data.add_arguments(parser, required=True)
    parser.add_argument("--out", required=True, metavar="MODEL", help="the model file to write")
    add_force(parser)
    parser.add_argument(
        "--method",
        type=str.lower,
        metavar="NAME",
        help="any method of compare, such as auto, cdml, chi2 or forest (default: auto for counts, "
        "or dmkd)",
    )
    parser.add_argument(
        "--set",
        type=_parameter,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a parameter of the learner, such as n_components=20; may be repeated",
    )
    parser.add_argument(
        "--seed",
        type=_seed,
        default=0,
        metavar="N",
        help="chooses the held-out rows and seeds the learner (default: %(default)s)",
    )
    parser.add_argument(
        "--no-gallery",
        action="store_true",
        help="leave the samples out of the model, which can then transform but not predict",
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> None:
    from histolearn import save
    from histolearn.evaluation.fitting import CollapseError, estimator_for, measure
    from histolearn.evaluation.holdout import holds_counts
    from histolearn.evaluation.methods import SELF_TUNING, label_of
    from histolearn.learners import LEARNERS
    from histolearn.models.archive import starts_as_model
    from histolearn.models.methods import with_gallery
    from histolearn_app.cli.fit_report import learner_for, on_collapse, on_solver, report_of

    metadata = arguments.metadata or dict(arguments.read).get("metadata")
    out = check_out(
        arguments.out,
        {"data": arguments.data, "metadata": metadata},
        starts_as_model,
        arguments.force,
    )
    parameters = dict(arguments.set)
    # A slip of the pen shows before the slow reading.
    if arguments.method in LEARNERS:
        learner_for(arguments.method, parameters, arguments.seed)
    elif arguments.method is not None:
        label = label_of(arguments.method)
        if parameters:
            raise ValueError(f"{label} has no parameters. Leave out --set.")
        if arguments.no_gallery:
            raise ValueError(f"{label} needs the known samples. Leave out --no-gallery.")

    stdout = sys.stdout
    # Whatever a verbose learner prints is not the result.
    with (
        redirect_stdout(sys.stderr),
        warnings.catch_warnings(record=True) as caught,
        if_interrupted(lambda: say(f"Stopped before {arguments.out} was saved.")),
    ):
        warnings.simplefilter("always", UserWarning)
        with progress_bar() as progress:
            dataset = data.read(arguments, progress)
        method = arguments.method or (SELF_TUNING if holds_counts(dataset) else "dmkd")
        learner: Any = estimator_for(method, dataset, arguments.seed)
        if method in LEARNERS:
            learner = learner_for(method, parameters, arguments.seed)
        if getattr(learner, "distance", None) == "chi2" and dataset.X.min() < 0:
            raise ValueError(
                f"{method} needs counts, and some values are negative. Try --method dmkd."
            )
        try:
            with progress_bar() as progress:
                may_lower = "n_components" not in parameters
                measured = measure(
                    learner, dataset, arguments.seed, progress, may_lower_rank=may_lower
                )
            report = {"data": arguments.data, "model": arguments.out, "method": method}
            report |= {"seed": arguments.seed, **report_of(measured)}
            for note in dataset.notes:
                say(note)
            if not arguments.json:  # now, since the second fit takes as long again
                print(_measured(report), file=stdout, flush=True)
            with progress_bar() as progress:
                learner = measured.fit_on_all_rows(progress)
        except CollapseError as error:
            raise ValueError(
                f"no model was saved. {error.what}: {on_collapse(error.learner)}"
            ) from None
        with progress_bar("Saving the model"):
            model, known = with_gallery(learner, measured.held.dataset)
            save(model, out, gallery=None if arguments.no_gallery else known)
    said = dict.fromkeys([*(str(warning.message) for warning in caught), *on_solver(learner)])
    cautions = [text for text in said if text not in dataset.notes]
    for text in cautions:
        say(f"Warning: {text}")
    report |= {
        "gallery": not arguments.no_gallery,
        "notes": list(dataset.notes),
        "warnings": cautions,
    }
    print(json.dumps(report, indent=2) if arguments.json else _saved(report))


def _saved(report: dict[str, Any]) -> str:
    line = "Saved {model}, fitted again on all {n_fitted} rows"
    if report["n_codebook_rows"]:
        line += "; its words are from the {n_codebook_rows} training rows"
    if report["gallery"]:
        gallery = (
            "It carries those samples for histolearn predict, and their counts, labels and names "
            "can be recovered from it. With --no-gallery it holds none, and can only transform."
        )
    else:
        gallery = "It holds no sample, so it serves histolearn transform, but not predict."
    return f"{printable(f'{line}.'.format(**report))}\n{gallery}"


def _measured(report: dict[str, Any]) -> str:
    from histolearn.evaluation.methods import label_of
    from histolearn.learners import LEARNERS

    learned = label_of(report["method"])
    if report["method"] in LEARNERS and not LEARNERS[report["method"]].stacks_maps:
        learned += f", r = {report['n_components']}"
    errors = {
        f"plain {label_of(report['plain_distance'])}": report["plain_error"],
        learned: report["error"],
    }
    width = max(map(len, errors))
    lines = [
        "{data}: {n_rows} rows, {n_bins} bins, {n_classes} classes".format(**report),
        "Error on {n_held_out} held-out rows, trained on the other {n_train}:".format(**report),
        *(f"  {name:{width}}  {error:5.1f} %" for name, error in errors.items()),
    ]
    if report["n_groups"]:
        kept = "The {n_groups} groups were kept whole: {n_held_out_groups} of them held out."
        lines.append(kept.format(**report))
    lines += report["remarks"]
    return "\n".join(map(printable, lines))


def _parameter(text: str) -> tuple[str, float | str | None]:
    name, value = data.assignment(text)
    value = value.strip()
    for number in (int, float):
        with suppress(ValueError):
            return name, number(value)
    return name, _WORDS.get(value.lower(), value)


def _seed(text: str) -> int:
    if not (text.isdecimal() and int(text) < _SEEDS):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to {_SEEDS - 1}")
    return int(text)
