"""Starting Snakemake on the packaged workflow, in this process."""

import importlib.util
import os
import sys

from voxflow.base.caches import place_run_caches
from voxflow.base.errors import VoxflowError
from voxflow.base.locations import PROFILES, SNAKEFILE
from voxflow.base.machine import usable_cpus
from voxflow.features.weights import anchor_variable
from voxflow.pipeline.engine import run_snakemake
from voxflow.pipeline.plan.keys import digest
from voxflow.pipeline.request import Request
from voxflow.pipeline.results.published import Reports
from voxflow.pipeline.template import template
from voxflow.pipeline.withdrawal import withdrawing_on_failure

_OWN_OPTIONS = {
    **dict.fromkeys(("--configfile", "--configfiles"), "Give --config FILE before the `--`."),
    **dict.fromkeys(("--directory", "-d"), "Give --out DIR before the `--`."),
    **dict.fromkeys(("--snakefile", "-s"), "Run another Snakefile with `snakemake`."),
}


def _profile(name: str) -> str:
    """A folder of the user's, else a shipped profile, else a name for Snakemake to look up."""
    if os.path.isfile(os.path.join(name, "config.yaml")) or not (PROFILES / name).is_dir():
        return os.path.abspath(name) if os.path.exists(name) else name
    if name != "default" and not importlib.util.find_spec(
        f"snakemake_executor_plugin_{name.replace('-', '_')}"
    ):
        raise VoxflowError(
            f"--profile {name} needs the `cluster` extra. In voxflow's folder: pip install -e '.[cluster]'"
        )
    return str(PROFILES / name)


def _refuse_own_options(forwarded: list[str]) -> None:
    """Snakemake takes an option's last value, so one of these would replace what the user asked for."""
    for argument in forwarded:
        option = argument.partition("=")[0]
        if option in _OWN_OPTIONS:
            raise VoxflowError(f"voxflow sets Snakemake's {option} itself. {_OWN_OPTIONS[option]}")


def run_workflow(
    request: Request, *, cores: int | None, profile: str | None, verbose: bool, forwarded: list[str]
) -> bool:
    """Snakemake works in the results folder, so that it leaves nothing where the user stands."""
    _refuse_own_options(forwarded)
    anchor_variable()
    if not profile:
        template()  # It imports while Snakemake starts.
    profile = profile and _profile(profile)
    with withdrawing_on_failure(request):
        request.runnable_config()
    workspace = request.workspace()
    workspace.create()
    place_run_caches(workspace.work / "caches")
    handed = workspace.work / "requests" / f"{digest(request)[:16]}.json"
    request.save(handed)
    arguments = [
        "--configfile",
        str(handed),
        "--snakefile",
        str(SNAKEFILE),
        "--directory",
        str(workspace.results),
    ]
    arguments += ["--profile", profile] if profile else []
    arguments += ["--cores", str(cores or usable_cpus())] if cores or not profile else []
    arguments += [] if verbose else ["--quiet", "all"]
    before = workspace.jobs.stat().st_mtime_ns if workspace.jobs.exists() else None
    succeeded, errors = run_snakemake([*arguments, "--nolock", *forwarded])
    started = workspace.jobs.exists() and workspace.jobs.stat().st_mtime_ns != before
    if succeeded and not started and not forwarded:
        print(f"Everything is up to date.\n{Reports(workspace).headline()}")
    if not succeeded and not verbose and not (started and workspace.failures()):
        print(*errors or ["The run was interrupted. The same command resumes it."], sep="\n", file=sys.stderr)
    return succeeded
