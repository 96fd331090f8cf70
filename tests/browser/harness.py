"""Start a dashboard server and a browser, for tests and benchmarks alike."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

from tests.conftest import find_chromium

ROOT = Path(__file__).parents[2]
PANEL_SERVE = (
    *(sys.executable, "-m", "panel", "serve", "app"),
    *("--address", "127.0.0.1", "--port", "{port}"),
    *("--allow-websocket-origin", "127.0.0.1:{port}"),
    *("--unused-session-lifetime", "5000", "--check-unused-sessions", "500"),
)
HISTOLEARN_SERVE = (
    *(sys.executable, "-m", "histolearn_app.cli", "serve"),
    *("--no-browser", "--port", "{port}"),
)
_CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_START_SECONDS = 90


@dataclass(frozen=True)
class Server:
    """A running server. `url` is the address of the dashboard itself."""

    url: str
    port: int
    process: subprocess.Popen
    log_path: Path

    @property
    def pid(self):
        return self.process.pid

    def log(self):
        """All that the server has printed so far."""
        return self.log_path.read_text(encoding="utf-8", errors="replace")


@contextmanager
def running_server(command=PANEL_SERVE, *, env=None, cwd=ROOT, path=None):
    """Run `command` until the block ends, with a free port in place of ``{port}``.

    `env` overrides environment variables; None as a value removes one. `path` is the page's
    path: by default /app for `PANEL_SERVE`, and / for any other command.
    """
    if path is None:
        path = "/app" if tuple(command[: len(PANEL_SERVE)]) == PANEL_SERVE else "/"
    port = _free_port()
    variables = {**os.environ, "PYTHONUNBUFFERED": "1", **(env or {})}
    with tempfile.TemporaryDirectory() as folder:
        log_path = Path(folder) / "server.log"
        with log_path.open("wb") as log:
            process = subprocess.Popen(
                [str(word).replace("{port}", str(port)) for word in command],
                env={name: str(value) for name, value in variables.items() if value is not None},
                cwd=cwd,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        try:
            server = Server(f"http://127.0.0.1:{port}{path}", port, process, log_path)
            _wait_until_answering(server)
            yield server
        finally:
            _stop(process)


@contextmanager
def running_browser():
    """The Chromium on PATH, headless."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=_CHROMIUM_FLAGS)
        try:
            yield browser
        finally:
            browser.close()


def open_watched_page(browser, url, size=(1440, 900)):
    """Open `url` in a context of its own; return the page and a live list of its faults.

    A fault is a console error, an uncaught exception or a request to another host, which is
    stopped before it leaves.
    """
    faults = []
    own_host = urlsplit(url).netloc

    def is_foreign(address):
        parts = urlsplit(address)
        return parts.scheme in ("http", "https", "ws", "wss") and parts.netloc != own_host

    def refuse(route):
        faults.append(f"request to another host: {route.request.url}")
        route.abort()

    def on_console(message):
        if message.type == "error":
            faults.append(f"console error: {message.text} ({message.location['url']})")

    def on_websocket(websocket):
        # Only watched: routing would put a proxy into the page's own socket and slow it.
        if is_foreign(websocket.url):
            faults.append(f"web socket to another host: {websocket.url}")

    context = browser.new_context(viewport={"width": size[0], "height": size[1]})
    context.route(is_foreign, refuse)
    page = context.new_page()
    page.on("console", on_console)
    page.on("websocket", on_websocket)
    page.on("pageerror", lambda error: faults.append(f"page error: {error.stack or error}"))
    page.goto(url, timeout=_START_SECONDS * 1000)
    return page, faults


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _wait_until_answering(server):
    # A file, since a request for the page would start a session; any answer will do.
    deadline = time.monotonic() + _START_SECONDS
    while server.process.poll() is None and time.monotonic() < deadline:
        with closing(HTTPConnection("127.0.0.1", server.port, timeout=10)) as connection:
            try:
                connection.request("GET", "/favicon.ico")
                connection.getresponse().read()
            except OSError:
                time.sleep(0.1)
            else:
                return
    raise RuntimeError(f"The server did not start:\n{server.log()}")


def _stop(process):
    process.terminate()
    try:
        process.wait(timeout=10)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
