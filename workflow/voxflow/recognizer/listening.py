"""Listening to new enrolment audio for the wrong person, two voices, and two names for one voice.

With the published encoder it finds all three. Without it, it finds only clear cases of the last, and copies.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from voxflow.audio import shared_audio
from voxflow.base.arrays import Arrays, Float64, Ints
from voxflow.base.errors import VoxflowError
from voxflow.base.machine import one_blas_thread, parallel
from voxflow.config.features import WIDEBAND_HZ
from voxflow.config.system import System
from voxflow.features import speech
from voxflow.features.embedder import Embedder
from voxflow.models.vectors import unit
from voxflow.recognizer.encoder_evidence import measured_stream
from voxflow.recognizer.mixture_evidence import NARROW, WIDE, MixtureEvidence
from voxflow.recognizer.recordings import Recording
from voxflow.recognizer.voices import Voice

_WINDOW_FRAMES, _LEAST_FRAMES = 150, 80
_QUIET_DB = 22
_NOISE = 0.75
"""One window's embedding scatters round its speaker's with this variance, as a share of the speaker's own."""
_MANY_SPEAKERS = 30
"""Among more new speakers than this, some honest one would be doubted, so only gross cases stop it."""
_OTHER_PERSON, _BRIEF_OTHER_PERSON = 0.5, 0.45
_SECOND_VOICE, _BRIEF_SECOND_VOICE = 0.48, 0.36
"""The least likeness that a recording, and a part of one, may have with the rest. Brief is one window."""
_OTHER_GROUP = 0.4
"""Two sessions of one honest reader can be as unlike as 0.43."""
_GROSS_SHARE = 0.55
_ONE_VOICE, _ONE_VOICE_STEP, _OVER_THE_USUAL = 0.8, 0.035, 0.25
_ONE_MIXTURE, _MOST_MIXTURES, _MIXTURE_S = 1.1, 30, 20
_FOREIGN = 4.6
"""Speech that gains this much on the outsiders by its own model is too unlike theirs to be judged."""


class Doubt(NamedTuple):
    text: str
    gross: bool = False


def _windows(recording: Recording, encoder: Embedder) -> Float64:
    """Embeddings of each 1.5 s of speech. Pauses and noises go, since they are like nobody."""
    frames, positions, _ = encoder.framer.extract(samples := recording.samples(WIDEBAND_HZ))
    rows = np.arange(len(frames))
    if len(frames):
        levels_db = 10 * np.log10(np.exp(frames).sum(axis=1, dtype=np.float64))
        loud = levels_db > np.quantile(levels_db, 0.9) - _QUIET_DB
        rows = rows[np.convolve(loud, np.ones(21))[10 : 10 + len(loud)] > 0]
    parts = (
        np.array_split(rows, max(1, round(len(rows) / _WINDOW_FRAMES))) if len(rows) >= _LEAST_FRAMES else []
    )
    spoken = (own for own in parts if speech.has_speech(samples[positions[own[0]] : positions[own[-1]]]))
    return np.array([encoder.embed(frames[own]) for own in spoken], np.float64).reshape(-1, encoder.width)


def _counted(windows: Float64) -> Float64:
    """A voiceprint: the sum of the windows, and then their number."""
    return np.append(windows.sum(axis=0), len(windows))


def _likeness(a: Float64, b: Float64) -> Float64:
    """The cosine that endless audio would give, from voiceprints in the last axis. 1 where one is empty."""
    counts = a[..., -1] * b[..., -1]
    reliability = np.sqrt(counts / ((a[..., -1] + _NOISE) * (b[..., -1] + _NOISE)))
    cosines = (unit(a[..., :-1]) * unit(b[..., :-1])).sum(axis=-1)
    return np.divide(cosines, reliability, out=np.ones_like(cosines), where=counts > 0)


def _lined_up(embeddings: Float64) -> Ints:
    """The rows in order along the direction in which they differ most, so that two voices fall apart."""
    centred = embeddings - embeddings.mean(axis=0)
    return np.argsort(centred @ np.linalg.svd(centred, full_matrices=False)[2][0])


