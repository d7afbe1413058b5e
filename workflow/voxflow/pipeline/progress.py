"""A progress bar for each stage, from what jobs leave in the results folder."""

import threading
from collections.abc import Sequence

from voxflow.pipeline.plan.jobs import Job
from voxflow.pipeline.results.index import index_path
from voxflow.pipeline.results.workspace import Workspace


class Progress:
    """Draws in a thread of its own until `stop`."""

    def __init__(self, workspace: Workspace, jobs: Sequence[Job]) -> None:
        self._workspace, self._jobs = workspace, jobs
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._draw, daemon=True)
        self._thread.start()

    def _done(self, job: Job) -> int:
        if (self._workspace.results / index_path(job.name)).exists():
            return job.files
        told = self._workspace.progress(job.name)
        return int(told.read_bytes()) if told.exists() else 0

    def _draw(self) -> None:
        from rich import console, progress

        stages: dict[str, list[Job]] = {}
        for job in self._jobs:
            stages.setdefault(job.stage, []).append(job)
        columns = "{task.description}", progress.BarColumn(), progress.MofNCompleteColumn()
        with progress.Progress(*columns, console=console.Console(stderr=True), auto_refresh=False) as bars:
            rows = {
                stage: bars.add_task(stage.replace("_", " "), total=sum(job.files for job in jobs))
                for stage, jobs in stages.items()
            }
            last = False
            while not last:
                last = self._stopped.wait(0.25)
                for stage, jobs in stages.items():
                    bars.update(rows[stage], completed=sum(map(self._done, jobs)))
                bars.refresh()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()
