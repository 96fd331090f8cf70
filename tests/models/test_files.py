import copy
import io
import json
import os
import pickle
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from histolearn import CDML, MetricKNN, load, save
from histolearn.datasets import Dataset
from histolearn.learners import LDA, LEARNERS
from histolearn.models import archive as model_archive
from histolearn.models.classes import known_classes
from tests.io import keep_models
from tests.io.keep_models import INPUTS, ROWS, examples, output, small, y

pytestmark = pytest.mark.filterwarnings("ignore::histolearn.CollapseWarning")

KEPT = sorted(Path(keep_models.__file__).parent.glob("models_v*/*.histolearn"))
EXAMPLES = examples()


def as_bytes(model, **options):
    file = io.BytesIO()
    save(model, file, **options)
    return file.getvalue()


def round_trip(model, **options):
    return load(io.BytesIO(as_bytes(model, **options)))


def edited(data, change=lambda document: None, members=None):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(contents[model_archive.DOCUMENT])
    change(document)
    contents |= {model_archive.DOCUMENT: json.dumps(document), **(members or {})}
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return file


@pytest.fixture(scope="module")
def lda():
    return LDA().fit(ROWS, y)


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_model_round_trips_to_the_same_output_and_warm_starts(name):
    model, kind = EXAMPLES[name]
    gallery = Dataset(X=ROWS, y=y) if name == "auto" else None  # which its class scores need
    loaded = round_trip(model.fit(INPUTS[kind], y), gallery=gallery)
    assert repr(loaded) == repr(model)
    assert vars(loaded).keys() - {"bin_profile_"} == vars(model).keys()
    assert_array_equal(output(loaded, kind), output(model, kind))
    if "warm_start" in model.get_params():
        went_on = [m.set_params(warm_start=True).fit(ROWS, y) for m in (loaded, model)]
        assert_allclose(*(output(m, kind) for m in went_on), rtol=1e-4, atol=1e-7)


