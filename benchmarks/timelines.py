"""Timelines of real meetings, and of meetings that are spliced from a manifest's test rows.

    python benchmarks/timelines.py MEETINGS MANIFEST [--recipe NAME]

MEETINGS has audio with RTTM files. A bank from one is tried on each other one that shares a speaker with it.
"""

import argparse
from itertools import permutations
from pathlib import Path

import numpy as np
from conditions import RATE
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate
from pyannote.metrics.identification import IdentificationErrorRate
from recognition import samples_of
from remembering import remember_features

from voxflow import Recognizer
from voxflow.base.arrays import Float32
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus import read_corpus
from voxflow.labels.marks import read_marks, solo_stretches

MEETINGS, MEMBERS, STRANGERS, LENGTH_S, COLLAR_S = 10, 3, 2, 90, 0.25


def real_meetings(folder: Path, recipe: str) -> None:
    solo = {path: solo_stretches(read_marks(path)) for path in sorted(folder.glob("*.rttm"))}
    seconds = np.zeros((2, 2))
    for first, second in (own for own in permutations(solo, 2) if solo[own[0]].keys() & solo[own[1]].keys()):
        recognizer = Recognizer(recipe)
        recognizer.enroll_marked(first.with_suffix(".flac"), first)
        turns = recognizer.timeline(second.with_suffix(".flac"))
        for speaker, stretches in solo[second].items():
            known = speaker in recognizer.speakers
            named = [own for own in turns if own.speaker and (own.speaker == speaker or not known)]
            shared = (
                min(end, own.end_s) - max(start, own.start_s) for start, end in stretches for own in named
            )
            seconds[int(known)] += (
                sum(max(own, 0) for own in shared),
                sum(end - start for start, end in stretches),
            )
    for whose, (named_s, all_s) in zip(("strangers'", "enrolled speakers'"), seconds, strict=True):
        print(f"Real meetings: {named_s / all_s:.1%} of the {whose} {all_s:.1f} s of solo time is named")


def spliced(speech: dict[str, Float32], rng: np.random.Generator) -> tuple[Float32, Annotation]:
    """Turns of 1 to 10 s follow each other without a pause."""
    parts, truth, time_s, last = [], Annotation(), 0.0, ""
    while time_s < LENGTH_S:
        last = str(rng.choice([own for own in speech if own != last]))
        length = round(rng.uniform(1, 10) * RATE)
        start = rng.integers(len(speech[last]) - length)
        parts.append(speech[last][start : start + length])
        truth[Segment(time_s, time_s := time_s + length / RATE)] = last
    return np.concatenate(parts), truth


def spliced_meetings(manifest: str, recipe: str) -> None:
    utterances, rng = read_corpus(CorpusSettings(path=manifest)).utterances, np.random.default_rng(0)
    names = [*dict.fromkeys(own.speaker for own in utterances)]

    def audio(name: str, role: str) -> list[Float32]:
        return [samples_of(own) for own in utterances if (own.speaker, own.fields["role"]) == (name, role)]

    apart, named = DiarizationErrorRate(collar=COLLAR_S), IdentificationErrorRate(collar=COLLAR_S)
    strangers_s = misnamed_s = 0.0
    for _ in range(MEETINGS):
        present, recognizer = (
            rng.choice(names, MEMBERS + STRANGERS, replace=False).tolist(),
            Recognizer(recipe),
        )
        for name in present[:MEMBERS]:
            recognizer.enroll(name, audio(name, "train"), rate=RATE)
        samples, truth = spliced({name: np.concatenate(audio(name, "test")) for name in present}, rng)
        found, whole = Annotation(), Timeline([Segment(0, len(samples) / RATE)])
        for turn in recognizer.timeline(samples, rate=RATE):
            found[Segment(turn.start_s, turn.end_s)] = turn.label
        apart(truth, found, uem=whole)
        strangers = truth.subset(present[MEMBERS:]).get_timeline()
        strangers_s += strangers.duration()
        misnamed_s += found.subset(present[:MEMBERS]).get_timeline().crop(strangers).duration()
        nameless = (
            {own: "unknown" for own in each.labels() if own not in present[:MEMBERS]}
            for each in (truth, found)
        )
        named(truth.rename_labels(next(nameless)), found.rename_labels(next(nameless)), uem=whole)
    print(f"Spliced meetings: diarization error {abs(apart):.1%}, identification error {abs(named):.1%}")
    print(f"Spliced meetings: {misnamed_s / strangers_s:.1%} of the strangers' {strangers_s:.0f} s is named")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("meetings", type=Path)
    parser.add_argument("manifest")
    parser.add_argument("--recipe", default="default")
    options = parser.parse_args()
    remember_features()
    real_meetings(options.meetings, options.recipe)
    spliced_meetings(options.manifest, options.recipe)


if __name__ == "__main__":
    main()
