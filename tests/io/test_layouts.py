"""Each layout gives the same samples, or a question whose answer does."""

import gzip
import json
import zipfile
from decimal import Decimal
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook
from PIL import Image
from scipy import sparse
from scipy.io import mmwrite

from histolearn.io import ChoiceError, read_dataset
from histolearn_app.cli import main

_rng = np.random.default_rng(1)
X = _rng.integers(1, 60, (12, 6))
Y = ["bog", "fen"] * 6
IDS = [f"Q{n}x" for n in _rng.permutation(90)[:12]]
WORDS = ["moss", "fern", "reed", "sedge", "rush", "heath"]
SPECIES = [f"Carex_{word}a" for word in WORDS]
NUMBERED = [f"otu{n}" for n in range(6)]
AGES = _rng.integers(20, 70, 12)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"sample": IDS, "kind": Y})[::-1].to_csv("about.csv", index=False)


def counts(bins=WORDS):
    return pd.DataFrame(X, pd.Index(IDS, name="sample"), bins)


def read(table, **options):
    table.to_csv("t.tsv", sep="\t")
    return read_dataset("t.tsv", **options)


def check(data, labels=Y):
    rows = [data.ids.index(name) for name in IDS] if data.ids else slice(None)
    np.testing.assert_allclose(sparse.csr_array(data.X).toarray()[rows], X)
    assert (data.y if data.y is None else data.y[rows].tolist()) == labels


@pytest.mark.parametrize("bins", [SPECIES, NUMBERED, [f"k__A;g__{w}" for w in WORDS]])
@pytest.mark.parametrize("side", [{"age": AGES}, {"Water_depth": AGES}, {"q": AGES / 7, "pH": 7}])
def test_numbers_beside_a_family_of_bins_are_side_columns(bins, side):
    data = read(counts(bins).assign(**side, kind=Y))
    check(data)
    assert data.about.columns.tolist() == list(side)


@pytest.mark.parametrize(
    ("bins", "side"),
    [(WORDS, {"depth": AGES}), (WORDS, {"smoker": [0, 0, 1] * 4}), (NUMBERED, {"cover": AGES})],
)
def test_one_sign_is_a_question(bins, side):
    table = counts(bins).assign(**side, label=Y)
    with pytest.raises(ChoiceError) as caught:
        read(table)
    check(read(table, **{caught.value.option: caught.value.choices[0]}))
    assert read(table, side="(none)").X.shape == (12, 7)


def test_a_column_outside_a_fixed_sum_is_no_bin():
    shares = (100 * counts().div(X.sum(axis=1), axis=0)).round(2)
    assert read(shares.assign(cover=AGES, kind=Y)).feature_names == tuple(WORDS)


def test_a_table_of_measurements_has_no_family_to_stand_apart_from():
    names = [f"{part} {size}" for part in ("leaf", "stem") for size in ("length", "width", "area")]
    assert read((counts(names) / 7).assign(kind=Y)).X.shape == (12, 6)


def test_a_column_about_the_bins_is_no_sample():
    table = counts().T.rename_axis("gene").set_axis([f"lib{n}" for n in range(12)], axis=1)
    table.insert(0, "gene_length", [900, 1200, 450, 3000, 800, 2100])
    assert read(table, labelled=False).X.tolist() == X.tolist()


def test_with_no_evidence_the_direction_is_asked_with_all_else_that_is_open(capsys):
    counts().T.rename_axis("").to_csv("t.csv")
    with pytest.raises(ChoiceError) as caught:
        read_dataset("t.csv")
    assert [q.option for q in (caught.value, *caught.value.others)] == ["transpose", "labelled"]
    check(read_dataset("t.csv", transpose=True, labelled=False), None)
    assert main(["compare", "t.csv"]) == 1
    said = capsys.readouterr().err
    assert "--read transpose=true" in said and "--metadata" in said
    assert said.splitlines()[-4].split()[:2] == ["moss", str(X[0, 0])]


