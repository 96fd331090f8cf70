"""Which columns are bins, labels, names and groups, and which rows are samples."""

import numpy as np
import pandas as pd
import pytest

from histolearn.io import ChoiceError, read_dataset

X = np.random.default_rng(3).integers(0, 40, (12, 4))
Y = ["oak", "ash", "elm"] * 4
BINS = ("moss", "fern", "reed", "sedge")
COUNTS = pd.DataFrame(X, columns=BINS)
TREES = COUNTS.assign(tree=Y)
SHUFFLED = [7, 2, 9, 0, 11, 4, 1, 8, 3, 10, 6, 5]


@pytest.fixture
def read(tmp_path):
    def read(table, name="t.csv", **options):
        path = tmp_path / name
        path.write_text(table if isinstance(table, str) else table.to_csv(index=False))
        data = read_dataset(path, **options)
        again = read_dataset(path, **{name: guess.value for name, guess in data.guesses.items()})
        assert np.array_equal(data.X, again.X)
        assert np.array_equal(data.y, again.y)
        assert data.ids == again.ids
        return data

    return read


def is_trees(data):
    return data.X.tolist() == X.tolist() and data.y.tolist() == Y


def before(name, values, table=TREES):
    return pd.concat([pd.DataFrame({name: values}), table], axis=1)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("PlantID", [5000 + 37 * i for i in SHUFFLED], "the samples' names"),
        ("voucher", [810_000 + 991 * i for i in SHUFFLED], "the samples' names"),
        ("PlotID", [1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4], "codes, not amounts"),
        ("seen", [20210601 + i for i in SHUFFLED], "dates"),
        ("seen", [f"{i + 1:02}.06.2021" for i in SHUFFLED], "dates"),
        ("seen", ["2021-06-01", "2021-06-02"] * 6, "dates"),
        ("year", [2019, 2020] * 6, "dates"),
        ("yhteensä", X.sum(axis=1), "the sum of the bins"),
        ("Total", X.sum(axis=1) + SHUFFLED, "a total"),
        ("remarks", [None] * 12, "empty"),
    ],
)
def test_a_column_that_is_no_bin_is_left_out_with_the_reason(read, name, values, reason):
    data = read(before(name, values))
    assert is_trees(data)
    assert f"Columns left out: {name!r} ({reason})." in data.notes


@pytest.mark.parametrize("name", ["id", "sum", "total", "index", "year", "date", "acid", "mean"])
def test_a_counted_word_is_a_bin_whatever_it_means(read, name):
    data = read(before(name, [0, 2, 0, 1, 5, 0, 0, 1, 3, 0, 1, 0]))
    assert data.feature_names == (name, *BINS)


def test_a_table_sorted_by_its_first_bin_keeps_it(read):
    assert read(before("lichen", [1, 3, 4, 9, 12, 13, 20, 22, 29, 31, 32, 38])).X.shape == (12, 5)


def test_an_identifier_with_no_header(read):
    data = read(before("n", [60_000 + 713 * i for i in SHUFFLED]).to_csv(header=False, index=False))
    assert is_trees(data)
    assert data.ids[3] == "60000"


def test_a_column_that_drowns_the_others_is_asked_about(read):
    table = before("iron", [9000 + 400 * i for i in SHUFFLED])
    with pytest.raises(ChoiceError, match="'iron' may be no bin"):
        read(table)
    assert read(table, side="(none)").feature_names[0] == "iron"
    assert is_trees(read(table, side="iron"))


@pytest.mark.parametrize(
    "margins",
    [
        {"Totaal": X.sum(axis=0)},
        {"": X.sum(axis=0)},
        {"Mean": X.mean(axis=0).round(1)},
        {"Keskiarvo": X.mean(axis=0).round(3)},
        {"Total": X.sum(axis=0), "Mean": X.mean(axis=0).round(), "SD": X.std(axis=0).round(1)},
    ],
)
def test_rows_that_sum_up_the_others(read, margins):
    rows = pd.DataFrame(list(margins.values()), columns=BINS).assign(tree=list(margins))
    assert is_trees(read(pd.concat([TREES, rows])))


