"""What the facts of the recordings say about a corpus."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from voxflow.audio import AudioFacts
from voxflow.base.errors import Problem
from voxflow.corpus.utterance import Corpus, Utterance

CLIPPED_SHARE = 0.001
ENOUGH_SOUND_S = 5.0

Facts = dict[tuple[str, str], AudioFacts]


def find(corpus: Corpus, usable: list[Utterance], facts: Facts) -> list[Problem]:
    """Warnings about the usable recordings."""
    recordings = [(u, facts[u.id]) for u in usable]
    return [
        *_clipped(recordings),
        *_duplicates(recordings),
        *_mixed_rates(recordings),
        *_short_speakers(corpus, recordings),
    ]


def silent(utterance: Utterance) -> Problem:
    message = f"The audio{_span(utterance)} is silent."
    return Problem("error", "silent", utterance.path, message, "Record it again, or remove it.")


def _span(utterance: Utterance) -> str:
    return " from {:g} to {:g} s".format(*utterance.span_s) if utterance.span_s else ""


def _clipped(recordings: list[tuple[Utterance, AudioFacts]]) -> Iterator[Problem]:
    for u, facts in recordings:
        if facts.clipped_share >= CLIPPED_SHARE:
            message = f"{facts.clipped_share:.1%} of the samples{_span(u)} are clipped."
            yield Problem("warning", "clipped", u.path, message, "Record with less gain if you can.")


def _duplicates(recordings: list[tuple[Utterance, AudioFacts]]) -> Iterator[Problem]:
    originals: dict[str, Utterance] = {}
    for u, facts in recordings:
        first = originals.setdefault(facts.digest, u)
        if first is not u:
            whose = "" if first.speaker == u.speaker else f", which is listed under speaker {first.speaker}"
            message = f"The audio{_span(u)} is a duplicate of {first.path}{_span(first)}{whose}."
            remedy = "Remove one of them; a split that trains on one and tests on the other stops the run."
            yield Problem("warning", "duplicate", u.path, message, remedy)


def _mixed_rates(recordings: list[tuple[Utterance, AudioFacts]]) -> Iterator[Problem]:
    counts = Counter(facts.rate for _, facts in recordings)
    if len(counts) > 1:
        lowest = min(counts)
        listed = ", ".join(f"{count:,} at {rate} Hz" for rate, count in sorted(counts.items()))
        yield Problem(
            "warning",
            "mixed rates",
            next(u.path for u, facts in recordings if facts.rate == lowest),
            f"The recordings differ in sample rate ({listed}), and this one has the lowest.",
            f"Only the band below {lowest / 2:g} Hz is common to all; remove the low-rate files to use more.",
        )


def _short_speakers(corpus: Corpus, recordings: list[tuple[Utterance, AudioFacts]]) -> Iterator[Problem]:
    sound_s: defaultdict[str, float] = defaultdict(float)
    for u, facts in recordings:
        sound_s[u.speaker] += facts.sound_s
    first_paths = {u.speaker: u.path for u in reversed(corpus.utterances)}
    for speaker, path in reversed(first_paths.items()):
        if sound_s[speaker] < ENOUGH_SOUND_S:
            amount = f"only {sound_s[speaker]:.1f} s of speech" if sound_s[speaker] else "no usable recording"
            remedy = f"Add recordings: under {ENOUGH_SOUND_S:g} s is too little to train and test on."
            yield Problem("warning", "little speech", path, f"Speaker {speaker} has {amount}.", remedy)