def test_counted_words_stay_bins_in_a_turned_table():
    words = ["the", "no", "name", "number", "row", "of"]
    table = (counts(words) / 7).T.set_axis([f"{y}_{n}" for n, y in enumerate(Y)], axis=1)
    assert read(table, label_pattern="(.*)_").feature_names == tuple(words)


def test_any_number_of_lines_may_be_skipped():
    table = counts([0.5, 1.5, 2.5, 3.5, 4.5, 5.5]).T
    layers = pd.DataFrame([[1, 2] * 6], ["Layer"], IDS)
    with open("t.csv", "w") as file:
        file.write("".join(f"Note {n},text\n" for n in range(14)))
        file.write(pd.concat([layers, table]).to_csv(index_label="Sample ID"))
    for skip in 14, None:
        check(read_dataset("t.csv", skip=skip), [1, 2] * 6)


def test_a_long_table_is_pivoted_and_its_repeats_are_dropped_or_asked_about():
    long = counts().assign(kind=Y, age=AGES).reset_index()
    long = long.melt(["sample", "kind", "age"], var_name="taxon").set_index("taxon")
    check(data := read(long))
    assert data.about["age"].tolist() == AGES.tolist()
    check(read(pd.concat([long, long[:5]])))
    halves = pd.concat([long.assign(value=long["value"] - 1), long.assign(value=1.0)])
    with pytest.raises(ChoiceError, match="once more"):
        read(halves)
    check(read(halves, repeats="sum"))


def test_several_columns_may_name_the_samples_of_a_long_table():
    wide = counts().assign(
        plot=list("ABC") * 4, year=np.repeat([2001, 2002, 2003, 2004], 3), kind=Y
    )
    long = wide.melt(["plot", "year", "kind"], var_name="species").set_index("species")
    data = read(long, label="kind")
    assert (data.X.tolist(), data.y.tolist(), data.ids[0]) == (X.tolist(), Y, "A 2001")


def turned(corner, rows=WORDS, ending=""):
    return counts(rows).T.rename_axis(corner).add_suffix(ending)


def beside(table, **columns):
    return pd.DataFrame(columns, table.index).join(table)


def below(table, names):
    return pd.concat([table, pd.DataFrame(999, names, table.columns)]).rename_axis(table.index.name)


CLADES = [f"k__B|p__P{n // 3}|s__{word}" for n, word in enumerate(WORDS)]
TOOLS = {
    "featureCounts": beside(turned("Geneid"), Chr="c", Start=5, End=9, Strand="+", Length=5),
    "Bracken": beside(turned("name", ending="_num"), taxonomy_id=range(6), taxonomy_lvl="S").join(
        turned("name", ending="_frac") / 99
    ),
    "HTSeq": below(turned("id"), ["__no_feature", "__ambiguous"]),
    "HUMAnN": below(turned("# Pathway", ending="_Abundance"), ["moss|g__A.s__b", "UNMAPPED"]),
    "MetaPhlAn": below(turned("ID", CLADES), ["k__B", "k__B|p__P0", "k__B|p__P1"]),
    "QIIME 2": counts([f"d__B;g__{w}" for w in WORDS]).rename_axis("index").assign(q=AGES),
    "mothur": beside(counts(NUMBERED), Group=IDS, numOtus=6).set_axis(
        pd.Index([0.03] * 12, name="label")
    ),
}


@pytest.mark.parametrize("tool", TOOLS)
def test_a_tools_table_needs_no_option(tool):
    check(read(TOOLS[tool], labelled=False), None)
    check(read(TOOLS[tool], metadata="about.csv"))


def test_mothurs_cutoffs_are_asked_about():
    table = pd.concat(
        [TOOLS["mothur"].rename(index={0.03: "unique"}).assign(otu0=0), TOOLS["mothur"]]
    )
    with pytest.raises(ChoiceError, match="cut-offs"):
        read(table, labelled=False)
    check(read(table, labelled=False, cutoff="0.03"), None)


