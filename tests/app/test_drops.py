"""Drops on the steps of a study, in an order that nobody planned."""

import asyncio
import base64
import time
from io import BytesIO

import numpy as np
import pandas as pd
from PIL import Image

from histolearn.io import read_dataset
from histolearn_app.pages.data.preview import preview
from histolearn_app.pages.study import Study
from histolearn_app.state.store import Store
from tests.app.conftest import draw_until

NAMES = [f"pit{number}" for number in range(24)]
COUNTS = pd.DataFrame(np.random.default_rng(0).poisson(9, (24, 6)), NAMES, list("abcdef"))
ABOUT = pd.DataFrame({"soil": ["fen", "bog"] * 12, "site": np.repeat(list("uvwxyz"), 4)}, NAMES)
FILES = {
    "counts.csv": COUNTS.to_csv(index_label="sample").encode(),
    "about.csv": ABOUT.to_csv(index_label="sample").encode(),
    # In doubt over its label, and with a gap that keeps it from being previewed.
    "gap.csv": ABOUT.join(COUNTS.mask(COUNTS == 9)).to_csv(index=False).encode(),
    "other.csv": ABOUT.replace("fen", "moor").to_csv(index_label="sample").encode(),
    "new.csv": COUNTS[:4].rename("new {}".format).to_csv(index_label="sample").encode(),
    "paper.pdf": b"%PDF-1.4\n\0\0",
}
CHOSEN = {"label": "soil", "groups": "site"}


async def settle(view):
    deadline = time.monotonic() + 120
    while any(part._job for part in [view, *getattr(view, "_kept", list)()]):
        assert time.monotonic() < deadline
        await asyncio.sleep(0.005)


async def drop(view, *names, files=FILES, inbox=None):
    inbox = view._inbox if inbox is None else inbox
    for number, name in enumerate(names):
        head = {"name": name, "items": len(names), "further": number > 0}
        inbox._handle_msg(head | {"chunk": base64.b64encode(files[name]).decode()})
    inbox._handle_msg({"last": True})
    await settle(view)


async def choose(view):
    for option, value in CHOSEN.items():
        view._latest._correct(option, value)
    await settle(view)


def under_data(steps):
    def test():
        study = Study(Store(view="data"))
        try:
            asyncio.run(steps(study.files))
        finally:
            study.close()

    return test


@under_data
async def test_labels_that_come_first_keep_their_choices_and_leave_no_card_behind(view):
    await drop(view, "about.csv")
    await choose(view)
    await drop(view, "counts.csv")
    assert view._latest._dataset.groups.tolist() == ABOUT["site"].tolist()
    assert not view._back.visible


@under_data
async def test_a_second_swap_brings_back_the_corrections(view):
    await drop(view, "counts.csv", "about.csv")
    await choose(view)
    for _ in range(2):
        view._latest._files[-1].clicks += 1
        await settle(view)
        assert view._latest.is_ready == (view._latest.upload.samples.name == "counts.csv")
    assert view._latest.upload.corrections == CHOSEN


@under_data
async def test_added_labels_outlast_any_number_of_mended_copies(view):
    await drop(view, "counts.csv")
    await drop(view, "about.csv", inbox=view._latest._labels)
    await choose(view)
    for _ in range(3):
        await drop(view, "counts.csv")
        assert view._latest.is_ready
    labels = view._latest.upload.labels
    view.close()
    assert labels.exists()  # for a reload
    view.store.study = {}
    assert not labels.exists()


@under_data
async def test_the_way_back_leads_past_a_refused_file(view):
    for name in "gap.csv", "paper.pdf", "counts.csv":
        await drop(view, name)
    assert view._back.label == "Back to gap.csv"


@under_data
async def test_data_that_goes_to_compare_is_not_trained_on_meanwhile(view):
    playing = []
    view.store.param.watch(lambda _: playing.append(view.store.playing), "dataset")
    await drop(view, "counts.csv", "about.csv")
    await choose(view)
    view._latest._compare.clicks += 1
    assert playing == [False]


