"""Whether channels hold different talkers, as the two sides of a call do.

Microphones on one talker grow loud together, whatever their gain, phase or distance. Channels hold different
talkers when each of two has its own moments of speech during which the other is far quieter.
"""

import numpy as np

from voxflow.audio.source import Block
from voxflow.audio.spectra import spectra
from voxflow.base.arrays import Float64

FRAME_S = 0.08
"""Longer than sound takes to cross a room."""
BAND_HZ = (300, 1200)
"""Above hum, kept by every line and microphone, and too narrow for their responses to matter."""
ECHO_DB_PER_S = 40
"""How fast a hall falls silent. A far microphone is still loud when a near one has stopped."""
MOST_FRAMES = 1 << 13
ALONE_FRAMES = 3
ALONE_SHARE = 0.1
"""A talker must lead for `ALONE_FRAMES`, and for this share of their own speech."""
RANGE_DB = 70
SPEECH_DB = 15
OVER_NOISE_DB = 10
SWING_DB = 18
"""The two leads together. Crosstalk at -10 dB leaves 20."""


class TalkerMeter:
    """Takes one recording block by block. Of a long one it keeps an even sample of the frames."""

    def __init__(self, *, rate: int, channels: int) -> None:
        self._length = round(FRAME_S * rate)
        self._level_db = np.zeros((2, channels, 0))
        """Each frame's level, and the level that a room's echo could have by then."""
        self._echo_db = np.full((channels, 1), -np.inf)
        self._frames, self._stride = 0, 1

    def add(self, block: Block) -> None:
        if block.shape[1] == 1 or len(block) < self._length:
            return
        level_db = np.stack([self._levels_db(channel) for channel in block.T])
        decay_db = ECHO_DB_PER_S * FRAME_S * np.arange(1, level_db.shape[1] + 1)
        echo_db = np.maximum(np.maximum.accumulate(level_db + decay_db, axis=1), self._echo_db) - decay_db
        self._echo_db = echo_db[:, -1:]
        kept = np.stack([level_db, echo_db])[..., -self._frames % self._stride :: self._stride]
        self._frames += level_db.shape[1]
        self._level_db = np.concatenate([self._level_db, kept], axis=2)
        if self._level_db.shape[2] > MOST_FRAMES:
            self._level_db, self._stride = self._level_db[..., ::2], 2 * self._stride

    def finish(self) -> list[int]:
        """The channels, counted from 1, whose talker differs from another channel's."""
        if self._frames < 2 * ALONE_FRAMES:
            return []
        lead_db = _leads_db(*self._level_db)
        # A gain adds to one channel's lead what it takes from the other's.
        apart = (lead_db + lead_db.T >= SWING_DB).any(axis=1)
        return (np.flatnonzero(apart) + 1).tolist()

    def _levels_db(self, samples: Block) -> Float64:
        """Within `BAND_HZ`: (N,) -> (frames,)."""
        low, high = (round(hz * FRAME_S) for hz in BAND_HZ)
        frames = spectra(samples.astype(np.float32), length=self._length, hop=self._length)
        return 10 * np.log10(np.square(np.abs(frames[:, low:high]), dtype=np.float64).sum(axis=1) + 1e-30)


def _leads_db(level_db: Float64, echo_db: Float64) -> Float64:
    """How far each channel's speech rises over each other channel in its best moments.

    (channels, frames), (channels, frames) -> (channels, channels); -inf for a channel without speech.
    """
    level_db, echo_db = np.maximum([level_db, echo_db], level_db.max() - RANGE_DB)
    ranked = np.sort(level_db)
    noise_db, loud_db = ranked[:, ranked.shape[1] // 10, None], ranked[:, -ALONE_FRAMES, None]
    speech = (level_db >= loud_db - SPEECH_DB) & (level_db >= noise_db + OVER_NOISE_DB)
    lead_db = np.full((len(level_db), len(level_db)), -np.inf)
    for channel, own in enumerate(speech):
        if own.sum() >= ALONE_FRAMES:
            rank = max(ALONE_FRAMES, round(ALONE_SHARE * own.sum()))
            lead_db[channel] = np.sort(level_db[channel, own] - echo_db[:, own])[:, -rank]
    return lead_db
