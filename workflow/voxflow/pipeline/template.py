"""A process that imports the stages once, and forks a copy of itself for each local job.

A job in a new interpreter spends a second on imports. The run's own process cannot be forked in its place,
because Snakemake's threads may hold locks. multiprocessing's fork server would import the main program again.
"""

import atexit
import functools
import gc
import importlib
import os
import runpy
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from types import SimpleNamespace
from typing import NamedTuple, NoReturn

from voxflow.base.jit import start_numba

_STAGES = ("scipy.fft", *(f"voxflow.pipeline.stages.{name}" for name in ("features", "models", "scores")))
_REPORT = (
    "voxflow.pipeline.stages.report",
    "matplotlib.backends.backend_pdf",
    "matplotlib.backends.backend_svg",
)
"""These wait for the first job, whose environment tells matplotlib where it may keep its caches."""


class Call(NamedTuple):
    """A rule's script, with what it is told of its job."""

    script: str
    input: list[str]
    output: list[str]
    log: list[str]
    threads: int


def _exit_after(work: Callable[[], object]) -> NoReturn:
    """A forked process must never return into its parent's code."""
    try:
        work()
    except Exception:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(0)


def _run_script(call: Call, job: Connection) -> None:
    """It answers only if the script succeeds."""
    try:
        runpy.run_path(call.script, {"snakemake": SimpleNamespace(**call._asdict())}, "__main__")
    except SystemExit as stop:
        if isinstance(stop.code, str):
            print(stop.code, file=sys.stderr)
    else:
        job.send(True)


def _serve(requests: socket.socket) -> None:
    """Until the run ends, however it ends. It imports only while no job is waiting."""
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    start_numba()
    modules, later = [*_STAGES], [*_REPORT]
    while True:
        while modules and not wait([requests], 0):
            with suppress(Exception):  # The job that needs it will meet the failure, and report it.
                importlib.import_module(modules.pop(0))
        if not (ends := socket.recv_fds(requests, 1, 1)[1]):
            break
        with Connection(ends[0]) as job:
            call, folder, environment = job.recv()
            os.chdir(folder)
            os.environ.clear()
            os.environ.update(environment)
            gc.freeze()  # Otherwise the job's collections would copy every page.
            if not os.fork():
                requests.close()
                signal.signal(signal.SIGINT, on_interrupt)
                _exit_after(functools.partial(_run_script, call, job))
        modules, later = modules + later, []
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
    with suppress(ChildProcessError):
        while True:
            os.wait()


class Template:
    def __init__(self) -> None:
        self._requests, theirs = socket.socketpair()
        self._used = False
        sys.stdout.flush()
        self._pid = os.fork()
        if not self._pid:
            self._requests.close()
            _exit_after(functools.partial(_serve, theirs))
        theirs.close()
        atexit.register(self._end)

    def run(self, call: Call) -> bool:
        """Whether the script succeeded. Threads may call this at once."""
        self._used = True
        ours, theirs = Pipe()
        with ours, suppress(EOFError, OSError):
            with theirs:
                socket.send_fds(self._requests, [b"!"], [theirs.fileno()])
            ours.send((call, os.getcwd(), dict(os.environ)))
            return ours.recv()
        return False

    def _end(self) -> None:
        self._requests.close()
        if not self._used:
            os.kill(self._pid, signal.SIGKILL)
        with suppress(ChildProcessError):
            os.waitpid(self._pid, 0)


@functools.cache
def template() -> Template | None:
    """The first call starts it, and should come early. Only Linux forks safely."""
    return Template() if sys.platform == "linux" else None
