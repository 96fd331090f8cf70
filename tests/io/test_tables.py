import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook
from scipy import sparse

from histolearn.io import ChoiceError, read_dataset
from histolearn.io.options import Expected
from histolearn.models.samples import read_expected

CLEAN = "kind,a,b,c\nrosé,1.5,2,9\nash,7,0.25,3\nrosé,4,8,1\nash,0,5,6\n"
X = [[1.5, 2, 9], [7, 0.25, 3], [4, 8, 1], [0, 5, 6]]
Y = ["rosé", "ash", "rosé", "ash"]
BODY = CLEAN.partition("\n")[2]
FRAME = pd.DataFrame(X, columns=list("abc")).assign(kind=Y)


@pytest.fixture
def write(tmp_path):
    def write(content, name="t.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


SPELLINGS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "  "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "title": "Counts, spring\n\n" + CLEAN,
    "padded title": "Counts,,,\n,,,\n" + CLEAN,
    "no header": BODY,
    "numbered header": "kind,0,1,2\n" + BODY,
    "padded cells": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "units": "kind,a,b,c\n,kg,kg,kg\n" + BODY,
    "separate accents": CLEAN.replace("é", "e\u0301", 1),
    "full-width digits": CLEAN.replace("1.5", "１．５"),
    "fenced": f"```csv\n{CLEAN}```\n",
    "remarks": FRAME.assign(remarks=["", "torn", "", ""]).to_csv(index=False),
    "totals": CLEAN + "Total,12.5,15.25,19\n",
    "label last": FRAME.to_csv(index=False),
    "label in the middle": FRAME[["a", "kind", "b", "c"]].to_csv(index=False),
    "pandas index": FRAME.to_csv(),
    "R row names": FRAME.to_csv().removeprefix(","),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_reads_as_the_clean_file(write, spelling):
    path = write(SPELLINGS[spelling])
    data = read_dataset(path)
    again = read_dataset(path, **{name: guess.value for name, guess in data.guesses.items()})
    assert data.X.tolist() == again.X.tolist() == X
    assert data.y.tolist() == again.y.tolist() == Y


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("labels", [["Ö", "Ü"], ["дуб", "ель"], ["€5", "£5"], ["葉", "木"]])
def test_labels_in_any_script(write, labels, encoding):
    text = "label,width,height\n" + "".join(f"{y},1,2\n" for y in labels * 20)
    assert read_dataset(write(text.encode(encoding))).y.tolist() == labels * 20


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_without_a_mark_is_asked_about(write, encoding):
    with pytest.raises(ChoiceError) as caught:
        read_dataset(path := write(CLEAN.encode(encoding)))
    assert encoding in caught.value.choices
    assert read_dataset(path, encoding=encoding).y.tolist() == Y


def test_quotes_in_sentences_do_not_hide_the_separator(write):
    texts = ["it's an oak, or 'ash'", 'the "elm" and/or yew', "ash ~ oak; elm", "a yew's bark"]
    table = pd.DataFrame({"topic": list("abab"), "body": texts})
    assert read_dataset(write(table.to_csv(sep="\t", index=False))).raw == texts


def test_identifiers_are_left_out_and_named(write):
    frame = FRAME.assign(ID=[9, 4, 7, 5], file=[f"{i}.jpg" for i in range(4)])
    data = read_dataset(write(frame.to_csv()))
    assert data.feature_names == ("a", "b", "c")
    assert data.ids == ("9", "4", "7", "5")
    assert data.notes[-1] == (
        "Columns left out: 'Unnamed: 0' (identifiers, not amounts); 'ID' (the samples' names); "
        "'file' (text)."
    )


def test_two_possible_labels_are_listed(write):
    path = write(FRAME.assign(site=list("nnss")).to_csv(index=False))
    with pytest.raises(ChoiceError, match="'kind', 'site'") as caught:
        read_dataset(path)
    assert (caught.value.option, caught.value.choices) == ("label", ("kind", "site"))
    assert read_dataset(path, label="SITE").y.tolist() == list("nnss")


@pytest.mark.parametrize("labels", [["NA", "None"], ["001", "01"], ["1.10", "1.1"], ["=1", "<b>"]])
def test_labels_stay_as_typed(write, labels):
    data = read_dataset(write("a,b,CLASS\n" + "".join(f"1,2, {y} \n" for y in labels * 2)))
    assert data.y.tolist() == labels * 2


@pytest.mark.parametrize("good_rows", [1, 100])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("ash,1,,3", "column 'b' is empty"),
        ("ash,1,n/a,3", "column 'b' holds 'n/a'"),
        ("ash,1,inf,3", "column 'b' holds 'inf'"),
        (",1,2,3", "column 'kind' has no label"),
        ("ash,1,2", "column 'c' is missing"),
        ("ash,1,2,3,4", "5 cells instead of 4"),
    ],
)
def test_a_bad_row_is_named(write, row, message, good_rows):
    path = write(CLEAN + BODY * good_rows + f"\n{row}\n" + BODY)
    with pytest.raises(ValueError, match=f"^t.csv: line {7 + 4 * good_rows}\\b.*{message}"):
        read_dataset(path)


