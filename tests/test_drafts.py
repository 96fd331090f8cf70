"""What a killed process was writing is cleared away, and what a living one is writing is not."""

import os
import subprocess
import sys
import time

import pytest

from histolearn import drafts
from histolearn.experiments._cache import Cache
from histolearn.models.archive import replacing

WRITER = """
import pathlib, runpy, sys
drafts, folder = runpy.run_path(sys.argv[1]), pathlib.Path(sys.argv[2])
scratch = drafts["scratch_folder"](folder)
pathlib.Path(scratch.name, "upload.csv").touch()
drafts["draft_in"](folder).touch()
print(flush=True)
input()
"""


def save(folder):
    with replacing(folder / "model") as file:
        file.write(b"whole")
    (folder / "model").unlink()


@pytest.mark.parametrize(
    "write", [save, Cache, lambda folder: drafts.scratch_folder(folder).cleanup()]
)
def test_the_next_write_clears_the_drafts_of_the_dead_alone(tmp_path, write):
    command = [sys.executable, "-c", WRITER, drafts.__file__, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        write(tmp_path)
        assert len(list(tmp_path.iterdir())) == 2
        writer.kill()
    write(tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_draft_of_an_unseen_owner_is_given_a_day_and_other_files_stay(tmp_path):
    unseen = [f".histolearn-00000000-1-{'a' * 32}.part"]
    others = ["histolearn-notes.part", ".histolearn-notes.part"]
    for hours, left in (23, unseen + others), (25, others):
        for name in unseen + others:
            (tmp_path / name).touch()
            os.utime(tmp_path / name, (time.time() - 3600 * hours,) * 2)
        save(tmp_path)
        assert sorted(os.listdir(tmp_path)) == sorted(left)
