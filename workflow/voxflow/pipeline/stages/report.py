"""The reports."""

from collections import Counter
from dataclasses import replace
from typing import Any

from voxflow.corpus.inputs import LabelCounts
from voxflow.pipeline.plan.run import ReportTask
from voxflow.pipeline.results.labels import LabelSource, clip_labels
from voxflow.pipeline.results.published import Reports
from voxflow.pipeline.stages.job import running
from voxflow.report.assembly import report_files
from voxflow.report.display.signals import Example


def _label_counts(sources: list[LabelSource]) -> LabelCounts | None:
    counts = Counter[str]()
    for source in sources:
        if source.correction:
            counts["corrected"] += 1
        elif source.automatic:
            with source.automatic.opened() as stored:
                recognised = "fell_back" if source.transcribed else "untranscribed"
                counts["aligned" if stored.text("method") == "aligned" else recognised] += 1
    return LabelCounts(**counts) if counts else None


def build_report(task: ReportTask, *, workers: int) -> dict[str, bytes]:
    """Every file of the reports folder, by path."""
    example = Example(task.example.clip, clip_labels(task.example))
    inputs = replace(task.inputs, label_counts=_label_counts(task.automatic_labels))
    return report_files(task.config, inputs, task.studies, example, workers=workers)


def publish_report(task: ReportTask, reports: Reports, *, forced: bool, workers: int) -> None:
    if forced or not (reports.made_from(task.file.key) and reports.whole()):
        pages = build_report(task, workers=workers)
        reports.publish(pages, key=task.file.key, studies=task.study_keys, force=forced)


def write_report(snakemake: Any) -> None:
    with running(snakemake) as job:
        (task,), reports = job.tasks, Reports(job.workspace)
        publish_report(task, reports, forced=job.forced, workers=snakemake.threads)
        job.finish(
            dict.fromkeys([task.file.path, *(f"reports/{name}" for name in reports.files)], task.file.key)
        )
