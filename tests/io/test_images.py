import io
import os
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from histolearn.evaluation import holdout_rows
from histolearn.features import FEATURES, refit
from histolearn.io import read_dataset
from histolearn.io.images import read_image, read_images


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)


def encoded(image, format="PNG", **options):
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(
        file, format, **options
    )
    return file.getvalue()


CLEAN = {f"{'ab'[n // 3]}/{n}.png": encoded(noise(24, 32, 3, seed=n)) for n in range(6)}


def zipped(tmp_path, files):
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return tmp_path / "set.zip"


def foldered(tmp_path, files):
    for name, content in files.items():
        (tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "set" / name).write_bytes(content)
    return tmp_path / "set"


either = pytest.mark.parametrize("pack", [zipped, foldered])


@either
def test_litter_a_top_folder_and_capitals_change_nothing(pack, tmp_path):
    files = {f"top/{name[:-3]}PNG": content for name, content in reversed(CLEAN.items())}
    files |= dict.fromkeys(["__MACOSX/top/a/._0.PNG", "top/a/.DS_Store", "top/a/Thumbs.db"], b"x")
    path = pack(tmp_path, files)
    data = read_dataset(path)
    np.testing.assert_array_equal(data.X, read_images(zipped(tmp_path, CLEAN)).X)
    assert (list(data.y), data.name, data.notes) == (list("aaabbb"), path.name, ())


@either
@pytest.mark.parametrize(
    ("names", "classes", "note"),
    [
        (["test/a/1.png", "train/a/1.png", "train/b/1.png"], "aab", "pooled"),
        (["a/1.png", "a/old/1.png", "b/new/1.png"], "aab", "merged"),
        (["cover.png", "top/a/1.png", "top/b/1.png"], "ab", "cover.png"),
        (["a/1.png", "b/1.png", "b/2.heic"], "ab", "b/2.heic"),
        (["001/1.png", "=<b>{}$é$/1.png", "x.txt"], ["001", "=<b>{}$é$"], "x.txt"),
    ],
)
def test_other_layouts_are_read_with_a_note(pack, names, classes, note, tmp_path):
    data = read_images(pack(tmp_path, dict.fromkeys(names, CLEAN["a/0.png"])))
    assert list(data.y) == list(classes)
    assert note in " ".join(data.notes)


def variants():
    grey, rgb = noise(8, 12), np.full((8, 12, 3), (200, 40, 90), dtype=np.uint8)
    rgb[:, :3] = 255
    exif = Image.Exif()
    exif[0x0112] = 6
    clear = np.dstack([rgb, np.full_like(grey, 255)])
    clear[:, :3] = 0
    palette = Image.fromarray(clear[..., :3]).quantize(2)
    return {
        "grey": (encoded(grey), grey),
        "one bit": (encoded(grey > 99), 255 * (grey > 99)),
        "16-bit": (encoded(grey.astype(np.uint16) * 257), grey),
        "16-bit big-endian": (encoded((grey.astype(np.uint16) * 257).astype(">u2"), "TIFF"), grey),
        "float": (encoded(grey.astype(np.float32) / 255, "TIFF"), grey),
        "palette": (encoded(Image.fromarray(rgb).quantize(2), "GIF"), rgb),
        "clear palette": (encoded(palette, transparency=palette.getpixel((0, 0))), rgb),
        "alpha": (encoded(clear), rgb),
        "CMYK": (encoded(Image.fromarray(rgb).convert("CMYK"), "JPEG", quality=100), rgb),
        "rotated": (encoded(np.rot90(rgb), "JPEG", exif=exif, quality=100, subsampling=0), rgb),
    }


@pytest.mark.parametrize("kind", variants())
def test_each_kind_of_image_is_read_as_it_looks(kind, tmp_path):
    content, expected = variants()[kind]
    (tmp_path / "query").write_bytes(content)
    pixels = read_image(tmp_path / "query")
    assert (pixels.dtype, pixels.shape) == (np.uint8, expected.shape)
    np.testing.assert_allclose(pixels.astype(int), expected, atol=2)
    data = read_images(zipped(tmp_path, CLEAN | {"c/1.jpg": content}))
    np.testing.assert_array_equal(data.pictures[-1], pixels)


@pytest.mark.parametrize("kind", FEATURES)
def test_a_new_image_gives_the_row_that_it_has_in_the_set(kind, tmp_path):
    query = tmp_path / "query.jpg"
    query.write_bytes(encoded(noise(300, 400, 3), "JPEG"))
    path = zipped(tmp_path, CLEAN | {"b/9.jpg": query.read_bytes()})
    data = read_images(path, kind)
    path.unlink()
    with Image.open(query) as image:
        forms = [query, read_image(query), image, np.asarray(image), data.raw[-1]]
        assert (data.feature_step.transform(forms) == data.X[-1]).all()
    assert data.raw[-1].shape == (96, 128, 3)
    assert (len(data.feature_names), data.guesses["features"].value) == (data.X.shape[1], kind)


