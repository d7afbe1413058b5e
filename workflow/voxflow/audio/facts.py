"""What one pass over a recording tells about it."""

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
from voxflow.base.arrays import Float32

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
    """Decode in blocks and keep only the facts. Raises for the same files as `read_audio`.

    A `fingerprinter` is given the mono samples as they pass.
    """
    with open_audio(path, whole=span_s is None) as source:
        check_format(rate=source.rate, channels=source.channels)
        mixed = 1 if channel else source.channels
        band, talkers = BandMeter(source.rate), TalkerMeter(rate=source.rate, channels=mixed)
        hasher = xxhash.xxh3_128(b"%d:" % source.rate)
        # A power of two, so that no frame straddles two blocks.
        frame = 1 << round(math.log2(max(FRAME_S * source.rate, 1)))
        samples, low, high = 0, math.inf, -math.inf
        powers = []
        stuck: dict[float, int] = {}
        for block, mono in mono_blocks(source, span_s, channel):
            hasher.update(mono.data)
            band.add(mono)
            talkers.add(block)
            if fingerprinter:
                fingerprinter.add(mono, rate=source.rate)
            samples += len(mono)
            powers.append(_frame_powers(mono, frame=frame))
            extremes = _stuck_samples(block, unscaled=source.unscaled)
            for value, count in extremes.items():
                stuck[value] = stuck.get(value, 0) + count
            # For 16-bit mono, the commonest case, the extremes are known already.
            is_plain = source.channels == 1 and block.dtype == np.int16
            ends = extremes if is_plain else (float(mono.min()), float(mono.max()))
            low, high = min(low, *ends), max(high, *ends)
    power, peak = np.concatenate(powers), max(high, -low)
    sound_s = clipped_share = 0.0
    if not _is_silence(low, high):
        sound_s = (
            min(int(np.count_nonzero(power >= SOUND_POWER * power.max())) * frame, samples) / source.rate
        )
        clipped_share = _clipped_samples(stuck) / (samples * mixed)
    flat = np.diff(power <= (1e-6 * peak) ** 2, prepend=False, append=False)
    runs_s = np.flatnonzero(flat).reshape(-1, 2) * frame / source.rate
    gaps_s = runs_s[runs_s[:, 1] - runs_s[:, 0] >= LEAST_GAP_S].tolist()
    band_hz, content_rate = band.finish()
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
        talkers_apart=bool(talkers.finish()),
    )


def _is_silence(low: float, high: float) -> bool:
    """Quiet floats are not silence, as their gain can be raised; the last bit of 16 is."""
    return high == low or ((high - low) * INT16_SCALE <= 2 and (high * INT16_SCALE).is_integer())


def _frame_powers(mono: Float32, *, frame: int) -> Float32:
    """The variance of each whole frame, or of a shorter block: (N,) -> (frames,)."""
    frame = min(frame, len(mono))
    frames = mono[: len(mono) // frame * frame].reshape(-1, frame)
    sums = np.einsum("ij->i", frames)
    powers: Float32 = (np.vecdot(frames, frames) - sums * sums / frame) / frame
    return powers


def _stuck_samples(block: Block, *, unscaled: bool) -> dict[float, int]:
    """How many samples sit at the block's lowest and highest value. Below full scale only flat tops count."""
    scale = INT16_SCALE if block.dtype == np.int16 else 1
    if scale == 1 and not unscaled:
        block = block.clip(-1, 1)  # lossy coding turns a flat top into ripples above full scale
    counts = {}
    for end in (block.min(), block.max()):
        value = float(end) / scale
        at_end = block == end
        count = int(np.count_nonzero(at_end))
        if abs(value) < NEAR_FULL_SCALE:
            count = int(np.count_nonzero(at_end[1:] & at_end[:-1])) if count > 1 else 0
        counts[value] = count
    return counts


def _clipped_samples(stuck: dict[float, int]) -> int:
    lowest, highest = min(stuck), max(stuck)
    # An end near zero is the rest level of a one-sided signal.
    count = sum(stuck[end] for end in (lowest, highest) if 2 * abs(end) >= max(-lowest, highest))
    return count if count > CHANCE_TIES else 0
