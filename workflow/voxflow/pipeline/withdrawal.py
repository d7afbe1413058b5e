"""When a run starts or fails, a report that no longer fits moves out of the way, and any other stays."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from voxflow.base.errors import VoxflowError
from voxflow.base.records import read_json, write_json
from voxflow.config.run import Config
from voxflow.pipeline.plan.catalogues import make_catalogue
from voxflow.pipeline.plan.run import Plan, make_plan
from voxflow.pipeline.request import Request
from voxflow.pipeline.results.published import Reports
from voxflow.pipeline.results.workspace import OUTDATED, Workspace


def begin_run(request: Request, plan: Plan, workspace: Workspace) -> Reports:
    """Set aside what the run outdates, and note what it is asked for."""
    report, reports = plan.report, Reports(workspace)
    if not reports.made_from(report.file.key):
        reports.set_aside(studies=report.unchanged_studies(reports), config_in_use=request.config_file)
    workspace.begin()
    write_json(workspace.last_settings, report.config.model_dump(mode="json"))
    for study in report.studies:
        make_catalogue(plan.files, study).save(workspace)
    request.save(workspace.last_request)
    request.pinned().save(workspace.last_pinned_request)
    return reports


def _last_config(workspace: Workspace) -> Config:
    """The last run's config as its file has it now, or as it was if that file has become unusable."""
    with suppress(VoxflowError):
        if last := Request.last(workspace):
            return last.config()
    return Request.recall(read_json(workspace.last_pinned_request)).config()


def _current_studies(workspace: Workspace, reports: Reports) -> list[str] | None:
    """The studies whose folders still fit the inputs; None if the whole report does."""
    try:
        with workspace.looking() as looked_at:
            report = make_plan(_last_config(workspace), looked_at).report
    except VoxflowError:
        return []
    return None if reports.made_from(report.file.key) else report.unchanged_studies(reports)


def withdraw_outdated_report(request: Request, locked: Workspace | None = None) -> str:
    """Says where the report and its edited files went, if anywhere. `locked` is the folder of a live run."""
    try:
        workspace = locked or request.workspace()
        reports = Reports(workspace)
        if reports.in_place():
            workspace.lock()
            request.require_last_recipes()
            if (studies := _current_studies(workspace, reports)) is not None:
                reports.set_aside(studies=studies, config_in_use=request.config_file)
    except VoxflowError:  # The failure that led here is the one to tell.
        return ""
    moved = f"The last report is now in {workspace.results / OUTDATED}." if reports.outdated_files() else ""
    return "\n".join(filter(None, [moved, reports.edits_note()]))


@contextmanager
def withdrawing_on_failure(request: Request, locked: Workspace | None = None) -> Iterator[None]:
    try:
        yield
    except VoxflowError as error:
        raise VoxflowError(f"{error}\n{withdraw_outdated_report(request, locked)}".strip()) from None
