"""Waiting for real processes, without relying on how fast the machine is."""

import os
import shutil
import subprocess
import time

import psutil
import pytest


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return value


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def worker_pids(pool, folder):
    """Hold each worker in a task until all have one, and return their process ids."""
    folder.mkdir()
    count = pool.n_workers

    def meet(_):
        (folder / str(os.getpid())).touch()
        wait_until(lambda: len(list(folder.iterdir())) >= count)
        return os.getpid()

    return pool.map(meet, range(count))


def require_namespaces():
    if os.geteuid() != 0 or not shutil.which("ip") or not shutil.which("unshare"):
        pytest.skip("network namespaces need root and iproute2")
    if subprocess.run(["unshare", "--net", "--mount", "true"], check=False).returncode:
        pytest.skip("this system does not allow new namespaces")
