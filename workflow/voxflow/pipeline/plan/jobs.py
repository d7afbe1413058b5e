"""Sharing tasks out among jobs. Which job waits for which is declared in `rules/`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from voxflow.base.machine import usable_cpus
from voxflow.pipeline.plan.keys import digest
from voxflow.pipeline.plan.tasks import Task

LOCAL_SHARD_S = 1.0
"""A local job does at least this much work, about what starting it costs."""
CLUSTER_SHARD_S = 600.0
"""A cluster job does about this much, to be worth its time in the queue."""
MOST_TASKS = 50_000
"""For each job, which bounds the memory of its order."""
_BASE_MEMORY_MB = 500

_BY_SPEAKER = ("label_phones", "extract_features", "build_subsets", "profile_classes", "train_models")


@dataclass(slots=True)
class Job:
    name: str
    """`stage/shard-hash`"""
    files: int
    memory_mb: int
    minutes: int

    @property
    def stage(self) -> str:
        return self.name.partition("/")[0]

    @property
    def shard(self) -> str:
        return self.name.partition("/")[2].partition("-")[0]


def _deal(tasks: list[Task], *, shards: int | None, cluster: bool) -> dict[str, int]:
    """Each part's shard: runs of parts of about equal cost."""
    costs: dict[str, float] = {}
    for task in tasks:
        costs[task.part] = costs.get(task.part, 0) + task.cost_s
    total = sum(costs.values())
    if shards is None:
        local = min(usable_cpus(), int(total / LOCAL_SHARD_S))
        shards = max(
            1, round(total / CLUSTER_SHARD_S) if cluster else local, math.ceil(len(tasks) / MOST_TASKS)
        )
    dealt, done = {}, 0.0
    for part in sorted(costs):
        dealt[part] = int((done + costs[part] / 2) / total * min(shards, len(costs)))
        done += costs[part]
    return dealt


def make_jobs(
    tasks: Mapping[str, Mapping[str, Task]], *, shards: int | None, cluster: bool
) -> list[tuple[Job, list[Task]]]:
    """Jobs in the order of their stages. Per-speaker stages share their shards, so each waits for one job."""
    per_speaker = [task for stage in _BY_SPEAKER for task in tasks[stage].values()]
    speakers = _deal(per_speaker, shards=shards, cluster=cluster)
    jobs = []
    for stage, planned in tasks.items():
        paired = stage in _BY_SPEAKER
        dealt = speakers if paired else _deal(list(planned.values()), shards=shards, cluster=cluster)
        by_shard: dict[int, list[Task]] = {}
        for task in planned.values():
            by_shard.setdefault(dealt[task.part], []).append(task)
        for shard, own in sorted(by_shard.items()):
            own.sort(key=lambda task: (task.part, task.file.path))
            key = digest("".join(task.file.path + task.file.key for task in own))
            memory_mb = _BASE_MEMORY_MB + len(own) / 200 + 2 * max(task.memory_mb for task in own)
            minutes = 5 + 4 * sum(task.cost_s for task in own) / 60  # Room for slow nodes and file systems.
            jobs.append((Job(f"{stage}/{shard}-{key[:16]}", len(own), round(memory_mb), round(minutes)), own))
    return jobs
