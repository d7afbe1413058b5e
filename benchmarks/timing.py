"""Timing calls and whole commands."""

import os
import platform
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple


class Timed(NamedTuple):
    seconds: float
    peak_mb: float
    """Of the largest single process."""
    output: str


def best_seconds(calls: Mapping[str, Callable[[], object]], *, rounds: int) -> dict[str, float]:
    """The fastest of several rounds. The calls take turns, so that a slow spell hits them all."""
    best = dict.fromkeys(calls, float("inf"))
    for _ in range(rounds):
        for name, call in calls.items():
            call()  # Each is measured with its own data in the cache.
            started = time.perf_counter()
            call()
            best[name] = min(best[name], time.perf_counter() - started)
    return best


def command(arguments: Sequence[str | Path], *, environment: Mapping[str, str] | None = None) -> Timed:
    started = time.perf_counter()
    with subprocess.Popen(
        arguments, env={**os.environ, **(environment or {})}, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        output = process.stdout.read().decode() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(output)
    kilobytes = usage.ru_maxrss / (1024 if platform.system() == "Darwin" else 1)
    return Timed(time.perf_counter() - started, kilobytes / 1024, output)
