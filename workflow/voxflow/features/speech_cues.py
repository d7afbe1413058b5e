"""Measures of a few seconds of sound in which one talker differs from music, a crowd and noise.

None depends on the level. They are squeezed by logarithms and roots, so that they can be weighed and added.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from voxflow.base.arrays import Float32
from voxflow.features.framing import bin_frequencies, place_frames, windowed_batches
from voxflow.features.mfcc import Mfcc
from voxflow.features.pitch import Pitch, PitchTracker

RATE = 16000
_FRONT_END = Mfcc(sample_rate=RATE, frame_ms=40, hop_ms=20)
_BINS = slice(*np.searchsorted(bin_frequencies(_FRONT_END), (90, 4000)))
_HZ = bin_frequencies(_FRONT_END)[_BINS].astype(np.float32)
_CLEAR_VOICING, _FAINT_VOICING = 0.09, 0.07
_LEAST_FRAMES, _LEAST_VOICED_FRAMES = 12, 3
"""Less than a quarter of a second of sound, or 60 ms of voice, is nothing to name anyone by."""
_BANDS, _SMOOTHING_HZ = 14, 100
_HELD_HZ, _SLOW_SHARE = 1.5, 0.006
"""How far a partial moves in 20 ms where an instrument holds it, and where a level voice does."""
_OPENING_BINS = [slice(*np.searchsorted(_HZ, band)) for band in ((0, 500), (500, 1500))]
"""Energy passes from the first to the second as the jaw opens."""
_MEMORY_FRAMES = 75
"""Spectra are compared only within 1.5 s, or a sentence played in a loop would recur like a tune."""
_TINY = np.float32(1e-20)

Cues = dict[str, float]


class _Frames(NamedTuple):
    power: Float32
    """(T, bins), with half of the pre-emphasis undone, so that neither rumble nor hiss leads."""
    bands: Float32
    """(T, bands): energies in bands wide enough to show formants and hide harmonics."""
    ripple: Float32
    """(T, bins): the fourth root of `power`, less `envelope`, which leaves the partials."""
    envelope: Float32
    pitch: Pitch
    level_db: Float32
    """(T,): over the 95th percentile."""
    sounding: Float32
    """(T,): a weight, which is 0 in pauses and at the noise floor."""
    loud: Float32
    """(T,): a weight that follows the energy, and so a talker rather than the music behind."""


@functools.cache
def _matrices() -> tuple[Float32, ...]:
    """De-emphasis (bins,), smoothing to knots and back to bins, bands (bins, bands), cosines (bands, 8)."""
    a, hz = _FRONT_END.preemphasis, _HZ[:, None]
    tilt = (1 + a * a - 2 * a * np.cos(2 * np.pi * _HZ / RATE)) ** -0.5
    smoothing = np.exp(-0.5 * ((hz - np.arange(_HZ[0], _HZ[-1], _SMOOTHING_HZ)) / _SMOOTHING_HZ) ** 2)
    centres, step = np.linspace(np.log1p(0.3), np.log1p(3.3), _BANDS, retstep=True)
    bands = np.exp(-0.5 * ((np.log1p(hz / 1000) - centres) / (0.8 * step)) ** 2)
    cosines = (
        np.cos(np.pi * np.outer(np.arange(_BANDS) + 0.5, np.arange(1, 9)) / _BANDS) / (_BANDS / 2) ** 0.5
    )
    matrices = (tilt, smoothing / smoothing.sum(axis=0), smoothing.T / smoothing.sum(axis=1), bands, cosines)
    # The far tails would be subnormal numbers, which slow a product many times.
    return tuple(np.where(np.abs(own) > 1e-6, own, 0).astype(np.float32) for own in matrices)


def _ramp(values: Any, low: float, high: float) -> Float32:
    return np.minimum(1, np.maximum(0, (values - low) / (high - low)))


def _mean(values: Any, weights: Any) -> float:
    return float(np.vdot(values, weights) / (weights.sum() + 1e-6))


def _quantile(values: Float32, weights: Float32, share: float) -> float:
    order = values.argsort()
    totals = weights[order].cumsum()
    return float(values[order[totals.searchsorted(share * totals[-1])]])


def _lengths(rows: Float32) -> Float32:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))


def _unit(rows: Float32) -> Float32:
    return rows / (_lengths(rows)[:, None] + _TINY)


def _moves(rows: Float32, *, lag: int) -> Float32:
    return _lengths(rows[lag:] - rows[:-lag])


def _spread(rows: Float32, weights: Float32) -> float:
    return _mean(_lengths(rows - weights @ rows / weights.sum()), weights)


def _least_of(weights: Float32, count: int) -> Float32:
    """Of each run of `count`: (T,) -> (T - count + 1,)."""
    return functools.reduce(np.minimum, (weights[k : len(weights) - count + 1 + k] for k in range(count)))


def _frames(samples: Float32) -> _Frames | None:
    placed, tracker = place_frames(samples, _FRONT_END), PitchTracker(_FRONT_END)
    if len(placed.starts) < _LEAST_FRAMES:
        return None
    tilt, to_knots, to_bins, bands, _ = _matrices()
    batches = windowed_batches(placed, _FRONT_END)
    emphasised = np.concatenate([tracker.hear(batch).power[:, _BINS] for batch in batches]) + _TINY
    power = emphasised * tilt
    level_db = 10 * np.log10(power.sum(axis=1))
    ranked = np.sort(level_db)
    floor_db, top_db = ranked[len(ranked) // 10], ranked[-1 - len(ranked) // 20]
    quiet_db = max(top_db - 22, min(floor_db + 1, top_db - 6))
    sounding, level_db = _ramp(level_db, quiet_db, quiet_db + 8), level_db - top_db
    loud, roots = 10 ** (np.minimum(level_db, 0) / 10), np.sqrt(np.sqrt(power))
    envelope = roots @ to_knots @ to_bins
    return _Frames(
        power, emphasised @ bands, roots - envelope, envelope, tracker.track(), level_db, sounding, loud
    )


def _held_partials(frames: _Frames) -> float:
    """Of the partials that move slowly, how many do not move at all. No larynx is that steady."""
    clear = frames.ripple > 0.15 * frames.envelope
    clear &= frames.power > 3e-4 * frames.power.max(axis=1, keepdims=True)
    clear[:, 1:-1] &= frames.power[:, 1:-1] > np.maximum(frames.power[:, :-2], frames.power[:, 2:])
    clear[:, [0, -1]] = False
    # Peaks are few, so they are taken by their places in the flattened spectra.
    peaks, power, bins = np.flatnonzero(clear), frames.power.ravel(), len(_HZ)
    rise, fall = (np.log(power[peaks] / power[peaks + side]) for side in (-1, 1))
    own = _HZ[peaks % bins] + (_HZ[1] - _HZ[0]) * (rise - fall) / (2 * (rise + fall) + 1e-6)
    nearby = np.zeros(len(power) + 2 * bins, np.float32)
    for side in (-1, 1, 0):
        nearby[bins + peaks + side] = own
    moved_hz = np.maximum(np.abs(own - nearby[peaks]), np.abs(own - nearby[peaks + 2 * bins]))
    frame, heights = peaks // bins, frames.ripple.ravel()[peaks]
    weights = heights / np.bincount(frame, heights)[frame] * frames.loud[frame] / frames.loud.sum()
    held, slow = (np.sqrt(weights @ (moved_hz < most)) for most in (_HELD_HZ, _SLOW_SHARE * own))
    return float((held + 0.05) / (slow + 0.05))


def _rhythm(frames: _Frames) -> Cues:
    """One talker's syllables leave dips, and alternate between low and high sounds. A crowd fills them in."""
    energy = frames.power.sum(axis=1)
    low, high = frames.power[:, _HZ < 900].sum(axis=1), frames.bands[:, -4:].sum(axis=1)
    balance = np.log((low + 1e-3 * energy.max()) / (high + 1e-3 * frames.bands.sum(axis=1).max()))
    return {
        # The other cues mean less in a single word than in a sentence.
        "sounding time": np.log1p(frames.sounding.sum()),
        "loud time": np.log1p(frames.loud.sum()),
        "dips": np.log1p(min(30, -np.sort(frames.level_db)[3 * len(energy) // 10])),
        "alternation": np.log(0.05 + balance.std()),
        "low share": _mean(np.log(0.01 + low / energy), frames.sounding),
    }


def _intonation(frames: _Frames, shapes: Float32) -> Cues:
    """A talker has one pitch, which glides about a home while the vowel changes. Notes and crowds jump."""
    voicing, log_hz = frames.pitch.voicing, np.log(frames.pitch.hz)
    voiced, loud = _ramp(voicing, 0.06, 0.14), frames.loud
    runs = _least_of((np.abs(np.diff(log_hz)) < 0.06) * _least_of(voiced * loud, 2), 3)
    gliding = (np.abs(log_hz[3:] - log_hz[:-3]) > 0.02) * _ramp(_moves(shapes, lag=3), 0.7, 1.7)
    home, heard = _quantile(log_hz, loud * np.maximum(voicing, 0), 0.5), voiced * frames.sounding
    return {
        "voiced share": _mean(voicing > _CLEAR_VOICING, frames.sounding),
        "usual voicing": _quantile(voicing, loud, 0.5),
        "best voicing": _quantile(voicing, loud, 0.85),
        "home pitch": _mean(np.abs(log_hz - home) < 0.2, loud),
        "pitch runs": np.sqrt(runs.sum() / loud.sum()),
        "pitch jumps": np.sqrt(
            _mean(np.abs(log_hz[2:] - log_hz[:-2]) > 0.1, np.minimum(heard[2:], heard[:-2]))
        ),
        "gliding vowels": np.sqrt(runs @ gliding / loud.sum()),
    }


def _partials(frames: _Frames, likeness: Float32) -> Cues:
    """Instruments hold their partials and come back to them. A voice hardly makes the same spectrum twice."""
    others, count = likeness.copy(), len(likeness)
    for lag in range(-2, 3):
        others[np.arange(count), np.clip(np.arange(count) + lag, 0, count - 1)] = 0
    recurrence = others.max(axis=1)
    return {
        "sharp partials": _mean(_lengths(frames.ripple) / _lengths(frames.envelope), frames.sounding),
        "held partials": _held_partials(frames),
        "lasting partials": _quantile(likeness.diagonal(4), frames.sounding[4:] * frames.sounding[:-4], 0.8),
        "recurrence": _mean(recurrence, frames.loud),
        "exact recurrence": _mean(np.log(1.01 - recurrence), frames.sounding),
        "most recurrence": _quantile(recurrence, frames.loud, 0.8),
    }


def _articulation(frames: _Frames, shapes: Float32, likeness: Float32) -> Cues:
    """Formants move smoothly, and whatever the pitch does. An instrument has one timbre for each note."""
    # The first two cepstra are the tilt, which also changes as a note dies away.
    formants, unbroken = shapes[:, 2:], _ramp(likeness.diagonal(1), 0.45, 0.7)
    steps, loud_runs = _moves(formants, lag=1), _least_of(unbroken, 3) * _least_of(frames.loud, 4)
    first, second = np.divmod(np.flatnonzero(likeness > 0.5), len(shapes))
    first, second = first[second >= first + 4], second[second >= first + 4]
    alike = _ramp(likeness[first, second], 0.5, 0.7) * frames.loud[first] * frames.loud[second]
    squares, products = _lengths(shapes) ** 2, shapes @ shapes.T
    apart = np.sqrt(np.abs(squares[first] + squares[second] - 2 * products[first, second]))
    runs, total = _least_of(unbroken, 3) * _least_of(frames.sounding, 4), frames.power.sum(axis=1)
    below, above = (frames.power[:, own].sum(axis=1) + 0.01 * total for own in _OPENING_BINS)
    opening = np.log(above / below)
    return {
        "timbre spread": np.log(0.005 + _spread(_unit(frames.bands**0.3), frames.sounding)),
        "formant spread": np.log(0.05 + _spread(formants, frames.loud)),
        "formant speed": np.log(0.05 + _quantile(steps, unbroken * _least_of(frames.sounding, 2), 0.5)),
        "formant direction": np.log(
            (0.05 + _mean(_moves(formants, lag=3), loud_runs)) / (0.05 + _mean(steps[1:-1], loud_runs))
        ),
        "first formant": np.log(0.1 + _mean(np.abs(opening[3:] - opening[:-3]), runs)),
        "held timbre": _mean(_moves(shapes, lag=3) < 0.6, runs),
        "timbres of a pitch": np.log(0.2 + (apart @ alike + 0.5) / (alike.sum() + 0.5)),
    }


def speech_cues(samples: Float32) -> Cues | None:
    """Of mono audio at `RATE`, or None if too little is voiced. Memory grows with the length's square."""
    frames = _frames(samples)
    if frames is None or frames.sounding @ (frames.pitch.voicing > _FAINT_VOICING) < _LEAST_VOICED_FRAMES:
        return None
    shapes = np.log(frames.bands + 3e-3 * frames.bands.max(axis=1, keepdims=True)) @ _matrices()[-1]
    partials = _unit(frames.ripple)
    likeness = partials @ partials.T
    for t in range(_MEMORY_FRAMES, len(likeness)):
        likeness[t, : t - _MEMORY_FRAMES + 1] = likeness[: t - _MEMORY_FRAMES + 1, t] = 0
    return (
        _rhythm(frames)
        | _intonation(frames, shapes)
        | _partials(frames, likeness)
        | _articulation(frames, shapes, likeness)
    )
