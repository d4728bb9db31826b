"""The command line, in this process where it can be and in a real one where it matters."""

import csv
import gzip
import io
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import evoclust

FORMATS = Path(__file__).parents[1] / "data" / "formats"
SAMPLES = sorted({path.name for path in FORMATS.iterdir()} - {"README.md", "expected_labels.csv"})
EXPECTED = pd.read_csv(FORMATS / "expected_labels.csv", index_col="id")["label"]
D = np.load(FORMATS / "square.npy")
MATRIX = FORMATS / "pandas.csv"
COMMAND = [sys.executable, "-m", "evoclust"]
NAMES = ["=1+1", "'=1+1", "@x", "-5", "+A1", "001", "NA", "Zoë", "a, b", "id", "'q", "z"]


@pytest.mark.parametrize("sample", SAMPLES)
def test_each_sample_gives_the_expected_labels(run, sample):
    kind = ["--kind", "similarity"] if sample == "fastani.matrix" else []
    run("cluster", FORMATS / sample, "-o", "labels.csv", *kind)
    found = pd.read_csv("labels.csv", dtype={"id": str})
    numbered = sample.endswith((".npy", ".npz"))
    expected = [
        EXPECTED.iloc[int(name)]
        if numbered
        else EXPECTED[name.replace("_", ".").replace(" ", ".").split(".")[0]]
        for name in found["id"]
    ]
    assert list(found) == ["id", "cluster"]
    assert [label == -1 for label in found["cluster"]] == [label == -1 for label in expected]
    assert adjusted_rand_score(expected, found["cluster"]) == 1


def test_labels_alone_go_to_standard_output(run):
    output = run("cluster", MATRIX)
    assert pd.read_csv(io.StringIO(output.out))["id"].tolist() == EXPECTED.index.tolist()
    assert "12 entities, distances from a square matrix" in output.err


@pytest.mark.parametrize(
    ("method", "estimator"),
    [("dbscan", "DBSCANRC"), ("multi-density", "MultiDensityRC"), ("smcr", "SMCR")],
)
def test_options_reach_the_estimator(run, method, estimator):
    options = "--clusters 2 --min-cluster-size 3 --seed 7 --population-size 30 --generations 4"
    summary = json.loads(run("cluster", MATRIX, "--method", method, "--json", *options.split()).out)
    model = getattr(evoclust, estimator)(
        n_clusters=2, min_cluster_size=3, random_state=7, population_size=30, generations=4
    ).fit(evoclust.Relation(D, "precomputed"))
    assert summary["labels"]["cluster"] == model.labels_.tolist()
    assert summary["scores"] == pytest.approx(model.result_.best.scores)
    assert summary["parameters"] == pytest.approx(model.result_.best.parameters)
    assert (summary["n_clusters"], summary["seed"]) == (2, 7)
    assert summary["generations"] <= 4


def test_a_pareto_run_with_outlier_scores_and_a_plot(run):
    options = (
        "--method dbscan --fitness dbcv --fitness coverage --outlier-scores --plot a.png --json"
    )
    summary = json.loads(run("cluster", MATRIX, "-o", "a.tsv", *options.split()).out)
    assert summary["scores"] in [member["scores"] for member in summary["front"]]
    scores = pd.read_csv("a.tsv", sep="\t", index_col="id")["outlier_score"]
    assert set(scores.nlargest(2).index) == {"Kwenth", "Lurvo"}
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


def test_the_radius_of_places_is_in_kilometres(run):
    rng = np.random.default_rng(0)
    towns = np.repeat([[48.0, 2.0], [49.0, 2.0]], 30, axis=0) + rng.normal(0, 0.01, (60, 2))
    pd.DataFrame(towns, columns=["lat", "lon"]).to_csv("towns.csv")
    output = run("cluster", "towns.csv", "--method", "dbscan", "--clusters", "2", "--json")
    assert 0.3 < json.loads(output.out)["parameters"]["eps_km"] < 111


@pytest.mark.parametrize("output", ["labels.csv", "labels.tsv.gz", "labels.xlsx"])
def test_score_reads_back_what_cluster_wrote(run, output):
    pd.DataFrame(D, NAMES, NAMES).to_csv("named.csv")
    options = ["--fitness", "dbcv", "--json"]
    found = json.loads(run("cluster", "named.csv", "-o", output, "--outlier-scores", *options).out)
    scored = json.loads(run("score", "named.csv", output, *options).out)
    assert scored["matched"] == "by id"
    assert scored["scores"] == pytest.approx(found["scores"])


def test_labels_have_an_encoding_of_their_own(run):
    pd.DataFrame(D, NAMES, NAMES).to_csv("excel.txt", sep="\t", encoding="utf-16")
    run("cluster", "excel.txt", "--encoding", "utf-16", "-o", "labels.csv")
    score = ["score", "excel.txt", "labels.csv", "--encoding", "utf-16"]
    scored = run(*score).out
    Path("labels.csv").write_text(Path("labels.csv").read_text("utf-8"), "cp1252")
    assert "--label-encoding cp1252" in run(*score, status=1).err
    assert run(*score, "--label-encoding", "cp1252").out == scored


