"""Class profiles: each speaker's class durations, variances and spread over VQ clusters."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from voxflow.config.model import Model
from voxflow.features.phonetics import class_variance, cluster_counts, speech_classes
from voxflow.pipeline.plan.tasks import ProfileTask
from voxflow.pipeline.stages.frames import Subset
from voxflow.pipeline.stages.job import Output


def profile_classes(tasks: list[ProfileTask], results: Path) -> Iterator[Output]:
    for task in tasks:
        subset = Subset(results / task.subset.path)
        by_class = {name: subset.frames[subset.members(name)] for name in subset.classes}
        speech = {name: by_class[name] for name in speech_classes(list(by_class))}
        clusters = {
            f"clusters_{size}": cluster_counts(speech, size=size, tolerance=Model().lbg_tolerance)
            for size in task.clusters
        }
        variances = np.array([class_variance(frames) for frames in by_class.values()])
        yield Output(
            task,
            {"seconds": subset.seconds, "variances": variances, **clusters},
            {"speaker": task.part, "utterances": json.dumps(subset.utterances)},
            {"classes": json.dumps(list(by_class)), "cluster_classes": json.dumps(list(speech))},
        )
