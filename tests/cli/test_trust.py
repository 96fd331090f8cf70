"""A label says how far to trust it, and samples that do not fit the model are refused."""

import numpy as np
import pandas as pd
import pytest

from histolearn_app.cli import main

TAXA = [f"taxon{i}" for i in range(40)]
_USUAL = np.random.default_rng(0).dirichlet(np.full(30, 0.7))


def samples(kinds, each, seed):
    """The classes differ only in ten rare taxa."""
    rng, rows = np.random.default_rng(seed), []
    for kind in np.repeat(kinds, each):
        rare = np.full(10, 0.001)
        rare[3 * kind : 3 * kind + 3] = 0.012
        shares = np.concatenate([rare, _USUAL]) * rng.lognormal(0, 0.15, 40)
        rows.append(rng.multinomial(5000, shares / shares.sum()))
    return pd.DataFrame(rows, columns=TAXA)


@pytest.fixture(scope="module", params=["auto", "cdml"])
def model(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trust")
    known = samples([0, 1, 2], 30, 1).assign(label=np.repeat(["bog", "fen", "heath"], 30))
    known.to_csv(folder / "known.csv", index=False)
    argv = ["fit", str(folder / "known.csv"), "--out", str(folder / "model")]
    assert main([*argv, "--method", request.param]) == 0
    return str(folder / "model")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(model, table, **options):
    table.to_csv("new.csv", index=False, **options)
    return main(["predict", model, "new.csv", "--out", "labels.csv"])


def predict(model, table, **options):
    assert run(model, table, **options) == 0
    return pd.read_csv("labels.csv")


def test_ordinary_samples_are_familiar_and_have_a_column_for_each_class(model):
    labels = predict(model, samples([0, 1, 2], 100, 2))
    chances = labels[["p_bog", "p_fen", "p_heath"]]
    assert (labels.predicted == np.repeat(["bog", "fen", "heath"], 100)).mean() > 0.95
    assert labels.familiar.mean() >= 0.92 and (labels.distance > 0).all()
    np.testing.assert_allclose(chances.sum(axis=1), 1, atol=0.001)
    np.testing.assert_allclose(chances.max(axis=1), labels.probability)


def test_an_unseen_class_is_unfamiliar(model):
    strangers = samples([0], 6, 3)
    strangers[TAXA[20:26]] += 600
    assert not predict(model, strangers).familiar.any()


def test_a_log_scale_is_marked_and_named(model, capsys):
    assert not predict(model, np.log1p(samples([0, 1, 2], 3, 4))).familiar.any()
    assert "log scale" in capsys.readouterr().err


def test_missing_bins_are_refused_by_what_they_tell_not_by_their_mass(model, capsys):
    new = samples([0, 1, 2], 5, 5)
    assert new[TAXA[:10]].sum().sum() < 0.05 * new.sum().sum()
    assert run(model, new.rename(columns={name: f"g__{name}" for name in TAXA[:10]})) == 1
    assert "what tells its classes apart" in capsys.readouterr().err
    assert len(predict(model, new.drop(columns=TAXA[9]))) == 15


def test_nameless_columns_are_taken_only_in_the_known_order(model, capsys):
    new = samples([0, 1, 2], 5, 6)
    assert predict(model, new, header=False).predicted.equals(predict(model, new).predicted)
    capsys.readouterr()
    assert run(model, new[TAXA[::-1]], header=False) == 1
    assert "order" in capsys.readouterr().err


@pytest.mark.parametrize("method", ["auto", "cdml", "lmnn", "lda"])
def test_random_labels_get_no_confidence(method):
    labels = np.random.default_rng(0).permutation(np.repeat(["a", "b"], 60))
    samples([0], 120, 7).assign(label=labels).to_csv("known.csv", index=False)
    assert main(["fit", "known.csv", "--out", "model", "--method", method]) == 0
    probabilities = predict("model", samples([0], 200, 8)).probability
    assert probabilities.mean() < 0.65 and probabilities.max() < 0.9


def test_a_file_of_another_kind_is_replaced_only_by_force(model, capsys):
    new = samples([0, 1], 10, 9)
    new.to_csv("new.csv", index=False)
    new.assign(label=["a", "b"] * 10).to_csv("known.csv", index=False)
    for argv in (
        ["fit", "known.csv"],
        ["predict", model, "new.csv"],
        ["transform", model, "new.csv"],
    ):
        new.to_csv("precious.csv")
        capsys.readouterr()
        assert main([*argv, "--out", "precious.csv"]) == 1
        assert "--force" in capsys.readouterr().err
        assert pd.read_csv("precious.csv", index_col=0).equals(new)
        assert main([*argv, "--out", "precious.csv", "--force"]) == 0
        assert main([*argv, "--out", "precious.csv"]) == 0  # now it is the command's own


def test_names_stay_text_in_a_terminal_and_in_a_spreadsheet(model, capsys):
    new = samples([0], 2, 10).assign(sample=["苔", "red\x1b[31m"])
    assert predict(model, new).id[0] == "苔"
    with open("labels.csv", "rb") as file:
        assert file.read(3) == b"\xef\xbb\xbf"
    assert main(["predict", model, "new.csv"]) == 0
    printed = capsys.readouterr().out
    assert "苔" in printed and "\x1b" not in printed
