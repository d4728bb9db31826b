"""Imports point down the table in docs/architecture.md, which lists every folder."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "evoclust"
ROWS = re.findall(r"^\| (`[^|]+`) \|", (ROOT / "docs/architecture.md").read_text(), re.M)
DEPTH = {
    name: depth for depth, row in enumerate(ROWS) for name in re.findall(r"`(\w+)(?:/|\.py)`", row)
}
PARTS = [
    path
    for path in PACKAGE.iterdir()
    if not path.name.startswith("__") and (path.suffix == ".py" or (path / "__init__.py").exists())
]


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                top, part, *_ = f"{prefix}{alias.name}.".split(".")
                if top == "evoclust":
                    yield part


def test_the_table_lists_the_folders_as_they_are():
    assert set(DEPTH) == {path.stem for path in PARTS}


def test_imports_point_down():
    upward = [
        (str(path.relative_to(PACKAGE)), imported)
        for part in PARTS
        for path in ([part] if part.is_file() else part.rglob("*.py"))
        for imported in imported_parts(path)
        if DEPTH.get(imported, 0) < DEPTH[part.stem]  # the package's own names are at the top
    ]
    assert upward == []
