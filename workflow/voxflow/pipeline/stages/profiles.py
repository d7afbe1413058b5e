"""Class profiles: each speaker's class durations, variances and spread over VQ clusters."""

import json
from collections.abc import Iterator

import numpy as np

from voxflow.features.phonetics import class_variance, speech_classes
from voxflow.models.lbg import cluster_counts
from voxflow.pipeline.plan.tasks import ProfileTask
from voxflow.pipeline.results.frames import Subset
from voxflow.pipeline.stages.job import Output


def profile_classes(tasks: list[ProfileTask]) -> Iterator[Output]:
    for task in tasks:
        subset = Subset(task.subset)
        by_class = {name: subset.frames(name) for name in subset.classes}
        speech = {name: by_class[name] for name in speech_classes(list(by_class))}
        clusters = {
            f"clusters_{size}": cluster_counts([*speech.values()], size=size) for size in task.clusters
        }
        variances = np.array([class_variance(frames) for frames in by_class.values()])
        yield Output(
            task,
            {"seconds": subset.seconds, "variances": variances, **clusters},
            {"speaker": task.part, "utterances": json.dumps(subset.utterances)},
            {"classes": json.dumps(list(by_class)), "cluster_classes": json.dumps(list(speech))},
        )
