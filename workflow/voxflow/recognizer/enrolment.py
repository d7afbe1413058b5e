"""Checking new enrolment audio, and adding it to what a bank has."""

import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from voxflow.base.errors import VoxflowError
from voxflow.base.machine import parallel
from voxflow.base.spool import Spool
from voxflow.config.corpus import CorpusSettings
from voxflow.config.system import System
from voxflow.corpus import alike_names, read_corpus
from voxflow.corpus.audit import audit, summarize
from voxflow.corpus.clips import Clip
from voxflow.corpus.inputs import clips_of
from voxflow.corpus.notes import listed
from voxflow.features import speech
from voxflow.recognizer.recordings import Recording, recording_of_clip
from voxflow.system.amounts import total_s, within_limit

LEAST_SPEAKER_S = 1


def speaker_name(name: str) -> str:
    """The same whichever way a keyboard or file system composes accents."""
    if not isinstance(name, str) or not name.strip():
        raise VoxflowError(f"{name!r} cannot be a speaker's name. Give the name as text that is not blank.")
    return unicodedata.normalize("NFC", name.strip())


def training_clips(settings: CorpusSettings) -> tuple[list[Clip], list[str]]:
    """A corpus's training rows, or all its files where it gives no roles; and notes on what was left out."""
    corpus = read_corpus(settings)
    everything = list(corpus.utterances)
    corpus.utterances[:] = [own for own in corpus.utterances if own.fields.get("role") != "test"]
    if not corpus.utterances:
        raise VoxflowError(f"{settings.path} has only test rows. Give some the role `train`.")
    found = audit(corpus, settings, cache=None, labels=False, known_phones=(), copies=False)
    found.raise_errors()
    # A bank does not narrow to its lowest rate, and says itself what it does with mixed ones.
    warnings = [problem for problem in found.problems if problem.kind != "mixed rates"]
    notes = [f"Layout: {corpus.layout}.", *corpus.notes, *summarize(warnings)]
    if tests := len(everything) - len(corpus.utterances):
        notes.append(f"Did not enroll the recordings that have the role `test` ({tests:,}).")
        untrained = {own.speaker for own in everything} - {own.speaker for own in corpus.utterances}
        notes += listed("Left out speakers who have no others", untrained)
    return clips_of(found), notes + [f"Left out: {paragraph}" for paragraph in summarize(found.left_out)]


def kept_audio(clips: Iterable[Clip], *, recipe: System) -> dict[str, list[Recording]]:
    """By speaker."""
    by_speaker: dict[str, list[Clip]] = {}
    for clip in clips:
        by_speaker.setdefault(speaker_name(clip.speaker), []).append(clip)

    spool = Spool()

    def read(clips: list[Clip]) -> list[Recording]:
        recordings = [recording_of_clip(clip, most_rate=recipe.most_rate) for clip in clips]
        return [
            replace(own.decoded_into(spool), flac=spool.keep(own.flac()))
            for own in within_limit(recordings, recipe.enroll_most_s)
        ]

    with parallel() as mapper:
        return dict(zip(by_speaker, mapper(read, by_speaker.values()), strict=True))


def _fault(speaker: str, *, fresh: Sequence[Recording], kept: Sequence[Recording], force: bool) -> str | None:
    if total_s(kept) < LEAST_SPEAKER_S:
        return f"`{speaker}` has under {LEAST_SPEAKER_S} s of audio. Enroll 20 s or more if you can."
    if not force and not any(speech.has_speech(own.samples(speech.RATE)) for own in fresh):
        return f"The recordings for `{speaker}` seem to hold no speech. Enroll others, or add --force."
    return None


def refuse_alike_names(known: Collection[str], new: Collection[str]) -> None:
    for alike in alike_names([*known, *new]):
        if unknown := [name for name in alike if name not in known]:
            other = next(name for name in alike if name != unknown[-1])
            raise VoxflowError(
                f"`{unknown[-1]}` and `{other}` differ only in case, spaces or leading zeros. If they are "
                "one person, spell the name one way. If they are two, give them clearly different names."
            )


def merged(
    known: Mapping[str, Sequence[Recording]],
    new: Mapping[str, Sequence[Recording]],
    *,
    most_s: float | None,
    skip_bad: bool,
    force: bool,
) -> tuple[dict[str, list[Recording]], list[str]]:
    """The recordings, old and new, of each speaker who has new ones; and notes on who was left out.

    Refuses what would spoil a bank.
    """
    refuse_alike_names(known, new)
    owners = {recording.source: speaker for speaker, own in known.items() for recording in own}
    changed, faults = {}, []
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
        kept = within_limit([*known.get(speaker, ()), *fresh], most_s)
        if [own.digest for own in kept] == [own.digest for own in known.get(speaker, ())]:
            continue  # The same files again, of which the same sample stays.
        if fault := _fault(speaker, fresh=fresh, kept=kept, force=force):
            faults.append(fault)
        else:
            changed[speaker] = kept
    if faults and (not skip_bad or len(faults) == len(new)):
        if len(faults) < len(new):
            faults.append("To go on without these speakers, add --skip-bad (in Python, skip_bad=True).")
        raise VoxflowError("\n".join(faults))
    return changed, [f"Left out: {fault}" for fault in faults]
