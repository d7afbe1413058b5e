"""Checking new enrolment audio, and adding it to what a bank has."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from voxflow.audit import audit, summarize
from voxflow.config.corpus import CorpusSettings
from voxflow.config.features import WIDEBAND_HZ
from voxflow.config.system import System
from voxflow.corpus import read_corpus
from voxflow.corpus.utterance import Utterance
from voxflow.errors import VoxflowError
from voxflow.features import speech
from voxflow.machine import parallel
from voxflow.recognizer.recordings import Recording, recordings_of, total_s, within_limit

LEAST_SPEAKER_S = 1


def speaker_name(name: str) -> str:
    """The same whichever way a keyboard or file system composes accents."""
    if not isinstance(name, str) or not name.strip():
        raise VoxflowError(f"{name!r} cannot name a speaker. Give some text.")
    return unicodedata.normalize("NFC", name.strip())


def most_rate(recipe: System) -> int | None:
    """The highest sample rate that a recipe can use."""
    rate = recipe.streams[0].features.sample_rate
    return rate if isinstance(rate, int) else {"auto": WIDEBAND_HZ, "native": None}[rate]


def training_utterances(settings: CorpusSettings) -> tuple[list[Utterance], list[str]]:
    """A corpus's training rows, or all its files where it gives no roles; and notes on what was left out."""
    corpus = read_corpus(settings)
    corpus.utterances[:] = [own for own in corpus.utterances if own.fields.get("role") != "test"]
    if not corpus.utterances:
        raise VoxflowError(f"{settings.path} has only test rows. Give some the role `train`.")
    found = audit(corpus, settings, cache=None, labels=False, known_phones=())
    found.raise_errors()
    notes = [f"Layout: {corpus.layout}.", *corpus.notes, *summarize(found.problems)]
    return found.utterances, notes + [f"Left out: {paragraph}" for paragraph in summarize(found.left_out)]


def kept_audio(
    stretches: Iterable[tuple[str, str, tuple[float, float] | None]], *, recipe: System
) -> dict[str, list[Recording]]:
    """From each (speaker, path, span), by speaker."""
    by_speaker: dict[str, list[tuple[str, tuple[float, float] | None]]] = {}
    for speaker, path, span_s in stretches:
        by_speaker.setdefault(speaker_name(speaker), []).append((path, span_s))

    def read(speaker: str) -> list[Recording]:
        parts = (
            recordings_of(path, rate=None, most_rate=most_rate(recipe), span_s=span_s)
            for path, span_s in by_speaker[speaker]
        )
        return within_limit(recording for own in parts for recording in own)

    with parallel() as mapper:
        return dict(zip(by_speaker, mapper(read, by_speaker), strict=True))


def merged(
    known: Mapping[str, Sequence[Recording]], new: Mapping[str, Sequence[Recording]]
) -> dict[str, list[Recording]]:
    """The recordings, old and new, of each speaker who has new ones. Refuses what would spoil a bank."""
    owners = {recording.source: speaker for speaker, own in known.items() for recording in own}
    changed = {}
    for speaker, recordings in new.items():
        fresh = [own for own in recordings if owners.get(own.source) != speaker]
        for recording in fresh:
            if (owner := owners.setdefault(recording.source, speaker)) != speaker:
                raise VoxflowError(
                    f"The same recording is given for `{owner}` and for `{speaker}`. Keep it for one of "
                    "them; `voxflow check` finds duplicates in a folder."
                )
        if not fresh:
            continue
        changed[speaker] = within_limit([*known.get(speaker, ()), *fresh])
        if total_s(changed[speaker]) < LEAST_SPEAKER_S:
            raise VoxflowError(
                f"`{speaker}` has under {LEAST_SPEAKER_S} s of audio. Enroll 20 s or more if you can."
            )
        if not any(speech.has_speech(own.samples(speech.RATE)) for own in fresh):
            raise VoxflowError(
                f"The recordings for `{speaker}` hold no speech. Listen to them, and enroll others."
            )
    return changed
