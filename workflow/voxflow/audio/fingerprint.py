"""A few bytes for each moment of a recording, which stay much the same in any copy of it.

The bits follow Haitsma and Kalker (ISMIR 2002): each says which of two neighbouring bands grew more. A gain
or a microphone's response cancels out. The bands are narrower than the spacing of a voice's harmonics, so
that the bits differ between two takes of the same words. A change of speed, tempo or pitch scrambles the
bits. It only stretches or shifts two contours, the loudness and the frequency of the strongest harmonic, so
these are kept too.
"""

import numpy as np
from numpy.typing import NDArray

from voxflow.audio.decimation import Decimator
from voxflow.audio.spectra import band_sums, powers, spectra
from voxflow.base.arrays import Bools, Float32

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
_Piece = tuple[Bits, Float32, Bools, Float32]
_SPAN = WINDOW + LAG * HOP
_TILT = np.arange(1, WINDOW // 2 + 2, dtype=np.float32)
"""Keeps a rumble from leading the contours. A change of pitch moves a power law only by a gain."""
_AROUND = np.array([[-1], [0], [1]])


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
    """Each frame's bits, its two powers, whether its spectrum stands still, and its harmonic's bin.

    (N,) -> (frames,), (frames, 2), (frames,), (frames,)
    """
    spectrum = powers(spectra(samples, length=WINDOW, hop=HOP))
    spectrum += TINY_POWER
    bands = band_sums(spectrum[:, FIRST_BIN : FIRST_BIN + (BITS + 1) * BINS_PER_BAND], bins=BINS_PER_BAND)
    before, after = bands[:-LAG], bands[LAG:]
    growth = after / before
    bits = np.packbits(growth[:, 1:] > growth[:, :-1]).view("<u4")
    middle = spectrum[LAG // 2 : -LAG // 2] * _TILT
    power = np.empty((len(bits), 2), np.float32)
    power[:, 0] = np.einsum("ij->i", before + after)
    power[:, 1] = np.einsum("ij->i", middle[:, LOWEST_HARMONIC_BIN:])
    change = np.einsum("ij->i", np.abs(after - before)) + BITS * TINY_POWER  # so digital silence is no beep
    return bits, power, change < STEADY_CHANGE * power[:, 0], _strongest_bins(middle)


def _strongest_bins(spectrum: Float32) -> Float32:
    """Between the bins, as a Hann window spreads a pure tone: (frames, bins) -> (frames,)."""
    peak = spectrum[:, LOWEST_HARMONIC_BIN:-1].argmax(axis=1) + LOWEST_HARMONIC_BIN
    places = peak + np.arange(0, spectrum.size, spectrum.shape[1])
    below, at, above = np.sqrt(spectrum.take(places + _AROUND))
    return peak + 2 * (above - below) / (below + 2 * at + above)


def _track(pieces: list[_Piece]) -> bytes:
    bits, power, still, bins = (
        pieces[0] if len(pieces) == 1 else map(np.concatenate, zip(*pieces, strict=True))
    )
    # A vowel can stand still for one frame; a beep or a hum does so for several.
    steady = still[:-2] & still[1:-1] & still[2:]
    ignored = np.zeros(len(bits), bool)
    if steady.any():
        ignored = np.convolve(steady, np.ones(2 * STEADY_REACH + 1, bool))[STEADY_REACH - 1 :][: len(bits)]
        power[ignored] = TINY_POWER
    level = 10 * STEPS_PER_DB * np.log10(power.T, order="C")
    depth = np.minimum(level.max(axis=1, keepdims=True) - level, IGNORED - 1)
    depth[:, ignored] = IGNORED
    frames = np.empty(len(bits), FRAME)
    frames["bits"], frames["cents"] = bits, 1200 * np.log2(bins)
    frames["depth"], frames["contour_depth"] = depth
    return frames.tobytes()
