"""The stored files that no study uses any more."""

import os
from collections.abc import Iterator
from pathlib import Path

from voxflow.base.records import read_json
from voxflow.corpus.inputs import Inputs
from voxflow.pipeline.plan.demos import demo_files
from voxflow.pipeline.plan.run import make_plan
from voxflow.pipeline.plan.study_keys import reported_studies
from voxflow.pipeline.request import DEMO_NAMES, Request
from voxflow.pipeline.results.grids import correction_checksum
from voxflow.pipeline.results.index import JOB_GLOB, STAGES, index_holds
from voxflow.pipeline.results.published import Reports
from voxflow.pipeline.results.stored import written_there
from voxflow.pipeline.results.workspace import STORES


def _stored_files(results: Path, wanted: set[str]) -> Iterator[Path]:
    """A corrected TextGrid stays, and so do the labels beside it, which say what audio it is for."""
    for path in (path for kind in STORES for path in sorted((results / kind).rglob("*.h5"))):
        name, grid = path.relative_to(results).as_posix(), path.with_suffix(".TextGrid")
        if name in wanted or path.is_symlink() or not written_there(str(results), name):
            continue
        if not name.startswith("labels/") or not grid.is_file():
            yield path
        elif not correction_checksum(grid):
            yield from (grid, path)


def _indexes(results: Path, wanted: set[str]) -> Iterator[Path]:
    for stage in STAGES:
        for index in sorted(results.glob(f"index/{stage}/{JOB_GLOB}.json")):
            names_unused = stage != "write_report" and read_json(index).keys() - wanted
            if names_unused or not index_holds(results, f"{stage}/{index.stem}"):
                yield index


def _input_folders(inputs: Inputs, results: Path) -> set[Path]:
    """A config, a table or a link may lead to files that voxflow wrote: automatic labels, or a demo."""
    files = {path for own in inputs.corpus.utterances for path in (own.path, own.label_path) if path}
    named = {os.path.dirname(os.path.realpath(path) if os.path.islink(path) else path) for path in files}
    folders = {
        Path(own).resolve() for own in (inputs.settings.path, inputs.settings.label_root, *named) if own
    }
    inside = results.resolve()
    return {results / own.relative_to(inside) for own in folders if inside in own.parents}


def unused_files(request: Request) -> list[Path]:
    """What voxflow wrote that neither the config's studies nor those in the current reports use."""
    request.require_last_recipes()
    workspace, config = request.workspace(), request.config()
    results, reports = workspace.results, Reports(workspace)
    studies = list(dict.fromkeys([*config.run, *reported_studies(config, reports)]))
    with workspace.looking() as looked_at:
        plan = make_plan(request.over({"run": studies}).config(), looked_at)
    planned = (task for tasks in plan.tasks.values() for task in tasks.values())
    wanted = {path for task in planned for path in (task.file.path, *task.exports)}
    demos = (name for name in DEMO_NAMES if name != config.corpus.path)
    unused = [
        *_stored_files(results, wanted),
        *workspace.partial_files(),
        *reports.outdated_files(),
        *(path for name in demos for path in demo_files(name, workspace)),
        *_indexes(results, wanted),
    ]
    inputs = _input_folders(plan.report.inputs, results)
    return [path for path in unused if inputs.isdisjoint(path.parents)]
