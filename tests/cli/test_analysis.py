"""From a file to a judged, summarised, steered, saved and reapplied result."""

import io
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import evoclust
from evoclust.cli.trust import judge

CENTRES = np.array([[0, 0], [20, 0], [0, 50]])
POINTS, TRUTH = make_blobs(90, centers=CENTRES, shuffle=False, random_state=0)
NAMES = [f"p{row}" for row in range(len(POINTS))]
TABLE = pd.DataFrame(POINTS * [1, 1000], pd.Index(NAMES, name="id"), ["age", "grams"])
NEW, NEW_NAMES = np.vstack([CENTRES, [[400, 400]]]), ["a", "b", "c", "far"]


@pytest.fixture
def labels(run):
    TABLE.to_csv("table.csv")
    return lambda *arguments: pd.read_csv(io.StringIO(run(*arguments).out), index_col="id")


@pytest.mark.parametrize("method", ["multi-density", "dbscan"])
def test_the_columns_and_the_summary_are_the_estimators(labels, method):
    options = "--levels --probabilities --summary s.tsv --save m.npz"
    found = labels("cluster", "table.csv", "--method", method, *options.split())
    model = evoclust.load("m.npz")
    assert adjusted_rand_score(TRUTH, found["cluster"]) > 0.95
    np.testing.assert_allclose(found["probability"], model.probabilities_)
    np.testing.assert_array_equal(found.filter(like="level_").T, model.levels_)
    summary = pd.read_csv("s.tsv", sep="\t", index_col="cluster")
    pd.testing.assert_frame_equal(summary, model.summary(), check_dtype=False)


def test_text_in_the_summary_stays_text(run):
    table = TABLE.set_axis(["=age", "+grams"], axis=1).set_axis([f"@{n}" for n in NAMES])
    table.assign(ward=np.array(["=A1", "=B1", "=C1"])[TRUTH]).to_csv("table.csv")
    run("cluster", "table.csv", "--summary", "s.csv")
    cells = pd.read_csv("s.csv", dtype=str).set_index("commonest ward")
    assert cells.index.tolist() == ["'=A1", "'=B1", "'=C1"]
    assert cells["medoid"].str.startswith("'@p").all()
    assert cells.loc["'=B1", "set_apart_by"].startswith("'=age high")
    run("cluster", "table.csv", "--summary", "s.xlsx")
    cells = [cell for row in openpyxl.load_workbook("s.xlsx").active for cell in row]
    assert "=A1" in [cell.value for cell in cells]
    assert {cell.data_type for cell in cells} == {"s", "n"}


def test_trust_is_put_in_words(run):
    np.save("plain.npy", POINTS)
    np.save("none.npy", np.random.default_rng(0).normal(size=(200, 5)))
    assert "Trust: high" in run("cluster", "plain.npy").err
    assert "no clear structure" in run("cluster", "none.npy").err


@pytest.mark.parametrize(("rival", "modelled"), [(0.68, 4), (0.3, 3)])
def test_a_doubtful_level_and_a_sample_are_mentioned_when_so(rival, modelled):
    levels = [np.array([0, 0, 1, 1]), np.array([0, 0, 1, 2])]
    fitted = {"labels_": levels[0], "n_clusters_": 2, "confidence_": 0.7, "n_modelled_": modelled}
    model = SimpleNamespace(**fitted, levels_=levels, level_confidences_=[0.7, rival])
    words = " ".join(judge(model)["trust"])
    assert ("doubtful: 3 clusters fit about as well as 2" in words) == (rival > 0.5)
    assert ("a sample of 3 entities was modelled" in words) == (modelled < 4)


def test_score_ranks_labels_by_the_default_fitness_and_explains_it(run, labels):
    pd.Series(TRUTH, TABLE.index, name="label").to_csv("right.csv")
    pd.Series(np.arange(90) % 3, TABLE.index, name="label").to_csv("wrong.csv")
    right = json.loads(run("score", "table.csv", "right.csv", "--json").out)["scores"]
    assert list(right) == ["valleys", "dbcv"]
    assert right["valleys"] > 0.8
    assert "from 0 for chance to 1; this is very low" in run("score", "table.csv", "wrong.csv").out


