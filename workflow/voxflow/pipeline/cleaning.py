"""The stored files that no study uses any more."""

from pathlib import Path

from voxflow.base import store
from voxflow.base.atomic import PARTIAL_SUFFIX
from voxflow.base.records import read_json
from voxflow.config.document import shipped_names
from voxflow.pipeline.plan.run import make_plan
from voxflow.pipeline.request import DEMO_NAMES, Request
from voxflow.pipeline.results.index import STAGES, index_holds
from voxflow.pipeline.results.published import OUTDATED, Reports

_STORES = (
    "labels",
    "features",
    "degraded",
    "subsets",
    "profiles",
    "backgrounds",
    "models",
    "cohorts",
    "scores",
)


def _written_there(path: Path, results: Path) -> bool:
    """A stored file names its own place, which a user's file, or a user's copy of it, does not."""
    try:
        with store.opened(path) as stored:
            return not path.is_symlink() and stored.text("path") == path.relative_to(results).as_posix()
    except store.DamagedFileError:
        return False


def _grid_of(labels: Path) -> list[Path]:
    """The TextGrid is written just before its labels. A later one holds somebody's corrections."""
    grid = labels.with_suffix(".TextGrid")
    return [grid] if grid.is_file() and grid.stat().st_mtime_ns <= labels.stat().st_mtime_ns else []


def unused_files(request: Request) -> list[Path]:
    """What voxflow wrote that neither the config's studies nor those in the current reports use."""
    workspace, config = request.workspace(), request.config()
    results, reports = workspace.results, Reports(workspace)
    reported = [name for name in [*config.studies, *shipped_names("preset")] if reports.has_study(name)]
    plan = make_plan(request.over({"run": list(dict.fromkeys([*config.run, *reported]))}).config(), workspace)
    planned = (task for tasks in plan.tasks.values() for task in tasks.values())
    wanted = {path for task in planned for path in (task.file.path, *task.exports)}
    stored = [
        path
        for kind in _STORES
        for path in sorted((results / kind).rglob("*.h5"))
        if path.relative_to(results).as_posix() not in wanted and _written_there(path, results)
    ]
    unused = stored + [grid for path in stored for grid in _grid_of(path)]
    unused += results.rglob(f"*{PARTIAL_SUFFIX}")
    unused += [path for name in reports.files if (path := results / OUTDATED / name).is_file()]
    for demo in set(DEMO_NAMES) - {config.corpus.path}:
        made = (
            results / "corpora" / demo / name
            for name in read_json(workspace.work / f"{demo}.json").get("files", ())
        )
        unused += [path for path in made if path.is_file()]
    for index in sorted(results.glob("index/*/*-*.json")):
        stage = index.parent.name
        if (stage in plan.tasks and not index_holds(results, f"{stage}/{index.stem}")) or (
            stage in STAGES[:-1] and read_json(index).keys() - wanted
        ):
            unused.append(index)
    return unused
