"""The cache of compiled kernels, in a small package of its own that is then upgraded."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import evoclust

KERNEL = "from evoclust._support.kernels import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"
PROGRAM = "from evoclust.outer import outer; print(outer(), len(outer.stats.cache_hits))"


def test_an_upgrade_or_a_bad_cache_file_costs_one_compile(tmp_path):
    def run():
        environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"}
        command = [sys.executable, "-B", "-c", PROGRAM]
        value, hits = subprocess.check_output(command, cwd=tmp_path, env=environment).split()
        return int(value), "cached" if int(hits) else "compiled"

    def cache_files(pattern):
        return list((package / "__pycache__").glob(pattern))

    package, source = tmp_path / "evoclust", Path(evoclust.__file__).parent / "_support"
    shutil.copytree(source, package / "_support", ignore=shutil.ignore_patterns("__pycache__"))
    (package / "__init__.py").touch()
    imported = "from evoclust.inner import inner"
    (package / "outer.py").write_text(KERNEL.format(imported, "outer", "10 * inner()"))
    (package / "inner.py").write_text(KERNEL.format("", "inner", 1))
    assert run() == (10, "compiled")

    (package / "inner.py").write_text(KERNEL.format("", "inner", 2))
    assert run() == (20, "compiled")
    assert len(cache_files("outer.*")) == 2

    for path in cache_files("outer.*.nbi") + cache_files("inner.*.nbc"):
        path.write_bytes(b"")
    assert run() == (20, "compiled")
    assert run() == (20, "cached")

    for path in cache_files("*.nb?"):  # even root can neither read nor replace a folder
        path.unlink()
        path.mkdir()
    assert run() == (20, "compiled")
