"""What the Snakefile asks of the library: a planned run, described in Snakemake's terms."""

import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

from voxflow.base.atomic import write_atomically
from voxflow.base.errors import VoxflowError
from voxflow.base.machine import usable_cpus
from voxflow.base.records import read_json, write_json
from voxflow.pipeline import engine
from voxflow.pipeline.plan.jobs import Job, make_jobs
from voxflow.pipeline.plan.keys import digest
from voxflow.pipeline.plan.run import make_plan
from voxflow.pipeline.plan.tasks import Task
from voxflow.pipeline.progress import Progress
from voxflow.pipeline.request import Request
from voxflow.pipeline.results.index import index_holds, index_path
from voxflow.pipeline.results.published import Reports
from voxflow.pipeline.withdrawal import begin_run, withdraw_outdated_report, withdrawing_on_failure

_JOB_ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": "30000000", "MALLOC_TRIM_THRESHOLD_": "60000000"}
"""Jobs inherit these. Without them glibc returns each batch's arrays and faults them in again."""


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


class Launch:
    """Planned while the Snakefile is read. Cluster workers load the jobs that the main process saved."""

    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        self._workflow, asked = workflow, engine.invocation(workflow)
        self._orders: dict[str, list[Task]] = {}
        self._progress: Progress | None = None
        self._current = False
        self._executes = asked.main_process and not asked.dry_run
        # Snakemake drops a module's hooks, so there the run starts when the first job is looked at.
        self._starts_itself = self._executes and asked.as_module
        with _plain_errors():
            self._request = Request.from_config(config)
            self._workspace = self._request.workspace()
            if asked.main_process:
                self._plan(cluster=asked.cluster)
            else:
                self._jobs = {name: Job(**job) for name, job in read_json(self._workspace.jobs).items()}
            self._prefix = _plain_path(self._workspace.results)
        self._by_wildcard = {name.partition("/")[2]: job for name, job in self._jobs.items()}

    def _plan(self, *, cluster: bool) -> None:
        workspace = self._workspace
        self._require_shared_files()
        os.environ.update(_JOB_ALLOCATOR | dict(os.environ))
        with withdrawing_on_failure(self._request, workspace) if self._executes else nullcontext():
            config = self._request.runnable_config()
            workspace.create()
            if self._executes:
                workspace.lock()
            plan = make_plan(config, workspace)
        say(plan.describe())
        shards = None if config.shards == "auto" else config.shards
        jobs = make_jobs(plan.tasks, shards=shards, cluster=cluster)
        self._jobs = {job.name: job for job, _ in jobs}
        self._orders = {job.name: tasks for job, tasks in jobs}
        self._report = plan.report
        stale = [name for name in self._jobs if not index_holds(workspace.results, name)]
        for name in stale:
            (workspace.results / index_path(name)).unlink(missing_ok=True)
        self._current = not stale

    def _require_shared_files(self) -> None:
        if not engine.invocation(self._workflow).shares_files:
            raise VoxflowError(
                "voxflow needs a file system that all jobs share: a job declares only an index of its files, "
                "so Snakemake would not transfer the files. Use an executor with a shared file system."
            )

    def _job(self, wildcards: Any) -> Job:
        if self._starts_itself:
            self._starts_itself = False
            self._save()
        return self._by_wildcard[wildcards.job]

    # What rules declare.

    def indexes(self, stage: str | None = None) -> list[str]:
        """Of all jobs, or of one rule's."""
        jobs = self._jobs.values()
        return [self._prefix + index_path(own.name) for own in jobs if stage in (None, own.stage)]

    def same_speakers(self, stage: str) -> Callable[[Any], list[str]]:
        """The index of that rule's job for the same shard of speakers, if there is one."""
        shards = {own.shard: own.name for own in self._jobs.values() if own.stage == stage}
        return lambda wildcards: (
            [self._prefix + index_path(name)] if (name := shards.get(self._job(wildcards).shard)) else []
        )

    def report_files(self) -> list[tuple[str, str]]:
        """For `snakemake --report`: a finished run's page, figures and tables, each with its category."""
        names = Reports(self._workspace).files if self._current else ()
        return [
            (f"{self._prefix}reports/{name}", name.partition("/")[0] if "/" in name else "Report")
            for name in names
            if name.endswith((".html", ".csv", ".pdf"))
        ]

    def page(self) -> str:
        return f"{self._prefix}reports/index.html"

    def index(self, stage: str) -> str:
        return self._prefix + index_path(stage + "/{job}")

    def log(self, stage: str) -> str:
        return f"{self._prefix}logs/{stage}/{{job}}.log"

    def memory_mb(self, wildcards: Any, attempt: int) -> int:
        return self._job(wildcards).memory_mb * 2 ** (attempt - 1)

    def minutes(self, wildcards: Any, attempt: int) -> int:
        return self._job(wildcards).minutes * 2 ** (attempt - 1)

    def report_threads(self) -> int:
        return min(4, usable_cpus())

    # Snakemake's hooks.

    def _save(self) -> None:
        """Give each job its order, and move a report that this run outdates out of the way."""
        workspace, asked = self._workspace, engine.invocation(self._workflow)
        with _plain_errors():
            self._require_shared_files()  # Some executors declare that only after the Snakefile is read.
            begin_run(self._request, self._report, workspace)
            for name, tasks in self._orders.items():
                names = self._jobs[name].stage, index_path(name)
                forced = asked.force_all or any(target.endswith(names) for target in asked.forced)
                write_atomically(workspace.order(name), pickle.dumps((forced, tasks)))
            write_json(workspace.jobs, {name: asdict(job) for name, job in self._jobs.items()})

    def start(self) -> None:
        self._save()
        if engine.invocation(self._workflow).quiet:
            self._progress = Progress(self._workspace, list(self._jobs.values()))

    def _stop(self) -> None:
        if self._progress:
            self._progress.stop()
        engine.stop_scheduler_timers()

    def succeed(self) -> None:
        self._stop()
        self._workspace.end()
        reports = Reports(self._workspace)
        if reports.made_from(self._report.file.key) and reports.whole():
            print(reports.headline(), flush=True)

    def fail(self) -> None:
        self._stop()
        for message in self._workspace.failures():
            say(f"Error: {message}")
        if self._executes and (whereabouts := withdraw_outdated_report(self._request, self._workspace)):
            say(whereabouts)
