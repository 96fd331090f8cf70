import os
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

from histolearn.io import ChoiceError, read_dataset

X = np.array([[1.5, 0, 9], [0, 2, 3], [4, 8, 0], [0, 5, 6]])
Y = np.array([1, 2, 1, 2])
WORDS = np.array(["oak", "birch", "oak", "birch"])
ARFF = (
    "% trees\n@RELATION r\n@attribute a numeric\n@attribute 'b c' real\n@attribute d numeric\n"
    "@attribute kind {oak,'birch'}\n@data\n"
)


def check(data, y=Y, is_sparse=False):
    assert sparse.issparse(data.X) == is_sparse
    np.testing.assert_array_equal(data.X.toarray() if is_sparse else data.X, X)
    assert data.y.tolist() == y.tolist()


def save(path, **arrays):
    if path.suffix == ".mat":
        savemat(path, arrays, do_compression=True)
    else:
        np.savez_compressed(path, **arrays)
    return path


@pytest.fixture(params=["t.mat", "t.npz"])
def path(request, tmp_path):
    return tmp_path / request.param


@pytest.mark.parametrize("names", [("fts", "labels"), ("fea", "gnd"), ("X", "y"), ("p", "q")])
@pytest.mark.parametrize("matrix", [X, X.T])
def test_usual_names_either_way_round(path, names, matrix):
    check(read_dataset(save(path, **{names[0]: matrix, names[1]: Y})))


def test_a_square_matrix_needs_a_choice(path):
    with pytest.raises(ChoiceError, match="transpose"):
        read_dataset(save(path, X=X[:3], y=Y[:3]))
    np.testing.assert_array_equal(read_dataset(path, transpose=True).X, X[:3].T)


def test_one_hot_and_multi_label(path):
    check(read_dataset(save(path, X=X, Y=np.eye(2)[Y - 1])), Y - 1)
    with pytest.raises(ValueError, match="multi-label"):
        read_dataset(save(path, X=X, Y=np.ones((4, 2))))


def test_faults(path, monkeypatch):
    with pytest.raises(ValueError, match="row 1, column 2"):
        read_dataset(save(path, X=np.where(X == 0, np.nan, X), y=Y))
    with pytest.raises(ValueError, match="2 labels"):
        read_dataset(save(path, X=X, y=Y[:2]))
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(ValueError, match="cut off"):
        read_dataset(path)
    monkeypatch.setenv("HISTOLEARN_MAX_UNPACKED", "1e5")
    with pytest.raises(ValueError, match="HISTOLEARN_MAX_UNPACKED"):
        read_dataset(save(path, X=np.zeros((4, 10_000)), y=Y))


def test_pickles_are_refused(tmp_path):
    with pytest.raises(ValueError, match="pickled"):
        read_dataset(save(tmp_path / "t.npz", X=X, y=WORDS.astype(object)))


def test_a_cell_array_of_views(tmp_path):
    views = np.empty(2, dtype=object)
    views[0], views[1] = X[:, :2], sparse.csc_matrix(X)
    path = save(tmp_path / "t.mat", X=views, y=WORDS.astype(object))
    with pytest.raises(ChoiceError) as caught:
        read_dataset(path)
    assert caught.value.choices == ("X{1}", "X{2}")
    check(read_dataset(path, variable="X{2}"), WORDS, is_sparse=True)


def test_a_cell_for_each_sample(tmp_path):
    cells = np.empty(4, dtype=object)
    cells[:] = list(X)
    check(read_dataset(save(tmp_path / "t.mat", x=cells, label=Y)))


def test_a_stack_of_images(path):
    check(read_dataset(save(path, x=X.T.reshape(3, 1, 4), label=Y)))


@pytest.fixture
def h5py():
    return pytest.importorskip("h5py")


