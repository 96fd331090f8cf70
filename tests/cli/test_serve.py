import asyncio
import inspect
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from importlib.metadata import version
from unittest.mock import Mock

import psutil
import pytest
from bokeh.util.token import generate_jwt_token, generate_session_id
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.websocket import websocket_connect

from histolearn_app.cli import main, serve
from histolearn_app.hosts.host_check import is_admitted
from tests.browser.harness import PANEL_SERVE, running_server

# The command as it is, but with a browser that only reports what it was asked to open.
SERVE_WITH_MOCK_BROWSER = (
    "import sys, webbrowser; from histolearn_app.cli import main;"
    "webbrowser.open = lambda url: print('opened', url); sys.exit(main())"
)


def one_line_complaint(capsys, *argv):
    try:
        status = main(argv)
    except SystemExit as stop:
        status = stop.code
    assert status != 0
    lines, _, corner = capsys.readouterr().err.partition("\n\n")
    assert corner or len(lines.splitlines()) == 1  # only the reader's questions take several
    return lines.strip()


@pytest.mark.parametrize(
    ("argv", "expected"),
    [
        ((), "required: command"),
        (("swerve",), "invalid choice"),
        (("serve", "--port", "70000"), "from 1 to 65535"),
        (("serve", "--port", "web"), "from 1 to 65535"),
        (("serve", "--address", ""), "not a host name"),
        (("serve", "--address", "http://localhost:80"), "not a host name"),
    ],
)
def test_a_mistake_gets_one_line(capsys, argv, expected):
    assert expected in one_line_complaint(capsys, *argv)


def test_a_busy_port_gets_one_line(capsys):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        line = one_line_complaint(capsys, "serve", "--port", str(port))
    assert f"port {port} is in use" in line


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (PermissionError(13, "Permission denied"), "above 1023"),
        (socket.gaierror(-2, "Name or service not known"), "not an address of this computer"),
    ],
)
def test_a_refusal_to_listen_gets_one_line(capsys, monkeypatch, error, expected):
    def refuse(address):
        raise error

    monkeypatch.setattr(socket, "create_server", refuse)
    assert expected in one_line_complaint(capsys, "serve")


@pytest.mark.parametrize(
    ("argv", "expected"),
    [
        (["serve", "--help"], "--no-browser"),
        (["--version"], f"histolearn {version('histolearn')}\n"),
    ],
    ids=["help", "version"],
)
def test_help_and_version_import_nothing_slow(argv, expected):
    command = [sys.executable, "-X", "importtime", "-m", "histolearn_app.cli", *argv]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert expected in result.stdout
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "argparse" in imported
    assert not imported & {"numpy", "numba", "sklearn", "panel", "bokeh"}


@pytest.mark.parametrize(
    ("name", "origins", "admitted"),
    [
        *((name, [], True) for name in ("localhost", "127.0.0.1", "[::1]", "0.0.0.0")),
        *((name, ["localhost:80"], False) for name in ("a.invalid", "localhost.a.invalid", "")),
        ("class.invalid", ["Class.invalid:443"], True),
        ("class.invalid.a.invalid", ["class.invalid:80"], False),
        ("class", ["class.invalid:80"], False),
        ("class.school.invalid", ["*.school.invalid:80"], True),
        ("any.invalid", ["*"], True),
    ],
)
def test_which_names_a_server_on_localhost_answers_to(name, origins, admitted):
    assert is_admitted(name, origins) == admitted


def handshake_status(port, origin, host=None, path=""):
    """What the server on `port` answers to a page from `origin` that asks for a session."""

    async def connect():
        headers = {"Origin": origin, "Host": host or f"127.0.0.1:{port}"}
        request = HTTPRequest(f"ws://127.0.0.1:{port}{path}/ws", headers=headers)
        token = generate_jwt_token(generate_session_id())
        try:
            connection = await websocket_connect(request, subprotocols=["bokeh", token])
        except HTTPClientError as refusal:
            return refusal.code
        greeting = await connection.read_message()
        connection.close()
        return "accepted" if "ACK" in greeting else greeting

    # A thread of its own, since Playwright may hold this thread's event loop.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, asyncio.wait_for(connect(), 60)).result()


def page_status(port, host, path):
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", path, headers={"Host": host})
        return connection.getresponse().status


@pytest.mark.slow
def test_panel_serve_refuses_a_foreign_name_and_admits_its_proxy():
    with running_server((*PANEL_SERVE, "--allow-websocket-origin", "class.invalid")) as server:
        port, foreign = server.port, f"elsewhere.invalid:{server.port}"
        assert page_status(port, foreign, "/app") == 403
        assert handshake_status(port, f"http://{foreign}", foreign, "/app") == 403
        assert page_status(port, "class.invalid", "/static/js/bokeh.min.js") == 200
        assert (
            handshake_status(port, "https://class.invalid", "class.invalid", "/app") == "accepted"
        )


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_serve_opens_a_browser_admits_local_pages_only_and_stops_on_ctrl_c():
    command = (sys.executable, "-c", SERVE_WITH_MOCK_BROWSER, "serve", "--port", "{port}")
    with running_server(command) as server:
        port = server.port
        assert handshake_status(port, f"http://localhost:{port}") == "accepted"
        assert handshake_status(port, f"http://127.0.0.1:{port}") == "accepted"
        assert handshake_status(port, "http://elsewhere.invalid") == 403
        foreign = f"elsewhere.invalid:{port}"
        assert page_status(port, foreign, "/") == 403
        assert handshake_status(port, f"http://{foreign}", foreign) == 403
        assert f"opened http://localhost:{port}/" in server.log()
        listeners = psutil.Process(server.pid).net_connections()
        assert {c.laddr.ip for c in listeners if c.status == "LISTEN"} == {"127.0.0.1"}
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(timeout=60) == 0
        assert "Traceback" not in server.log()


def test_serve_reads_the_data_once_and_gives_it_to_every_page(monkeypatch, tmp_path):
    path = tmp_path / "trees.csv"
    path.write_text("bark,leaf,a,b\n" + "1,2,x,p\n2,1,y,p\n3,1,x,q\n1,5,y,q\n")
    get_server = Mock()
    monkeypatch.setattr("panel.io.server.get_server", get_server)
    monkeypatch.setattr("histolearn_app.hosts.page.create_page", lambda dataset: dataset)
    monkeypatch.setattr(serve, "_free_interface", lambda address, port: "127.0.0.1")
    monkeypatch.setattr("histolearn_app.hosts.warm_up.warm_up", lambda dataset: None)
    assert main(["serve", str(path), "--label", "b", "--no-browser"]) == 0
    path.unlink()
    page = get_server.call_args.args[0]["/"]
    assert inspect.isfunction(page)  # Panel calls nothing else
    assert page() is page()
    assert page().y.tolist() == ["p", "p", "q", "q"]


@pytest.mark.parametrize(
    ("argv", "expected"),
    [(("absent.csv",), "no file or folder"), (("--label", "a"), "Leave out --label")],
)
def test_a_mistake_about_the_data_gets_one_line(capsys, monkeypatch, argv, expected):
    monkeypatch.setattr(serve, "_free_interface", lambda address, port: "127.0.0.1")
    assert expected in one_line_complaint(capsys, "serve", *argv)
