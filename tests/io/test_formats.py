import bz2
import gzip
import io
import json
import lzma
import struct
import sys
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook
from scipy import sparse
from scipy.io import mmwrite, savemat

from histolearn.io import ChoiceError, read_dataset

X = [[5, 2, 9], [7, 0, 3], [4, 8, 1], [0, 5, 6]]
Y = ["oak", "ash", "oak", "ash"]
IDS = ("s1", "s2", "s3", "s4")
FRAME = pd.DataFrame(X, columns=["p", "q", "r"]).assign(kind=Y)
CSV = FRAME.to_csv(index=False).encode()
ARFF = (
    "@relation trees\n@attribute p real\n@attribute q real\n@attribute r real\n"
    "@attribute class {oak,ash} % the trees' kind\n@data\n"
)


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def values(data):
    rows = sparse.csr_matrix(data.X).toarray().tolist()
    return rows, None if data.y is None else data.y.tolist()


PACKED = {
    "t.csv.gz": gzip.compress(CSV),
    "t.TXT.BZ2": bz2.compress(CSV),
    "t.xz": lzma.compress(CSV),
    "unpacked-by-a-browser.csv.gz": CSV,
    "packed-in-secret.csv": gzip.compress(CSV),
    "t.zip": zipped({"top/t.txt": CSV, "__MACOSX/top/._t.txt": b"x"}),
    "with-notes.zip": zipped({"t.data": CSV, "t.names": b"x", "Index": b"x", "README.md": b"x"}),
    "twice.zip": zipped({"t.csv.gz": gzip.compress(CSV)}),
    "t.tra": CSV,
    "t": CSV,
    "really-text.xls": CSV.replace(b",", b"\t"),
    "weka.txt": ARFF.encode() + CSV.partition(b"\n")[2],
    "weka.arff.gz": gzip.compress(ARFF.encode() + CSV.partition(b"\n")[2]),
}


@pytest.mark.parametrize("name", PACKED)
def test_packing_and_the_extension_change_nothing(write, name):
    data = read_dataset(write(name, PACKED[name]))
    assert (values(data), data.name) == ((X, Y), name)


@pytest.mark.parametrize("name", ["t.csv.gz", "t.TXT.BZ2", "t.xz", "t.zip"])
def test_a_packed_file_keeps_the_limit_and_may_be_cut_off(write, name, monkeypatch):
    with pytest.raises(ValueError, match="cut off"):
        read_dataset(write(name, PACKED[name][:-12]))
    monkeypatch.setenv("HISTOLEARN_MAX_UNPACKED", "30")
    with pytest.raises(ValueError, match="HISTOLEARN_MAX_UNPACKED"):
        read_dataset(write(name, PACKED[name]))


def test_archives_of_several_files_are_explained(write, tmp_path):
    with pytest.raises(ValueError, match=r"several tables: a\.csv, b\.csv"):
        read_dataset(write("t.zip", zipped({"a.csv": CSV, "b.csv": CSV})))
    with tarfile.open(tmp_path / "t.tar.gz", "w:gz") as archive:
        archive.add(write("t.csv", CSV), "t.csv")
    with pytest.raises(ValueError, match="tar archive"):
        read_dataset(tmp_path / "t.tar.gz")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.json", '[{"p": 1, "kind": "oak"},\n{"p": 2, "ki', "not a whole JSON"),
        ("t.csv", b"\x93NUMPY\1\0", "extension .npy"),
        ("t.xls", "<html><table>", "web page"),
    ],
)
def test_what_is_no_table_is_named(write, name, content, message):
    with pytest.raises(ValueError, match=message):
        read_dataset(write(name, content))


def test_old_and_open_workbooks(tmp_path):
    import xlwt

    book = xlwt.Workbook()
    sheet = book.add_sheet("trees")
    for (row, column), cell in np.ndenumerate(np.vstack([FRAME.columns, FRAME.to_numpy()])):
        sheet.write(row, column, cell)
    book.save(tmp_path / "t.xls")
    FRAME.to_excel(tmp_path / "t.ods", index=False)
    assert values(read_dataset(tmp_path / "t.xls")) == (X, Y)
    assert values(read_dataset(tmp_path / "t.ods")) == (X, Y)


