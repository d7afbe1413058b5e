"""All that voxflow takes from Snakemake's internals. pyproject.toml bounds its version for their sake."""

import contextlib
import functools
import io
import logging
import os
import threading
from collections.abc import Callable, Collection
from typing import Any, NamedTuple, Protocol

from voxflow.base.errors import VoxflowError
from voxflow.pipeline.template import Call

SCHEDULER = "snakemake.scheduling.job_scheduler"


class Invocation(NamedTuple):
    """How Snakemake was started."""

    main_process: bool
    """False in a cluster's worker, which reads the Snakefile again."""
    dry_run: bool
    embedded: bool
    """Whether another Snakefile includes this one, or loads it as a module."""
    quiet: bool
    cluster: bool
    shares_files: bool
    force_all: bool
    forced: list[str]
    """Rules and files."""


def invocation(workflow: Any) -> Invocation:
    """From the `workflow` of a Snakefile."""
    from snakemake_interface_executor_plugins.settings import SharedFSUsage

    dag = workflow.dag_settings
    return Invocation(
        main_process=workflow.is_main_process,
        dry_run=workflow.output_settings.dryrun,
        embedded=len(workflow.included_stack) > 1,
        quiet=bool(workflow.output_settings.quiet),
        cluster=bool(workflow.resource_settings.nodes),  # Only executors that submit jobs take --jobs.
        shares_files=SharedFSUsage.INPUT_OUTPUT in workflow.storage_settings.shared_fs_usage,
        force_all=bool(dag and dag.forceall),
        forced=[*map(str, [*dag.forcerun, *(dag.targets if dag.forcetargets else ())])] if dag else [],
    )


class Route(NamedTuple):
    """From a file to the job that makes it without declaring it."""

    output: str
    """What that job does declare."""
    must_run: bool
    may_run: bool
    """Whether the job can rewrite the file in this run."""


class Guest(Protocol):
    """What a Snakefile adds to the workflow, whoever's that is."""

    def route(self, file: str) -> Route | None: ...

    def holds(self, pattern: str) -> bool:
        """Whether a rule's output is spelt as lying among the guest's files."""

    def start(self) -> None: ...

    def succeed(self) -> None: ...

    def fail(self) -> None: ...


def _route_files(workflow: Any, guest: Guest) -> None:
    dag, find_jobs = workflow.dag, workflow.dag.file2jobs
    only_describes = workflow.execution_settings is None  # As --dag and --summary do.

    def is_spoken_for(file: str) -> bool:
        """By a rule of the user's. One that matches any folder, as `{name}.csv` does, means other files."""
        rules = dag.output_index.match_producers(file)
        return any(guest.holds(own) and own.match(file) for rule in rules for own in rule.products())

    async def file2jobs(file: str, wildcards_dict: Any = None) -> Any:
        route = guest.route(str(file))
        # A job that finds nothing to do would still rerun every rule that waits for it.
        if route and (route.may_run or only_describes or file in dag.targetfiles) and not is_spoken_for(file):
            if route.must_run:
                dag.forcefiles.add(route.output)  # Snakemake makes no missing file between two that exist.
            return await find_jobs(route.output)
        return await find_jobs(file, wildcards_dict=wildcards_dict)

    dag.file2jobs = file2jobs


def _add_hook(workflow: Any, name: str, ours: Callable[[], None]) -> None:
    theirs = getattr(workflow, name)

    def both(log: Any) -> None:
        ours()
        theirs(log)

    setattr(workflow, name, both)


def _before_the_graph(workflow: Any, before: Callable[[], object], after: Callable[[], object]) -> None:
    """Calls for when all Snakefiles have been read, round the making of the still empty graph of jobs."""
    prepare = workflow._prepare_dag

    def prepared(*arguments: Any, **options: Any) -> None:
        before()
        prepare(*arguments, **options)
        after()

    workflow._prepare_dag = prepared


def host(workflow: Any, guest: Guest) -> None:
    """`onstart:` and the like would not do: a module's are dropped, and an including file's replace them."""

    def add_hooks() -> None:
        _add_hook(workflow, "_onstart", guest.start)
        _add_hook(workflow, "_onsuccess", guest.succeed)
        _add_hook(workflow, "_onerror", guest.fail)

    _before_the_graph(workflow, add_hooks, lambda: _route_files(workflow, guest))


def run_scripts_by(workflow: Any, rules: Collection[str], run: Callable[[Call], bool]) -> None:
    """Have `run` carry out these rules' scripts, where Snakemake would start an interpreter for each job."""
    from snakemake.exceptions import WorkflowError

    def run_job(script: str, inputs: Any, outputs: Any, _: Any, __: Any, threads: int, *rest: Any) -> None:
        _, logs, *_ = rest
        if not run(Call(script, [*inputs], [*outputs], [*logs], threads)):
            raise WorkflowError(f"The script {os.path.normpath(script)} failed or was stopped.")

    def take_over() -> None:
        for rule in map(workflow.get_rule, rules):
            rule.run_func = functools.partial(run_job, os.path.join(str(rule.basedir), rule.script))

    _before_the_graph(workflow, take_over, lambda: None)


def has_rule(workflow: Any, name: str) -> bool:
    """Whether a rule of this Snakefile would clash with one of the file that includes it."""
    return workflow.modifier.is_main_snakefile() and workflow.is_rule(name)


def give_way(workflow: Any, name: str) -> None:
    """Keep a rule only if the including file defines none of its name."""
    if workflow.modifier.is_main_snakefile() and len(workflow.included_stack) > 1:
        rule = workflow._rules.pop(name)
        _before_the_graph(workflow, lambda: workflow._rules.setdefault(name, rule), lambda: None)


def host_has_read(workflow: Any, path: str) -> bool:
    """Whether this Snakefile is a module, and the workflow that loads it has the file as its own config."""
    read = map(os.path.abspath, workflow.configfiles)
    return not workflow.modifier.is_main_snakefile() and os.path.abspath(path) in read


def moves_paths(workflow: Any, path: str) -> bool:
    """As a module's `prefix` does."""
    return workflow.modifier.path_modifier.replace_prefix(path) != path


def stop_scheduler_timers() -> None:
    """The scheduler's last timer would hold up the exit for a second. Other timers are left alone."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer) and getattr(thread.function, "__module__", "") == SCHEDULER:
            thread.cancel()


def run_snakemake(arguments: list[str]) -> tuple[bool, list[str]]:
    """Whether it succeeded, and the errors that it logged, shown or not."""
    from snakemake.cli import args_to_api, parse_args
    from snakemake.logging import logger

    errors: list[str] = []

    def note(record: logging.LogRecord) -> bool:
        errors.extend([record.getMessage()] if record.levelno >= logging.ERROR else [])
        return True

    logger.addFilter(note)
    chatter = io.StringIO()
    try:
        with contextlib.redirect_stderr(chatter):  # It announces the default profile.
            parser, parsed = parse_args(arguments)
        return args_to_api(parsed, parser), errors
    except SystemExit as stop:
        if stop.code == 2:
            raise VoxflowError(
                f"Snakemake says: {chatter.getvalue().rpartition('error: ')[2].strip()}"
            ) from None
        raise
    except Exception as error:
        raise VoxflowError(f"Snakemake did not start: {error}") from None
