"""The package works once installed, away from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
FORMATS = ROOT / "tests" / "data" / "formats"
MAIN = "import sys, evoclust.cli; print(evoclust.__file__); sys.exit(evoclust.cli.main())"


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "-q", *arguments, "--no-deps"], check=True)


def modules_in(folder):
    return {
        Path(top, name).relative_to(folder)
        for top, _, names in os.walk(folder, followlinks=True)
        for name in names
        if name.endswith((".py", ".typed"))
    }


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository with today's files, so that no build is left in the checkout."""
    copy = tmp_path_factory.mktemp("source") / "evoclust"
    skipped = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "tests")
    shutil.copytree(ROOT, copy, symlinks=True, ignore=skipped)
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Copy"]):
        subprocess.run(["git", *command], cwd=copy, check=True)
    return copy


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_install_is_complete_and_clusters_a_file(route, source, tmp_path):
    wanted, site = f"git+{source.as_uri()}", tmp_path / "site"
    if route == "wheel":
        pip("wheel", source, "--wheel-dir", tmp_path)
        (wanted,) = tmp_path.glob("*.whl")
    pip("install", wanted, "--target", site)
    assert modules_in(site / "evoclust") == modules_in(ROOT / "evoclust")

    command = [sys.executable, "-c", MAIN, "cluster", FORMATS / "pandas.csv", "-o", "labels.csv"]
    environment = os.environ | {"PYTHONPATH": str(site)}
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert run.stdout.startswith(str(site))
    assert "compiling" in run.stderr
    assert pd.read_csv(tmp_path / "labels.csv")["cluster"].tolist() == [0] * 5 + [1] * 5 + [-1] * 2