def test_names_stay_text_in_a_spreadsheet(run):
    pd.DataFrame(D, NAMES, NAMES).to_csv("named.csv")
    rows = list(csv.reader(io.StringIO(run("cluster", "named.csv").out)))[1:]
    assert [name for name, _ in rows] == ["'=1+1", "''=1+1", "'@x", "-5", "'+A1", *NAMES[5:]]
    run("cluster", "named.csv", "-o", "labels.xlsx")
    cells = openpyxl.load_workbook("labels.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(name, "s") for name in NAMES]


WORDS = EXPECTED.map({0: "group 1", 1: "group 2", -1: "noise"})
LABEL_FILES = {
    "shuffled": EXPECTED.sample(frac=1, random_state=0).to_csv(),
    "words": WORDS[::-1].to_csv(sep="\t", header=False),
    "row numbers first": WORDS.reset_index().to_csv(),
    "labels alone": EXPECTED.to_csv(index=False, header=False),
    "labels alone with a title": EXPECTED.to_csv(index=False),
}


@pytest.mark.parametrize("form", LABEL_FILES)
def test_score_matches_labels_and_gives_dbcv(run, form):
    Path("labels.txt").write_text(LABEL_FILES[form])
    scores = json.loads(run("score", MATRIX, "labels.txt", "--json").out)["scores"]
    assert scores["dbcv"] == pytest.approx(evoclust.dbcv(D, EXPECTED, metric="precomputed"))


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (EXPECTED[1:].to_csv(), "no label for 'Avrel'"),
        (EXPECTED.to_csv() + "Avrel,1\n", "2 rows have the name 'Avrel'"),
        (EXPECTED.to_csv().replace("Dorna,0", "Dorna,"), "label of 'Dorna' is blank"),
        ("0\n1\n", "2 labels for 12 entities"),
    ],
)
def test_labels_that_do_not_fit_are_refused(run, labels, message):
    Path("labels.csv").write_text(labels)
    assert message in run("score", MATRIX, "labels.csv", status=1).err


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("absent.csv", 1, "absent.csv: No such file"),
        ("in.csv -o ./in.csv", 1, "would overwrite the input"),
        ("in.csv -o link.csv", 1, "would overwrite the input"),
        ("in.csv --checkpoint in.csv", 1, "would overwrite the input"),
        ("in.csv -o a.png --plot a.png", 1, "would overwrite the file of -o"),
        ("absent.csv -o nowhere/labels.csv", 1, "cannot write -o nowhere/labels.csv"),
        ("absent.csv -o .", 1, "is a folder"),
        ("absent.csv --plot a.doc", 1, "must end in"),
        ("in.csv --fitness best", 1, "dbcv"),
        ("in.csv --method smcr", 1, "--clusters"),
        ("in.csv --kind features --metric nearness", 1, "nearness"),
        ("in.csv --clusters 40 -o out.csv", 1, "40"),
        ("in.csv --clusters many", 2, "such as 3-8"),
        ("in.csv --max-noise 30", 2, "such as 0.1 or 10%"),
    ],
)
def test_an_error_is_one_line_and_leaves_files_alone(run, arguments, status, message):
    Path("in.csv").write_bytes(MATRIX.read_bytes())
    Path("link.csv").symlink_to("in.csv")
    output = run("cluster", *arguments.split(), status=status)
    (line,) = (line for line in output.err.splitlines() if "compiling" not in line)
    assert line.startswith("evoclust: error: ")
    assert message in line
    assert Path("in.csv").read_bytes() == MATRIX.read_bytes()
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "link.csv"]


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_help_and_version_import_nothing_heavy(option):
    command = [sys.executable, "-X", "importtime", "-m", "evoclust", option]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "evoclust" in done.stdout
    assert "argparse" in done.stderr
    assert "numpy" not in done.stderr


def test_gzip_on_standard_input_under_an_ascii_locale():
    content = gzip.compress(pd.DataFrame(D, NAMES, NAMES).to_csv().encode())
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run([*COMMAND, "cluster", "-"], input=content, env=plain, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert "\nZoë," in done.stdout.decode()


def test_compiling_is_announced_once(capsys):
    import numba

    from evoclust.cli.compiling import announce_compiling

    with announce_compiling():
        double = numba.njit(lambda x: 2 * x)
        assert (double(1), double(1.5)) == (2, 3)
    assert capsys.readouterr().err.count("compiling") == 1


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_is_one_line_and_writes_no_labels(tmp_path):
    os.mkfifo(tmp_path / "slow.csv")
    command = [*COMMAND, "cluster", "slow.csv", "-o", "labels.csv"]
    # A test run in the background would pass on that it ignores SIGINT.
    options = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with (
        subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, **options) as process,
        (tmp_path / "slow.csv").open("w"),  # opens once the command has begun to read
    ):
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1] == b"evoclust: interrupted\n"
    assert process.returncode == 130
    assert not (tmp_path / "labels.csv").exists()
