import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from histolearn import CDML, CDMLCV, save
from histolearn.datasets import Dataset, load_dataset
from histolearn.evaluation.methods import make_learner
from histolearn.features import refit
from histolearn.io import read_dataset
from histolearn.io.assemble import assemble
from histolearn.learners import LEARNERS
from histolearn_app.pages.data.opening import data_for, open_model, show_model
from histolearn_app.pages.export.snippet import ARRAYS, snippet
from histolearn_app.pages.export.tables import (
    components_table,
    history_table,
    how_to_apply,
    transformed_table,
)
from histolearn_app.training import split as split_module
from tests.app.conftest import finish
from tests.app.test_dropper import drop


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Where the user keeps their files, and runs the script."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


def open_on_screen(session, path):
    model = open_model(path)
    show_model(session.store, model, data_for(model, session.store.split.dataset))
    return finish(session)


def assert_matrix_applies_as_described(frame):
    table, words = components_table(frame), how_to_apply(frame)
    rows = frame.split.dataset.X.astype(float)
    if "Raise a row" in words:
        rows, table = rows ** table.iloc[0, 0], table.iloc[:, 1:]
    if "sum to 1" in words:
        rows = rows / rows.sum(axis=1, keepdims=True)
    if "It lacks" not in words:
        mapped = transformed_table(frame).filter(regex=r"^z\d")
        np.testing.assert_allclose(rows @ table.to_numpy().T, mapped, rtol=1e-4, atol=1e-5)


def steps(session, count):
    for _ in range(count):
        session.store.param.trigger("step")
    return finish(session)


def assert_snippet_repeats(progress, **names):
    exec(snippet(progress, progress.frame), names)
    model = names["model"]
    np.testing.assert_allclose(model.components_, progress.frame.step.components, rtol=1e-6)
    assert names["error"] == pytest.approx(progress.frame.reading.test_error)


@pytest.mark.slow
def test_the_snippet_repeats_slider_changes_up_to_the_frame_shown(session):
    store = session.store
    store.param.update(dataset="digit-words", playing=False, seed=3)
    session.start()
    steps(session, 6)
    store.set_params({"mu": 0.8, "lam": 1})
    steps(session, 5)
    store.set_params({"loss": "hinge", "n_neighbors": 4})
    assert len(steps(session, 4).segments) == 3
    assert_snippet_repeats(store.progress)
    assert history_table(store.progress)["mu"].tolist() == [0.5] * 6 + [0.8] * 10
    store.seek = 8
    assert_snippet_repeats(finish(session))


@pytest.mark.slow
@pytest.mark.parametrize("method", LEARNERS)
def test_every_learner_has_a_snippet_and_opens_from_a_file(session, method, folder):
    store = session.store
    store.apply({"method": method, "playing": False})
    session.start()
    frame = steps(session, 3).frame
    assert_snippet_repeats(store.progress)
    assert_matrix_applies_as_described(frame)

    save(assemble(frame.model, frame.split.dataset), folder / "last week's")
    store.method = "lda" if method == "cdml" else "cdml"
    finish(session)
    opened = open_on_screen(session, folder / "last week's").frame
    assert (store.method, opened.iteration) == (method, 0)
    np.testing.assert_allclose(opened.step.components, frame.step.components, atol=1e-5)
    assert opened.reading.test_error == frame.reading.test_error
    with pytest.raises(ValueError, match="takes 3 bins"):
        data_for(frame.model, load_dataset("digits"))
    assert_snippet_repeats(store.progress)
    assert_snippet_repeats(steps(session, 2))