@pytest.mark.parametrize(("cell", "noted"), [("#DIV/0!", True), (None, False)])
def test_an_error_cell_never_becomes_zero_in_silence(tmp_path, cell, noted):
    book = Workbook()
    for row in (list(FRAME.columns), *FRAME.to_numpy().tolist()):
        book.active.append(row)
    book.active["B3"] = cell
    book.save(tmp_path / "t.xlsx")
    data = read_dataset(tmp_path / "t.xlsx", empty="zero")
    assert values(data) == (X, Y)
    assert any("#DIV/0!" in note for note in data.notes) == noted


def test_parquet_keeps_its_index_as_names(tmp_path):
    frame = FRAME.astype({"kind": "category", "p": "Int32", "q": "float32"}).set_axis(IDS)
    frame.to_parquet(tmp_path / "t.parquet")
    data = read_dataset(tmp_path / "t.parquet")
    assert (values(data), data.ids) == ((X, Y), IDS)


@pytest.mark.parametrize("form", [np.array, sparse.coo_matrix])
def test_matrix_market_either_way_round(tmp_path, write, form):
    mmwrite(tmp_path / "t.mtx", form(np.transpose(X)))
    with pytest.raises(ChoiceError, match="no labels"):
        read_dataset(tmp_path / "t.mtx")
    with pytest.raises(ChoiceError, match="each row is a sample, or each column"):
        read_dataset(tmp_path / "t.mtx", labelled=False)
    assert values(read_dataset(tmp_path / "t.mtx", labelled=False, transpose=True)) == (X, None)
    labels = write("labels.csv", "name,kind\n" + "".join(map("{},{}\n".format, IDS, Y)))
    data = read_dataset(tmp_path / "t.mtx", metadata=labels)
    assert (values(data), data.ids) == ((X, Y), IDS)
    assert "in the order" in " ".join(data.notes)


@pytest.mark.slow
@pytest.mark.parametrize("version", [1, 2])
def test_biom_with_labels_inside_or_beside_it(tmp_path, write, version):
    Table, h5py = pytest.importorskip("biom").Table, pytest.importorskip("h5py")

    about = [{"kind": kind} for kind in Y]
    table, path = Table(np.transpose(X), list("pqr"), IDS, None, about), tmp_path / "t.biom"
    if version == 1:
        document = json.loads(table.to_json("a test"))
        del document["date"]
        path.write_text(json.dumps(document))
    else:
        with h5py.File(path, "w") as file:
            table.to_hdf5(file, "a test")
    data = read_dataset(path)
    assert (values(data), data.ids, data.feature_names) == ((X, Y), IDS, ("p", "q", "r"))
    beside = write("map.csv", "sample,soil,plot\ns4,wet,a\ns3,wet,b\ns2,dry,b\ns1,dry,a\n")
    data = read_dataset(path, "soil", metadata=beside, groups="plot", exclude="q")
    assert values(data) == ([[5, 9], [7, 3], [4, 1], [0, 6]], ["dry", "dry", "wet", "wet"])
    assert data.groups.tolist() == list("abba")


@pytest.mark.parametrize(("module", "extra"), [("pyarrow.parquet", "parquet"), ("biom", "biom")])
def test_a_missing_extra_is_named(write, monkeypatch, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ValueError, match=rf'pip install -e ".\[{extra}\]"'):
        read_dataset(write(f"t.{extra}", b"x"))


@pytest.mark.parametrize("ending", [",", "%checked", " % it's odd", ", % both"])
def test_what_may_follow_an_arff_row(write, ending):
    rows = [row + ending * (n > 0) for n, row in enumerate(CSV.decode().split()[1:])]
    assert values(read_dataset(write("t.arff", ARFF + "\n".join(rows)))) == (X, Y)


def test_a_per_cent_sign_in_arff_quotes_is_no_comment(write):
    rows = "1,2,3,'5 % oak'\n3,2,1,ash % 'sure'\n2,2,1,'5 % oak'\n"
    assert read_dataset(write("t.arff", ARFF + rows)).y.tolist() == ["5 % oak", "ash", "5 % oak"]


@pytest.mark.parametrize("above", [1, 300])
@pytest.mark.parametrize("closing", ['bread" and jam', 'bread and jam"', "bread and jam"])
def test_a_stray_quote_joins_no_rows(write, above, closing):
    rows = [f"food\twarm bread rolls, batch {n}" for n in range(above)]
    rows += ['sky\t"rain and wind', "sky\tcold wind blows"]
    path = write("t.tsv", "\n".join([*rows, f"food\t{closing}", "sky\tgrey clouds pass\n"]))
    with pytest.raises(ChoiceError, match=f"line {above + 1} opens") as refusal:
        read_dataset(path)
    assert refusal.value.option == "quotes"
    assert len(read_dataset(path, quotes=False).y) == above + 4


