"""Run every example in the README, the docs, the docstrings and the notebooks."""

import doctest
import importlib
import inspect
import pkgutil
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import evoclust

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
PACKAGES = [
    "evoclust",
    *(f"evoclust.{name}" for name in ("fitness", "operators", "plots", "problems")),
]
PUBLIC = [*map(importlib.import_module, PACKAGES)]


def python_of(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S))


@pytest.mark.parametrize("page", [*filter(python_of, PAGES)], ids=lambda page: page.name)
def test_the_python_of_a_page_runs(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "page.py").write_text(python_of(page))
    monkeypatch.setenv("MPLBACKEND", "agg")
    run = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_docstring_examples_hold():
    names = [module.name for module in pkgutil.walk_packages(evoclust.__path__, "evoclust.")]
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(result.attempted for result in results) > 5
    assert not any(result.failed for result in results)


def has_docstring(package, name):
    """An instance would answer with its class's docstring, so look for one in the source."""
    value = getattr(package, name)
    if inspect.isclass(value) or inspect.isroutine(value):
        return bool(value.__doc__) and not value.__doc__.startswith(f"{name}(")  # a dataclass's own
    assigned = re.compile(rf'^{name}\b[^\n]*=.*\n([ )}}\]].*\n)*"""', re.M)
    return any(assigned.search(path.read_text()) for path in Path(*package.__path__).rglob("*.py"))


@pytest.mark.parametrize("package", PUBLIC, ids=PACKAGES)
def test_every_public_name_has_a_docstring(package):
    assert [name for name in package.__all__ if not has_docstring(package, name)] == []


@pytest.mark.parametrize("package", PUBLIC, ids=PACKAGES)
def test_the_reference_lists_every_public_name(package):
    listed = set(re.findall(r"`(\w+)", (ROOT / "docs" / "reference.md").read_text()))
    assert set(package.__all__) - listed == set()


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_keeps_its_outputs_and_runs(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
    NotebookClient(notebook, timeout=200, resources={"metadata": {"path": tmp_path}}).execute()
