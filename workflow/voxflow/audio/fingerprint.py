"""A few bytes for each moment of a recording, which stay much the same in any copy of it.

The bits follow Haitsma and Kalker (ISMIR 2002): each says which of two neighbouring bands grew more. A gain
or a microphone's response cancels out. The bands are narrower than the spacing of a voice's harmonics, so
that the bits differ between two takes of the same words.
"""

import numpy as np
from numpy.typing import NDArray

from voxflow.audio.decimation import Decimator
from voxflow.audio.spectra import band_powers, spectra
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
STEADY_CHANGE = 0.04
STEADY_REACH = 7
"""Frames either side of a steady sound that can hold its start or its end."""
STEPS_PER_DB = 2
IGNORED = 255
HELD_SAMPLES = 1 << 15
TINY_POWER = np.float32(1e-30)

FRAME = np.dtype([("bits", "<u4"), ("depth", "u1")])
"""`depth` is the level in steps below the loudest frame, or `IGNORED` for a steady sound such as a beep."""

Fingerprint = list[bytes]
"""A track of `FRAME`s for each framing of a recording."""

Bits = NDArray[np.uint32]
_Piece = tuple[Bits, Float32, Bools]
_SPAN = WINDOW + LAG * HOP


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
        starts = range(0, HOP, HOP // SHIFTS) if len(rest) < SHORT_S * RATE else [0]
        return [_track([_describe(rest[start:])]) for start in starts if len(rest) - start >= _SPAN]


def _describe(samples: Float32) -> _Piece:
    """Each frame's bits, its power, and whether its spectrum stands still: (N,) -> 3 x (frames,)."""
    used = slice(FIRST_BIN, FIRST_BIN + (BITS + 1) * BINS_PER_BAND)
    bands = band_powers(spectra(samples, length=WINDOW, hop=HOP)[:, used], bins=BINS_PER_BAND) + TINY_POWER
    before, after = bands[:-LAG], bands[LAG:]
    growth = after / before
    bits = np.packbits(growth[:, 1:] > growth[:, :-1]).view("<u4")
    power = np.einsum("ij->i", before + after)
    change = np.einsum("ij->i", np.abs(after - before) + TINY_POWER)  # so digital silence is no beep
    return bits, power, change < STEADY_CHANGE * power


def _track(pieces: list[_Piece]) -> bytes:
    bits, power, still = pieces[0] if len(pieces) == 1 else map(np.concatenate, zip(*pieces, strict=True))
    # A vowel can stand still for one frame; a beep or a hum does so for several.
    steady = still[:-2] & still[1:-1] & still[2:]
    ignored = np.zeros(len(bits), bool)
    if steady.any():
        ignored = np.convolve(steady, np.ones(2 * STEADY_REACH + 1, bool))[STEADY_REACH - 1 :][: len(bits)]
        power[ignored] = TINY_POWER
    level = 10 * STEPS_PER_DB * np.log10(power)
    frames = np.empty(len(bits), FRAME)
    frames["bits"] = bits
    frames["depth"] = np.minimum(level.max() - level, IGNORED - 1)
    frames["depth"][ignored] = IGNORED
    return frames.tobytes()
