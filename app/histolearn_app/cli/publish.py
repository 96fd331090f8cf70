"""Write the lessons and a playground as a web site that needs no server."""

import argparse
from pathlib import Path

from histolearn_app.cli.terminal import progress_bar, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        type=Path,
        metavar="FOLDER",
        help="a new or empty folder, or one that this command wrote before",
    )


def run(arguments: argparse.Namespace) -> None:
    from histolearn_app.site.folder import prepare_folder

    folder = arguments.folder.expanduser()
    prepare_folder(folder)
    say("Training and recording the runs. This takes a few minutes.")

    from histolearn_app.site.build import publish
    from histolearn_app.state.lessons.files import find_lessons

    lessons, faults = find_lessons()
    for fault in faults:
        say(fault)
    with progress_bar() as progress:
        size = publish(folder, lessons, progress)
    live = [lesson.title for lesson in lessons.values() if lesson.needs_server]
    for title in live:
        say(f"“{title}” is left out, since it needs a server.")
    print(f"Wrote {len(lessons) - len(live)} lessons and the playground, {size / 1e6:.1f} MB.")
    print(f"Open {folder / 'index.html'}")
