"""A file that takes too much is stopped in its own process."""

import os
import re
from pathlib import Path

import pytest

from histolearn.io import ChoiceError, read_dataset
from histolearn_app.training import uploads
from histolearn_app.training.uploads import read_safely

pytestmark = pytest.mark.slow
SAMPLES = Path("assets/sample-counts.csv").resolve()


@pytest.mark.parametrize(
    ("read", "cause"),
    [
        (lambda: re.match("(a+)+_", "a" * 60), "took over 3 s"),
        (
            lambda: [b"x" * 2**26 for _ in range(40)] and re.match("(a+)+_", "a" * 60),
            "GB of memory",
        ),
        (os.abort, "has died"),
    ],
)
def test_the_visitor_gets_a_message_and_the_next_file_is_read(monkeypatch, read, cause):
    if "s" in cause.split():
        monkeypatch.setattr(uploads, "_LEAST_SECONDS", 3)
    with pytest.raises(ValueError, match=f"sample-counts.csv could not be read.*{cause}"):
        read_safely([SAMPLES], read)
    assert read_safely([SAMPLES], read_dataset, SAMPLES).X.shape == (60, 8)


def test_a_question_comes_back_whole():
    with pytest.raises(ChoiceError) as caught:
        read_safely([SAMPLES], read_dataset, SAMPLES, label="absent")
    assert caught.value.choices == ("habitat",) and caught.value.corner
