"""Which job makes a file that somebody else's rule asks for.

Such a file is no rule's declared output, which Snakemake would delete before a job and after a failure.
"""

import functools
import os
from collections.abc import Mapping

from voxflow.base import store
from voxflow.base.errors import VoxflowError
from voxflow.base.naming import file_name
from voxflow.pipeline.plan.run import ReportTask
from voxflow.pipeline.plan.tasks import Task
from voxflow.pipeline.results.catalogue import require_name
from voxflow.pipeline.results.published import Reports, may_be_published
from voxflow.pipeline.results.workspace import Workspace


class Makers:
    """Paths start in the results folder."""

    def __init__(self, workspace: Workspace, orders: Mapping[str, list[Task]], report: ReportTask) -> None:
        self._workspace, self._orders, self._report = workspace, orders, report
        self._reports = Reports(workspace)
        self._awaited: set[str] = set()

    @functools.cached_property
    def _stored(self) -> dict[str, tuple[str, store.File]]:
        tasks = ((job, task) for job, own in self._orders.items() for task in own)
        return {path: (job, task.file) for job, task in tasks for path in (task.file.path, *task.exports)}

    @functools.cached_property
    def report_is_current(self) -> bool:
        return self._reports.made_from(self._report.file.key) and self._reports.whole()

    def _is_published(self, name: str) -> bool:
        """Which tables a study has shows only when they are written, so until then any name may be one."""
        there = os.path.lexists(self._workspace.reports / name)
        if name not in self._reports.files and (there or self.report_is_current):
            return False
        config, folder = self._report.config, name.rpartition("/")[0]
        if not folder or folder in map(file_name, config.run):
            return may_be_published(name)
        if folder in map(file_name, self._report.study_keys):  # An earlier study, which is still current.
            return name in self._reports.files
        if name in self._reports.files:
            raise VoxflowError(
                f"{self._workspace.reports / name} is out of date, and its study is not in this run. "
                "Add the study to `run` in the config."
            )
        return False

    def job(self, path: str) -> str | None:
        top, _, name = path.partition("/")
        if top == "reports" and self._is_published(name):
            self._awaited.add(name)
            path = self._report.file.path
        return self._stored[path][0] if path in self._stored else None

    def is_current(self, path: str) -> bool:
        """Of a file that has a job: whether that would leave it as it is."""
        if path not in self._stored:
            return self.report_is_current
        file = self._stored[path][1]
        return store.stored_key(file.location) == file.key and (self._workspace.results / path).exists()

    def require_published(self) -> None:
        """Once the report is written, name a file that was asked of it and is not among its files."""
        reports = Reports(self._workspace)
        for name in sorted(self._awaited) if reports.made_from(self._report.file.key) else ():
            if not (self._workspace.reports / name).exists():
                alike = (own for own in reports.files if own.endswith(os.path.splitext(name)[1]))
                require_name(name, alike, "file of the report named")
