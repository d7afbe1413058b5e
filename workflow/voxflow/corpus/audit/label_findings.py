"""Whether phone labels fit their recordings."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from voxflow.audio import AudioFacts
from voxflow.base.errors import Problem
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus.audit.examine import LabelFacts
from voxflow.corpus.utterance import Utterance

COMMON_RATES = (1000, 8000, 11025, 16000, 22050, 32000, 44100, 48000, 96000)
"""1000 is for labels that were written in milliseconds."""
RATE_TOLERANCE = 0.1
MISFIT_RATIO = 1.25
OVERRUN_S = 0.05
ENOUGH_COVERAGE = 0.8

Id = tuple[str, str]


class Labelled(NamedTuple):
    id: Id
    path: str
    rate: int
    duration_s: float
    labels: LabelFacts


def find(
    utterances: list[Utterance],
    facts: dict[Id, AudioFacts],
    found: dict[Id, LabelFacts],
    settings: CorpusSettings,
    *,
    root: str,
) -> tuple[dict[Id, str], list[Problem], list[Problem]]:
    """The digests of the usable labels, the label files that cannot be used, and the other findings."""
    labelled = [
        Labelled(key, u.label_path, facts[key].rate, facts[key].duration_s, found[key])
        for u in utterances
        if u.label_path and (key := u.id) in found
    ]
    wrong_rate = dict(_wrong_rates(labelled, label_rate=settings.label_rate))
    digests, misfits, findings = {}, [], list(wrong_rate.values())
    fitting = []
    for item in labelled:
        if item.id in wrong_rate:
            continue
        overrun_s = item.labels.end_s - item.duration_s
        if overrun_s > OVERRUN_S and item.labels.end_s > MISFIT_RATIO * item.duration_s:
            remedy = "Check the labels' unit, that they are this audio's own, and that it is complete."
            misfits.append(Problem("error", "label length", item.path, _ends(item), remedy))
            continue
        if overrun_s > OVERRUN_S:
            remedy = "The excess is ignored; check that the audio is complete."
            findings.append(Problem("warning", "label overrun", item.path, _ends(item), remedy))
        elif item.labels.covered_s < ENOUGH_COVERAGE * item.duration_s:
            message = f"The labels cover {item.labels.covered_s:.1f} s of {item.duration_s:.1f} s of audio."
            findings.append(
                Problem("warning", "partial labels", item.path, message, "Phone studies skip the rest.")
            )
        if item.labels.covered_s:
            digests[item.id] = item.labels.digest
        fitting.append(item)
    findings += [*_missing(utterances, root=root), *_unknown_phones(fitting), *_repairs(fitting)]
    return digests, misfits, findings


def _ends(item: Labelled) -> str:
    return f"The labels end at {item.labels.end_s:.2f} s but the audio lasts {item.duration_s:.2f} s."


def _wrong_rates(labelled: list[Labelled], *, label_rate: int | None) -> Iterator[tuple[Id, Problem]]:
    """A wrong rate stretches all labels of audio at one rate alike; a cut file stands alone."""
    by_rate = defaultdict(list)
    for item in labelled:
        if item.labels.end_s and item.path.lower().endswith(".phn"):
            by_rate[item.rate].append(item)
    for rate, items in by_rate.items():
        assumed = label_rate or rate
        implied = [assumed * item.labels.end_s / item.duration_s for item in items]
        typical = median(implied)
        likely = min(COMMON_RATES, key=lambda common: abs(math.log(common / typical)))
        agreeing = [
            item for item, own in zip(items, implied, strict=True) if abs(own / likely - 1) < RATE_TOLERANCE
        ]
        if max(likely / assumed, assumed / likely) > MISFIT_RATIO and 2 * len(agreeing) > len(items):
            remedy = f"The labels seem to count samples at {likely} Hz. Set corpus.label_rate: {likely}."
            for item in agreeing:
                yield item.id, Problem("error", "label rate", item.path, _ends(item), remedy)


def _missing(utterances: list[Utterance], *, root: str) -> Iterator[Problem]:
    unlabelled = [u.path for u in utterances if not u.label_path]
    if unlabelled and len(unlabelled) == len(utterances):
        remedy = "Phone studies need them: set corpus.label_root to their folder, or corpus.labels: auto."
        yield Problem("warning", "no labels", root, "No recording has phone labels.", remedy)
        return
    for path in dict.fromkeys(unlabelled):
        remedy = "Phone studies skip it; add its label file, or set corpus.labels: auto."
        yield Problem("warning", "missing labels", path, "The recording has no phone labels.", remedy)


def _unknown_phones(labelled: list[Labelled]) -> Iterator[Problem]:
    seconds: defaultdict[str, float] = defaultdict(float)
    paths = [item.path for item in labelled if item.labels.unknown_s]
    for item in labelled:
        for phone, duration_s in item.labels.unknown_s.items():
            seconds[phone] += duration_s
    if paths:
        listed = ", ".join(
            f"{phone!r} ({seconds[phone]:.2f} s)" for phone in sorted(seconds, key=lambda p: -seconds[p])
        )
        yield Problem(
            "warning",
            "unknown phones",
            paths[0],
            f"Unknown phones{_elsewhere(paths)}: {listed}.",
            "They count in no phonetic class. Add them to the class map, or check corpus.phone_set.",
        )


def _repairs(labelled: list[Labelled]) -> Iterator[Problem]:
    repaired = [item for item in labelled if item.labels.repairs]
    counts: Counter[str] = Counter()
    for item in repaired:
        counts.update(item.labels.repairs)
    if repaired:
        listed = ", ".join(f"{name} ({count:,})" for name, count in sorted(counts.items()))
        message = f"Intervals were repaired{_elsewhere([item.path for item in repaired])}: {listed}."
        yield Problem(
            "warning", "repaired labels", repaired[0].path, message, "Correct them if there are many."
        )


def _elsewhere(paths: list[str]) -> str:
    others = len(set(paths)) - 1
    return f" here and in {others:,} other file{'s' if others > 1 else ''}" if others else ""
