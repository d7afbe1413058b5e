"""Where a recording's content ends, and the rate that it had before anyone upsampled it.

A good resampler leaves a cliff below the old Nyquist frequency. A lesser one leaves a mirror image of the
spectrum above it. A lossy codec blurs both, and leaves a step, which is sharpest in the pauses. Hiss that
is added later fills the top, but does not rise with the speech. A dull recording has none of these.
"""

import functools
import math
from statistics import fmean, median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxflow.audio.spectra import Complex64, spectra
from voxflow.base.arrays import Float32, Float64, Ints
from voxflow.base.jit import kernel

USUAL_RATES = (8000, 10000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)
LARGEST_RATIO = 0.8
"""A smaller loss of band is the ordinary work of a recorder's or a codec's filter."""
BIN_HZ = 25
"""Divides each usual rate, so that a mirror image has the same phase in every frame."""
BAND_BINS = 4
BAND_HZ = BIN_HZ * BAND_BINS
ENOUGH_FRAMES = 48
"""Of a block with more, every other frame is enough."""

LOWEST_CLIFF_HZ = 2900
CLIFF_DB = 14
SLOPE_ALLOWANCE_DB = 7
"""A cliff on a slope must be higher by up to this."""
MIRROR_BINS = np.arange(4, 17)
"""Distances from the old Nyquist frequency."""
STEP_DB = {8000: 28, 10000: 38, 11025: 44}
HIGH_STEP_DB = 60
"""Ordinary recordings often fall steeply somewhere above 5 kHz, so a step there must be deeper."""
STEP_OVER_SLOPE_DB = 12
STEP_BEGUN_DB = 5
QUIET_STEP_DB = {8000: 18.5, 10000: 19, 11025: 19, 12000: 22.5}
"""The quieter frames' fall across the old Nyquist frequency. Depth adds to it, and a slope takes from it."""
TELEPHONE_RATE = 8000
HISS_RISE_DB = 0.8
SPEECH_RISE_DB = 4
WEAK_RISE_DB = 2
"""Of all frames over the quieter ones: above a telephone's band, and at its top."""
FAINT_HISS_DB = 25
"""Below the speech. Louder noise can bury the fricatives of a recording that has them.

It then leaves only a weak sign, which counts if other recordings show it too.
"""
SURE_PLAIN_S, SURE_FAINT_S = 1, 3
"""From these lengths, a plain sign of any rate is sure, and so is a faint sign of a telephone's."""
_TOP = 1000
"""A multiple of any Nyquist frequency that lies above all bands."""
_FLOORS, _DB_PER_DECADE = np.array([[1e-60], [1e-30], [1e-30]]), np.array([[10.0], [20], [20]])


class Band(NamedTuple):
    hz: float
    """Where the content ends; half the sample rate unless something cut it off below that."""
    content_rate: int
    """The lowest usual rate that holds the content, if that is well below the sample rate; else that rate."""
    only_noise_above: bool = False
    """Whether speech reaches a telephone's top, and only steady noise lies above it."""
    is_sure: bool = True
    """False for a lower rate whose signs an ordinary recording of this length now and then has too."""


