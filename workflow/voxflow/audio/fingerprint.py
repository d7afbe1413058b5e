"""A few bytes for each moment of a recording, which stay much the same in any copy of it.

The bits follow Haitsma and Kalker (ISMIR 2002): each says which of two neighbouring bands grew more. A gain
or a microphone's response cancels out. The bands are narrower than the spacing of a voice's harmonics, so
that the bits differ between two takes of the same words. A change of speed, tempo or pitch scrambles the
bits. It only stretches or shifts two contours, the loudness and the frequency of the strongest harmonic, so
these are kept too.
"""

import math

import numpy as np
from numpy.typing import NDArray

from voxflow.audio.decimation import Decimator
from voxflow.audio.spectra import spectra
from voxflow.base.arrays import Float32
from voxflow.base.jit import kernel

RATE = 4000
WINDOW = 256
HOP = 64
LAG = 2
"""Frames over which a band's growth is taken."""
BITS = 32
FIRST_BIN = 14
BINS_PER_BAND = 3
"""The bands are 47 Hz wide and run from 210 to 1,760 Hz, which telephones and codecs keep."""
SHORT_S = 1.5
SHIFTS = 4
"""A recording under `SHORT_S` has few frames, so it is framed this many times, each a part of a hop later."""
USUAL_SPEEDS = (0.9, 1.1)
"""The contours of one word say little, so a short recording is also played at Kaldi's speeds."""
STEADY_CHANGE = 0.04
STEADY_FRAMES = 3
"""A vowel can stand still for one frame; a beep or a hum does so for several."""
STEADY_REACH = 7
"""Frames either side of a steady sound that can hold its start or its end."""
STEPS_PER_DB = 2
IGNORED = 255
HELD_SAMPLES = 1 << 15
TINY_POWER = np.float32(1e-30)
LOWEST_HARMONIC_BIN = 5

FRAME = np.dtype([("bits", "<u4"), ("depth", "u1"), ("contour_depth", "u1"), ("cents", "<i2")])
"""`depth` is the bands' level in steps below the loudest frame, or `IGNORED` for a steady sound.

`contour_depth` is the same for all that lies above the hum, and `cents` places the strongest harmonic.
"""

Fingerprint = list[bytes]
"""A track of `FRAME`s for each framing of a recording. The first is the recording as it is."""

Bits = NDArray[np.uint32]
_Piece = tuple[Bits, Float32]
_SPAN = WINDOW + LAG * HOP
_BINS = WINDOW // 2 + 1
_BANDS, _CONTOUR, _CHANGE, _HARMONIC = range(4)
"""What is measured in each frame: two powers, how much the bands change, and the strongest harmonic's bin."""


