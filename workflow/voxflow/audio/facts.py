"""What one pass over a recording tells about it."""

import functools
import math
import os
from dataclasses import dataclass

import numpy as np
import xxhash

from voxflow.audio.band import BandMeter
from voxflow.audio.containers import open_audio
from voxflow.audio.fingerprint import Fingerprinter
from voxflow.audio.mono import mono_blocks
from voxflow.audio.source import Block, check_format
from voxflow.audio.talkers import TalkerMeter
from voxflow.base.arrays import Bools, Float32
from voxflow.base.jit import kernel
from voxflow.base.stamps import Stamp, stamp

FRAME_S = 0.02
SOUND_POWER = 1e-4
NEAR_FULL_SCALE = 0.98
CHANCE_TIES = 8
INT16_SCALE = 32768
LEAST_GAP_S = 0.1


@dataclass(frozen=True, slots=True)
class AudioFacts:
    """A file, or a span or a channel of it, at its own rate."""

    rate: int
    samples: int
    channels: int
    """Of the file, even where one of them was chosen."""
    digest: str
    """Of the rate and the mono samples, so the same under any name and in any lossless container."""
    peak: float
    """The largest magnitude of the mono samples; full scale is 1."""
    clipped_share: float
    """The share of samples, from 0 to 1, that are stuck at the recording's highest or lowest value."""
    sound_s: float
    """Seconds within 40 dB of the loudest frame. 0 for silence: a constant, or one step of dither."""
    gaps_s: list[list[float]]
    """Start and end of each run of digital silence, such as padding, of `LEAST_GAP_S` or more."""
    band_hz: float
    """Where the content ends; half of `rate` unless something cut it off below that."""
    content_rate: int
    """The rate to treat the audio as: `rate`, or the lower one that it was upsampled from."""
    only_noise_above: bool
    """Whether nothing rises over a steady noise above 4 kHz. This is a weak sign of upsampling."""
    sure_of_band: bool
    """False if `content_rate` rests on a weak sign."""
    talkers_apart: bool
    """Whether the mono samples mix channels that hold different talkers. Never so for one chosen channel."""

    @property
    def duration_s(self) -> float:
        return self.samples / self.rate


