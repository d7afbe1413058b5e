"""Timing a study through each way of starting one: the command, Snakemake and Python."""

import json
import sys
from pathlib import Path
from typing import Any

from timing import Timed, command

BIN = Path(sys.executable).parent
CHECKOUT = Path(__file__).resolve().parents[1]
INTERFACES = ("command", "Snakemake", "Python")
ONE_SYSTEM = {
    "run": "bench",
    "studies": {
        "bench": {
            "systems": [
                {
                    "features": {"kind": "mfcc", "coefficients": 12},
                    "model": {"kind": "gmm", "components": 32, "iterations": 10},
                }
            ]
        }
    },
}


def study(
    config: dict[str, Any],
    results: Path,
    *options: str,
    interface: str = "command",
    environment: dict[str, str] | None = None,
) -> Timed:
    """The config is saved beside the results. Settings that it lacks are those of a plain `voxflow run`."""
    file = results.with_suffix(".yaml")
    file.write_text(json.dumps(config | {"results": results}, default=str))
    snakefile: list[str | Path] = ["--snakefile", CHECKOUT / "Snakefile", "--directory", results.parent]
    arguments: dict[str, list[str | Path]] = {
        "command": [BIN / "voxflow", "run", "--config", file, "--cores", "8"],
        "Snakemake": [BIN / "snakemake", "all", *snakefile, "--cores", "8", "--configfile", file],
        "Python": [sys.executable, "-c", "import sys, voxflow; voxflow.run(sys.argv[1], cores=8)", file],
    }
    return command([*arguments[interface], *options], environment=environment)


def footprint(folder: Path) -> str:
    """The room that it takes on the disk, and not only its files' bytes."""
    paths = [*folder.rglob("*")]
    megabytes = sum(path.lstat().st_blocks for path in paths) * 512 / 1e6
    return f"{megabytes:,.0f} MB in {sum(path.is_file() for path in paths):,} files"