class Fingerprinter:
    """Takes one recording block by block."""

    def __init__(self) -> None:
        self._decimator: Decimator | None = None
        self._held = np.zeros(0, np.float32)
        self._pieces: list[_Piece] = []

    def add(self, mono: Float32, *, rate: int) -> None:
        self._decimator = self._decimator or Decimator(rate=rate, to_rate=RATE)
        self._held = np.concatenate([self._held, self._decimator.push(mono)])
        if len(self._held) > HELD_SAMPLES:
            self._pieces.append(_describe(self._held))
            self._held = self._held[len(self._pieces[-1][0]) * HOP :]

    def finish(self) -> Fingerprint:
        """No track at all for a recording under 0.1 s."""
        rest = self._held
        if self._pieces:
            return [_track([*self._pieces, _describe(rest)] if len(rest) >= _SPAN else self._pieces)]
        forms = [rest]
        if _SPAN <= len(rest) < SHORT_S * RATE:
            forms = [rest[start:] for start in range(0, HOP, HOP // SHIFTS)]
            forms += [Decimator(rate=round(speed * RATE), to_rate=RATE).push(rest) for speed in USUAL_SPEEDS]
        return [_track([_describe(form)]) for form in forms if len(form) >= _SPAN]


def _describe(samples: Float32) -> _Piece:
    """Each frame's bits and measures: (N,) -> (frames,), (4, frames)."""
    frames = spectra(samples, length=WINDOW, hop=HOP).view(np.float32)
    bits, measures = np.empty(len(frames) - LAG, np.uint32), np.empty((4, len(frames) - LAG), np.float32)
    _measure(frames, bits, measures)
    return bits, measures


@kernel("void(float32[:, ::1], uint32[::1], float32[:, ::1])")
def _measure(frames: Float32, bits: Bits, measures: Float32) -> None:
    """From spectra whose real and imaginary parts alternate."""
    bands, power = np.empty((len(frames), BITS + 1), np.float32), np.empty(_BINS, np.float32)
    ranks = power.view(np.int32)  # Positive floats are in the order of their bits, which compare faster.
    for t in range(len(frames)):
        frame = frames[t]
        for k in range(_BINS):
            power[k] = frame[2 * k] ** 2 + frame[2 * k + 1] ** 2 + TINY_POWER
        for band in range(BITS + 1):
            k = FIRST_BIN + BINS_PER_BAND * band
            bands[t, band] = power[k] + power[k + 1] + power[k + 2]
        own = t - LAG // 2
        if own < 0 or own >= len(bits):
            continue
        total, highest, peak = np.float32(0), np.int32(0), np.int32(_BINS)
        for k in range(LOWEST_HARMONIC_BIN - 1, _BINS):
            # The tilt keeps a rumble from leading. A change of pitch moves a power law only by a gain.
            power[k] *= np.float32(k + 1)
        for k in range(LOWEST_HARMONIC_BIN, _BINS - 1):
            total += power[k]
            highest = max(highest, ranks[k])
        for k in range(LOWEST_HARMONIC_BIN, _BINS - 1):
            peak = min(peak, np.int32(k if ranks[k] == highest else _BINS))
        below, at, above = math.sqrt(power[peak - 1]), math.sqrt(power[peak]), math.sqrt(power[peak + 1])
        measures[_CONTOUR, own] = total + power[-1]
        # Between the bins, as a Hann window spreads a pure tone.
        measures[_HARMONIC, own] = peak + 2 * (above - below) / (below + 2 * at + above)
    growth = np.empty(BITS + 1, np.float32)
    for t in range(len(bits)):
        before, after = bands[t], bands[t + LAG]
        total, change, word = np.float32(0), np.float32(BITS * TINY_POWER), 0  # Digital silence is no beep.
        for band in range(BITS + 1):
            growth[band] = after[band] / before[band]
            total += before[band] + after[band]
            change += abs(after[band] - before[band])
        for band in range(BITS):
            word |= (growth[band + 1] > growth[band]) << (band ^ 7)
        bits[t], measures[_BANDS, t], measures[_CHANGE, t] = word, total, change


def _track(pieces: list[_Piece]) -> bytes:
    bits, measures = pieces[0] if len(pieces) == 1 else map(np.hstack, zip(*pieces, strict=True))
    frames = np.empty(len(bits), FRAME)
    frames["bits"] = bits
    _quantise(measures, np.log2(measures), frames["depth"], frames["contour_depth"], frames["cents"])
    return frames.tobytes()


@kernel("void(float32[:, ::1], float32[:, ::1], uint8[:], uint8[:], int16[:])")
def _quantise(
    measures: Float32,
    octaves: Float32,
    depth: NDArray[np.uint8],
    contour_depth: NDArray[np.uint8],
    cents: NDArray[np.int16],
) -> None:
    """Fill in the fields of a track. `octaves` are the measures' logarithms to base 2."""
    ignored, still = np.zeros(len(depth), np.bool_), 0
    for t in range(len(depth)):
        cents[t] = 1200 * octaves[_HARMONIC, t]
        still = still + 1 if measures[_CHANGE, t] < STEADY_CHANGE * measures[_BANDS, t] else 0
        if still >= STEADY_FRAMES:
            middle = t - STEADY_FRAMES // 2
            ignored[max(middle - STEADY_REACH, 0) : middle + STEADY_REACH + 1] = True
    steps = 10 * STEPS_PER_DB * math.log10(2)
    for row, field in ((_BANDS, depth), (_CONTOUR, contour_depth)):
        loudest = math.log2(TINY_POWER)
        for t in range(len(depth)):
            if not ignored[t]:
                loudest = max(loudest, octaves[row, t])
        for t in range(len(depth)):
            field[t] = IGNORED if ignored[t] else min(steps * (loudest - octaves[row, t]), IGNORED - 1)
