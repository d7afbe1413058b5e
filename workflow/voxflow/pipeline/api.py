"""Running studies from Python. Snakemake takes over its process, so it gets one of its own."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from voxflow.base.errors import VoxflowError
from voxflow.base.locations import DEFAULT_CONFIG
from voxflow.base.records import read_json
from voxflow.pipeline.request import Request
from voxflow.pipeline.results.reading import Results, load_results

__all__ = ["Results", "load_results", "run"]


def _plain(value: object) -> object:
    """For the values that a config made in Python has, and JSON lacks."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, range | Mapping):
        return list(value) if isinstance(value, range) else dict(value)
    raise VoxflowError(f"A config holds text, numbers, paths, lists and dicts, and cannot hold {value!r}.")


def _request(config: str | os.PathLike[str] | Mapping[str, Any]) -> Request:
    if isinstance(config, str | os.PathLike):
        if os.path.isdir(config):
            raise VoxflowError(
                f"{config} is a folder, and a config is a YAML file or a dict. To run on the recordings in "
                f"it, give {{'corpus': {os.fspath(config)!r}}}."
            )
        return Request(file=os.path.expanduser(config))
    if not isinstance(config, Mapping):
        raise VoxflowError(f"The config must be a YAML file's path or a dict, and is {config!r}.")
    # Naming a file keeps a config.yaml in the working folder out of it.
    return Request(file=str(DEFAULT_CONFIG), overrides=json.loads(json.dumps(config, default=_plain)))


def _output_of(command: list[str], *, show: bool) -> tuple[int, str]:
    """An interrupt reaches the command and its jobs as Ctrl-C would, also from a notebook."""
    lines = []
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="backslashreplace",
        env=os.environ | {"PYTHONUTF8": "1"},
        process_group=0,
    ) as process:
        try:
            for line in process.stdout or ():
                lines.append(line)
                if show:
                    print(line, end="", file=sys.stderr)
        except BaseException:
            os.killpg(process.pid, signal.SIGINT)
            process.communicate()
            raise
    return process.returncode, "".join(lines)


def run(
    config: str | os.PathLike[str] | Mapping[str, Any],
    *,
    cores: int | None = None,
    profile: str | os.PathLike[str] | None = None,
    verbose: bool = False,
) -> Results:
    """Run a config's studies, as `voxflow run` does. Relative paths start in the working folder."""
    with tempfile.TemporaryDirectory(prefix="voxflow-") as scratch:
        exchange = Path(scratch, "request.json")
        _request(config).save(exchange)
        # -P keeps a file in the working folder from standing in for a module.
        command = [sys.executable, "-P", "-m", "voxflow", "run", f"--exchange={exchange}"]
        command += [f"--cores={cores}"] if cores is not None else []
        command += [f"--profile={os.fspath(profile)}"] if profile else []
        status, output = _output_of([*command, "--verbose"] if verbose else command, show=verbose)
        if status:
            cause = re.split(r"^Error: ", output, maxsplit=1, flags=re.MULTILINE)[-1].strip()
            raise VoxflowError(cause if status > 0 else f"Signal {-status} ended the run.\n{cause}".strip())
        return load_results(read_json(exchange)["results"])
