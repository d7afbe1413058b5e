"""Whether a recording holds speech at all, and not only silence, noise, hum or tones."""

from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Float32
from voxflow.features.filterbanks import matrices
from voxflow.features.framing import bin_frequencies, place_frames, windowed_batches
from voxflow.features.mfcc import Mfcc
from voxflow.features.pitch import PitchTracker
from voxflow.features.silence import near_activity, over_noise

RATE = 16000
_FRONT_END = Mfcc(
    sample_rate=RATE,
    frame_ms=40,
    hop_ms=20,
    filters=40,
    mel_break_hz=1500,
    filter_scale="area",
    low_hz=300,
    high_hz=3400,
)
_HOP_S = _FRONT_END.hop_ms / 1000
_BAND_HZ = (90, 4000)
_STRETCH_S = 30
"""Longer audio is judged in stretches, which bounds memory and follows a changing noise level."""

_LEAST_VOICING, _LEAST_RUN = 0.09, 3
_TONE_BINS, _LEAST_BESIDE_TONES = 12, 0.003
"""A tone or two fill this many bins; speech has at least this share of its power in the others."""
_LEAST_MOVEMENT = 1.5
"""The median distance of speech frames' cepstra from their median. A buzz or hum stays put."""
_LEAST_SPEECH_S, _LEAST_ACTIVE_SHARE, _LEAST_SOUND_S = 0.12, 0.07, 0.24


class Heard(NamedTuple):
    voiced_s: float
    """In frames that pass for voiced speech."""
    sound_s: float
    """In all frames but digital silence."""


def _hear(samples: Float32) -> Heard:
    placed, tracker = place_frames(samples, _FRONT_END), PitchTracker(_FRONT_END)
    sound_s = len(placed.starts) * _HOP_S
    if not sound_s:
        return Heard(0, 0)
    power = np.concatenate([tracker.hear(batch).power for batch in windowed_batches(placed, _FRONT_END)])
    band = power[:, slice(*np.searchsorted(bin_frequencies(_FRONT_END), _BAND_HZ))]
    energy, beside_tones = band.sum(axis=1), np.sort(band, axis=1)[:, :-_TONE_BINS].sum(axis=1)
    loud = energy > 1e-3 * energy.max()
    voiced = (
        loud
        & over_noise(energy, factor=4)
        & (tracker.track().voicing > _LEAST_VOICING)
        & over_noise(beside_tones, factor=2)
        & (beside_tones > _LEAST_BESIDE_TONES * energy)
    )
    # The click at a beep's edge looks voiced for a frame or two; a vowel lasts longer.
    runs = np.convolve(voiced, np.ones(_LEAST_RUN))[_LEAST_RUN - 1 :] == _LEAST_RUN
    voiced = np.convolve(runs, np.ones(_LEAST_RUN))[: len(voiced)] > 0
    # Long noise gathers stray frames that pass, so a share of the sound must, too.
    if voiced.sum() < max(2, _LEAST_ACTIVE_SHARE * near_activity(energy, loud, reach=25).sum()):
        return Heard(0, sound_s)
    filters, cosines = matrices(_FRONT_END)
    energies = power[voiced] @ filters
    shapes = np.log(energies + 1e-3 * energies.max(axis=1, keepdims=True)) @ cosines
    movement = np.median(np.linalg.norm(shapes - np.median(shapes, axis=0), axis=1))
    return Heard(int(voiced.sum()) * _HOP_S if movement > _LEAST_MOVEMENT else 0, sound_s)


def has_speech(samples: Float32) -> bool:
    """Whether mono audio at `RATE` has enough speech to name anyone by."""
    stretches = np.array_split(samples, 1 + len(samples) // (_STRETCH_S * RATE))
    return any(
        heard.voiced_s >= _LEAST_SPEECH_S and heard.sound_s >= _LEAST_SOUND_S
        for heard in map(_hear, stretches)
    )
