"""The reports."""

from voxflow.pipeline.plan.run import ReportTask
from voxflow.pipeline.results.published import Reports
from voxflow.pipeline.stages.job import running
from voxflow.report import build_report


def write_report(*, index: str, log: str, threads: int) -> None:
    with running(index, log) as job:
        task: ReportTask = job.tasks[0]
        reports, key = Reports(job.workspace), task.file.key
        if job.forced or not (reports.made_from(key) and reports.whole()):
            pages = build_report(task, job.workspace.results, workers=threads)
            studies = [study.name for study in task.studies]
            reports.publish(pages, key=key, content=task.content, studies=studies, force=job.forced)
        job.finish({task.file.path: key} | {f"reports/{name}": key for name in reports.files})
