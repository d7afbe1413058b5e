"""All that voxflow takes from Snakemake's internals. pyproject.toml bounds its version for their sake."""

import contextlib
import io
import logging
import threading
from typing import Any, NamedTuple

from voxflow.base.errors import VoxflowError

SCHEDULER = "snakemake.scheduling.job_scheduler"


class Invocation(NamedTuple):
    """How Snakemake was started."""

    main_process: bool
    """False in a cluster's worker, which reads the Snakefile again."""
    dry_run: bool
    as_module: bool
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
        as_module=not workflow.modifier.is_main_snakefile(),
        quiet=bool(workflow.output_settings.quiet),
        cluster=bool(workflow.resource_settings.nodes),  # Only executors that submit jobs take --jobs.
        shares_files=SharedFSUsage.INPUT_OUTPUT in workflow.storage_settings.shared_fs_usage,
        force_all=bool(dag and dag.forceall),
        forced=[*map(str, [*dag.forcerun, *(dag.targets if dag.forcetargets else ())])] if dag else [],
    )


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