def test_a_long_row_at_the_start_of_a_chunk(write):
    rows = ["ash" + ",1" * 255] * 2100
    rows[2048] += ",1"
    with pytest.raises(ValueError, match="line 2049 has 257 cells"):
        read_dataset(write("\n".join(rows)))


def test_a_mark_that_may_group_thousands_needs_a_choice(write):
    path = write("kind;a;b\nx;1.234;5\nx;7;2.000\n")
    with pytest.raises(ChoiceError, match="thousands"):
        read_dataset(path)
    assert read_dataset(path, decimal=",").X.tolist() == [[1234, 5], [7, 2000]]
    assert read_dataset(path, decimal=".").X.tolist() == [[1.234, 5], [7, 2]]


def test_text_among_a_group_of_bins_is_not_dropped(write):
    with pytest.raises(ValueError, match="line 2, column 'm2' holds '5%'"):
        read_dataset(write("label,m1,m2,m3\nx,1,5%,3\ny,5,6%,7\n"))


def test_an_index_with_gaps_is_not_a_bin(write):
    rows = "".join(f"{100 + 3 * i},{'xy'[i % 2]},4,{i % 3}\n" for i in range(12))
    assert read_dataset(write("specimen,kind,a,b\n" + rows)).feature_names == ("a", "b")


def test_groups_of_columns(write):
    path = write("label,m1,m2,s1,s2\nx,1,2,3,4\ny,5,6,7,-8\n")
    assert read_dataset(path).guesses["columns"].choices == ("m", "s")
    margins = read_dataset(path, columns=("m",))
    assert margins.X.tolist() == [[1, 2], [5, 6]]
    assert margins.histograms
    assert not read_dataset(path, columns="s").histograms


def test_text_becomes_words(write):
    data = read_dataset(write('topic,body\na,"the oak, the ash"\nb,oak and an oak\na,ash or elm\n'))
    assert data.feature_names == ("ash", "elm", "oak")
    assert sparse.issparse(data.X)
    assert data.X.toarray().tolist() == [[1, 0, 1], [0, 0, 2], [1, 1, 0]]
    assert (data.feature_step.transform(data.raw) != data.X).nnz == 0


def test_workbook(tmp_path):
    book = Workbook()
    for page in (book.active, book.create_sheet("Second")):
        for row in (["A title"], [], list(FRAME.columns), *FRAME.to_numpy().tolist()):
            page.append(row)
    book["Second"]["B5"] = "?"
    book.save(path := tmp_path / "t.xlsx")
    with pytest.raises(ChoiceError, match="'Sheet', 'Second'"):
        read_dataset(path)
    data = read_dataset(path, sheet="Sheet")
    assert (data.X.tolist(), data.y.tolist()) == (X, Y)
    with pytest.raises(ValueError, match="row 5, column 'b'"):
        read_dataset(path, sheet="Second")


@pytest.mark.parametrize(
    ("cell", "value", "message"),
    [("B3", "#DIV/0!", "row 3, column 'b'.*shows an error"), ("ZZZ40000", 1, "cell ZZZ40000")],
)
def test_a_bad_cell_in_a_workbook(tmp_path, cell, value, message):
    book = Workbook()
    for row in (list(FRAME.columns), *FRAME.to_numpy().tolist()):
        book.active.append(row)
    book.active[cell] = value
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(ValueError, match=message):
        read_dataset(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "empty"),
        ("t.csv", "kind,a,b\n", "no samples"),
        ("t.csv", CLEAN + 'ash,1,2,"3', "cut off"),
        ("t.csv", b"PK\x03\x04abc", "extension"),
        ("t.pdf", b"%PDF-1.4\n", "not a table"),
        *[(f"t.{suffix}", CLEAN, "extension") for suffix in ("xlsx", "mat", "npz")],
    ],
)
def test_a_broken_file_is_named_without_its_folder(write, name, content, message):
    with pytest.raises(ValueError, match=f"^{name}: [^/]*{message}[^/]*$"):
        read_dataset(write(content, name))


def test_keywords(write):
    assert read_dataset(write(CLEAN), progress=print).name == "t.csv"
    with pytest.raises(ValueError, match="'sheet' does not apply"):
        read_dataset(write(CLEAN), sheet="a")


@pytest.mark.parametrize("variable", ["HISTOLEARN_MAX_BYTES", "HISTOLEARN_MAX_CELLS"])
def test_limits(write, monkeypatch, variable):
    monkeypatch.setenv(variable, "10")
    with pytest.raises(ValueError, match=f"limit is 10.*{variable}"):
        read_dataset(write(CLEAN))


def query(path):
    samples = read_expected(path, Expected("bins", 3, ("a", "b", "c")))
    return pd.DataFrame(samples.X, columns=samples.feature_names).sort_index(axis=1).to_numpy()


@pytest.mark.parametrize(
    "content",
    ["1.5,2,9", "1,5;2;9", "oak,1.5,2,9\n", "id,c,a,b\n7,9,1.5,2", "1.5\n2\n9", "x,y,z\n1.5,2,9"],
)
def test_one_new_sample(write, content):
    np.testing.assert_array_equal(query(write(content)), X[:1])
