"""The `evoclust` command. Nothing heavy is imported until the arguments have been parsed."""

import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from evoclust.cli.arguments import make_parser
from evoclust.cli.spelling import as_options


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status; a failure is one line on standard error."""
    arguments = make_parser().parse_args(argv)
    # Searching the libraries' objects for garbage, as they load and again at exit, would take a
    # quarter of a small run.
    gc.set_threshold(2_000_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may lack a name's letters
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
            from evoclust.cli.compiling import announce_compiling

            with announce_compiling():
                import_module(f"evoclust.cli.{arguments.command}").run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        _say("interrupted")
        return 130
    except BrokenPipeError:  # as under `| head`; Python would complain again when it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        if os.environ.get("EVOCLUST_DEBUG"):
            raise
        _say(f"error: {_explain(error)}")
        return 1
    return 0


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, ValueError | OSError | RuntimeError | MemoryError) and str(error):
        return str(error)
    return f"{type(error).__name__}: {error} (EVOCLUST_DEBUG=1 shows where)"


def _say(message: str) -> None:
    print("evoclust:", *as_options(message).splitlines(), file=sys.stderr)