def test_totals_on_top_and_at_the_side(read):
    top = pd.DataFrame([X.sum(axis=0)], columns=BINS).assign(tree="Tutti")
    table = pd.concat([top, TREES], ignore_index=True)
    sums = table[list(BINS)].sum(axis=1)
    assert is_trees(read(table.assign(somma=sums, media=sums / 4)))


def test_rows_of_zeros_are_noted_by_line_or_name(read):
    table = TREES.copy()
    table.loc[4, list(BINS)] = 0
    text = "Survey\n\n" + table.to_csv(index=False)
    assert "Samples that hold only zeros: 1 (line 8)." in read(text).notes
    named = before("plot", [f"p{i}x" for i in range(12)], table)
    assert "Samples that hold only zeros: 1 ('p4x')." in read(named).notes


def test_truth_values_and_percentages(read):
    assert read((COUNTS > 20).assign(tree=Y)).X.tolist() == (X > 20).tolist()
    np.testing.assert_allclose(read((COUNTS.astype(str) + "%").assign(tree=Y)).X, X / 100)
    assert read(COUNTS.assign(sick=[True, False] * 6)).y.tolist() == ["True", "False"] * 6


@pytest.mark.parametrize("mark", [None, "n/a", "<0.5"])
def test_a_cell_with_no_number(read, mark):
    table = TREES.astype(object)
    table.loc[2:9, "reed"] = mark
    with pytest.raises(ChoiceError, match="line 4, column 'reed'") as caught:
        read(table)
    assert (caught.value.option, caught.value.choices) == ("empty", ("zero", "drop"))
    assert caught.value.guesses["label"].value == "tree"
    assert read(table, empty="zero").X[:, 2].tolist() == [*X[:2, 2], *[0] * 8, *X[10:, 2]]
    assert read(table, empty="drop").X.tolist() == X[[0, 1, 10, 11]].tolist()
    assert read(table, exclude="reed").feature_names == ("moss", "fern", "sedge")


def test_a_slip_of_the_pen_never_becomes_zero(read):
    table = TREES.astype(object)
    table.loc[5, "fern"] = "1O"
    with pytest.raises(ValueError, match="line 7, column 'fern' holds '1O'"):
        read(table, empty="zero")


def test_a_row_with_no_label(read):
    table = COUNTS.assign(label=[1, 2, None, *[1, 2] * 4, 1])
    with pytest.raises(ChoiceError, match="line 4, column 'label' has no label"):
        read(table, empty="zero")
    assert read(table, empty="drop").y.tolist() == [1, 2] * 5 + [1]


def test_a_word_named_class_is_asked_about(read):
    table = COUNTS.assign(spam=[0, 1] * 6)
    table.insert(1, "class", [0, 0, 1, 0, 2, 0, 0, 1, 0, 0, 0, 3])
    with pytest.raises(ChoiceError) as caught:
        read(table)
    assert caught.value.choices == ("class", "spam")
    assert "class" in read(table, label="spam").feature_names


@pytest.mark.parametrize("last", [[0] * 11 + [1], [3, 9, 0, 14, 2, 7, 7, 21, 5, 0, 11, 8]])
def test_a_bin_is_never_offered_as_the_label(read, last):
    with pytest.raises(ChoiceError, match=r"labels are missing.*metadata") as caught:
        read(COUNTS.assign(heather=last))
    assert (caught.value.option, caught.value.choices) == ("labelled", (False,))
    assert "heather" in caught.value.guesses["label"].choices


def test_one_hot_labels(read):
    data = read(pd.concat([COUNTS, pd.get_dummies(Y, dtype=int)], axis=1))
    assert is_trees(data)


@pytest.mark.parametrize("header", ["moss,fern,reed,sedge", ",410,430,450,470"])
def test_a_first_column_of_labels_with_no_heading(read, header):
    assert is_trees(read(f"{header}\n" + before("", Y, COUNTS).to_csv(header=False, index=False)))


