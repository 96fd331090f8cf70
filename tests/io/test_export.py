import csv
import io

import numpy as np
import pandas as pd
import pytest

from histolearn.io.export import table_csv


def cells(frame):
    return list(csv.reader(io.StringIO(table_csv(frame), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+1", "-x", "@a", "\tb", "\rc", " =1"])
def test_formulas_stay_text_in_cells_headers_and_the_index(text):
    frame = pd.DataFrame({text: [text]}, index=pd.Index([text], name="name"))
    assert cells(frame) == [["name", f"'{text}"], [f"'{text}"] * 2]


def test_other_values_are_kept():
    frame = pd.DataFrame({"n": [-1.5], "gap": [np.nan], "text": ['a,"b"\n'], "v": [np.arange(2)]})
    assert cells(frame)[1] == ["-1.5", "", 'a,"b"\n', "0 1"]