def test_lefses_classes_are_its_first_row():
    rows = pd.DataFrame([AGES, IDS], ["age", "subject_id"], IDS)
    check(read(pd.concat([rows, turned("", SPECIES)]).set_axis(Y, axis=1).rename_axis("kind")))


@pytest.mark.parametrize("tool", ["HTSeq", "Kraken"])
def test_a_file_for_each_sample(tmp_path, tool):
    (folder := tmp_path / "runs").mkdir()
    for name, row in zip(IDS, X, strict=True):
        lines = [f"{word}\t{n}" for word, n in zip(WORDS, row, strict=True)] + ["__no_feature\t70"]
        if tool == "Kraken":
            lines = [
                f"1.00\t{n + 5}\t{n}\tS\t7\t    {w} x" for w, n in zip(WORDS, row, strict=True)
            ]
            lines.insert(0, "9.00\t70\t70\tU\t0\tunclassified")
        (folder / f"{name}_counts.txt").write_text("\n".join(lines))
    check(read_dataset(folder, metadata="about.csv"))


def test_the_files_of_10x_are_joined_by_barcode(tmp_path):
    matrix = BytesIO()
    mmwrite(matrix, sparse.coo_array(np.vstack([X.T, np.ones(12, int)])))
    features = "".join(f"G{w}\t{w}\tGene Expression\n" for w in WORDS) + "A\tCD3\tAntibody Capture"
    (folder := tmp_path / "run").mkdir()
    (folder / "matrix.mtx.gz").write_bytes(gzip.compress(matrix.getvalue()))
    (folder / "features.tsv.gz").write_bytes(gzip.compress(features.encode()))
    (folder / "barcodes.tsv").write_text("\n".join(IDS))
    for path in folder, folder / "matrix.mtx.gz":
        check(data := read_dataset(path, metadata="about.csv"))
        assert sparse.issparse(data.X) and data.feature_names == tuple(WORDS)


def test_the_h5_file_of_10x():
    columns = sparse.csc_array(X.T)
    with pytest.importorskip("h5py").File("t.h5", "w") as file:
        for part in "data", "indices", "indptr", "shape":
            file[f"matrix/{part}"] = getattr(columns, part)
        file["matrix/barcodes"], file["matrix/features/name"] = np.bytes_(IDS), np.bytes_(WORDS)
        file["matrix/features/feature_type"] = np.bytes_(["Gene Expression"] * 6)
    check(read_dataset("t.h5", metadata="about.csv"))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_anndata_gives_its_counts_though_x_is_scaled():
    obs = pd.DataFrame({"kind": pd.Categorical(Y), "n_genes": AGES}, pd.Index(IDS, dtype=object))
    cells = pytest.importorskip("anndata").AnnData(
        X - 9.5, obs, layers={"counts": sparse.csr_matrix(X)}
    )
    cells.write_h5ad("t.h5ad")
    check(data := read_dataset("t.h5ad"))
    assert sparse.issparse(data.X) and data.about.columns.tolist() == ["n_genes"]


@pytest.mark.slow
def test_an_artifact_of_qiime_with_all_ranks():
    table = TOOLS["MetaPhlAn"]
    biom = pytest.importorskip("biom").Table(table.to_numpy(), list(table.index), IDS)
    with zipfile.ZipFile("t.qza", "w") as archive:
        archive.writestr("uuid/data/feature-table.biom", biom.to_json("a test"))
        archive.writestr("uuid/metadata.yaml", "type: FeatureTable[Frequency]")
    check(read_dataset("t.qza", metadata="about.csv"))


def test_two_arrays_json_lines_and_decimals():
    np.save("X.npy", X)
    np.save("y.npy", Y)
    check(read_dataset("X.npy", metadata="y.npy"))
    with open("t.jsonl", "w") as file:
        for row, kind in zip(X.tolist(), Y, strict=True):
            print(json.dumps({"counts": row, "kind": kind}), file=file)
    check(read_dataset("t.jsonl"))
    counts().map(lambda n: Decimal(int(n))).assign(kind=Y).to_parquet("t.parquet")
    check(read_dataset("t.parquet"))


