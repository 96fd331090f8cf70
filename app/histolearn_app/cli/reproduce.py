"""Run the papers' experiments, and write an HTML report and CSV tables."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from histolearn_app.cli.output import add_force
from histolearn_app.cli.terminal import say

if TYPE_CHECKING:
    from histolearn.experiments import Result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="such as cdml-table2 or dmkd-fig4 (default: all)")
    add("--quick", action="store_true", help="a short run, which says what it cut")
    add("--out", type=Path, default="reproduction", metavar="DIR", help="default: %(default)s")
    add_force(parser)
    add("--cache", type=Path, metavar="DIR", help="where finished cells are kept")
    add("--jobs", type=int, metavar="N", help="processes (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="run the cells on this Dask cluster")


def run(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    from histolearn import experiments
    from histolearn.io.export import table_csv
    from histolearn_app.pages.papers.report import report_html

    unknown = [name for name in arguments.names if name not in experiments.EXPERIMENTS]
    if unknown:
        known = ", ".join(experiments.EXPERIMENTS)
        raise ValueError(f"there is no experiment {unknown[0]!r}. Choose from: {known}.")
    report = arguments.out / "report.html"
    _write(report, None)
    if not arguments.force:
        _refuse_foreign(report, arguments.names or list(experiments.EXPERIMENTS))
    # Before the work, which may take hours, and again after it.
    if advice := _photographs_advice(arguments.names or list(experiments.EXPERIMENTS)):
        say(advice)
    results: list[Result] = []
    items = experiments.run(
        arguments.names or None,
        quick=arguments.quick,
        cache=arguments.cache,
        n_jobs=arguments.jobs,
        scheduler=arguments.scheduler,
    )
    with tqdm(unit=" cells", disable=None, leave=False) as bar:
        for item in items:
            if not isinstance(item, experiments.Result):
                bar.total = item.total
                bar.set_postfix_str(item.what, refresh=False)
                bar.update(item.done - bar.n)
                continue
            results.append(item)
            results.sort(key=lambda result: list(experiments.EXPERIMENTS).index(result.name))
            if not item.error:
                _write(arguments.out / f"{item.name}.csv", "\ufeff" + table_csv(item.table))
            # After each experiment, so that an interrupted run leaves a report too.
            _write(report, report_html(results, arguments.quick))
            bar.write(_summary(item))
    print(f"The report is {report}")
    if failed := [result.name for result in results if result.error]:
        complaint = f"{', '.join(failed)} could not run; the reasons are above."
        raise ValueError(f"{complaint} {_photographs_advice(failed)}".strip())


def _photographs_advice(names: list[str]) -> str:
    from histolearn.datasets.photographs import megabytes
    from histolearn.experiments.needs import missing_photographs

    lacking = {name: missing for name in names if (missing := missing_photographs(name))}
    if not lacking:
        return ""
    sources = list(dict.fromkeys(source for missing in lacking.values() for source in missing))
    return (
        f"Photographs are missing for {', '.join(lacking)}. Get them ({megabytes(sources)}) with "
        f"'histolearn download {' '.join(sources)}'."
    )


def _summary(result: "Result") -> str:
    lines = [f"could not run: {result.error}"] if result.error else []
    lines += [f"{claim.verdict}: {claim.text}" for claim in result.claims]
    lines += [f"cut: {cut}" for cut in result.cuts]
    return "\n  ".join([f"{result.name}: {result.title}", *lines])


def _refuse_foreign(report: Path, names: list[str]) -> None:
    """A folder with our report is ours. In any other, a file so named is the user's."""
    if report.exists() and b"histolearn" in report.read_bytes():
        return
    for path in report, *(report.with_name(f"{name}.csv") for name in names):
        if path.exists():
            raise ValueError(
                f"{path} exists, and this command did not write it. Give another --out, or pass "
                "--force to replace it."
            )


def _write(path: Path, text: str | None) -> None:
    """Write atomically; with no text, only check that it could be done."""
    from histolearn.models.archive import check_writable, replacing

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ValueError(
            f"cannot make {path.parent}: {error.strerror}. Pick another --out."
        ) from error
    if text is None:
        check_writable(path)
    else:
        with replacing(path) as file:
            file.write(text.encode())