def survey(
    path: str | os.PathLike[str],
    *,
    span_s: tuple[float, float] | None = None,
    channel: int | None = None,
    fingerprinter: Fingerprinter | None = None,
) -> AudioFacts:
    """Decode in blocks and keep only the facts. Raises wherever `read_audio` does.

    A `fingerprinter` is given the mono samples as they pass.
    """
    if span_s:
        _check_whole(os.fspath(path), stamp(os.fspath(path)))
    with open_audio(path, whole=span_s is None) as source:
        check_format(rate=source.rate, channels=source.channels)
        mixed = 1 if channel else source.channels
        band = BandMeter(source.rate)
        talkers = TalkerMeter(rate=source.rate, channels=mixed) if mixed > 1 else None
        hasher = xxhash.xxh3_128(b"%d:" % source.rate)
        # A power of two, so that no frame straddles two blocks.
        frame = 1 << round(math.log2(max(FRAME_S * source.rate, 1)))
        samples, low, high = 0, math.inf, -math.inf
        powers = []
        stuck: dict[float, int] = {}
        for block, mono in mono_blocks(source, span_s, channel):
            hasher.update(mono.data)
            band.add(mono)
            if talkers:
                talkers.add(block)
            if fingerprinter:
                fingerprinter.add(mono, rate=source.rate)
            samples += len(mono)
            powers.append(np.empty(max(len(mono) // frame, 1), np.float32))
            _frame_powers(mono, min(frame, len(mono)), powers[-1])
            # For 16-bit mono, the commonest case, the block and the mono samples are the same.
            is_plain = source.channels == 1 and block.dtype == np.int16
            extremes = _stuck_samples(mono[:, None] if is_plain else _scaled(block, unscaled=source.unscaled))
            for value, count in extremes.items():
                stuck[value] = stuck.get(value, 0) + count
            ends = extremes if is_plain else (float(mono.min()), float(mono.max()))
            low, high = min(low, *ends), max(high, *ends)
    power, peak = np.concatenate(powers), max(high, -low)
    sound_s = clipped_share = 0.0
    if not _is_silence(low, high):
        sound_s = (
            min(int(np.count_nonzero(power >= SOUND_POWER * power.max())) * frame, samples) / source.rate
        )
        clipped_share = _clipped_samples(stuck) / (samples * mixed)
    gaps_s = _gaps_s(power <= (1e-6 * peak) ** 2, frame=frame, rate=source.rate)
    band_hz, content_rate, only_noise_above, sure_of_band = band.finish()
    return AudioFacts(
        rate=source.rate,
        samples=samples,
        channels=source.channels,
        digest=hasher.hexdigest(),
        peak=peak,
        clipped_share=clipped_share,
        sound_s=sound_s,
        gaps_s=gaps_s,
        band_hz=band_hz,
        content_rate=content_rate,
        only_noise_above=only_noise_above,
        sure_of_band=sure_of_band,
        talkers_apart=bool(talkers and talkers.finish()),
    )


@functools.lru_cache(maxsize=1024)
def _check_whole(path: str, _: Stamp) -> None:
    """Once for all of a file's segments. Damage before one would move it in time."""
    with open_audio(path, whole=True):
        pass


def _is_silence(low: float, high: float) -> bool:
    """Quiet floats are not silence, as their gain can be raised; the last bit of 16 is."""
    return high == low or ((high - low) * INT16_SCALE <= 2 and (high * INT16_SCALE).is_integer())


def _gaps_s(flat: Bools, *, frame: int, rate: int) -> list[list[float]]:
    if not np.count_nonzero(flat):
        return []
    runs_s = np.flatnonzero(np.diff(flat, prepend=False, append=False)).reshape(-1, 2) * frame / rate
    gaps_s: list[list[float]] = runs_s[runs_s[:, 1] - runs_s[:, 0] >= LEAST_GAP_S].tolist()
    return gaps_s


@kernel("void(float32[::1], int64, float32[::1])")
def _frame_powers(mono: Float32, frame: int, powers: Float32) -> None:
    """The variance of each whole frame: (N,) -> (frames,)."""
    for t in range(len(powers)):
        own = mono[t * frame : (t + 1) * frame]
        total = squares = np.float32(0)
        for k in range(len(own)):
            step = own[k] - own[0]  # so that a constant gives exactly 0
            total += step
            squares += step * step
        powers[t] = (squares - total * total / frame) / frame


def _scaled(block: Block, *, unscaled: bool) -> Float32:
    if block.dtype == np.int16:
        return np.divide(block, INT16_SCALE, dtype=np.float32)
    # Lossy coding turns a flat top into ripples above full scale.
    return block.copy() if unscaled else block.clip(-1, 1)


def _stuck_samples(block: Float32) -> dict[float, int]:
    """How many samples sit at the block's lowest and highest value. Below full scale only flat tops count."""
    flat = block.ravel()
    return {
        end: _count_pairs(flat, end, 0 if abs(end) >= NEAR_FULL_SCALE else block.shape[1])
        for end in (float(flat.min()), float(flat.max()))
    }


@kernel("int32(float32[::1], float32, int64)")
def _count_pairs(samples: Float32, value: float, apart: int) -> int:
    """How often the value occurs, and occurs again so many samples later."""
    later, count = samples[apart:], np.int32(0)
    for k in range(len(later)):
        count = np.int32(count + ((samples[k] == value) & (later[k] == value)))
    return int(count)


def _clipped_samples(stuck: dict[float, int]) -> int:
    lowest, highest = min(stuck), max(stuck)
    # An end near zero is the rest level of a one-sided signal.
    count = sum(stuck[end] for end in (lowest, highest) if 2 * abs(end) >= max(-lowest, highest))
    return count if count > CHANCE_TIES else 0