@pytest.mark.slow
def test_the_tuned_model_exports_its_power_and_its_search(session):
    store = session.store
    store.param.update(playing=False, seed=2)
    words = load_dataset("digit-words")
    X, y = words.X[:120], words.y[:120]
    store.use(Dataset(X=X, y=y, groups=np.arange(120) // 3, name=ARRAYS))
    arrays = {"X": X, "y": y, "groups": store.own_data.groups}
    session.start()
    tuned = make_learner("cdmlcv", {}, store.seed)
    list(finish(session).frame.split.measure(tuned))
    assert tuned.input_power() != 1
    store.show(tuned)
    progress = finish(session)
    assert_matrix_applies_as_described(progress.frame)
    assert_snippet_repeats(progress, **arrays)

    store.seed = 3  # which holds out rows that the tuned model has seen
    assert store.opened is None
    assert isinstance(steps(session, 1).frame.model, CDMLCV)
    assert_snippet_repeats(store.progress, **arrays)


@pytest.mark.slow
def test_each_opened_image_model_runs_on_its_own_codebook(session, folder):
    rng, store = np.random.default_rng(0), session.store
    for number in range(20):
        (folder / "photos" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        pixels = rng.integers(0, 200, (48, 48, 3), dtype=np.uint8)
        pixels[:: 2 + number % 2] += 55
        Image.fromarray(pixels).save(f"photos/{'ab'[number % 2]}/{number}.png")
    photos = read_dataset("photos", features="words")
    models = {}
    for name, rows in {"first": range(12), "second": range(8, 20)}.items():
        data = refit(photos, rows)
        models[name] = assemble(CDML(4, max_iter=3).fit(data.X, data.y), data)
        save(models[name], name)
    store.playing = False
    store.use(photos)
    session.start()
    finish(session)

    for name, model in models.items():
        frame = open_on_screen(session, folder / name).frame
        expected = model.transform(photos.raw)
        shown = transformed_table(frame).filter(regex=r"^z\d")
        np.testing.assert_allclose(shown, expected, atol=1e-5)
        exported = assemble(frame.model, frame.split.dataset)
        np.testing.assert_allclose(exported.transform(photos.raw), expected, atol=1e-5)
        assert_snippet_repeats(steps(session, 2))
    store.set_params({"n_components": 3})  # closes the model, and keeps its codebook
    assert_snippet_repeats(steps(session, 2))


def test_the_snippet_reads_a_long_name_with_every_column_ticked(session, folder):
    toy, name = load_dataset("toy"), "counts of the second season, " * 3 + ".csv"
    table = pd.DataFrame(toy.X, columns=list("abc")).assign(label=toy.y)
    table.insert(0, "plot", range(1, 181))
    table.insert(0, "id", [f"sample {number}" for number in range(180)])
    table["year"] = 2020 + np.arange(180) % 3
    table.to_csv(name, index=False)
    dropper, (path,), _ = drop(name, (folder / name).read_bytes())
    guess = read_dataset(path).guesses["columns"]
    assert guess.value != guess.choices
    session.store.playing = False
    session.store.use(read_dataset(path, columns=guess.choices))
    dropper.close()
    session.start()
    assert_snippet_repeats(steps(session, 2))


def test_the_snippet_reads_the_file_with_the_same_choices(session, tmp_path, monkeypatch):
    toy = load_dataset("toy")
    table = pd.DataFrame(toy.X, columns=list("abc")).assign(kind=toy.y, side=["l", "r"] * 90)
    table.to_csv(tmp_path / "it's.csv", index=False)
    monkeypatch.chdir(tmp_path)
    session.store.use(read_dataset("it's.csv", label="kind"))
    session.start()
    assert_snippet_repeats(finish(session))


@pytest.mark.slow
def test_a_large_set_is_subsampled_with_a_notice_and_exported_whole(session, monkeypatch):
    monkeypatch.setattr(split_module, "_MOST_ROWS", 300)
    digits = load_dataset("digits")
    session.store.use(Dataset(X=digits.X, y=digits.y, name=ARRAYS))
    session.start()
    progress = finish(session)
    used = len(progress.frame.split.rows)
    assert used == pytest.approx(300, abs=5)
    assert len(progress.frame.split.classes) == 10
    assert f"{used} of the 1,797 rows" in session.store.notice
    assert (transformed_table(progress.frame)["part"] == "unused").sum() == 1797 - used
    assert_snippet_repeats(progress, X=digits.X, y=digits.y)


def test_the_exports_follow_metadata_groups_and_samples_in_columns(session, folder):
    toy, names = load_dataset("toy"), [f"gut {number}" for number in range(180)]
    pd.DataFrame(toy.X.T, index=list("abc"), columns=names).to_csv("taxa.csv", index_label="taxon")
    families = [f"family {number // 4}" for number in range(180)]
    about = pd.DataFrame({"sample": names, "diet": toy.y, "family": families})
    about[::-1].to_csv("map.csv", index=False)
    options = {"label": "diet", "groups": "family", "transpose": True}
    session.store.playing = False
    session.store.use(read_dataset(folder / "taxa.csv", metadata=folder / "map.csv", **options))
    session.start()
    progress = steps(session, 3)
    assert str(folder) not in snippet(progress, progress.frame)
    assert_snippet_repeats(progress)
    table = transformed_table(progress.frame)
    assert table[["id", "class", "group"]].to_numpy().tolist() == about.to_numpy().tolist()
    assert table.groupby("group")["part"].nunique().max() == 1


def test_a_model_that_takes_square_roots_is_not_shown_without_them():
    toy = load_dataset("toy")
    model = make_pipeline(FunctionTransformer(np.sqrt), CDML(max_iter=1)).fit(toy.X, toy.y)
    with pytest.raises(ValueError, match="changes the rows"):
        data_for(model, toy)