class BandMeter:
    """Takes one recording block by block."""

    def __init__(self, rate: int) -> None:
        self._rate, self._length = rate, round(rate / BIN_HZ)
        self._lower_rates, self._mirror_bins = _mirrors(rate)
        self._samples = self._frames = self._loud_frames = self._quiet_frames = 0
        self._sums = np.zeros((3, self._length // 2 // BAND_BINS))
        """For each band: the power of all frames, and the amplitude of the louder and of the quieter ones."""
        self._mirror_phases = np.zeros(len(self._lower_rates), complex)

    def add(self, mono: Float32) -> None:
        on_grid = mono[-self._samples % self._length :]
        self._samples += len(mono)
        if len(on_grid) < self._length:
            return
        hop = self._length if len(on_grid) < ENOUGH_FRAMES * self._length else 2 * self._length
        frames = spectra(on_grid, length=self._length, hop=hop)
        amplitude = np.empty((len(frames), self._sums.shape[1]), np.float32)
        loudness = np.empty(len(frames), np.float32)
        _band_amplitudes(frames.view(np.float32), amplitude, loudness)
        ranked = loudness.argsort()
        loud = ranked[max(len(ranked) // 2, len(ranked) - np.count_nonzero(loudness)) :]
        _add_levels(amplitude, ranked, self._sums)
        self._frames, self._quiet_frames = self._frames + len(ranked), self._quiet_frames + len(ranked) // 2
        if len(loud) > 1:
            _add_phases(frames, loud, self._mirror_bins, self._mirror_phases)
            self._loud_frames += len(loud) - 1

    def finish(self) -> Band:
        if not self._loud_frames:
            return Band(self._rate / 2, self._rate)
        levels_db = (
            np.log10(self._sums / [[self._frames], [1], [self._quiet_frames]] + _FLOORS) * _DB_PER_DECADE
        )
        cliff_hz = _cliff_hz(levels_db[1]) or self._rate / 2
        power_db, quiet_db = levels_db[0].tolist(), levels_db[2].tolist()
        rise_db = _rise_below_hiss_db(power_db, quiet_db) if TELEPHONE_RATE in self._lower_rates else 0
        is_hiss_above = rise_db >= SPEECH_RISE_DB and _is_hiss_faint(power_db)
        only_noise_above = rise_db >= WEAK_RISE_DB
        coherences = [
            abs(own) / (self._loud_frames * len(MIRROR_BINS)) for own in self._mirror_phases.tolist()
        ]
        by_chance = 0.4 + 0.7 / self._loud_frames**0.5
        # A crude resampler leaves fainter images at other rates too.
        mirrored = max(by_chance, max(coherences, default=0) - 0.15)
        # A cliff just where a resampler leaves one explains a step better than a slightly lower rate does.
        resampled = [rate for rate in self._lower_rates if 0.47 * rate <= cliff_hz <= rate / 2 + BAND_HZ]
        for rate, coherence in zip(self._lower_rates, coherences, strict=True):
            explained = resampled and rate > LARGEST_RATIO * resampled[0]
            is_cut = cliff_hz <= rate / 2 + BAND_HZ
            is_plain = coherence > mirrored or is_cut or (not explained and _has_step(power_db, rate=rate))
            is_faint = _has_quiet_step(quiet_db, rate=rate) or (rate == TELEPHONE_RATE and is_hiss_above)
            if is_plain or (is_faint and not explained):
                is_sure = self._is_sure(rate, is_plain=is_plain)
                return Band(min(cliff_hz, rate / 2), rate, only_noise_above, is_sure)
        return Band(cliff_hz, self._rate, only_noise_above)

    def _is_sure(self, rate: int, *, is_plain: bool) -> bool:
        duration_s = self._samples / self._rate
        if rate == TELEPHONE_RATE:
            return is_plain or duration_s >= SURE_FAINT_S
        return is_plain and duration_s >= SURE_PLAIN_S


@kernel("void(float32[:, ::1], float32[:, ::1], float32[::1])")
def _band_amplitudes(frames: Float32, amplitude: Float32, loudness: Float32) -> None:
    """From spectra whose real and imaginary parts alternate: (frames, bands), and their sums (frames,)."""
    for t in range(len(frames)):
        frame, own, total = frames[t], amplitude[t], np.float32(0)
        for band in range(len(own)):
            power = np.float32(0)
            for k in range(2 * BAND_BINS):
                power += frame[2 * BAND_BINS * band + k] ** 2
            own[band] = math.sqrt(power)
            total += own[band]
        loudness[t] = total


@kernel("void(float32[:, ::1], int64[::1], float64[:, ::1])")
def _add_levels(amplitude: Float32, ranked: Ints, sums: Float64) -> None:
    for rank in range(len(ranked)):
        own, power, half = amplitude[ranked[rank]], sums[0], sums[2 if rank < len(ranked) // 2 else 1]
        for band in range(len(own)):
            power[band] += own[band] ** 2
            half[band] += own[band]


@kernel("void(complex64[:, ::1], int64[::1], int64[:, :, ::1], complex128[::1])")
def _add_phases(frames: Complex64, loud: Ints, mirror_bins: Ints, sums: NDArray[np.complex128]) -> None:
    """For each rate, the products of the phases in the bins that mirror each other."""
    for rate in range(len(sums)):
        for pair in range(mirror_bins.shape[2]):
            products = lows = highs = np.complex64(0)
            for t in loud:
                low, high = frames[t, mirror_bins[0, rate, pair]], frames[t, mirror_bins[1, rate, pair]]
                low *= np.float32(1) / math.sqrt(low.real**2 + low.imag**2 + np.float32(1e-36))
                high *= np.float32(1) / math.sqrt(high.real**2 + high.imag**2 + np.float32(1e-36))
                products, lows, highs = products + low * high, lows + low, highs + high
            # Less their mean, as a steady buzz also repeats its phase in every frame. That costs one frame.
            sums[rate] += products - lows * highs * (1 / len(loud))


@functools.lru_cache(maxsize=16)
def _mirrors(rate: int) -> tuple[list[int], Ints]:
    """The rates that audio at `rate` may have had, and the bins that mirror each other: (2, rates, bins)."""
    lower_rates = [usual for usual in USUAL_RATES if usual <= LARGEST_RATIO * rate]
    periods = np.array(lower_rates, np.intp)[:, None] // BIN_HZ
    below = periods // 2 - MIRROR_BINS
    return lower_rates, np.stack([below, periods - below])


def _cliff_hz(level_db: Float64) -> float | None:
    """The lowest place where the spectrum falls at once and never comes back: (bands,)."""
    tops, feet = _cliff_places(len(level_db))
    ceiling_db = np.maximum.accumulate(level_db[::-1])[::-1]
    top_db = (level_db[tops] + level_db[tops - 1]) / 2
    heights_db = top_db - ceiling_db[feet]
    for k in (heights_db >= CLIFF_DB).nonzero()[0]:
        top, foot = tops[k], feet[k]
        before_db = max(level_db[top - 4 : top - 2].mean() - top_db[k], 0)
        after_db = ceiling_db[foot] - np.median(level_db[foot : foot + 12])
        if heights_db[k] >= CLIFF_DB + min(before_db / 2 + after_db, SLOPE_ALLOWANCE_DB):
            return float(foot * BAND_HZ)
    return None


@functools.lru_cache(maxsize=16)
def _cliff_places(bands: int) -> tuple[Ints, Ints]:
    """The bands at the top and the foot of each cliff that is looked for. It widens with the frequency."""
    tops = np.arange(LOWEST_CLIFF_HZ // BAND_HZ, int(0.95 * bands))
    return tops, np.minimum(tops + np.maximum(2, tops // 32), bands - 1)


def _between(level_db: list[float], rate: int, low: float, high: float) -> list[float]:
    """The bands between two multiples of half of `rate`."""
    return level_db[_bands(rate, low, high)]


@functools.cache
def _bands(rate: int, low: float, high: float) -> slice:
    nyquist = rate / 2 / BAND_HZ
    return slice(round(low * nyquist), round(high * nyquist))


def _has_step(power_db: list[float], *, rate: int) -> bool:
    """Whether even the fricatives end around half of `rate`, and not as part of a longer slope."""
    between = functools.partial(_between, power_db, rate)
    inside_db, ceiling_db = fmean(between(0.85, 0.94)), max(between(1.15, _TOP))
    step_db = inside_db - ceiling_db
    if step_db < STEP_DB.get(rate, HIGH_STEP_DB):
        return False
    before_db = fmean(between(0.5, 0.7)) - inside_db
    after_db = fmean(between(1.22, 1.3)) - median(between(1.22, 1.8))
    begun_db = inside_db - fmean(between(1, 1.04))
    return step_db >= before_db + 2 * after_db + STEP_OVER_SLOPE_DB and begun_db >= STEP_BEGUN_DB


def _has_quiet_step(quiet_db: list[float], *, rate: int) -> bool:
    """Whether the room's noise ends at half of `rate`. A codec smears loud sounds across that edge."""
    if rate not in QUIET_STEP_DB:
        return False
    between = functools.partial(_between, quiet_db, rate)
    inside_db = fmean(between(0.89, 0.95))
    if (fall_db := inside_db - fmean(between(0.98, 1.03))) < STEP_BEGUN_DB:
        return False
    depth_db = inside_db - max(between(1.15, _TOP))
    slope_db = max(fmean(between(0.77, 0.83)) - inside_db, 0)
    return fall_db + depth_db / 4 - slope_db / 2 >= QUIET_STEP_DB[rate]


def _rise_below_hiss_db(power_db: list[float], quiet_db: list[float]) -> float:
    """How far speech rises at the top of a telephone's band, if only steady noise lies above it; else 0."""

    def rise_db(low: float, high: float) -> float:
        overall, quiet = (fmean(_between(own, TELEPHONE_RATE, low, high)) for own in (power_db, quiet_db))
        return overall - quiet

    is_steady = rise_db(1.02, 1.15) < HISS_RISE_DB and rise_db(1.02, 2) < HISS_RISE_DB
    return rise_db(0.85, 0.95) if is_steady else 0


def _is_hiss_faint(power_db: list[float]) -> bool:
    speech, hiss = (
        fmean(10 ** (db / 10) for db in _between(power_db, TELEPHONE_RATE, *span))
        for span in ((0, 2), (1.02, 2))
    )
    return bool(speech >= hiss * 10 ** (FAINT_HISS_DB / 10))