def test_images_in_splits_with_a_table_each(tmp_path):
    for split, rows in ("train", range(8)), ("test", range(8, 12)):
        (folder := tmp_path / "set" / split).mkdir(parents=True)
        for row in rows:
            Image.new("RGB", (8, 8), (20 * row, 0, 0)).save(folder / f"{row:02}.png")
        lines = [f"{row:02}.png, {1 - row % 2}, {row % 2}" for row in rows]
        (folder / "_classes.csv").write_text("\n".join(["filename, bog, fen", *lines]))
    assert read_dataset(tmp_path / "set").y.tolist() == Y


def test_slips_in_cells_and_labels():
    table = counts().astype(object).assign(kind=["bog.", *Y[1:]])
    table.iloc[0, 1] = "#DIV/0!"
    data = read(table, empty="zero")
    assert data.X[0, 1] == 0 and any("punctuation" in note for note in data.notes)


def test_samples_that_share_a_part_of_their_name_are_related():
    rng = np.random.default_rng(0)
    rows = rng.poisson(300 * rng.dirichlet(np.ones(6), 24).repeat(4, axis=0))
    names = pd.Index([f"M{row // 4}_{row % 4}" for row in range(96)], name="sample")
    table = pd.DataFrame(rows, names, WORDS).assign(kind=np.repeat(Y * 2, 4))
    assert len(set(read(table).groups)) == 24


def test_costly_files_are_refused_at_once(monkeypatch):
    book = Workbook()
    book.active.append(["kind", "a", "b"])
    book.active["C1048576"] = 1
    book.save("t.xlsx")
    with pytest.raises(ValueError, match="C1048576"):
        read_dataset("t.xlsx")
    with open("t.mtx", "w") as file:
        file.write("%%MatrixMarket matrix coordinate real general\n9 9 400000000\n1 1 1\n")
    with pytest.raises(ValueError, match="cut off"):
        read_dataset("t.mtx")
    pd.DataFrame({"text": ["word " * 200] * 2000, "kind": "a"}).to_parquet("t.parquet")
    monkeypatch.setenv("HISTOLEARN_MAX_UNPACKED", "1e6")
    with pytest.raises(ValueError, match="MAX_UNPACKED"):
        read_dataset("t.parquet")


@pytest.mark.slow
def test_a_pattern_that_never_ends_is_stopped():
    table = counts().set_axis(pd.Index([f"{'a' * 60}{n}-b" for n in range(12)], name="sample"))
    with pytest.raises(ChoiceError, match="takes too long"):
        read(table, label_pattern="^((?:a|aa)+)+_", transpose=False)


def test_numbered_samples_are_not_joined_to_the_metadatas_row_numbers():
    plots = pd.Index(range(1, 13), name="plot")
    about = pd.DataFrame({"plot": plots, "kind": Y}).sample(frac=1, random_state=0)
    about.set_axis(range(1, 13)).to_csv("plots.csv")
    assert read(counts().set_axis(plots), metadata="plots.csv").y.tolist() == Y


def test_sieves_may_head_the_columns_or_the_rows():
    sieves = counts([2000, 1000, 500, 250, 125, 63])
    check(read(sieves.assign(facies=Y)))
    in_rows = sieves.T.rename_axis("size_um").set_axis([f"S{n:02}" for n in range(12)], axis=1)
    with pytest.raises(ChoiceError, match="each row is a sample, or each column"):
        read(in_rows, labelled=False)
    assert read(in_rows, labelled=False, transpose=True).X.tolist() == X.tolist()


def test_subtotals_are_no_bins():
    table = counts().assign(kind=Y)
    table.insert(3, "Total herbs", X[:, :3].sum(axis=1))
    check(read(table))
