"""Run workers on another host, through one SSH connection that also carries their traffic.

Run as a program, this is the far end.
"""

import json
import os
import re
import secrets
import select
import shlex
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from evoclust.distributed.supervisor import Supervisor

# Nothing here touches the checks of host keys; in batch mode an unknown host is an error.
_SSH_OPTIONS = [
    "-T",
    "-oBatchMode=yes",
    "-oClearAllForwardings=yes",
    "-oRemoteCommand=none",
    "-oConnectTimeout=10",
    "-oServerAliveInterval=5",
]


class RemoteSupervisor:
    """A `Supervisor` on `host`, for as long as the standard input of its SSH command stays open."""

    def __init__(
        self,
        seats: Sequence[str],
        sockets: Sequence[str],
        host: str,
        ssh: str | Sequence[str],
        python: str,
    ) -> None:
        self.seats = seats
        far_sockets = [f"/tmp/evoclust-{secrets.token_hex(12)}" for _ in sockets]
        tunnels = [f"-R{far}:{near}" for far, near in zip(far_sockets, sockets, strict=True)]
        command = [*(shlex.split(ssh) if isinstance(ssh, str) else ssh), *_SSH_OPTIONS]
        control = _open_control_socket(command, host)
        sharing = []
        if control is None:
            control = Path(sockets[0]).with_name(secrets.token_hex(4))
            sharing = ["-oControlMaster=yes", "-oControlPersist=no", f"-S{control}"]
        self._ssh = subprocess.Popen(
            [*command, *sharing, "--", host, f"{_quote_path(python)} -m {__name__}"],
            bufsize=0,
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        self._last_words: deque[str] = deque(maxlen=10)
        self._relay = threading.Thread(target=self._relay_errors, daemon=True)
        self._relay.start()
        installed = (sys.prefix, sys.base_prefix)
        settings = {
            "seats": seats,
            "sockets": far_sockets,
            "python": sys.version_info[:2],
            "folder": str(Path.cwd()),
            "search_path": [path for path in map(str, sys.path) if not path.startswith(installed)],
        }
        # SSH drops the user's forwardings only together with ours, so ours are added afterwards.
        forward = [*command, "-Fnone", f"-S{control}", "-Oforward", *tunnels, "--", host]
        forward.remove("-oClearAllForwardings=yes")
        threading.Thread(target=self._start, args=[control, forward, settings], daemon=True).start()

    def _start(self, control: Path, forward: list[str], settings: object) -> None:
        """Open the tunnels once SSH has logged in, and then let the far end start its workers."""
        while not control.exists():
            if self._ssh.poll() is not None:
                return
            time.sleep(0.01)
        done = subprocess.run(forward, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode:
            self._last_words.append(done.stderr.strip())
            self._ssh.terminate()
            return
        assert self._ssh.stdin
        with suppress(BrokenPipeError, ValueError):  # it has failed, or was closed meanwhile
            self._ssh.stdin.write(json.dumps(settings).encode() + b"\n")

    def _relay_errors(self) -> None:
        assert self._ssh.stderr
        with self._ssh.stderr as lines:
            for line in lines:
                self._last_words.append(line.decode(errors="replace").rstrip())
                print(self._last_words[-1], file=sys.stderr)

    @property
    def failure(self) -> str | None:
        """Why the connection has ended, or None while it lasts."""
        if self._ssh.poll() is None:
            return None
        self._relay.join(timeout=1)
        return "\n".join([f"SSH ended with status {self._ssh.returncode}", *self._last_words])

    def close(self) -> None:
        """End the workers and the connection."""
        assert self._ssh.stdin
        self._ssh.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._ssh.wait(timeout=2)
        self._ssh.kill()
        self._ssh.wait()


def _open_control_socket(command: list[str], host: str) -> Path | None:
    """Return the socket of a shared connection that the user has open, as after a second factor."""

    def ask(option: str) -> subprocess.CompletedProcess[str]:
        arguments = [*command, option, "--", host]
        return subprocess.run(arguments, stdin=subprocess.DEVNULL, capture_output=True, text=True)

    named = re.search(r"^controlpath (.+)$", ask("-G").stdout, re.MULTILINE)
    return Path(named[1]) if named and not ask("-Ocheck").returncode else None


def _quote_path(path: str) -> str:
    """Quote a path for the far shell, but leave it a leading `~/` or `~user/` to expand."""
    home = re.match(r"(~[\w.-]*/)?", path, re.ASCII)
    assert home
    return home[0] + shlex.quote(path[home.end() :])


def _run_far_end() -> str | None:
    """Keep a supervisor until standard input closes; return what went wrong, if anything did."""
    if not (line := sys.stdin.readline()):
        return None
    settings = json.loads(line)
    sockets = [Path(path) for path in settings["sockets"]]
    try:
        if settings["python"] != list(sys.version_info[:2]):  # functions travel as bytecode
            return "this host must run Python {}.{} too".format(*settings["python"])
        if any(path.stat().st_uid != os.getuid() or path.stat().st_mode & 0o77 for path in sockets):
            return "other users could open the tunnel; sshd needs StreamLocalBindMask 0177"
        with suppress(OSError):  # the hosts need not share any folder
            os.chdir(settings["folder"])
        sys.path += settings["search_path"]
        with closing(Supervisor(settings["seats"], settings["sockets"])) as supervisor:
            while not supervisor.failure:
                if select.select([sys.stdin], [], [], 0.2)[0]:
                    return None
            return supervisor.failure
    finally:
        for path in sockets:
            path.unlink(missing_ok=True)


if __name__ == "__main__":
    sys.exit(_run_far_end())
