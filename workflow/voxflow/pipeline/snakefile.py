"""What the Snakefile asks of the library: a planned run, described in Snakemake's terms."""

import atexit
import functools
import gc
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, ClassVar

from voxflow.base.atomic import write_atomically
from voxflow.base.errors import VoxflowError
from voxflow.base.locations import DEFAULT_CONFIG
from voxflow.base.machine import favour_speed, usable_cpus
from voxflow.base.records import read_json, write_json
from voxflow.pipeline import engine
from voxflow.pipeline.makers import Makers
from voxflow.pipeline.plan.catalogues import make_catalogue
from voxflow.pipeline.plan.jobs import Job, make_jobs
from voxflow.pipeline.plan.keys import digest
from voxflow.pipeline.plan.run import make_plan
from voxflow.pipeline.progress import Progress
from voxflow.pipeline.request import Request
from voxflow.pipeline.results.catalogue import Catalogue, Kind, require_name
from voxflow.pipeline.results.index import STAGES, index_holds, index_path
from voxflow.pipeline.results.published import Reports
from voxflow.pipeline.template import template
from voxflow.pipeline.withdrawal import begin_run, withdraw_outdated_report, withdrawing_on_failure

_JOB = r"{job,\d+-[0-9a-f]+}"
"""A global constraint would also bind a wildcard of this name in a file that includes the Snakefile."""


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

    _known: ClassVar[list[Launch]] = []

    @classmethod
    def of(cls, workflow: Any, config: dict[str, Any]) -> Launch:
        """Each `use rule` reads a module's Snakefile again, and must find the same plan."""
        request = Request.from_config(config)
        if engine.host_has_read(workflow, "config.yaml"):
            request = replace(request, file=str(DEFAULT_CONFIG))
        for known in cls._known:
            if known._workflow is workflow and known._request == request:
                return known
        cls._known.append(cls(workflow, request))
        return cls._known[-1]

    def __init__(self, workflow: Any, request: Request) -> None:
        self._workflow, self._request, self._asked = workflow, request, engine.invocation(workflow)
        self._executes = self._asked.main_process and not self._asked.dry_run
        self.default_rule = "voxflow_all" if engine.has_rule(workflow, "all") else "all"
        self._catalogue = functools.cache(self._find_catalogue)
        self._progress: Progress | None = None
        self._stale: set[str] = set()
        # The run begins once Snakemake has started, and a rule wants a file of voxflow's.
        self._started = self._needed = self._begun = False
        # Another workflow's process may hold anything, and its rules may ask for environments of their own.
        if self._executes and not (self._asked.embedded or self._asked.cluster) and (forking := template()):
            engine.run_scripts_by(workflow, STAGES, forking.run)
        with _plain_errors():
            self._workspace = request.workspace()
            if self._asked.main_process:
                self._make_plan()
                engine.host(workflow, self)
            else:
                self._jobs = {name: Job(**job) for name, job in read_json(self._workspace.jobs).items()}
            self._prefix = _plain_path(self._workspace.results)
            if engine.moves_paths(workflow, self._prefix + "index"):
                raise VoxflowError("voxflow takes no `prefix`. Set `results` in the module's config instead.")
        self._by_wildcard = {name.partition("/")[2]: job for name, job in self._jobs.items()}
        folders = (os.path.abspath(self._prefix), self._workspace.results, self._workspace.results.resolve())
        self._spellings = [os.path.join(folder, "") for folder in folders]

    def _make_plan(self) -> None:
        workspace = self._workspace
        self._require_shared_files()
        if not self._asked.embedded:
            favour_speed()
            atexit.register(gc.freeze)  # Spares the exit a walk through all of them.
        with withdrawing_on_failure(self._request, workspace) if self._executes else nullcontext():
            config = self._request.runnable_config()
            workspace.create()
            if self._executes:
                workspace.lock()
            self._plan = plan = make_plan(config, workspace)
        say(plan.describe())
        shards = None if config.shards == "auto" else config.shards
        jobs = make_jobs(plan.tasks, shards=shards, cluster=self._asked.cluster)
        self._jobs = {job.name: job for job, _ in jobs}
        self._orders = {job.name: tasks for job, tasks in jobs}
        self._makers = Makers(workspace, self._orders, plan.report)
        self._stale = {name for name in self._jobs if not index_holds(workspace.results, name)}
        for name in self._stale:
            (workspace.results / index_path(name)).unlink(missing_ok=True)

    def _require_shared_files(self) -> None:
        if not engine.invocation(self._workflow).shares_files:
            raise VoxflowError(
                "voxflow needs a file system that all jobs share: a job declares only an index of its files, "
                "so Snakemake would not transfer the files. Use an executor with a shared file system."
            )

    def _job(self, wildcards: Any) -> Job:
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
        names = Reports(self._workspace).files if self._asked.main_process and not self._stale else ()
        return [
            (f"{self._prefix}reports/{name}", name.partition("/")[0] if "/" in name else "Report")
            for name in names
            if name.endswith((".html", ".csv", ".pdf"))
        ]

    def index(self, stage: str) -> str:
        return self._prefix + index_path(f"{stage}/{_JOB}")

    def log(self, stage: str) -> str:
        return f"{self._prefix}logs/{stage}/{_JOB}.log"

    def memory_mb(self, wildcards: Any, attempt: int) -> int:
        return self._job(wildcards).memory_mb * 2 ** (attempt - 1)

    def minutes(self, wildcards: Any, attempt: int) -> int:
        return self._job(wildcards).minutes * 2 ** (attempt - 1)

    def report_threads(self) -> int:
        return min(4, usable_cpus())

    def share_default_rule(self) -> None:
        engine.give_way(self._workflow, self.default_rule)

    # What other people's rules ask for.

    def _find_catalogue(self, study: str) -> Catalogue:
        if not self._asked.main_process:
            return Catalogue.load(self._workspace, study)
        studies = {own.name: own for own in self._plan.report.studies}
        require_name(study, studies, "study in `run` named")
        self._need()  # A worker reads the list that the run saves when it begins.
        return make_catalogue(self._plan.files, studies[study])

    def system_files(
        self, study: str, system: str, kind: Kind, speaker: str | None = None, **choices: object
    ) -> list[str]:
        """A system's `features`, `subsets`, `models` or `scores`, as inputs of a rule."""
        with _plain_errors():
            catalogue = self._catalogue(study)
            rows = catalogue.files(catalogue.select(system, choices), kind, speaker)
        return [self._prefix + row.path for row in rows]

    def system_names(self, study: str) -> list[str]:
        with _plain_errors():
            return self._catalogue(study).systems

    def _inside(self, file: str) -> str:
        """Its path from the results folder; empty if it lies elsewhere."""
        path = os.path.abspath(file)
        return next((path.removeprefix(own) for own in self._spellings if path.startswith(own)), "")

    def holds(self, pattern: str) -> bool:
        return self._inside(pattern).startswith("reports/")

    @functools.cached_property
    def _forced(self) -> set[str]:
        """The jobs that the command forces by their rule, their index or one of their files."""
        asked = engine.invocation(self._workflow)  # Snakemake learns of them after it has read the Snakefile.
        targets = asked.forced
        by_file = {self._makers.job(path) for path in map(self._inside, targets) if path}
        return {
            name
            for name, job in self._jobs.items()
            if asked.force_all
            or name in by_file
            or any(target.endswith((job.stage, index_path(name))) for target in targets)
        }

    def route(self, file: str) -> engine.Route | None:
        path = self._inside(file)
        if path.startswith("index/"):
            self._need()
            return None
        with _plain_errors():
            if not path or not (job := self._makers.job(path)):
                return None
            must_run = job in self._forced or (job in self._stale and not self._makers.is_current(path))
        if may_run := must_run or bool(self._forced):
            self._need()
        return engine.Route(self._prefix + index_path(job), must_run, may_run)

    # Snakemake's hooks.

    def _need(self) -> None:
        self._needed = True
        if self._started and not self._begun:  # After a checkpoint of the user's.
            self._begin()

    def _begin(self) -> None:
        """Give each job its order, and move a report that this run outdates out of the way."""
        workspace, self._begun = self._workspace, True
        with _plain_errors():
            self._require_shared_files()  # Some executors declare that only after the Snakefile is read.
            forced = self._forced
            begin_run(self._request, self._plan, workspace)
            for name, tasks in self._orders.items():
                write_atomically(workspace.order(name), pickle.dumps((name in forced, tasks)))
            write_json(workspace.jobs, {name: asdict(job) for name, job in self._jobs.items()})

    def start(self) -> None:
        self._started = True
        if self._needed:
            self._begin()
        if self._asked.quiet and not self._asked.embedded:
            self._progress = Progress(self._workspace, list(self._jobs.values()))

    def _stop(self) -> None:
        if self._progress:
            self._progress.stop()
        engine.stop_scheduler_timers()

    def succeed(self) -> None:
        self._stop()
        if not self._begun:
            return
        self._workspace.end()
        reports = Reports(self._workspace)
        if reports.made_from(self._plan.report.file.key) and reports.whole():
            print(reports.headline(), flush=True)
        with _plain_errors():
            self._makers.require_published()

    def fail(self) -> None:
        self._stop()
        if not self._begun:
            return
        for message in self._workspace.failures():
            say(f"Error: {message}")
        if whereabouts := withdraw_outdated_report(self._request, self._workspace):
            say(whereabouts)
        try:
            self._makers.require_published()
        except VoxflowError as error:
            say(f"Error: {error}")
