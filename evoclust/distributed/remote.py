"""Run a crew on another host, through one SSH connection that also carries its traffic.

Run as a program, this is the far end.
"""

import json
import os
import secrets
import select
import shlex
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from evoclust.distributed.supervisor import Crew

# Nothing here touches the checks of host keys; in batch mode an unknown host is an error.
_SSH_OPTIONS = [
    "-T",
    "-oBatchMode=yes",
    "-oExitOnForwardFailure=yes",
    "-oConnectTimeout=10",
    "-oServerAliveInterval=5",
]


class RemoteCrew:
    """A `Crew` on `host`, for as long as the standard input of its SSH command stays open."""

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
        program = shlex.join([python, "-m", __name__])
        command = shlex.split(ssh) if isinstance(ssh, str) else ssh
        self._ssh = subprocess.Popen(
            [*command, *_SSH_OPTIONS, *tunnels, "--", host, program],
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
        assert self._ssh.stdin
        with suppress(BrokenPipeError):  # `failure` tells why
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


def _run_far_end() -> str | None:
    """Keep a crew until standard input closes; return what went wrong, if anything did."""
    settings = json.loads(sys.stdin.readline())
    sockets = [Path(path) for path in settings["sockets"]]
    try:
        if settings["python"] != list(sys.version_info[:2]):  # functions travel as bytecode
            return "this host must run Python {}.{} too".format(*settings["python"])
        if any(path.stat().st_uid != os.getuid() or path.stat().st_mode & 0o77 for path in sockets):
            return "other users could open the tunnel; sshd needs StreamLocalBindMask 0177"
        with suppress(OSError):  # the hosts need not share any folder
            os.chdir(settings["folder"])
        sys.path += settings["search_path"]
        with closing(Crew(settings["seats"], settings["sockets"])) as crew:
            while not crew.failure:
                if select.select([sys.stdin], [], [], 0.2)[0]:
                    return None
            return crew.failure
    finally:
        for path in sockets:
            path.unlink(missing_ok=True)


if __name__ == "__main__":
    sys.exit(_run_far_end())