@pytest.mark.parametrize(
    "header",
    [
        "C#a,C#b,C#c,C#d,cD#tree,mC#height",
        "a,b,c,d,tree,height\nc,c,c,continuous,d,c\n,,,,class,meta",
    ],
)
def test_the_headers_of_orange(read, header):
    data = read(f"{header}\n" + TREES.assign(h=SHUFFLED).to_csv(header=False, index=False))
    assert is_trees(data)
    assert data.feature_names == tuple("abcd")


def test_notes_of_music_are_no_flags(read):
    names = ("C4", "C#4", "D4", "D#4")
    assert read(TREES.set_axis([*names, "tree"], axis=1)).feature_names == names


def test_nominal_codes_are_never_bins(read):
    head = "@relation r\n" + "".join(f"@attribute {name} numeric\n" for name in BINS)
    head += "@attribute tree {oak,ash,elm}\n@attribute soil {4,7}\n@data\n"
    rows = TREES.assign(soil=[4, 7] * 6).to_csv(header=False, index=False)
    assert is_trees(read(head + rows, "t.arff", label="tree"))


def test_a_table_of_mothur(read):
    names = [f"plot{c}" for c in "abcdefghijkl"]
    table = before(
        "label", [0.03] * 12, before("Group", names, before("numOtus", [4] * 12, COUNTS))
    )
    with pytest.raises(ChoiceError, match="labels are missing"):
        read(table)
    data = read(table, labelled=False)
    assert (data.X.tolist(), data.y, data.ids) == (X.tolist(), None, tuple(names))


def test_groups_in_the_table_are_offered_and_are_no_bin(read):
    table = TREES.assign(BookID=np.repeat([1, 2, 3, 4], 3))
    assert read(table).guesses["groups"].choices == ("(none)", "BookID")
    assert read(table).groups is None
    data = read(table.rename(columns={"BookID": "nest"}), groups="nest")
    assert is_trees(data)
    assert data.groups.tolist() == np.repeat([1, 2, 3, 4], 3).tolist()
    with pytest.raises(ChoiceError, match="both the label and the groups"):
        read(table, label="tree", groups="tree")


@pytest.mark.parametrize("table", [COUNTS, TREES, COUNTS.assign(label=[0, 1] * 6)])
def test_new_samples_need_no_label_and_take_none_as_a_bin(read, table):
    data = read(table, labelled=False)
    assert (data.y, data.feature_names) == (None, BINS)


def test_names_are_kept_as_typed(read):
    names = [f"17.{i}" for i in range(1, 13)]
    assert read(before("sample", names)).ids == tuple(names)
    assert read(before("tag", names), ids="tag").ids == tuple(names)


def test_one_column_among_thousands_is_left_out(read):
    counts = np.random.default_rng(0).integers(0, 9, (12, 1500)) / 4
    table = before("tree", Y, pd.DataFrame(counts).add_prefix("w"))
    data = read(table, exclude=["w7"])
    assert data.X.tolist() == np.delete(counts, 7, axis=1).tolist()
    with pytest.raises(ValueError, match="line 14 has 3 cells"):
        read(table.to_csv(index=False) + "oak,1,2\n")
    with pytest.raises(ChoiceError, match="exclude cannot be 'w7000'"):
        read(table, exclude=["w7000"])


def test_genes_with_a_label_are_samples(read):
    table = before("gene", [f"g{i}x" for i in range(12)], COUNTS.assign(sick=[0, 1] * 6))
    assert read(table).X.tolist() == X.tolist()


def test_a_lone_column_of_words_that_makes_poor_classes_is_doubted(read):
    data = read(COUNTS.assign(tree=["oak"] * 11 + ["ash"]))
    assert "Fewer than two classes have several samples. Is the label right?" in data.notes


def test_short_texts_are_not_taken_as_names(tmp_path):
    texts = [f"oak{i} ash{i % 3}" for i in range(12)]
    pd.DataFrame({"query": texts, "tree": Y}).to_csv(path := tmp_path / "t.csv", index=False)
    assert read_dataset(path).raw == texts
    pd.DataFrame({"plot": [f"p{i}" for i in range(12)], "tree": Y}).to_csv(path, index=False)
    with pytest.raises(ValueError, match="no column of numbers"):
        read_dataset(path)
