import os
import shlex
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from halves import contents, halves
from processes import is_gone, require_namespaces, wait_until, worker_pids

from evoclust import evolve, scoop_pool
from evoclust.distributed import WorkerError
from evoclust.distributed.hosts import allocate

SSHD = "/usr/sbin/sshd"
FAR = "10.213.0.2"


def test_hosts_offer_one_worker_per_mention_or_their_count():
    hosts = ["a", "me@b 3", "a", "127.0.0.1", "localhost"]
    assert allocate(None, hosts, None) == {"a": 2, "me@b": 3, "localhost": 2}


@pytest.mark.parametrize(("n", "counts"), [(1, {"a": 1}), (7, {"a": 5, "b": 2})])
def test_n_workers_are_dealt_over_the_hosts(n, counts):
    assert allocate(n, ["a 2", "b"], None) == counts


def test_a_hostfile_may_have_comments(tmp_path):
    path = tmp_path / "hosts"
    path.write_text("# the cluster\n\na 2  # fast\nb\t4\n")
    assert allocate(-1, None, path) == {"a": 2, "b": 4}
    path.write_text("a 2\nb many\n")
    with pytest.raises(ValueError, match="hosts, line 2"):
        allocate(None, None, path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n": 0}, "number of workers"),
        ({"n": 1.5}, "number of workers"),
        ({"n": 10**6}, "number of workers"),
        ({"hosts": []}, "no host"),
        ({"hosts": ["a 0"]}, "entry 1"),
        ({"hosts": ["a", "-v"]}, "entry 2"),
        ({"hosts": ["a;b"]}, "entry 1"),
        ({"hosts": ["a"], "hostfile": "hosts"}, "not both"),
    ],
)
def test_bad_requests_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        allocate(**{"n": None, "hosts": None, "hostfile": None} | arguments)


def test_an_unreachable_host_is_an_error():
    if not Path("/usr/bin/ssh").exists():
        pytest.skip("needs an SSH client")
    children = psutil.Process().children()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        ssh = f"ssh -F none -p {closed.getsockname()[1]}"
        with pytest.raises(WorkerError, match=r"(?s)me@127\.0\.0\.1.*status 255.*port"):
            scoop_pool(hosts=["localhost", "me@127.0.0.1"], ssh=ssh)
    assert psutil.Process().children() == children


