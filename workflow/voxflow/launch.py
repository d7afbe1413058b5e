"""What the Snakefile asks of the library: a planned run, described in Snakemake's terms."""

import json
import os
import pickle
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from voxflow.atomic import write_atomically
from voxflow.config.run import gather, validate
from voxflow.errors import VoxflowError
from voxflow.plan.jobs import Job, index_holds, index_path, make_jobs, usable_cpus, with_followers
from voxflow.plan.keys import digest, read_json
from voxflow.plan.published import HEADLINE, OUTDATED, Reports
from voxflow.plan.run import make_plan
from voxflow.plan.tasks import Task
from voxflow.plan.workspace import Workspace
from voxflow.progress import Progress


def say(text: str) -> None:
    """Standard output belongs to Snakemake's `--dag` and the like."""
    print(text, file=sys.stderr, flush=True)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except VoxflowError as error:
        sys.exit(f"Error: {error}")


def _plain_path(results: Path) -> str:
    """The results folder under a name without braces, which Snakemake would take for wildcards."""
    path = os.path.relpath(results) if results.is_relative_to(Path.cwd()) else str(results)
    if "{" not in path and "}" not in path:
        return "" if path == "." else f"{path}/"
    link = Path(".snakemake", f"results-{digest(path)[:10]}")
    if not link.is_symlink():
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(results)
    return f"{link}/"


class Run:
    """Planned while the Snakefile is read. Cluster workers load the plan that the main process saved."""

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self._workflow = workflow
        self._orders: dict[str, list[Task]] = {}
        self._progress: Progress | None = None
        self._current = False
        with _plain_errors():
            document, source = gather(None, config)
            self._workspace = Workspace(str(document.get("results") or "results"))
            if workflow.is_main_process:
                self._plan(document, source)
            else:
                saved = read_json(self._workspace.work / "jobs.json")
                self._jobs = {name: Job(**job) for name, job in saved.items()}
            self._prefix = _plain_path(self._workspace.results)

    def _plan(self, document: Mapping[str, Any], source: str) -> None:
        workspace, workflow = self._workspace, self._workflow
        executes = workflow.execution_settings is not None and not workflow.dryrun
        workspace.create(corpus=str(document["corpus"].get("path")))
        if executes:
            workspace.lock()
        try:
            config = validate(document, source)
            plan = make_plan(config, workspace)
        except VoxflowError:
            if executes:
                Reports(workspace).set_aside()
            raise
        shards = None if config.shards == "auto" else config.shards
        jobs = make_jobs(plan.tasks, shards=shards, cluster=self._on_cluster())
        self._jobs = {job.name: job for job, _ in jobs}
        self._orders = {job.name: tasks for job, tasks in jobs}
        self._report_key = plan.report.file.key
        stale = [name for name in self._jobs if not index_holds(workspace.results, name)]
        for name in stale:
            (workspace.results / index_path(name)).unlink(missing_ok=True)
        self._current = not stale
        say(plan.describe())

    def _on_cluster(self) -> bool:
        from snakemake_interface_executor_plugins.settings import SharedFSUsage

        storage = self._workflow.storage_settings
        if storage is not None and SharedFSUsage.INPUT_OUTPUT not in storage.shared_fs_usage:
            raise VoxflowError(
                "voxflow needs a file system that all jobs share: a job declares only an index of its files, so "
                "Snakemake would not transfer the files themselves. Use an executor with a shared file system."
            )
        return False

    def _forced(self) -> set[str]:
        settings = self._workflow.dag_settings
        asked = [str(target) for target in settings.forcerun]
        asked += [str(target) for target in settings.targets] if settings.forcetargets else []
        named = [
            name
            for name, job in self._jobs.items()
            if settings.forceall or any(target.endswith((job.stage, index_path(name))) for target in asked)
        ]
        return with_followers(self._jobs.values(), named)

    # What rules declare.

    def indexes(self) -> list[str]:
        return [self._prefix + index_path(name) for name in self._jobs]

    def report_files(self) -> list[tuple[str, str]]:
        """For `snakemake --report`: a finished run's page, figures and tables, each with its category."""
        names = Reports(self._workspace).files if self._current else ()
        return [
            (f"{self._prefix}reports/{name}", name.partition("/")[0] if "/" in name else "Report")
            for name in names
            if name.endswith((".html", ".csv", ".pdf"))
        ]

    def index(self, stage: str) -> str:
        return self._prefix + index_path(stage + "/{job}")

    def log(self, stage: str) -> str:
        return f"{self._prefix}logs/{stage}/{{job}}.log"

    def needs(self, stage: str) -> Callable[[Any], list[str]]:
        return lambda wildcards: [
            self._prefix + index_path(n) for n in self._jobs[f"{stage}/{wildcards.job}"].needs
        ]

    def memory_mb(self, stage: str) -> Callable[[Any, int], int]:
        return lambda wildcards, attempt: (
            self._jobs[f"{stage}/{wildcards.job}"].memory_mb * 2 ** (attempt - 1)
        )

    def minutes(self, stage: str) -> Callable[[Any, int], int]:
        return lambda wildcards, attempt: self._jobs[f"{stage}/{wildcards.job}"].minutes * 2 ** (attempt - 1)

    def report_threads(self) -> int:
        return min(4, usable_cpus())

    # Snakemake's hooks.

    def start(self) -> None:
        workspace, forced = self._workspace, self._forced()
        with _plain_errors():
            reports = Reports(workspace)
            if not reports.made_from(self._report_key):
                reports.set_aside()
            for folder in (
                workspace.work / "orders",
                workspace.work / "progress",
                workspace.results / "logs",
            ):
                shutil.rmtree(folder, ignore_errors=True)
            for name, tasks in self._orders.items():
                write_atomically(workspace.order(name), pickle.dumps((name in forced, tasks)))
            saved = {name: asdict(job) for name, job in self._jobs.items()}
            write_atomically(workspace.work / "jobs.json", json.dumps(saved).encode())
        self._orders.clear()
        if self._workflow.output_settings.quiet:
            self._progress = Progress(workspace, list(self._jobs.values()))

    def succeed(self) -> None:
        if self._progress:
            self._progress.stop()
        if (self._workspace.reports / HEADLINE).is_file():
            print((self._workspace.reports / HEADLINE).read_text(encoding="utf-8"))
            print(f"Report: {self._workspace.reports / 'index.html'}", flush=True)

    def fail(self) -> None:
        if self._progress:
            self._progress.stop()
        logs = sorted((self._workspace.results / "logs").glob("*/*.log"))
        for message in dict.fromkeys(log.read_text(encoding="utf-8").strip() for log in logs):
            if message:
                say(f"Error: {message}")
        Reports(self._workspace).set_aside()
        if (self._workspace.results / OUTDATED).is_dir():
            say(f"The last report is now in {self._workspace.results / OUTDATED}.")