@pytest.mark.parametrize("kind", ["words", "llc"])
def test_the_codebook_never_sees_held_out_images(kind, tmp_path):
    data = read_images(zipped(tmp_path, CLEAN), kind)
    train, test = holdout_rows(data.y, 0)
    changed = CLEAN | {list(CLEAN)[row]: encoded(noise(50, 50)) for row in test}
    other = read_images(zipped(tmp_path, changed), kind)
    np.testing.assert_array_equal(other.feature_step.words_, data.feature_step.words_)
    assert refit(data, train) is data
    assert len(data.bin_pictures) == data.X.shape[1]
    assert "training images" in data.notes[0]


@either
@pytest.mark.parametrize("content", [b"", b"text", CLEAN["a/0.png"][:900]], ids=len)
def test_an_unreadable_image_is_skipped_and_named(pack, content, tmp_path):
    with pytest.warns(UserWarning, match="a/bad.png"):
        data = read_images(pack(tmp_path, CLEAN | {"a/bad.png": content}))
    assert len(data.X) == len(data.y) == len(data.raw) == 6
    assert "a/bad.png" in data.notes[0]
    with pytest.raises(ValueError, match=r"bad\.png is (empty|cut off)"):
        read_image(foldered(tmp_path, {"bad.png": content}) / "bad.png")


def test_a_member_that_fails_its_checksum_is_skipped(tmp_path):
    path = zipped(tmp_path, CLEAN)
    path.write_bytes(path.read_bytes().replace(CLEAN["b/4.png"][500:510], bytes(10)))
    with pytest.warns(UserWarning, match="b/4.png"):
        assert len(read_images(path).y) == 5


@pytest.mark.parametrize(
    ("spoil", "message"),
    [(lambda b: b"", "empty"), (lambda b: b[:-200], "cut off"), (lambda b: b"1,2", "not a zip")],
)
def test_a_bad_zip_is_explained(spoil, message, tmp_path):
    path = zipped(tmp_path, CLEAN)
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(ValueError, match=message):
        read_images(path)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"table.csv": b"1"}, "only table.csv"),
        ({"1.png": b"", "a/1.png": b""}, "fewer than two sub-folders"),
        ({"a/1.png": b"", "b/1.png": b""}, "readable image"),
    ],
)
def test_a_set_without_two_classes_is_refused(files, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        read_images(zipped(tmp_path, files))


def test_wrong_arguments_are_explained(tmp_path):
    for read in (read_images, read_image):
        with pytest.raises(ValueError, match="Check the path"):
            read(tmp_path / "missing")
    with pytest.raises(ValueError, match="choose from colour"):
        read_images(zipped(tmp_path, CLEAN), "surf")


@pytest.mark.parametrize("limit", ["BYTES", "UNPACKED", "PIXELS", "CELLS"])
def test_limits_refuse_and_say_how_to_raise_them(limit, tmp_path, monkeypatch):
    monkeypatch.setenv(f"HISTOLEARN_MAX_{limit}", "700")
    stages = set()
    with pytest.raises(ValueError, match=f"limit is 700.*HISTOLEARN_MAX_{limit}"):
        read_images(zipped(tmp_path, CLEAN), progress=lambda *report: stages.add(report[2]))
    assert ("Computing histograms" if limit == "CELLS" else "Reading images") not in stages


def test_the_pixel_limit_holds_beyond_pillows_own(tmp_path, monkeypatch):
    path = tmp_path / "huge.pgm"
    path.write_bytes(b"P5 20000 10000 255 ")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", Image.MAX_IMAGE_PIXELS)
    with pytest.raises(ValueError, match=r"200,000,000 pixels.*HISTOLEARN_MAX_PIXELS"):
        read_image(path)
    monkeypatch.setenv("HISTOLEARN_MAX_PIXELS", "3e8")
    with pytest.raises(ValueError, match="cut off"):
        read_image(path)


def test_progress_is_reported_and_can_abort_every_stage(tmp_path):
    path, reports = zipped(tmp_path, CLEAN), []
    read_images(path, "words", lambda *report: reports.append(report))
    stages = [what for done, total, what in reports if done == total]
    assert len(stages) == 4
    for stage in stages:

        def abort(done, total, what, stage=stage):
            if what == stage and done:
                raise OSError(stage)

        with pytest.raises(OSError, match=stage):
            read_images(path, "words", abort)


def test_a_link_that_loops_is_not_followed(tmp_path):
    folder = foldered(tmp_path, CLEAN)
    (folder / "a" / "up").symlink_to(folder)
    assert len(read_images(folder).y) == 6


@pytest.mark.data
@pytest.mark.parametrize(
    ("name", "rows"), [("corel/images.zip", 1000), ("office-caltech/dslr_images.zip", 157)]
)
def test_real_zips_load_with_no_choice(name, rows):
    data = read_dataset(Path(os.environ["HISTOLEARN_DATA"]) / name)
    assert (len(data.X), len(set(data.y)), data.notes) == (rows, 10, ())