def _second_voice(windows: Float64, everything: Float64) -> float:
    """Under 1 if some of a recording's windows are too unlike the rest of the speaker's."""
    ordered = windows[_lined_up(windows)]
    counted = np.column_stack([ordered, np.ones(len(ordered))])
    parts = np.vstack([counted.cumsum(axis=0)[:-1], counted[::-1].cumsum(axis=0)[:-1]])
    fewer = np.minimum(parts[:, -1], everything[-1] - parts[:, -1])
    bars = np.where(fewer > 1, _SECOND_VOICE, _BRIEF_SECOND_VOICE)
    return float((_likeness(parts, everything - parts) / bars).min(initial=1))


def _called(recording: Recording) -> str:
    return recording.name or f"An array of {recording.duration_s:.1f} s"


def _group_doubts(speaker: str, heard: Mapping[Recording, Float64], known: Float64) -> Iterator[Doubt]:
    """Several recordings of another person vouch for each other, so they are also judged together."""
    prints = np.array([*map(_counted, heard.values()), *([known] if known[-1] else [])])
    if len(prints) < 3:
        return
    order = _lined_up(unit(prints[:, :-1]))
    parts = prints[order].cumsum(axis=0)[:-1]
    shares = _likeness(parts, prints.sum(axis=0) - parts) / _OTHER_GROUP
    if shares[cut := int(shares.argmin())] >= 1:
        return
    sides = sorted(order[: cut + 1].tolist()), sorted(order[cut + 1 :].tolist())
    odd = min(sides, key=lambda rows: (len(heard) in rows, len(rows)))  # Never the side of the known audio.
    names = [_called(own) for row, own in enumerate(heard) if row in odd]
    yield Doubt(
        f"These do not sound like the other recordings of `{speaker}`: {', '.join(names)}. "
        "Listen, and leave out what is somebody else's.",
        bool(shares[cut] < _GROSS_SHARE),
    )


def _recording_doubts(speaker: str, heard: Mapping[Recording, Float64], known: Float64) -> Iterator[Doubt]:
    """The worst recording is set aside first, so that it casts no doubt on the others."""
    left = {recording: windows for recording, windows in heard.items() if len(windows)}
    while left:
        everything = known + sum(map(_counted, left.values()))
        mixed = {own: _second_voice(windows, everything) for own, windows in left.items()}
        other = {
            own: float(_likeness(whole := _counted(windows), everything - whole))
            / (_OTHER_PERSON if len(windows) > 1 else _BRIEF_OTHER_PERSON)
            for own, windows in left.items()
        }
        worst = min(left, key=lambda own: min(mixed[own], other[own]))
        if (share := min(mixed[worst], other[worst])) >= 1:
            yield from _group_doubts(speaker, left, known)
            return
        windows, name = left.pop(worst), _called(worst)
        if _second_voice(windows, _counted(windows)) < 1 or other[worst] >= 1:
            text = (
                f"{name} seems to hold two voices, and is given for `{speaker}`. Cut it, or mark who speaks "
                "when and give that with --marks."
            )
        else:
            rest = [own.name for own in left if own.name] if len(left) == 1 and not known[-1] else []
            text = (
                f"{name} does not sound like {rest[0] if rest else 'the other recordings'} of `{speaker}`. "
                "Listen, and leave out what is somebody else's."
            )
        yield Doubt(text, share < _GROSS_SHARE)


def _one_voice(first: str, second: str) -> Doubt:
    return Doubt(
        f"`{first}` and `{second}` sound like one person, who would be named less surely under two names. "
        "Enroll all of the audio under one."
    )


