"""Tell whether learning a metric helps on your data, beside classifiers and guessing."""

import argparse
import json
import math
import shlex
import warnings
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

from histolearn_app.cli import data, second_study
from histolearn_app.cli.fit import _seed
from histolearn_app.cli.interrupt import finally_say
from histolearn_app.cli.output import add_force
from histolearn_app.cli.terminal import PATIENCE_SECONDS, printable, progress_bar, say, with_flags

if TYPE_CHECKING:
    import pandas as pd

    from histolearn.evaluation.trials import Trial, Trials

_MOST_CLASSES = 40
_WIDEST_CLASS = 32
_HOW_TO_READ = (
    "Errors are in per cent, with 95 % intervals. In the balanced error and the AUC every class",
    "counts alike. Worse: beaten by more than noise. Distances vote by 3-NN, and AutoMetric labels",
    "by its class scores.",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data.add_arguments(parser, required=True)
    parser.add_argument(
        "--methods",
        type=_names,
        action="extend",
        metavar="NAME,NAME",
        help="distances, learners and classifiers, such as chi2,braycurtis,cdml,svm (default: a "
        "plain distance, learners that need no settings, majority, svm, logistic and forest)",
    )
    parser.add_argument(
        "--splits",
        type=_splits,
        metavar="N",
        help="how often a fifth of the samples is held out; every 5 test each sample once "
        "(default: 10, or 5 from 1,000 samples on)",
    )
    parser.add_argument(
        "--seed",
        type=_seed,
        default=0,
        metavar="N",
        help="chooses the splits and seeds the methods (default: %(default)s)",
    )
    parser.add_argument(
        "--report", metavar="FOLDER", help="write a page with figures and tables for a paper"
    )
    add_force(parser)
    second_study.add_arguments(parser)
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="run the splits on a Dask cluster, as tcp://HOST:8786",
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> None:
    from histolearn.evaluation.holdout import holds_counts
    from histolearn.evaluation.methods import label_of, usual_methods
    from histolearn.evaluation.permutation import permutation_test
    from histolearn.evaluation.trials import Trials, usual_splits

    for name in arguments.methods or ():  # a slip of the pen shows before the slow reading
        label_of(name)
    if arguments.report is not None:
        from histolearn_app.report.folder import check_folder

        check_folder(Path(arguments.report).expanduser(), arguments.force)
    with progress_bar() as progress:
        dataset = data.read(arguments, progress)
    for note in dataset.notes:
        say(note)
    names = dict.fromkeys(arguments.methods or usual_methods(holds_counts(dataset)))
    n_splits = arguments.splits or usual_splits(dataset)
    trials = Trials(dataset, list(names), n_splits, random_state=arguments.seed)
    second = second_study.read(arguments, dataset)
    with progress_bar("Shuffling the labels"):
        permutation = permutation_test(trials.dataset, trials.codes, trials.units)
    about: dict[str, Any] = {
        "data": arguments.data,
        "n_rows": dataset.X.shape[0],
        "n_bins": dataset.X.shape[1],
        "n_classes": len(trials.classes),
        "n_groups": trials.n_groups,
        "groups": trials.groups_name if trials.n_groups else None,
        "permutation_p": permutation.p,
        "permutation_test": permutation.description,
        "test": None,
        "seed": arguments.seed,
        "notes": list(dataset.notes),
    }
    done: list[Trial] = []

    def report() -> None:
        if done:
            print(_json(about, trials, done) if arguments.json else _text(about, trials, done))

    with finally_say(report):  # what was measured before Ctrl-C is not lost
        _measure(trials, done, arguments.scheduler)
        if sum(trial.failed for trial in done) == len(names):
            raise ValueError(f"every method failed. {done[0].method}: {done[0].note}")
        scores = None if second is None else second_study.score(second, trials, done)
        if scores is not None:
            rows = scores.scores.to_dict("index")
            methods = {trials.methods[label]: {"label": label, **rows[label]} for label in rows}
            about["test"] = {"data": arguments.test, "answer": scores.sentence, "methods": methods}
            about["test"]["notes"] = list(scores.notes)
    if arguments.report is not None:
        from histolearn.study.findings import findings_of
        from histolearn_app.report.folder import write_report
        from histolearn_app.report.page import report_files

        command = shlex.join(["histolearn", *map(_without_folders, arguments.argv)])
        with progress_bar("Writing the report"):
            findings = findings_of(dataset, trials, done)
            files = report_files(findings, command, scores)
        write_report(Path(arguments.report).expanduser(), files)
        say(f"Wrote {Path(arguments.report, 'index.html')}, with its figures and tables.")
        for name in findings.confounders.query("is_confounder")["column"]:
            say(f"Warning: {name!r} goes with both the label and the distances. See the report.")


def _without_folders(word: str) -> str:
    """A report is shared, and a full path tells of the user's machine."""
    flag, equals, value = word.rpartition("=")
    return f"{flag}{equals}{Path(value).name}" if Path(value).is_absolute() else word


def _measure(trials: "Trials", done: list["Trial"], scheduler: str | None) -> None:
    from histolearn.evaluation.spreading import spread
    from histolearn.evaluation.verdict import Verdict

    said_at, splits_said = monotonic(), 0
    with warnings.catch_warnings(record=True) as caught, progress_bar() as progress:
        warnings.simplefilter("always", UserWarning)
        for trial in spread(trials, scheduler=scheduler):
            if trial is not None:
                done.append(trial)
            if trial is not None and monotonic() - said_at > PATIENCE_SECONDS:
                verdict = Verdict(trials, done)
                if splits_said < verdict.n_splits < trials.n_splits:
                    say(verdict.sentence())
                    said_at, splits_said = monotonic(), verdict.n_splits
            progress(len(done), trials.n_splits * len(trials.methods), "Comparing")
    for text in dict.fromkeys(str(warning.message) for warning in caught):
        say(f"Warning: {text}")


def _json(about: dict[str, Any], trials: "Trials", done: list["Trial"]) -> str:
    from histolearn.evaluation.comparison import summarise

    table = summarise(trials, done).drop(columns="retrieval")
    methods = {
        trials.methods[label]: {"label": label, **row}
        for label, row in table.to_dict("index").items()
    }
    sizes = dict(zip(trials.classes.tolist(), trials.class_sizes.tolist(), strict=True))
    report = {
        "answer": table.attrs["answer"],
        "recommended": table.attrs["recommended"],
        **about,
        "class_sizes": sizes,
        "methods": methods,
    }
    return json.dumps(_for_json(report), indent=2, allow_nan=False)


def _for_json(value: Any) -> Any:
    """JSON has no arrays of NumPy's, no NaN, and no keys but text."""
    import numpy as np

    if isinstance(value, dict):
        return {str(key): _for_json(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | tuple):
        return [_for_json(item) for item in np.asarray(value).tolist()]
    return None if isinstance(value, float) and math.isnan(value) else value


def _text(about: dict[str, Any], trials: "Trials", done: list["Trial"]) -> str:
    from histolearn.evaluation.comparison import describe_splits, summarise

    table = summarise(trials, done)
    lines = [
        "{data}: {n_rows} rows, {n_bins} bins, {n_classes} classes".format(**about),
        describe_splits(trials, done),
        "",
        table.attrs["answer"],
        _advice(table),
        "",
        *_method_lines(trials, table),
        *(f"{label}: {with_flags(note)}" for label, note in table["note"].items() if note),
        "",
        *_HOW_TO_READ,
        "",
        about["permutation_test"],
    ]
    if about["test"] is not None:
        lines += ["", about["test"]["answer"], *_test_lines(about["test"])]
    if table["splits"].any():
        lines += ["", *_class_lines(trials, table)]
    return "\n".join(map(printable, lines))


def _advice(table: "pd.DataFrame") -> str:
    method = table.attrs["recommended"]
    how = "" if method is None else f" To save it, run histolearn fit with --method {method}."
    return f"{table.attrs['advice']}{how}"


def _method_lines(trials: "Trials", table: "pd.DataFrame") -> list[str]:
    from histolearn.evaluation.comparison import VERDICT_WORDS

    rows = [["method", "name", "error", "", "balanced", "AUC", "", "verdict"]]
    for label, row in table.iterrows():
        verdict = VERDICT_WORDS.get(row["verdict"], row["verdict"])
        figures = *_with_interval(row, "error", 1), _figure(row["balanced_error"])
        rows.append(
            [label, str(trials.methods[label]), *figures, *_with_interval(row, "auc", 2), verdict]
        )
    return _aligned(rows, "<<><>><<")


def _test_lines(test: dict[str, Any]) -> list[str]:
    rows, notes = [["second study", "error", "", "AUC", "", "unfamiliar, %"]], list(test["notes"])
    for row in test["methods"].values():
        figures = *_with_interval(row, "error", 1), *_with_interval(row, "auc", 2)
        rows.append([row["label"], *figures, _figure(row["unfamiliar"])])
        notes += [f"{row['label']}: {row['note']}"] if row["note"] else []
    return [*_aligned(rows, "<><><>"), *notes]


def _with_interval(row: Any, name: str, digits: int) -> tuple[str, str]:
    if math.isnan(row[name]):
        return "–", ""
    low, high = row[f"{name}_interval"]
    return f"{row[name]:.{digits}f}", f"({low:.{digits}f}–{high:.{digits}f})"


def _class_lines(trials: "Trials", table: "pd.DataFrame") -> list[str]:
    from histolearn.evaluation.comparison import by_class, notes_on_untested

    sizes, errors = by_class(trials, table)
    rows = [["error by class", "rows", *(str(trials.methods[label]) for label in errors)]]
    for name, own in errors.head(_MOST_CLASSES).iterrows():
        shown = printable(name)
        if len(shown) > _WIDEST_CLASS:
            shown = f"{shown[: _WIDEST_CLASS - 1]}…"
        rows.append([shown, str(sizes.loc[name]), *map(_figure, own)])
    lines = _aligned(rows, "<" + ">" * (len(rows[0]) - 1))
    if len(errors) > _MOST_CLASSES:
        lines.append(f"These are the {_MOST_CLASSES} largest classes; --json has them all.")
    return lines + notes_on_untested(errors)


def _figure(value: float) -> str:
    return "–" if math.isnan(value) else f"{value:.1f}"


def _aligned(rows: list[list[str]], sides: str) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(sides, widths, strict=True)]
    return ["  ".join(map(format, row, formats)).rstrip() for row in rows]


def _names(text: str) -> list[str]:
    names = text.lower().replace(",", " ").split()
    if not names:
        raise argparse.ArgumentTypeError("name at least one method, such as chi2")
    return names


def _splits(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= 1000):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 to 1000")
    return int(text)
