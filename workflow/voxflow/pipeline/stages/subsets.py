"""Subsets: each speaker's frames by phonetic class."""

import functools
import json
from collections.abc import Iterator

import numpy as np

from voxflow.features.phonetics import label_frames
from voxflow.pipeline.plan.tasks import SubsetTask
from voxflow.pipeline.results.labels import clip_labels
from voxflow.pipeline.stages.job import Output

ROW = np.dtype([("class", "<i2"), ("phone", "<i2"), ("utterance", "<i4"), ("position", "<u4")])
"""One frame of a subset file. Rows go class by class, as the classes' datasets do."""


def build_subsets(tasks: list[SubsetTask]) -> Iterator[Output]:
    # A speaker's tasks follow each other, one for each front end, and share their labels.
    labels_of = functools.lru_cache(maxsize=1)(lambda sources: [*map(clip_labels, sources)])
    for task in tasks:
        phones = [phone for own in task.classes.values() for phone in own]
        numbers = {phone: k for k, phone in enumerate(phones)}
        # The extra last entry is what index -1, no label or an unknown phone, finds.
        class_of = np.array([k for k, own in enumerate(task.classes.values()) for _ in own] + [-1])
        frames, rows = [], []
        durations_s = np.zeros((len(task.features), len(task.classes) + 1))
        for k, (file, labels) in enumerate(zip(task.features, labels_of(tuple(task.labels)), strict=True)):
            with file.opened() as stored:
                frames.append(stored.array("features"))
                positions = stored.array("positions")
            phone_of = np.array([numbers.get(phone, -1) for phone in labels.phones] + [-1])
            np.add.at(durations_s[k], class_of[phone_of[:-1]], labels.ends_s - labels.starts_s)
            own = np.empty(len(positions), ROW)
            own["phone"] = phone_of[
                label_frames(positions / task.rate, starts_s=labels.starts_s, ends_s=labels.ends_s)
            ]
            own["class"], own["utterance"], own["position"] = class_of[own["phone"]], k, positions
            rows.append(own)
        features, index = np.concatenate(frames), np.concatenate(rows)
        members = [np.flatnonzero(index["class"] == k) for k in range(len(task.classes))]
        arrays = {name: features[own] for name, own in zip(task.classes, members, strict=True)}
        yield Output(
            task,
            arrays | {"frame index": index[np.concatenate(members)], "class seconds": durations_s[:, :-1]},
            {"speaker": task.part, "utterances": json.dumps([source.clip.name for source in task.labels])},
            {
                "classes": json.dumps(task.classes),
                "labels": "automatic" if task.labels[0].automatic else "files",
            },
        )
