"""The report: tables, figures, one page and a printed summary. docs/reports.md lists its files."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from voxflow.pipeline.plan.run import ReportTask


def build_report(task: "ReportTask", results: Path, *, workers: int) -> list[tuple[str, bytes]]:
    """Every file of the reports folder, by path."""
    # Imported here, so that `voxflow.report.analysis.names` stays light.
    from voxflow.report.assembly import report_files

    return list(report_files(task, results, workers=workers).items())