def run(command):
    return subprocess.run(shlex.split(command), check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def far(tmp_path_factory):
    """A key-only sshd in one network namespace, and an SSH command that runs in a second."""
    require_namespaces()
    if not Path(SSHD).exists():
        pytest.skip("needs openssh-server")
    folder = tmp_path_factory.mktemp("ssh")
    for key in ("host", "user"):
        run(f"ssh-keygen -q -t ed25519 -N '' -f {folder}/{key}")
    (folder / "known").write_text(f"{FAR} {(folder / 'host.pub').read_text()}")
    Path("/run/sshd").mkdir(exist_ok=True)
    near, far = (f"evoclust-{os.getpid()}-{end}" for end in ("near", "far"))

    with ExitStack() as stack:
        for name in (near, far):
            run(f"ip netns add {name}")
            stack.callback(run, f"ip netns delete {name}")
        run(f"ip link add wire netns {near} type veth peer name wire netns {far}")
        for name, address in [(near, "10.213.0.1"), (far, FAR)]:
            run(f"ip -n {name} address add {address}/30 dev wire")
            run(f"ip -n {name} link set wire up")
            run(f"ip -n {name} link set lo up")
        server = subprocess.Popen(
            shlex.split(
                f"ip netns exec {far} {SSHD} -D -f /dev/null -h {folder}/host -oPidFile=none "
                f"-oListenAddress={FAR} -oAuthorizedKeysFile={folder}/user.pub -oStrictModes=no "
                f"-oAuthenticationMethods=publickey -oSetEnv=HOME={folder}"
            )
        )
        stack.callback(server.wait)
        stack.callback(server.terminate)

        def ports():
            listing = run(f"ip netns exec {near} ss -Hlntu") + run(f"ip netns exec {far} ss -Hlntu")
            return [line.split()[4] for line in listing.splitlines()]

        wait_until(ports)
        stranger = f"ip netns exec {near} ssh -F none -i {folder}/user -oUserKnownHostsFile="
        yield SimpleNamespace(
            ssh=f"{stranger}{folder}/known",
            stranger=f"{stranger}/dev/null",
            ports=ports,
            home=folder,
        )


def network_of(pid):
    return Path(f"/proc/{pid}/ns/net").readlink()


def test_a_run_spans_two_hosts_and_survives_losing_one(far, tmp_path):
    python = tmp_path / "a python; with $quotes'"
    python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    python.chmod(0o700)
    serial = contents(evolve(halves(), 12, 4, seed=0).population)

    with scoop_pool(hosts=["localhost", f"{FAR} 2"], ssh=far.ssh, python=str(python)) as pool:
        pids = worker_pids(pool, tmp_path / "pids")
        remote = [pid for pid in pids if network_of(pid) != network_of("self")]
        assert (len(set(pids)), len(remote)) == (3, 2)
        assert far.ports() == [f"{FAR}:22"]
        tunnels = [Path(path) for path in psutil.Process(remote[0]).cmdline()[-3:-1]]
        toolbox = halves(map=pool.map)
        assert contents(evolve(toolbox, 12, 4, seed=0).population) == serial

        os.kill(remote[0], signal.SIGKILL)
        assert contents(evolve(toolbox, 12, 4, seed=0).population) == serial

        (ssh,) = (child for child in psutil.Process().children() if child.name() == "ssh")
        ssh.kill()
        with pytest.warns(RuntimeWarning, match=f"going on without {FAR}"):
            assert contents(evolve(toolbox, 12, 4, seed=0).population) == serial
        wait_until(lambda: is_gone(remote[1]) and not any(map(Path.exists, tunnels)))


def test_remote_workers_do_not_outlive_a_killed_parent(far):
    code = f"""if True:
        import os, time, evoclust
        pool = evoclust.scoop_pool(hosts=[{FAR!r}], ssh={far.ssh!r})
        pool.map(lambda _: print(os.getpid()) or time.sleep(300), [0])
    """
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        worker = int(parent.stdout.readline())
        (ssh,) = psutil.Process(parent.pid).children()
        parent.kill()
    wait_until(lambda: is_gone(worker) and is_gone(ssh.pid))


@pytest.mark.parametrize(
    "setting",
    [
        "LocalForward 127.0.0.1:4001 127.0.0.1:4002\nRemoteForward 127.0.0.1:4003 127.0.0.1:4004",
        "RemoteCommand false\nClearAllForwardings yes",
    ],
)
def test_the_users_forwardings_and_command_neither_apply_nor_interfere(far, tmp_path, setting):
    (tmp_path / "config").write_text(f"Host alias\nHostName {FAR}\n{setting}\n")
    with scoop_pool(hosts=["alias"], ssh=f"{far.ssh} -F {tmp_path}/config") as pool:
        assert pool.map(abs, [-1]) == [1]
        assert far.ports() == [f"{FAR}:22"]


def test_a_login_that_the_user_has_open_is_shared_and_a_tilde_is_the_far_home(far, tmp_path):
    python = far.home / "my python"
    python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    python.chmod(0o700)
    shared = f"-oControlPath={far.home}/login"
    with subprocess.Popen(shlex.split(f"{far.ssh} {shared} -MN {FAR}")) as login:
        try:
            wait_until((far.home / "login").exists)
            keyless = f"{far.ssh} {shared} -oPubkeyAuthentication=no"
            with scoop_pool(hosts=[FAR], ssh=keyless, python="~/my python") as pool:
                assert pool.map(abs, [-1]) == [1]
        finally:
            login.terminate()


def test_an_unknown_host_key_is_refused(far):
    with pytest.raises(WorkerError, match="Host key verification failed"):
        scoop_pool(hosts=[FAR], ssh=far.stranger)


def test_a_host_without_the_interpreter_is_an_error(far):
    with pytest.raises(WorkerError, match="/no/such/python"):
        scoop_pool(hosts=[FAR], ssh=far.ssh, python="/no/such/python")