def test_a_weight_column_counts_rows_and_is_no_feature(run, labels):
    table = pd.concat(
        [TABLE.assign(Visits=1), pd.DataFrame([[90, 9e4, 30]], ["busy"], [*TABLE, "Visits"])]
    )
    table.to_csv("table.csv")
    found = labels("cluster", "table.csv", "--weight", "visits", "--save", "m.npz")["cluster"]
    model = evoclust.load("m.npz")
    assert model.preparation_.columns == ["age", "grams"]
    assert model.summary().loc[found["busy"], ["size", "weight"]].tolist() == [1, 30]


KNOWN = {"p0": "u", "p1": "u", "p30": "u", "p31": "u", "p60": "v", "p61": "v"}
KNOWN_FILES = {
    "titled": pd.Series(KNOWN, name="family").rename_axis("isolate")[::-1].to_csv(),
    "bare": pd.Series(KNOWN).to_csv(sep="\t", header=False),
    "label first": "family;isolate\n"
    + "".join(f"{label};{name}\n" for name, label in KNOWN.items()),
    "blanks": pd.Series(KNOWN, TABLE.index, name="label").to_csv(),
    "in order": pd.Series(KNOWN, TABLE.index).fillna("NA").to_csv(index=False, header=False),
}


@pytest.mark.parametrize("form", KNOWN_FILES)
def test_known_labels_are_matched_by_id(labels, form):
    Path("known.csv").write_text(KNOWN_FILES[form])
    found = labels("cluster", "table.csv", "--known", "known.csv")["cluster"]
    assert adjusted_rand_score(TRUTH == 2, found) > 0.9


def test_files_of_links_are_met(labels):
    Path("must.csv").write_text("first,second\np0,p30\n")
    Path("cannot.csv").write_text("p0,p60\n")
    found = labels("cluster", "table.csv", "--must-link", "must.csv", "--cannot-link", "cannot.csv")
    assert found["cluster"]["p0"] == found["cluster"]["p30"] != found["cluster"]["p60"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("p0,u\nq7,v\n", "--known k.csv", "k.csv: no entity has the id 'q7'"),
        ("q7,u\np0,u\n", "--known k.csv", "no entity has the id 'q7'"),
        ("p0,u\np0,v\n", "--known k.csv", "'p0' is both 'u' and 'v'"),
        ("p0,u\n", "--known k.csv --summary k.csv", "would overwrite the file of --known"),
        ("p0,p1,p2\n", "--must-link k.csv", "two columns of ids"),
        ("p0,p1\n", "--must-link k.csv --cannot-link k.csv", "'p0' and 'p1' must be apart"),
        ("", "--weight height", "no column 'height'"),
        ("", "--method smcr --clusters 3 --levels --max-noise 0", "drop --max-noise and --levels"),
    ],
)
def test_what_cannot_be_used_is_refused(run, labels, content, options, message):
    Path("k.csv").write_text(content)
    assert message in run("cluster", "table.csv", *options.split(), status=1).err


def test_a_new_table_is_matched_by_name_and_prepared_alike(run, labels):
    run("cluster", "table.csv", "--save", "m.npz")
    new = pd.DataFrame({"id": NEW_NAMES, "GRAMS": NEW[:, 1] * 1000, "odd": 7, "age": NEW[:, 0]})
    new.to_csv("new.csv", index=False)
    found = labels("predict", "m.npz", "new.csv")
    assert found["cluster"].to_dict() == {"a": 0, "b": 1, "c": 2, "far": -1}
    assert found["probability"]["far"] == 0
    assert found["outlier_score"].idxmax() == "far"
    new[1:2].to_csv("one.csv", index=False)
    assert labels("predict", "m.npz", "one.csv")["cluster"].to_dict() == {"b": 1}
    new.drop(columns="age").to_csv("new.csv", index=False)
    assert "no column 'age'" in run("predict", "m.npz", "new.csv", status=1).err
    new.assign(age=np.inf).to_csv("new.csv", index=False)
    assert run("predict", "m.npz", "new.csv", status=1).err.endswith("infinite; correct it\n")
    assert (
        "holds features" in run("predict", "m.npz", "one.csv", "--kind", "distance", status=1).err
    )
    assert "would overwrite" in run("predict", "m.npz", "one.csv", "-o", "m.npz", status=1).err


@pytest.mark.parametrize("data", [POINTS, pd.DataFrame(POINTS, columns=["x", "y"])])
def test_a_model_saved_in_python_predicts_here(labels, data):
    evoclust.MultiDensityRC(random_state=0).fit(data).save("m.npz")
    pd.DataFrame(NEW + 0.1, NEW_NAMES, ["x", "y"]).to_csv("new.csv")
    assert labels("predict", "m.npz", "new.csv")["cluster"].tolist() == [0, 1, 2, -1]


