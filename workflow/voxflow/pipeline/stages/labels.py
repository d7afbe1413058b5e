"""Automatic phone labels, with a TextGrid beside each stored file."""

from collections.abc import Iterator
from pathlib import Path

from voxflow.align import RATE, Aligner
from voxflow.pipeline.plan.tasks import LabelTask
from voxflow.pipeline.results.grids import write_grid
from voxflow.pipeline.stages.job import Output


def label_phones(tasks: list[LabelTask]) -> Iterator[Output]:
    if not tasks:
        return
    aligner = Aligner()
    for task in tasks:
        clip = task.clip
        labels, method = aligner.label(clip.samples(RATE), task.transcript)
        write_grid(Path(task.file.results, task.exports[0]), labels, duration_s=clip.duration_s)
        yield Output(
            task,
            {"starts_s": labels.starts_s, "ends_s": labels.ends_s},
            {
                "speaker": clip.speaker,
                "utterance": clip.name,
                "audio": clip.digest,
                "phones": " ".join(labels.phones),
                "method": method,
            },
            {"origin": "automatic"},
        )
