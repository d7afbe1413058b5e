"""What a run would compute, and why."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from voxflow.base import store
from voxflow.base.records import read_json
from voxflow.pipeline.plan.run import Plan, make_plan
from voxflow.pipeline.plan.tasks import Task
from voxflow.pipeline.request import Request
from voxflow.pipeline.results.published import Reports
from voxflow.pipeline.results.workspace import OUTDATED, Workspace

_CHANGED = {
    "label_phones": "its audio or transcript changed",
    "extract_features": "its audio changed",
    "build_subsets": "the speaker's audio or labels changed",
    "profile_classes": "the speaker's audio or labels changed",
    "train_backgrounds": "the training audio changed",
    "train_models": "the training audio, its labels or the background changed",
    "fit_cohorts": "the models changed",
    "score_trials": "the models or the test audio changed",
}


def _reason(stage: str, task: Task, workspace: Workspace) -> str | None:
    results, file = workspace.results, task.file
    if stage == "write_report":
        reports = Reports(workspace)
        if reports.made_from(file.key):
            if reports.whole():
                return None
            if (results / OUTDATED / "index.html").is_file():
                return "the last run did not finish"
            return "a file of the report is missing or was edited"
        return "the results or the report's settings changed" if reports.files else "not made yet"
    key = store.stored_key(file.location)
    if key == file.key:
        return None if all((results / path).exists() for path in task.exports) else "its export was deleted"
    if key is not None:
        return _CHANGED[stage]
    if (results / file.path).exists():
        return "damaged, or not written by voxflow"
    if results.joinpath(*file.path.split("/")[:2]).exists():
        return "new or deleted"
    return "not made yet for this corpus, these settings and this code"


def _leaves(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        value = dict(enumerate(value, 1))
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, f"{path}.{key}" if path else key)
    else:
        yield path, json.dumps(value, ensure_ascii=False)


def _sweep_sizes(settings: dict[str, str]) -> Counter[str]:
    """By the place of each study's `systems`, of which every one has a `recipe`."""
    return Counter(name.rsplit(".", 2)[0] for name in settings if name.endswith(".recipe"))


def _changed_settings(plan: Plan, workspace: Workspace) -> list[str]:
    before = dict(_leaves(read_json(workspace.last_settings)))
    now = dict(_leaves(plan.report.config.model_dump(mode="json")))
    counts = [_sweep_sizes(own) for own in (before, now)]
    # Where a sweep has grown or shrunk, the k-th system is no longer the one that it was.
    resized = {own: (counts[0][own], n) for own, n in counts[1].items() if counts[0][own] not in (0, n)}
    changed = (name for name in now if before.get(name, now[name]) != now[name])
    return [
        *(f"{name}: {old} systems -> {new} systems" for name, (old, new) in resized.items()),
        *(
            f"{name}: {before[name]} -> {now[name]}"
            for name in changed
            if not name.startswith(tuple(resized))
        ),
    ]


def status(request: Request) -> str:
    """For each stage, how many files a run would compute and why."""
    config, workspace = request.runnable_config(), request.workspace()
    with workspace.looking() as looked_at:
        plan = make_plan(config, looked_at)
    lines, busy = [plan.describe(), ""], False
    for stage, tasks in plan.tasks.items():
        reasons = {task.file.path: _reason(stage, task, workspace) for task in tasks.values()}
        counts = Counter(filter(None, reasons.values()))
        busy |= bool(counts)
        if tasks:
            lines.append(
                f"{stage}: "
                + (f"{counts.total():,} of {len(tasks):,} to compute" if counts else "up to date")
            )
        for reason, count in counts.items():
            example = next(path for path, own in reasons.items() if own == reason)
            lines.append(
                f"  {count:,}: {reason}" + ("" if stage == "write_report" else f", such as {example}")
            )
    if not busy:
        return "\n".join([*lines, "Nothing would be recomputed."])
    if changed := _changed_settings(plan, workspace):
        more = [f"and {len(changed) - 10} more"] if len(changed) > 10 else []
        lines += ["Settings changed since the last run:", *(f"  {line}" for line in changed[:10] + more)]
    return "\n".join(lines)
