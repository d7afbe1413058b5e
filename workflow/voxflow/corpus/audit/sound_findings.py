"""What the facts of the recordings say about a corpus."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from voxflow.audio import AudioFacts
from voxflow.base.errors import Problem
from voxflow.corpus.audit.copies import Id
from voxflow.corpus.utterance import Corpus, Utterance

CLIPPED_SHARE = 0.001
ENOUGH_SOUND_S = 5.0

Facts = dict[Id, AudioFacts]


def find(
    corpus: Corpus, usable: list[Utterance], facts: Facts, *, copies: list[list[Id]], used_rate: int
) -> list[Problem]:
    """Warnings about the usable recordings."""
    recordings = [(u, facts[u.id]) for u in usable]
    return [
        *_clipped(recordings),
        *_duplicates(recordings),
        *_copies(recordings, copies),
        *_upsampled(recordings, used_rate=used_rate),
        *_mixed_rates(recordings, used_rate=used_rate),
        *_short_speakers(corpus, recordings),
    ]


def silent(utterance: Utterance) -> Problem:
    message = f"The audio{_part(utterance)} is silent."
    return Problem("error", "silent", utterance.path, message, "Record it again, or remove it.")


def talkers_apart(utterance: Utterance) -> Problem:
    message = f"The channels{_part(utterance)} hold different talkers, as in a telephone call."
    remedy = (
        "Say which channel is the speaker's, counting from 1: add --channel N, set corpus.channel, "
        "or give a manifest a `channel` column."
    )
    return Problem("error", "talkers apart", utterance.path, message, remedy)


def _part(utterance: Utterance) -> str:
    channel = f" on channel {utterance.channel}" if utterance.channel else ""
    return channel + (" from {:g} to {:g} s".format(*utterance.span_s) if utterance.span_s else "")


def _clipped(recordings: list[tuple[Utterance, AudioFacts]]) -> Iterator[Problem]:
    for u, facts in recordings:
        if facts.clipped_share >= CLIPPED_SHARE:
            message = f"{facts.clipped_share:.1%} of the samples{_part(u)} are clipped."
            yield Problem("warning", "clipped", u.path, message, "Record with less gain if you can.")


def _duplicates(recordings: list[tuple[Utterance, AudioFacts]]) -> Iterator[Problem]:
    originals: dict[str, Utterance] = {}
    for u, facts in recordings:
        first = originals.setdefault(facts.digest, u)
        if first is not u:
            message = f"The audio{_part(u)} is a duplicate of {_other(first, beside=u)}."
            remedy = "Remove one of them, or keep both on one side of a split."
            yield Problem("warning", "duplicate", u.path, message, remedy)


def _copies(recordings: list[tuple[Utterance, AudioFacts]], groups: list[list[Id]]) -> Iterator[Problem]:
    """Exact duplicates have their own warning."""
    by_id = {u.id: (u, facts) for u, facts in recordings} if groups else {}
    for group in groups:
        distinct: dict[str, Utterance] = {}
        for u, facts in (by_id[member] for member in group):
            distinct.setdefault(facts.digest, u)
        first, *others = distinct.values()
        for u in others:
            link = "" if len(others) == 1 else ", directly or through other recordings,"
            message = f"The audio{_part(u)} shares a stretch of sound{link} with {_other(first, beside=u)}."
            remedy = "Keep copies on one side of a split, or remove all but one of them."
            yield Problem("warning", "copy", u.path, message, remedy)


def _other(utterance: Utterance, *, beside: Utterance) -> str:
    place = utterance.path + _part(utterance)
    if utterance.speaker == beside.speaker:
        return place
    return f"{place}, which is listed under speaker {utterance.speaker}"


def _upsampled(recordings: list[tuple[Utterance, AudioFacts]], *, used_rate: int) -> Iterator[Problem]:
    for u, facts in recordings:
        if facts.content_rate < min(facts.rate, used_rate):
            message = (
                f"The audio{_part(u)} is stored at {facts.rate} Hz but ends at {facts.band_hz:g} Hz, "
                f"so it counts as {facts.content_rate} Hz audio."
            )
            remedy = "If a recording with the full band exists, use that one."
            yield Problem("warning", "narrow band", u.path, message, remedy)


def _mixed_rates(recordings: list[tuple[Utterance, AudioFacts]], *, used_rate: int) -> Iterator[Problem]:
    counts = Counter(facts.content_rate for _, facts in recordings)
    if len(counts) > 1 and (lowest := min(counts)) < used_rate:
        listed = ", ".join(f"{count:,} at {rate} Hz" for rate, count in sorted(counts.items()))
        yield Problem(
            "warning",
            "mixed rates",
            next(u.path for u, facts in recordings if facts.content_rate == lowest),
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
