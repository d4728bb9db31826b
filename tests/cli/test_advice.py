"""Real tools' files give the right groups, or a message whose every option gives them."""

import csv
import io
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from evoclust.cli import main
from evoclust.cli.arguments import make_parser
from evoclust.cli.spelling import as_options

REPORTS = Path(__file__).parents[1] / "data" / "reports"
CASES = list(csv.DictReader((REPORTS / "cases.csv").read_text().splitlines()))
CAUSES = {"formulas_without_values.xlsx": "formula in cell", "distances.nex": "NEXUS"}


def cluster(capsys, name, options):
    status = main(["cluster", str(REPORTS / name), *shlex.split(options)])
    return status, *capsys.readouterr()


def assert_right(name, text):
    found = pd.read_csv(io.StringIO(text), dtype={"id": str})
    groups = [int(re.search(r"\d+", each)[0]) % 3 for each in found["id"]]
    assert len(found) == 24
    assert adjusted_rand_score(groups, found["cluster"]) > 0.9


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['file']} {case['options']}")
def test_a_tools_file_is_read_rightly_or_its_advice_is_right(capsys, case):
    name = case["file"]
    status, out, err = cluster(capsys, name, case["options"])
    assert ("refused" if status else "right") in case["expect"], err
    if not status:
        assert_right(name, out)
    elif name in CAUSES:
        assert CAUSES[name] in err
    else:
        (line,) = (line for line in err.splitlines() if "compiling" not in line)
        offered = line.split("; pass ")[1].split(" or ")
        assert offered[0] != "--kind features"
        for options in set(offered) - {"--kind features"}:
            status, out, err = cluster(capsys, name, f"{case['options']} {options}")
            assert status == 0, err
            assert_right(name, out)


@pytest.mark.parametrize("names", [["a", "b"], ["x, y", "it's"], ["-1", '5"'], ["$(ls)", "a\\b"]])
def test_advice_can_be_pasted_into_a_shell(names):
    advice = as_options(f"columns={names}, id_column={names[1]!r}, header=False")
    arguments = make_parser().parse_args(["cluster", "file", *shlex.split(advice)])
    assert (arguments.columns, arguments.id_column, arguments.header) == (names, names[1], False)


def test_keywords_of_other_layers_are_named_as_options():
    message = "pass metric='precomputed'; n_clusters=(3, 8), max_noise=0.1; min_cluster_size must"
    expected = "pass --kind distance; --clusters 3-8 --max-noise 0.1; --min-cluster-size must"
    assert as_options(message) == expected
