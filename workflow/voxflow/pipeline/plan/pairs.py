"""Planning the scores of listed pairs, in blocks of test recordings."""

import math

import numpy as np
import xxhash

from voxflow.base.store import File
from voxflow.evaluation.pairs import Pairs
from voxflow.pipeline.plan.files import FilePlanner
from voxflow.pipeline.plan.keys import digest
from voxflow.pipeline.plan.systems import SCORE_BLOCKS, SystemPlanner, embedding_s
from voxflow.pipeline.plan.tasks import PairTask
from voxflow.system.enrolment import Enrolment
from voxflow.system.pairs import MODELS_MB

_LEAST_TESTS = 16
"""In a block."""


def score_pairs(
    files: FilePlanner, planner: SystemPlanner, enrolment: Enrolment[File], pairs: Pairs
) -> list[File]:
    views, environments = planner.test_views(), enrolment.environments
    own = planner.folder("scores", [*map(files.view_key, views)], "pairs")
    shared = digest([file.key for steps in environments for file in steps.shared()])
    by_side = zip(*(steps.models for steps in environments), strict=True)
    keys = ("".join(file.key for streams in models for file in streams) for models in by_side)
    model_keys = np.array([xxhash.xxh3_64_intdigest(key.encode()) for key in keys], np.uint64)
    tests, sides, _ = pairs.distinct
    sides_by_test = np.split(sides, np.flatnonzero(np.diff(tests)) + 1)
    planned, blocks = [], min(SCORE_BLOCKS, math.ceil(len(pairs.tests) / _LEAST_TESTS))
    for k in range(blocks):
        block = slice(k * len(pairs.tests) // blocks, (k + 1) * len(pairs.tests) // blocks)
        tested, tried = [planner.tested([clip], views) for clip in pairs.tests[block]], sides_by_test[block]
        heard = [[speech.key for speech in each.speech.values()] for each in tested]
        against = [xxhash.xxh3_64_hexdigest(model_keys[rows].tobytes()) for rows in tried]
        file = files.file(own, f"pairs-{k:02}", shared, heard, against)
        seconds, count = sum(clip.duration_s for clip in pairs.tests[block]), sum(map(len, tried))
        cost_s, _ = planner.scoring_cost(seconds, count / len(tried) + len(environments[0].rivals))
        cost_s += 0.001 * len(tried) + 2e-6 * count + sum(embedding_s(view, seconds) for view in views)
        memory_mb = min(MODELS_MB, planner.scoring_cost(0, len(pairs.sides))[1])
        task = PairTask(file, file.path, cost_s, memory_mb, enrolment, tested, tried)
        planned.append(files.add("score_trials", task))
    return planned
