import signal
import subprocess
import sys

import pytest

from histolearn.evaluation.fitting import Measurement
from histolearn_app.cli import main

COMMAND = """
import ctypes, hashlib, sys, time
from histolearn_app import cli
from histolearn_app.cli.interrupt import finally_say

def wait():
    print(flush=True)
    time.sleep(600)

def in_compiled_code():
    print(flush=True)
    hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)

def swallowed_by_a_callback():
    ctypes.CFUNCTYPE(None)(wait)()
    time.sleep(600)

def made_another_error():
    try:
        wait()
    except KeyboardInterrupt:
        raise SystemError

def run(arguments):
    with finally_say(lambda: print("so far")):
        globals()[sys.argv[1]]()

cli.download.run = run
sys.exit(cli.main(["download"]))
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "place", ["wait", "in_compiled_code", "swallowed_by_a_callback", "made_another_error"]
)
def test_ctrl_c_ends_a_command_quietly_with_its_results_so_far(place):
    with subprocess.Popen(
        [sys.executable, "-c", COMMAND, place],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell may ignore it
    ) as command:
        try:
            command.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                command.wait(0.1)
            command.send_signal(signal.SIGINT)
            assert (command.wait(60), command.stdout.read()) == (130, b"so far\n")
        finally:
            command.kill()


def test_a_fit_that_is_stopped_after_its_errors_says_that_it_saved_nothing(
    tmp_path, monkeypatch, capsys
):
    def ctrl_c(*_):
        raise KeyboardInterrupt

    out = tmp_path / "model"
    monkeypatch.setattr(Measurement, "fit_on_all_rows", ctrl_c)
    assert main(["fit", "toy", "--method", "lda", "--out", str(out)]) == 130
    assert f"Stopped before {out} was saved." in capsys.readouterr().err
    assert not out.exists()