@under_data
async def test_new_samples_on_the_first_step_are_kept_and_lose_nothing(view):
    await drop(view, "counts.csv", "about.csv")
    await choose(view)
    before = view._latest.dataset
    await drop(view, "new.csv")
    assert before is not None and view._latest.dataset is before
    assert view.store.study["labels"].upload.samples.read_bytes() == FILES["new.csv"]


@under_data
async def test_three_files_are_the_samples_their_labels_and_new_samples(view):
    await drop(view, "new.csv", "about.csv", "counts.csv")
    assert [path.name for path in view._latest.upload.paths] == ["counts.csv", "about.csv"]
    assert view.store.study["labels"].upload.samples.name == "new.csv"


@under_data
async def test_labels_that_replace_others_leave_a_way_back(view):
    await drop(view, "counts.csv", "about.csv")
    await choose(view)
    await drop(view, "other.csv")
    assert view._back.label == "Back to counts.csv with about.csv"
    view._go_back()
    assert view._latest.upload.corrections == CHOSEN and view._latest.upload.labels.exists()


@under_data
async def test_a_reading_that_ends_late_is_handed_on(view):
    await drop(view, "counts.csv", "about.csv")
    await choose(view)
    view._latest._correct("groups", "(none)")
    view.store.view = "compare"
    assert "still being read" in view.unread()
    await settle(view)
    assert view.store.own_data is view._latest.dataset and view.store.own_data.groups is None


@under_data
async def test_a_reload_brings_back_both_cards_and_keeps_the_data_in_use(view):
    await drop(view, "counts.csv", "about.csv")
    await choose(view)
    await drop(view, "other.csv")
    await choose(view)
    view.store.view = "compare"
    in_use, store = view.store.own_data, Store(view="compare")
    store.use(in_use)
    store.study = view.store.study
    view.close()
    used = []
    store.param.watch(used.append, "own_data")
    again = Study(store).files
    again.restore()
    assert again._latest.dataset is in_use and not used
    again._go_back()
    again._latest._correct("groups", "(none)")
    await settle(again)
    assert set(store.own_data.y) == {"fen", "bog"} and store.own_data.groups is None


def photograph(*colour):
    file = BytesIO()
    Image.new("RGB", (16, 16), colour).save(file, "PNG")
    return file.getvalue()


def album(folder, colours):
    for name, colour in colours.items():
        (folder / name).mkdir()
        for number in range(6):
            (folder / name / f"{number}.png").write_bytes(photograph(*colour))
    return read_dataset(folder)


def test_loose_images_are_labelled_and_never_by_an_untrained_model(session, tmp_path):
    colours = {"red": (250, 0, 0), "green": (0, 250, 0), "blue": (0, 0, 250)}
    files = {f"{name}.png": photograph(*colour) for name, colour in colours.items()}
    store = session.store
    store.use(album(tmp_path, colours))
    store.playing = False
    session.start()
    draw_until(session, lambda store: store.frame and store.frame.split.dataset.pictures)
    store.view = "predict"
    view = Study(store).new_samples
    assert not view._reading._unfold.visible

    async def label():
        await drop(view, *files, files=files)
        assert view._results is None and view._about_model.spans[0][0] == "No model yet"
        store.param.trigger("step")
        draw_until(session, lambda store: store.frame.iteration > 0)
        await settle(view)
        return view._results.result

    result = asyncio.run(label())
    assert result.labels.iloc[:, 0].tolist() == sorted(files)
    same_in_album = store.frame.model.transform(store.own_data.X[::6])
    np.testing.assert_allclose(result.mapped.select_dtypes("number"), same_in_album, atol=1e-6)
    assert [(len(own), len(near)) for own, near in result.thumbnails] == [(1, 3)] * 3
    view.close()


def test_the_preview_does_not_promise_each_class_where_it_shows_some(tmp_path):
    dataset = album(tmp_path, {f"red {level}": (25 * level, 0, 0) for level in range(10)})
    ((_, title, tiles),) = preview(dataset)[1].rows
    assert title == f"{len(tiles)} classes"