def _by_encoder(
    encoder: Embedder, known: Mapping[str, Voice], changed: Mapping[str, Voice]
) -> Iterator[Doubt]:
    def voiceprint(voice: Voice | None) -> Float64:
        def find() -> Float64:
            return _counted(np.vstack([_windows(own, encoder) for own in voice.recordings] if voice else []))

        return voice.fact("voiceprint", find) if voice else np.zeros(encoder.width + 1)

    def listen(speaker: str) -> list[Doubt]:
        earlier = known.get(speaker)
        kept = {own.digest for own in earlier.recordings} if earlier else set()
        heard = {own: _windows(own, encoder) for own in changed[speaker].recordings if own.digest not in kept}
        changed[speaker].facts["voiceprint"] = voiceprint(earlier) + sum(map(_counted, heard.values()))
        return list(_recording_doubts(speaker, heard, voiceprint(earlier)))

    everyone = {**known, **changed}
    with parallel() as mapper:
        for doubts in mapper(listen, changed):
            yield from doubts
        prints = dict(zip(everyone, mapper(voiceprint, everyone.values()), strict=True))
    names = [name for name in everyone if prints[name][-1]]
    new = [name for name in names if name not in known]
    rows = {name: _likeness(prints[name], np.array([prints[own] for own in names])) for name in new}
    others = [value for name in new for own, value in zip(names, rows[name], strict=True) if own != name]
    # The more speakers, the closer an honest pair. Synthetic voices are all close.
    bar = _ONE_VOICE + _ONE_VOICE_STEP * math.log(max(1, len(names) / 12))
    bar = max(bar, float(np.quantile(others, 0.25)) + _OVER_THE_USUAL) if len(others) > 2 else bar
    for name in new:
        close = (own for own, value in zip(names, rows[name], strict=True) if value > bar)
        yield from (_one_voice(own, name) for own in close if names.index(own) < names.index(name))


def _copies(known: Mapping[str, Voice], changed: Mapping[str, Voice]) -> Iterator[Doubt]:
    """The two sides of a call share their file's name, and may share an echo."""
    everyone = {**known, **changed}
    owners = [(name, own.name) for name, voice in everyone.items() for own in voice.recordings]
    for group in shared_audio([own for voice in everyone.values() for own in voice.fingerprints()]):
        files = dict(owners[number] for number in group)
        one_call = len(set(files.values())) == 1 and all(files.values())
        if len(files) > 1 and files.keys() & changed.keys() and not one_call:
            first, second, *_ = (f"{file or 'an array'} of `{name}`" for name, file in files.items())
            yield Doubt(f"The same sound is in {first} and in {second}. Keep it for one of them.")


def _by_mixtures(
    outsiders: Arrays, known: Mapping[str, Voice], changed: Mapping[str, Voice]
) -> Iterator[Doubt]:
    """Each of the two must be far more like the other's model than like the outsiders'."""
    everyone = {**known, **changed}
    names, voices = list(everyone), list(everyone.values())
    evidence, band = (
        MixtureEvidence(outsiders, voices),
        NARROW if any(own.is_narrow() for own in voices) else WIDE,
    )

    def likeness(row: int, rows: Sequence[int]) -> Float64:
        return evidence.likeness_of([*voices[row].audio(most_s=_MIXTURE_S)], rows, band=band)

    for new in range(len(known), len(names)):
        *to_others, to_itself = likeness(new, range(new + 1))
        for other in np.flatnonzero(np.array(to_others) > _ONE_MIXTURE).tolist():
            back, own = likeness(other, [new, other])
            if back > _ONE_MIXTURE and max(own, to_itself) < _FOREIGN:
                yield _one_voice(names[other], names[new])


def listen(
    system: System, outsiders: Arrays, known: Mapping[str, Voice], changed: Mapping[str, Voice]
) -> list[str]:
    """Stops at what seems to be a mistake in the `changed` voices, or returns notes on lesser doubts."""
    if (stream := measured_stream(system, outsiders)) is None:
        few = 1 < len(known.keys() | changed.keys()) <= _MOST_MIXTURES
        with one_blas_thread():  # The models that it adapts are kept for later answers.
            doubts = [*_copies(known, changed), *_by_mixtures(outsiders, known, changed)] if few else []
    else:
        encoder = system.streams[stream].features.for_rates([WIDEBAND_HZ])
        assert isinstance(encoder, Embedder)
        doubts = list(_by_encoder(encoder, known, changed))
    if grave := [own.text for own in doubts if own.gross or len(changed) <= _MANY_SPEAKERS]:
        remedy = "Nothing was enrolled. If all is as it should be, add --force (in Python, force=True)."
        raise VoxflowError("\n".join([*grave, remedy]))
    return [f"Check this: {own.text}" for own in doubts]
