"""Open the dashboard."""

import argparse
import errno
import signal
import socket
import threading
import warnings
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING

from histolearn_app.cli import data
from histolearn_app.cli.terminal import Questions, progress_bar, say
from histolearn_app.hosts.starting import load_dashboard

if TYPE_CHECKING:
    from histolearn.datasets import Dataset
    from histolearn_app.training.unsorted import Unsorted

_NO_LABELS = "If it has no labels, pass --read labelled=false, and sort it in Collection."
_DEFAULT_PORT = 5006
_HIGHEST_PORT = 65535
_EVERY_INTERFACE = "0.0.0.0"
# A closed tab trains on until its session ends. The lifetime also bounds the time that a new
# tab has to load its scripts and connect; a slower one has its page built a second time.
_UNUSED_SESSION_MS = 5000
_SESSION_CHECK_MS = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data.add_arguments(parser, required=False)
    parser.add_argument(
        "--port",
        type=_port,
        default=_DEFAULT_PORT,
        metavar="N",
        help="the port to listen on (default: %(default)s)",
    )
    parser.add_argument(
        "--address",
        type=_address,
        default="localhost",
        metavar="A",
        help="the name or IPv4 address to listen on (default: %(default)s, this computer only); "
        f"{_EVERY_INTERFACE} lets in anyone who can reach this computer, with no password",
    )
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")


def run(arguments: argparse.Namespace) -> None:
    address, port = arguments.address, arguments.port
    interface = _free_interface(address, port)
    dataset = _read(arguments)
    load_dashboard()

    from panel.io.server import get_server

    from histolearn_app.hosts.page import create_page
    from histolearn_app.hosts.warm_up import warm_up

    try:
        server = get_server(
            {"/": lambda: create_page(dataset)},  # Panel would show a partial, not call it
            title="histolearn",
            address=interface,
            port=port,
            websocket_origin=_origins(address, port),
            unused_session_lifetime_milliseconds=_UNUSED_SESSION_MS,
            check_unused_sessions_milliseconds=_SESSION_CHECK_MS,
        )
    except OSError as error:
        raise _cannot_listen(address, port, error) from error
    server.start()
    url = f"http://{'localhost' if address == _EVERY_INTERFACE else address}:{port}/"
    print(f"The dashboard is at {url} (Ctrl+C stops it)", flush=True)
    if not arguments.no_browser:
        # In a thread, since opening some browsers blocks until they close.
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    # Only now: two threads that import the same packages can deadlock.
    warm_up(dataset)
    loop = server.io_loop.asyncio_loop
    signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(loop.stop))
    server.io_loop.start()


def _read(arguments: argparse.Namespace) -> "Dataset | Unsorted | None":
    if arguments.data is None:
        data.check_no_options(arguments, "without DATA there is nothing to read")
        return None
    from histolearn_app.training.unsorted import Unsorted, lacks_labels, read_any

    with warnings.catch_warnings(record=True) as caught, progress_bar() as progress:
        try:
            dataset = data.read(arguments, progress, read_any)
        except Questions as questions:
            if getattr(questions.__cause__, "option", "") == "label" and not arguments.label:
                questions.further_lines += ["", _NO_LABELS]
            raise
    for note in dict.fromkeys([*dataset.notes, *(str(warning.message) for warning in caught)]):
        say(note)
    if not lacks_labels(dataset):
        return dataset
    hint = "" if arguments.metadata else " If a table has their labels, pass --metadata FILE."
    say(f"{dataset.description} They open in Collection.{hint}")
    return Unsorted(dataset, Path(arguments.data).expanduser().resolve())


def _port(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= _HIGHEST_PORT):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 to {_HIGHEST_PORT}")
    return int(text)


def _address(text: str) -> str:
    # An empty address, as from an unset shell variable, would mean every interface.
    if not text or not all(char.isascii() and (char.isalnum() or char in ".-_") for char in text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a host name or an IPv4 address")
    return text.lower()


def _free_interface(address: str, port: int) -> str:
    """The IP address to listen on, tried here so that a mistake shows before the slow imports."""
    try:
        with socket.create_server((address, port)) as trial:
            return str(trial.getsockname()[0])
    except (OSError, UnicodeError) as error:
        raise _cannot_listen(address, port, error) from error


def _cannot_listen(address: str, port: int, error: Exception) -> ValueError:
    code = getattr(error, "errno", None)
    if code == errno.EADDRINUSE:
        return ValueError(f"port {port} is in use. Stop what uses it, or pick another with --port.")
    if code == errno.EACCES:
        return ValueError(f"you may not use port {port}. Pick one above 1023 with --port.")
    return ValueError(f"{address} is not an address of this computer. Leave out --address.")


def _origins(address: str, port: int) -> list[str]:
    """The hosts whose pages may connect, which keeps other web sites from driving the server."""
    if address == _EVERY_INTERFACE:
        # Visitors may know this computer by any name.
        return ["*"]
    return [f"{host}:{port}" for host in dict.fromkeys([address, "localhost", "127.0.0.1"])]
