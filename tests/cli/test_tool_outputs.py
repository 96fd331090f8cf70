"""Tables as other tools write them, and commands with a slip in them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from histolearn import CDML, load, save
from histolearn.io import read_dataset
from histolearn.models.samples import read_samples
from histolearn_app.cli import main
from histolearn_app.cli.fit_report import against_guessing
from tests.cli.test_serve import one_line_complaint

COUNTS = pd.DataFrame(
    np.random.default_rng(0).integers(20, 90, (12, 6)),
    index=pd.Index([f"S{i}" for i in range(12)], name="sample"),
    columns=["oak", "ash", "elm", "fir", "yew", "box"],
)
SHEET = pd.DataFrame({"soil": ["peat", "sand"] * 6}, index=COUNTS.index)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SHEET.to_csv("sheet.csv")
    save(CDML(max_iter=1).fit(COUNTS.to_numpy(), SHEET.soil), "model", COUNTS.columns)


@pytest.mark.parametrize("n_samples", [1, 3])
def test_new_columns_without_a_header_keep_their_first_bin(n_samples):
    COUNTS[:n_samples].T.to_csv("new.txt", sep="\t", header=False)
    assert_array_equal(read_samples("new.txt", load("model")).X, COUNTS[:n_samples])


def test_a_bin_that_new_samples_name_twice_is_refused():
    pd.concat([COUNTS, COUNTS.ash + 1], axis=1).to_csv("new.csv")
    with pytest.raises(ValueError, match="several bins have the name 'ash'"):
        read_samples("new.csv", load("model"))


@pytest.mark.parametrize(("scale", "is_said"), [(50, True), (0.1, False)])
def test_samples_that_lie_mostly_in_unknown_bins_are_pointed_out(scale, is_said):
    COUNTS.join(COUNTS.add_prefix("new ") * scale).to_csv("new.csv")
    notes = read_samples("new.csv", load("model")).notes
    assert any("In 12 of the 12 samples, most" in note for note in notes) == is_said


@pytest.mark.parametrize("ending", [".bam", ".sorted.bam", ".fq.gz", ".bracken_num", "_profile"])
def test_what_a_tool_adds_to_the_names_does_not_hinder_the_join(ending):
    COUNTS.T.add_suffix(ending).iloc[:, ::-1].to_csv("taxa.csv", index_label="name")
    data = read_dataset("taxa.csv", metadata="sheet.csv")
    assert_array_equal(data.X, COUNTS[::-1])
    assert_array_equal(data.y, SHEET.soil[::-1])


def test_higher_ranks_are_left_out_only_if_they_are_sums():
    leaves = COUNTS.set_axis(["k|a|x", "k|a|y", "k|b|x", "k|b|y", "k|c", "k|c|x"], axis=1)
    sums = {"k|a": COUNTS.oak + COUNTS.ash, "k|b": COUNTS.elm + COUNTS.fir}
    leaves.assign(**sums).T.sort_index().to_csv("taxa.csv", index_label="clade_name")
    assert read_dataset("taxa.csv", metadata="sheet.csv").feature_names == tuple(leaves)


def test_a_long_table_is_not_taken_for_samples_of_one_bin():
    long = COUNTS.join(SHEET).reset_index().melt(["sample", "soil"], var_name="tree")
    long.to_csv("long.csv", index=False)
    assert_array_equal(read_dataset("long.csv", label="soil").X, COUNTS)


def test_an_array_called_groups_gives_the_groups():
    groups = np.arange(12) // 3
    np.savez("set.npz", X=COUNTS, y=np.arange(12) % 2, groups=groups)
    data = read_dataset("set.npz")
    assert_array_equal(data.groups, groups)
    assert "The groups are in 'groups'; there are 4." in data.notes
    assert read_dataset("set.npz", groups="(none)").groups is None
    assert_array_equal(read_dataset("set.npz", label="groups").y, groups)
    np.savez("set.npz", X=COUNTS, groups=groups)
    assert_array_equal(read_dataset("set.npz").y, groups)


def test_the_advice_leads_to_the_sheet_of_labels(capsys):
    with pd.ExcelWriter("book.xlsx") as book:
        COUNTS.to_excel(book, sheet_name="Counts")
        SHEET.to_excel(book, sheet_name="Sites")
    fit = "fit", "book.xlsx", "--out", "model", "--read", "sheet=Counts"
    assert "the sheet ('Sites')" in one_line_complaint(capsys, *fit)
    assert "Pass --metadata Sites." in one_line_complaint(capsys, *fit, "--metadata", "book.xlsx")
    assert main([*fit, "--metadata", "Sites"]) == 0


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("compare sheet.csv --metadata taxa.csv --label soil", "seem to be swapped"),
        ("predict taxa.csv model", "Give the model first"),
        ("transform taxa.csv model", "Give the model first"),
        ("transform model taxa.csv --out mapped.xlsx", "End its name in .csv"),
    ],
)
def test_a_slip_is_named(command, advice, capsys):
    COUNTS.T.to_csv("taxa.csv", index_label="taxon")
    assert advice in one_line_complaint(capsys, *command.split())


@pytest.mark.parametrize(
    "about",
    [
        {"Chr": "chr1", "Start": 7000, "End": 9000, "Strand": "+", "Length": 2001},
        {"taxonomy_id": [562, 1280, 817, 853, 1351, 573], "S0.bracken_frac": 0.2},
    ],
)
def test_columns_that_describe_the_bins_are_no_samples(about):
    counts = COUNTS.T.add_suffix(".bracken_num")
    pd.DataFrame(about, index=counts.index).join(counts).to_csv("new.csv", index_label="name")
    assert_array_equal(read_samples("new.csv", load("model")).X, COUNTS)


def test_samples_may_be_called_start_and_end():
    COUNTS[:2].T.set_axis(["Start", "End"], axis=1).to_csv("new.csv")
    assert read_samples("new.csv", load("model")).ids == ("Start", "End")


def test_a_perfect_score_on_few_rows_is_not_said_to_be_like_guessing():
    (remark,) = against_guessing(np.zeros(8, bool), np.arange(8) < 4)
    assert "errs less than" in remark
    assert "8 held-out rows are too few" in remark