def test_a_quoted_text_may_have_several_lines(write):
    letter = 'Dear all,\nthe ""oak"" fell, sadly\n'
    path = write("t.csv", "label,text\n" + f'a,"{letter}"\nb,"{letter}Bye"\n' * 2)
    assert read_dataset(path).y.tolist() == list("abab")


def test_a_late_row_may_end_in_separators(write):
    head, _, body = CSV.partition(b"\n")
    path = write("t.csv", head + b"\n" + body * 80 + body.replace(b"oak", b"oak,,"))
    assert values(read_dataset(path)) == (X * 81, Y * 81)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("label", ["é", "Öl", "€", "½°±", "ÄÖÜäöüß"])
def test_a_very_short_western_file(write, label, encoding):
    path = write("t.csv", f"{label},1,2\nb,3,1\n{label},2,2\nb,4,0\n".encode(encoding))
    assert read_dataset(path).y.tolist() == [label, "b"] * 2


@pytest.mark.parametrize("encoding", ["windows-1251", "KOI8-R"])
def test_any_of_pythons_encodings_can_be_named(write, encoding):
    path = write("t.csv", CSV.decode().replace("oak", "дуб").encode(encoding))
    assert "set another encoding" in read_dataset(path).notes[0]
    assert read_dataset(path, encoding=encoding).y[0] == "дуб"
    with pytest.raises(ChoiceError, match="encoding cannot be 'rot13'"):
        read_dataset(path, encoding="rot13")


def with_matlab_object(path, name, **variables):
    """SciPy writes no objects, so one is appended: its flags, three names, and a reference."""

    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    reference = io.BytesIO()
    savemat(reference, {"r": np.ones((4, 1), np.uint32)})
    names = b"".join(element(1, text) for text in (name.encode(), b"MCOS", b"string"))
    inside = element(6, struct.pack("<II", 17, 0)) + names + reference.getvalue()[128:]
    savemat(path, variables)
    path.write_bytes(path.read_bytes() + element(14, inside))
    return path


def test_matlab_objects_are_left_out_unless_they_are_the_labels(tmp_path):
    data = read_dataset(with_matlab_object(tmp_path / "t.mat", "comment", X=X, y=[1, 2, 1, 2]))
    assert values(data) == (X, [1, 2, 1, 2])
    assert "'comment'" in data.notes[-1]
    path = with_matlab_object(tmp_path / "t.mat", "labels", X=X, age=[3, 3, 4, 4])
    with pytest.raises(ValueError, match=r"cellstr\(labels\)"):
        read_dataset(path)
    assert values(read_dataset(path, labelled=False)) == (X, None)


def test_arrays_with_groups_or_without_labels(tmp_path, write):
    np.savez(tmp_path / "t.npz", X=np.transpose(X), y=Y, plot=[1, 1, 2, 2])
    assert read_dataset(tmp_path / "t.npz", groups="plot").groups.tolist() == [1, 1, 2, 2]
    assert values(read_dataset(tmp_path / "t.npz", labelled=False)) == (X, None)
    np.savez(tmp_path / "bare.npz", X=np.transpose(X))
    labels = write("labels.csv", "name,kind\n" + "".join(map("{},{}\n".format, IDS, Y)))
    assert values(read_dataset(tmp_path / "bare.npz", metadata=labels)) == (X, Y)
    unknown = write("t.arff", ARFF + "{0 5,2 1,3 ?}\n{1 2,3 ?}\n")
    assert values(read_dataset(unknown, labelled=False)) == ([[5, 0, 1], [0, 2, 0]], None)
    svmlight = write("t.svm", "0 1:5 2:1\n0 2:2\n")
    assert values(read_dataset(svmlight, labelled=False)) == ([[5, 1], [0, 2]], None)
    with pytest.raises(ValueError, match="'text' does not apply"):
        read_dataset(svmlight, text="a")


def test_a_matlab_file_that_needs_hdf5_says_so(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(ValueError, match=r"t.mat needs the extra 'hdf5'"):
        read_dataset(write("t.mat", b"MATLAB 7.3".ljust(512) + b"\x89HDF\r\n\x1a\n"))