def test_version_7_3(tmp_path, h5py):
    path, columns = tmp_path / "t.mat", sparse.csc_matrix(X)
    with h5py.File(path, "w", userblock_size=512) as file:
        file["dense"] = X.T
        file["thin/data"], file["thin/ir"] = columns.data, columns.indices.astype("u8")
        file["thin/jc"] = columns.indptr.astype("u8")
        file["thin"].attrs["MATLAB_sparse"] = 4
        cells = file.create_dataset("labels", (1, 4), dtype=h5py.ref_dtype)
        for i, word in enumerate(WORDS):
            file[f"#refs#/{i}"] = np.array([[ord(letter)] for letter in word], dtype="u2")
            file[f"#refs#/{i}"].attrs["MATLAB_class"] = np.bytes_("char")
            cells[0, i] = file[f"#refs#/{i}"].ref
    check(read_dataset(path, variable="dense"), WORDS)
    check(read_dataset(path, variable="thin"), WORDS, is_sparse=True)


@pytest.mark.parametrize("way", ["link", "storage", "virtual"])
def test_no_other_file_is_opened(tmp_path, way, h5py):
    other = str(tmp_path / "other.h5")
    with h5py.File(other, "w") as file:
        file["X"] = X
    with h5py.File(tmp_path / "t.mat", "w") as file:
        file["y"] = Y
        if way == "link":
            file["X"] = h5py.ExternalLink(other, "X")
        elif way == "storage":
            file.create_dataset("X", (4, 3), "u1", external=[(other, 0, 12)])
        else:
            layout = h5py.VirtualLayout((4, 3), float)
            layout[:] = h5py.VirtualSource(other, "X", (4, 3))
            file.create_virtual_dataset("X", layout)
    with pytest.raises(ValueError, match="never followed"):
        read_dataset(tmp_path / "t.mat")


@pytest.mark.parametrize("name", ["t.svm", "t.txt"])
@pytest.mark.parametrize("keys", ["012", "123", ("ash", "elm", "yew")])
def test_svmlight(tmp_path, keys, name):
    lines = [
        f"{label} " + " ".join(f"{k}:{v}" for k, v in zip(keys, row, strict=True) if v) + " # seen"
        for label, row in zip(WORDS, X, strict=True)
    ]
    (tmp_path / name).write_text("# trees\n" + "\n".join(lines))
    check(read_dataset(tmp_path / name), WORDS, is_sparse=True)


@pytest.mark.parametrize(
    "rows",
    [
        "1.5,0,9,oak\n0, 2, 3, 'birch'\n\n4,8,0,oak\n0,5,6,birch",
        "{0 1.5,2 9}\n{1 2, 2 3, 3 'birch'}\n{0 4,1 8}\n{1 5,2 6,3 birch}",
    ],
)
def test_arff(tmp_path, rows):
    (tmp_path / "t.arff").write_text(ARFF + rows)
    data = read_dataset(tmp_path / "t.arff")
    check(data, WORDS, is_sparse=rows[0] == "{")
    assert data.feature_names == ("a", "b c", "d")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.svm", "1 1:2\n1,2 1:3", "line 2.*multi-label"),
        ("t.svm", "1 1:2\n2 1:", "line 2.*cut off"),
        ("t.svm", "1 1:2\n2 1:1 1:2", "line 2.*twice"),
        ("t.svm", "1 99999999999:2", "HISTOLEARN_MAX_CELLS"),
        ("t.arff", ARFF + "1,2,3,oak\n1,?,3,oak", "line 9, column 'b c'"),
        ("t.arff", ARFF + "{0 1}\n{0 1,", "line 9.*cut off"),
        ("t.arff", "@attribute p {0,1}\n@attribute q {0,1}\n@data\n0,1", "multi-label"),
    ],
)
def test_bad_lines(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(ValueError, match=message):
        read_dataset(tmp_path / name)


@pytest.mark.data
@pytest.mark.parametrize(
    ("name", "choice", "shape", "n_classes"),
    [
        ("leaf_train.csv", {}, (990, 192), 99),
        ("optdigits.arff", {}, (5620, 64), 10),
        ("Wikipedia.mat", {"variable": "X{1}"}, (2866, 128), 10),
    ],
)
def test_published_files(name, choice, shape, n_classes):
    data = read_dataset(Path(os.environ["HISTOLEARN_DATA"], "user-files", name), **choice)
    assert (data.X.shape, len(set(data.y))) == (shape, n_classes)
