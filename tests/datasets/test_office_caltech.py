"""The real files where they are at hand; otherwise a made-up dslr on a loopback server."""

import dataclasses
import hashlib
import io
import pickle
import shutil
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import numpy as np
import pooch
import pytest
from PIL import Image
from scipy.io import savemat

from histolearn.datasets import DatasetUnavailableError, _office_caltech, load_dataset
from tests.conftest import skip_unless_ci

FILE = "dslr_SURF_L10.mat"
COUNTS = np.array([[200, 100], [0, 3], [5, 1]], dtype=np.uint8)


@pytest.fixture
def site(tmp_path, monkeypatch, nothing_loaded):
    published = tmp_path / "published" / FILE
    published.parent.mkdir()
    savemat(published, {"fts": COUNTS, "labels": np.array([[1], [1], [2]], dtype=np.uint8)})
    checksum = hashlib.sha256(published.read_bytes()).hexdigest()
    server = HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=published.parent)
    )
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def go_offline():
        server.shutdown()
        server.server_close()

    address = f"http://127.0.0.1:{server.server_port}"
    domain = dataclasses.replace(_office_caltech._DOMAINS["dslr"], sha256=checksum)
    monkeypatch.setattr(_office_caltech, "_ADDRESS", address)
    monkeypatch.setitem(_office_caltech._DOMAINS, "dslr", domain)
    monkeypatch.setattr(pooch, "os_cache", lambda project: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("HISTOLEARN_DATA", raising=False)
    yield SimpleNamespace(
        url=f"{address}/{FILE}",
        published=published,
        cached=tmp_path / "cache" / "office-caltech" / FILE,
        go_offline=go_offline,
    )
    go_offline()


@pytest.fixture
def folder(site, tmp_path, monkeypatch):
    folder = tmp_path / "data" / "office-caltech"
    folder.mkdir(parents=True)
    monkeypatch.setenv("HISTOLEARN_DATA", str(folder.parent))
    return folder


def complaint():
    with pytest.raises(DatasetUnavailableError) as caught:
        load_dataset("dslr")
    return str(caught.value)


def write_zip(path, greys):
    with zipfile.ZipFile(path, "w") as archive:
        for name, grey in greys.items():
            encoded = io.BytesIO()
            Image.new("L", (256, 128), grey).save(encoded, "PNG")
            archive.writestr(name, encoded.getvalue())


@pytest.mark.data
@pytest.mark.parametrize(
    ("name", "n_rows"), [("dslr", 157), ("webcam", 295), ("amazon", 958), ("caltech", 1123)]
)
def test_the_papers_sets_come_with_their_photographs(name, n_rows, monkeypatch):
    monkeypatch.setattr(pooch, "retrieve", lambda *_, **__: skip_unless_ci(f"needs {name}"))
    data = load_dataset(name)
    assert data.X.shape == (n_rows, 800)
    assert len(set(data.y)) == 10
    if data.pictures is None and not data.notes:
        skip_unless_ci("needs the photographs in HISTOLEARN_DATA")
    assert [folder.split("_")[0] for folder in data.pictures.folders] == list(data.y)
    assert data.pictures[-1].shape[2] == 3


def test_a_file_is_downloaded_once(site):
    data = load_dataset("dslr")
    np.testing.assert_array_equal(data.X, COUNTS)
    assert list(data.y) == ["backpack", "backpack", "bike"]
    assert data.pictures is None
    site.go_offline()
    np.testing.assert_array_equal(_office_caltech.load_domain("dslr").X, COUNTS)


def test_offline_the_advice_on_the_cache_works(site):
    site.go_offline()
    message = complaint()
    assert "no connection" in message
    assert f"{site.url} and save it as {site.cached}" in message
    shutil.copy(site.published, site.cached)
    np.testing.assert_array_equal(load_dataset("dslr").X, COUNTS)


def test_offline_the_advice_on_the_data_folder_works(site, folder):
    site.go_offline()
    assert f"save it as {folder / FILE}" in complaint()
    shutil.copy(site.published, folder)
    np.testing.assert_array_equal(load_dataset("dslr").X, COUNTS)


def test_a_file_may_lie_directly_in_the_data_folder(site, folder):
    site.go_offline()
    shutil.copy(site.published, folder.parent)
    np.testing.assert_array_equal(load_dataset("dslr").X, COUNTS)


def test_a_refusal_is_named(site):
    site.published.unlink()
    assert "the server refused" in complaint()


def test_a_wrong_download_is_not_kept(site):
    site.published.write_text("Please log in to use this network")
    assert "wrong checksum" in complaint()
    assert not list(site.cached.parent.iterdir())


def test_a_damaged_cache_is_downloaded_again(site):
    site.cached.parent.mkdir(parents=True)
    site.cached.write_bytes(b"cut off")
    np.testing.assert_array_equal(load_dataset("dslr").X, COUNTS)


def test_an_unwritable_cache_points_to_the_data_folder(site):
    # A file in the folder's place stops root too.
    site.cached.parents[1].touch()
    message = complaint()
    assert "not writable" in message
    assert "HISTOLEARN_DATA" in message


def test_a_damaged_file_of_the_users_is_named_and_left_alone(site, folder):
    (folder / FILE).write_bytes(b"cut off")
    message = complaint()
    assert f"{folder / FILE} is damaged" in message
    assert site.url in message
    assert (folder / FILE).read_bytes() == b"cut off"


def test_photographs_follow_folder_then_file_name(folder):
    greys = {"b/1.png": 30, "a/2.PNG": 20, "a/1.png": 10, "__MACOSX/a/._1.png": 0}
    write_zip(folder / "dslr_images.zip", greys)
    pictures = pickle.loads(pickle.dumps(load_dataset("dslr"))).pictures
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda row: pictures[row].mean(), np.arange(3))) == [10, 20, 30]
    assert [(p.shape, p.dtype) for p in pictures[1:]] == [((64, 128, 3), np.uint8)] * 2


def test_photographs_of_other_rows_are_left_out_with_a_note(folder):
    write_zip(folder / "dslr_images.zip", {"a/1.png": 0, "b/1.png": 0, "b/2.png": 0})
    data = load_dataset("dslr")
    assert data.pictures is None
    assert "does not hold one for each row" in data.notes[0]


def test_a_damaged_zip_is_left_out_with_a_note(folder):
    (folder / "dslr_images.zip").write_bytes(b"cut off")
    data = load_dataset("dslr")
    assert data.pictures is None
    assert "dslr_images.zip cannot be read" in data.notes[0]
