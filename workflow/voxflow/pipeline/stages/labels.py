"""Automatic phone labels, with a TextGrid beside each stored file."""

from collections.abc import Iterator
from pathlib import Path

from voxflow.align import RATE, Aligner
from voxflow.base.atomic import write_atomically
from voxflow.labels import textgrid_text
from voxflow.labels.textgrid import AUTOMATIC_TIER
from voxflow.pipeline.plan.tasks import LabelTask
from voxflow.pipeline.stages.job import Output


def label_phones(tasks: list[LabelTask]) -> Iterator[Output]:
    if not tasks:
        return
    aligner = Aligner()
    for task in tasks:
        clip = task.clip
        labels, method = aligner.label(clip.samples(RATE), task.transcript)
        grid = textgrid_text(labels, duration_s=clip.duration_s, tier=AUTOMATIC_TIER)
        write_atomically(Path(task.file.results, task.exports[0]), grid.encode())
        yield Output(
            task,
            {"starts_s": labels.starts_s, "ends_s": labels.ends_s},
            {
                "speaker": clip.speaker,
                "utterance": clip.name,
                "phones": " ".join(labels.phones),
                "method": method,
            },
            {"origin": "automatic"},
        )
