"""Reading the files that the cache does not know, on several CPUs when there are many."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import xxhash

from voxflow.audio import AudioError, AudioFacts, Fingerprint, Fingerprinter, read_audio, survey
from voxflow.base.arrays import Float32
from voxflow.base.errors import Problem, VoxflowError
from voxflow.base.machine import in_processes, one_blas_thread, usable_cpus
from voxflow.base.stamps import Stamp
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus.audit.cache import outwait_clock_tick
from voxflow.corpus.phone_labels import read_labels
from voxflow.corpus.utterance import Utterance

POOL_FROM_FILES = 500
POOL_FROM_BYTES = 32 << 20
GOLDEN_RATIO = (1 + 5**0.5) / 2
VOICE_S = 16
FILE_S = 8
"""How much of a voice is heard, and how much of that may come from one of several files."""


class LabelFacts(NamedTuple):
    digest: str
    end_s: float
    covered_s: float
    unknown_s: dict[str, float]
    """Seconds of each symbol that belongs to no class."""
    repairs: dict[str, int]
    phones: str
    """Each that occurs, with spaces between."""


class Heard(NamedTuple):
    facts: AudioFacts
    fingerprint: Fingerprint | None


def examine_audio(
    utterances: Sequence[Utterance], *, stamps: dict[str, Stamp], fingerprints: bool
) -> list[Heard | Problem]:
    """What the audio of each utterance holds, in order."""
    if not utterances:
        return []
    changed = {u.path: stamps[u.path] for u in utterances}
    outwait_clock_tick(changed.values())
    total_bytes = sum(size for size, _, _ in changed.values())
    with one_blas_thread():
        return map_files(partial(_listen, fingerprint=fingerprints), utterances, total_bytes=total_bytes)


def _listen(utterance: Utterance, *, fingerprint: bool) -> Heard | Problem:
    fingerprinter = Fingerprinter() if fingerprint else None
    try:
        facts = survey(
            utterance.path, span_s=utterance.span_s, channel=utterance.channel, fingerprinter=fingerprinter
        )
    except AudioError as error:
        return error.problem
    return Heard(facts, fingerprinter.finish() if fingerprinter else None)


def spread[Task](items: Sequence[Task], count: int) -> list[Task]:
    """Up to `count` of the items, in an order whose every start covers all of them about evenly."""
    places = dict.fromkeys(int(k * GOLDEN_RATIO % 1 * len(items)) for k in range(4 * count) if items)
    return [items[place] for place in places][:count]


def excerpt(utterance: Utterance, facts: AudioFacts, *, rate: int, most_s: float) -> Float32:
    """The middle of an utterance."""
    span_s = utterance.span_s
    if facts.duration_s > most_s:
        start_s = (span_s[0] if span_s else 0) + (facts.duration_s - most_s) / 2
        span_s = start_s, start_s + most_s
    return read_audio(utterance.path, rate=rate, span_s=span_s, channel=utterance.channel)


def enough(utterances: Sequence[Utterance], facts: dict[tuple[str, str], AudioFacts]) -> list[Utterance]:
    """The first ones, as far as they are needed to hear a voice."""
    ends_s = np.cumsum([min(facts[u.id].duration_s, FILE_S) for u in utterances])
    return [*utterances[: int(ends_s.searchsorted(VOICE_S)) + 1]]


def excerpts(utterances: list[Utterance], facts: dict[tuple[str, str], AudioFacts], *, rate: int) -> Float32:
    """Of those that are `enough`, end to end."""
    most_s = max(FILE_S, VOICE_S / len(utterances))
    return np.concatenate([excerpt(u, facts[u.id], rate=rate, most_s=most_s) for u in utterances])


def examine_labels(
    task: tuple[Utterance, int], *, settings: CorpusSettings, known_phones: frozenset[str]
) -> LabelFacts | Problem:
    utterance, rate = task
    try:
        labels = read_labels(utterance, settings, rate=rate, known_phones=known_phones)
    except VoxflowError as error:
        path = utterance.label_path or ""
        return Problem("error", "bad labels", path, str(error).removeprefix(path).lstrip(":, "), "")
    durations_s = (labels.ends_s - labels.starts_s).tolist()
    unknown_s: dict[str, float] = {}
    if not known_phones.issuperset(labels.phones):
        for phone, duration_s in zip(labels.phones, durations_s, strict=True):
            if phone not in known_phones:
                unknown_s[phone] = unknown_s.get(phone, 0) + duration_s
    content = labels.starts_s.tobytes() + labels.ends_s.tobytes() + ascii(labels.phones).encode()
    return LabelFacts(
        digest=xxhash.xxh3_128_hexdigest(content),
        end_s=float(np.max(labels.ends_s, initial=0)),
        covered_s=sum(durations_s),
        unknown_s=unknown_s,
        repairs={name: count for name, count in labels.notes.items() if count},
        phones=" ".join(sorted(known_phones.intersection(labels.phones))),
    )


def map_files[Task, Result](
    function: Callable[[Task], Result], tasks: Sequence[Task], *, total_bytes: int
) -> list[Result]:
    """`function` of each task, in order."""
    few = len(tasks) < POOL_FROM_FILES and total_bytes < POOL_FROM_BYTES
    calls = [partial(function, task) for task in tasks]
    # The first is done here, so that the workers inherit what it imported and compiled.
    return [call() for call in calls[:1]] + in_processes(calls[1:], workers=1 if few else usable_cpus())