@pytest.mark.parametrize("path", KEPT, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_kept_file_gives_the_output_that_it_gave_when_written(path):
    expected = json.loads(path.with_suffix(".json").read_text())
    assert_allclose(output(load(path), expected["input"]), expected["output"], 1e-4, 1e-5)


class Outsider(LDA):
    def __init__(self, flavour="mild"):
        super().__init__()
        self.flavour = flavour


def test_a_learner_saves_and_loads_while_it_is_registered(monkeypatch):
    model, file = Outsider(flavour="hot").fit(ROWS, y), io.BytesIO()
    with pytest.raises(ValueError, match=r"Outsider.*LEARNERS"):
        save(model, file)
    with monkeypatch.context() as patch:
        patch.setitem(LEARNERS, "outsider", Outsider)
        save(model, file)
        loaded = load(file)
    assert (type(loaded), loaded.flavour) == (Outsider, "hot")
    assert_array_equal(loaded.transform(ROWS), model.transform(ROWS))
    with pytest.raises(ValueError, match=r"not registered.*LEARNERS\['outsider'\]"):
        load(file)


def test_every_class_is_in_a_kept_file():
    documents = b"".join(path.read_bytes() for path in KEPT).decode("latin-1")
    missing = [name for name in known_classes() if f'"class":"{name}"' not in documents]
    assert not missing, "run python -m tests.io.keep_models"


@pytest.mark.parametrize(
    "classes",
    [
        np.array([-1, 7, 2**40]),
        np.array([1.0, 2.0, 3.0], np.float32),
        np.array([True, False, True]),
        np.array(["001", "<b>é", "=NA"]),
        np.array(["a", "b", "葉"], object),
        np.array(["2001", "2002", "2003"], "datetime64[Y]"),
    ],
    ids=lambda classes: str(classes.dtype),
)
def test_labels_keep_their_type(classes):
    knn = MetricKNN("euclidean").fit(ROWS, np.repeat(classes, 10))
    assert_array_equal(round_trip(knn).predict(ROWS), knn.predict(ROWS), strict=True)


def test_bin_names_are_given_or_come_from_the_frame(lda):
    named = round_trip(lda, bin_names=np.array(list("abcd")))
    assert named.bin_names_ == round_trip(named).bin_names_ == tuple("abcd")
    assert not hasattr(lda, "bin_names_")
    frame = pd.DataFrame(ROWS, columns=list("wxyz"))
    loaded = round_trip(LDA().set_output(transform="pandas").fit(frame, y))
    assert loaded.bin_names_ == tuple("wxyz")
    assert list(loaded.transform(frame).columns) == ["lda0", "lda1"]


def test_odd_parameters_and_nested_estimators_survive(lda):
    model = small(CDML).fit(ROWS, y)
    model.set_params(random_state=np.random.RandomState(3), mu=np.float32(0.25), tol=np.inf)
    model.best_, model.table_ = lda, {(1, "a"): [range(3), np.int8(4)]}
    loaded = round_trip(model)
    assert loaded.random_state.rand() == model.random_state.rand()
    assert (type(loaded.mu), loaded.tol, loaded.table_) == (np.float32, np.inf, model.table_)
    assert_array_equal(loaded.best_.transform(ROWS), lda.transform(ROWS))


def test_a_parameter_that_the_file_lacks_takes_its_default():
    data = as_bytes(LDA(ridge=0.3).fit(ROWS, y))
    assert load(edited(data, lambda d: d["model"]["parameters"].pop("ridge"))).ridge == "auto"


def test_what_cannot_be_saved_is_named(lda, tmp_path):
    foreign_step = make_pipeline(StandardScaler(), LDA()).fit(ROWS, y)
    for model, path, names, message in [
        (LDA(), "m", None, "not fitted"),
        (ROWS, "m", None, "not a ndarray"),
        (foreign_step, "m", None, "StandardScaler"),
        (copy.copy(lda).set_params(ridge=print), "m", None, "LDA.ridge"),
        (lda, "m", ["a"], "4 names"),
        (lda, "m", "abcd", "4 names"),
        (lda, "absent/m", None, "folder does not exist"),
        (lda, ".", None, "is a folder"),
    ]:
        with pytest.raises(ValueError, match=message):
            save(model, tmp_path / path, names)
    with pytest.raises(ValueError, match="binary"):
        save(lda, io.StringIO())
    assert not list(tmp_path.iterdir())


def test_a_failed_write_leaves_the_former_file(lda, tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "no suffix"
    save(lda, str(path))
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(ValueError, match="no space left"):
        save(LDA(1).fit(ROWS, y), path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == as_bytes(lda)


def test_a_file_cut_anywhere_is_called_cut_off(lda):
    data = as_bytes(lda)
    for length in range(len(data)):
        with pytest.raises(ValueError, match="cut off"):
            load(io.BytesIO(data[:length]))


@pytest.mark.slow
@settings(max_examples=300, derandomize=True, deadline=None)
@given(place=st.floats(0, 1, exclude_max=True), flip=st.integers(1, 255))
def test_a_wrong_byte_is_refused_or_harmless(lda, place, flip):
    data = bytearray(as_bytes(lda))
    data[int(place * len(data))] ^= flip
    try:
        loaded = load(io.BytesIO(data))
    except ValueError as error:
        assert str(error).startswith("The file ")
    else:
        assert as_bytes(loaded) == as_bytes(lda)


def test_other_files_are_called_foreign(lda, tmp_path):
    arrays = io.BytesIO()
    np.savez(arrays, L=ROWS)
    for data in (pickle.dumps(lda), b"a,b\n1,2\n", arrays.getvalue()):
        with pytest.raises(ValueError, match="not a histolearn model"):
            load(io.BytesIO(data))
    with pytest.raises(ValueError, match="absent cannot be read"):
        load(tmp_path / "absent")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(version=99), "newer version.*format 99"),
        (lambda d: d["model"].update({"class": "this.s"}), "class 'this.s'.*upgrade"),
        (lambda d: d["model"]["parameters"].update(novel=1), "parameter 'novel'.*upgrade"),
        (lambda d: d["model"]["state"].update(_map=1), "damaged"),
        (lambda d: d["model"]["state"].update(__class__=1), "damaged"),
        (lambda d: d["model"]["state"].update(n_features_in_=9), "damaged"),
        (lambda d: d.update(model=[1]), "damaged"),
    ],
)
def test_a_document_is_checked(lda, change, message):
    with pytest.raises(ValueError, match=message):
        load(edited(as_bytes(lda), change))
    assert "this" not in sys.modules


def test_a_pickled_array_is_not_unpickled(lda, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    array = io.BytesIO()
    np.save(array, np.array([MakesFolder()]))
    with pytest.raises(ValueError, match="damaged"):
        load(edited(as_bytes(lda), members={"arrays/0.npy": array.getvalue()}))
    assert not (tmp_path / "ran").exists()


def test_the_limit_holds_for_saving_loading_and_unpacking(lda, monkeypatch):
    data = as_bytes(lda)
    monkeypatch.setattr(model_archive, "MOST_BYTES", 10_000)
    with pytest.raises(ValueError, match="too large"):
        load(edited(data, members={"arrays/0.npy": bytes(20_000)}))
    monkeypatch.setattr(model_archive, "MOST_BYTES", 100)
    with pytest.raises(ValueError, match="too large"):
        load(io.BytesIO(data))
    with pytest.raises(ValueError, match="too large"):
        as_bytes(lda)