@pytest.mark.parametrize("kind", ["distance", "similarity"])
@pytest.mark.parametrize("layout", ["rectangle", "pairs", "close pairs", "triangle", "piped"])
def test_new_entities_come_against_the_fitted_ones(run, labels, monkeypatch, kind, layout):
    everyone, names = np.vstack([POINTS, NEW]), NAMES + NEW_NAMES
    apart = pd.DataFrame(cdist(everyone, everyone), names, names)
    cells = apart if kind == "distance" else 1000 - apart
    cells.loc[NAMES, NAMES].to_csv("old.csv")
    run("cluster", "old.csv", "--save", "m.npz", "--generations", "0")
    new = cells.loc[NEW_NAMES, NAMES[::-1]]
    close = new.where((apart < 3) | (apart > 100)).stack().dropna()
    content = {
        "rectangle": new.to_csv(),
        "close pairs": close.swaplevel().to_csv(header=False),
        "triangle": cells.where(np.triu(np.ones(cells.shape, bool))).to_csv(),
    }.get(layout, new.stack().to_csv(sep="\t", header=False))
    Path("new.txt").write_text(content)
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(content.encode())))
    found = labels("predict", "m.npz", "-" if layout == "piped" else "new.txt")
    assert found["cluster"].to_dict() == {"a": 0, "b": 1, "c": 2, "far": -1}
    expected = evoclust.load("m.npz").place(new).outlier_scores
    np.testing.assert_allclose(found["outlier_score"][NEW_NAMES], expected, rtol=1e-6)


def test_a_rectangle_that_lacks_a_fitted_entity_is_refused(run):
    pd.DataFrame(cdist(POINTS, POINTS), NAMES, NAMES).to_csv("old.csv")
    run("cluster", "old.csv", "--save", "m.npz")
    pd.DataFrame(cdist(NEW, POINTS), NEW_NAMES, NAMES).drop(columns="p7").to_csv("new.csv")
    assert "no column 'p7'" in run("predict", "m.npz", "new.csv", status=1).err


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_one_new_row_is_placed_under_the_fitted_norm(run, labels, metric):
    fitted = labels("cluster", "table.csv", "--metric", metric, "--save", "m.npz")["cluster"]
    TABLE.loc[["p40"]].to_csv("one.csv")
    assert labels("predict", "m.npz", "one.csv")["cluster"].to_dict() == {"p40": fitted["p40"]}
    assert fitted["p40"] != -1


@pytest.mark.parametrize("kind", ["distance", "similarity"])
@pytest.mark.parametrize("layout", ["columns", "pairs", "triangle"])
def test_a_model_of_logarithms_takes_new_values_as_measured(run, labels, kind, layout):
    points, names = np.vstack([POINTS, CENTRES]), [*NAMES, *NEW_NAMES[:3]]
    gaps = cdist(points, points)
    raw = pd.DataFrame(10 ** (gaps - 70 if kind == "distance" else -gaps), names, names)
    if kind == "distance":
        raw = raw.mask(gaps == 0, 0)
    raw.loc[NAMES, NAMES].to_csv("old.csv")
    run("cluster", "old.csv", "--kind", kind, "--scale", "log", "--save", "m.npz")
    new = raw.iloc[90:, :90]
    if layout == "pairs":
        new.stack().rename_axis(["new", "old"]).rename(kind).to_csv("new.csv")
    else:
        (new if layout == "columns" else raw.where(np.tri(93, dtype=bool))).to_csv("new.csv")

    reading = evoclust.read("old.csv", kind=kind, scale="log")
    logs = (np.log10(new) - np.log10(reading.log_scale.least) + 1).clip(lower=0)
    expected = evoclust.MultiDensityRC(random_state=0).fit(reading.relation).place(logs)
    assert expected.labels.tolist() == [0, 1, 2]
    found = labels("predict", "m.npz", "new.csv")
    assert found["cluster"].tolist() == [0, 1, 2]
    np.testing.assert_allclose(found["outlier_score"], expected.outlier_scores, rtol=1e-5)
    evoclust.MultiDensityRC(random_state=0).fit(reading).save("python.npz")
    placed = evoclust.load("python.npz").place(new.iloc[:, ::-1])
    np.testing.assert_allclose(placed.outlier_scores, expected.outlier_scores)
