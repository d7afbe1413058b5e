"""Whether channels hold different talkers, as the two sides of a call do, and when each talks.

Microphones on one talker grow loud together, whatever their gain, phase or distance. Channels hold different
talkers when each of two has its own moments of speech during which the other is far quieter. Loud crosstalk
leaves little of that difference, but the balance of the channels still rests at one of two values.
"""

from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxflow.audio.source import Block
from voxflow.audio.spectra import band_sums, mean_where, powers, spectra
from voxflow.base.arrays import Bools, Float32, Float64, Floats

FRAME_S = 0.08
"""Longer than sound takes to cross a room."""
BAND_BINS = 24
MOST_BANDS = 10
"""Of 300 Hz each, from 300 Hz."""
LEVEL_BANDS = 3
"""Up to 1,200 Hz: above hum, kept by every line, and too narrow for a microphone's response to matter."""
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

BALANCE_SPEECH_DB = 20
BAND_RANGE_DB = 50
BAND_OVER_NOISE_DB = 8
SMOOTHED_FRAMES = 5
TURN_FRAMES = 6
LEAST_GAP_DB = {10: 4.5, 6: 10}
"""Between the two balances, by how many times their scatter it is. A talker who sways fills the gap."""
LEAST_STEADINESS = 3
"""The gap over the scatter of single frames. A far microphone's echo makes the balance flutter."""

CROSSTALK_RANGE_DB = 40
CROSSTALK_OVER_NOISE_DB = 6
CROSSTALK_SCATTER_DB = 7
CROSSTALK_MARGIN_DB = 10


class TalkerMeter:
    """Takes one recording block by block. Of a long one it judges an even sample of the frames."""

    def __init__(self, *, rate: int, channels: int) -> None:
        self.frame = round(FRAME_S * rate)
        self._bands = min(MOST_BANDS, self.frame // 2 // BAND_BINS - 1)
        self._held = np.zeros((0, channels), np.float32)
        self._levels_db: list[Float32] = []
        """(channels, frames) for each block."""
        self._band_db = np.zeros((channels, 0, self._bands), np.float32)
        self._frames, self._stride = 0, 1

    def add(self, block: Block) -> None:
        if block.shape[1] == 1:
            return
        samples = np.concatenate([self._held, block], dtype=np.float32)
        self._held = samples[len(samples) // self.frame * self.frame :]
        if len(samples) < self.frame:
            return
        power = np.stack([self._band_powers(channel) for channel in samples.T])
        self._levels_db.append(_db(power[..., :LEVEL_BANDS].sum(axis=2)))
        kept = _db(power[:, -self._frames % self._stride :: self._stride])
        self._frames += power.shape[1]
        self._band_db = np.concatenate([self._band_db, kept], axis=1)
        if self._band_db.shape[1] > MOST_FRAMES:
            self._band_db, self._stride = self._band_db[:, ::2], 2 * self._stride

    def finish(self) -> list[int]:
        """The channels, counted from 1, whose talker differs from another channel's."""
        if self._frames < 2 * ALONE_FRAMES:
            return []
        return (np.flatnonzero(self._apart(self._level_db()).any(axis=1)) + 1).tolist()

    def crosstalk(self, channel: int) -> Bools:
        """The frames in which a channel, counted from 1, holds the voice of another's talker: (frames,)."""
        foreign = np.zeros(self._frames, bool)
        if self._frames >= 2 * ALONE_FRAMES:
            level_db = self._level_db()
            for other in np.flatnonzero(self._apart(level_db)[channel - 1]):
                foreign |= _crosstalk(level_db[[channel - 1, int(other)]])
        return foreign

    def _level_db(self) -> Float32:
        level_db = np.concatenate(self._levels_db, axis=1)
        floored: Float32 = np.maximum(level_db, level_db.max() - RANGE_DB)
        return floored

    def _apart(self, all_db: Float32) -> Bools:
        """(channels, frames) -> (channels, channels)."""
        decay_db = ECHO_DB_PER_S * FRAME_S * np.arange(self._frames)
        echo_db = np.maximum.accumulate(all_db + decay_db, axis=1) - decay_db
        level_db = all_db[:, :: self._stride]
        lead_db = _leads_db(level_db, echo_db[:, :: self._stride])
        # A gain adds to one channel's lead what it takes from the other's.
        apart: Bools = lead_db + lead_db.T >= SWING_DB
        speech = _speech(level_db, within_db=BALANCE_SPEECH_DB)
        clear = self._band_db >= np.maximum(
            np.percentile(self._band_db, 10, axis=1, keepdims=True) + BAND_OVER_NOISE_DB,
            self._band_db.max(axis=(1, 2), keepdims=True) - BAND_RANGE_DB,
        )
        for a, b in combinations(np.flatnonzero(speech.any(axis=1)), 2):
            if not apart[a, b]:
                usable = clear[a] & clear[b]
                heard = (speech[a] | speech[b]) & (usable.sum(axis=1) > 1)
                ratio_db = self._band_db[a, heard] - self._band_db[b, heard]
                apart[a, b] = apart[b, a] = _has_two_balances(ratio_db, usable[heard])
        return apart

    def _band_powers(self, samples: Float32) -> Float32:
        """(N,) -> (frames, bands)."""
        frames = spectra(samples, length=self.frame, hop=self.frame)
        return band_sums(powers(frames[:, BAND_BINS : BAND_BINS * (1 + self._bands)]), bins=BAND_BINS)


def _db(power: Float32) -> Float32:
    return 10 * np.log10(power + np.float32(1e-30))


def _noise_and_loud_db(level_db: Float32) -> tuple[Float32, Float32]:
    """(channels, frames) -> 2 x (channels, 1)."""
    ranked = np.sort(level_db)
    return ranked[:, ranked.shape[1] // 10, None], ranked[:, -ALONE_FRAMES, None]


def _speech(level_db: Float32, *, within_db: float) -> Bools:
    noise_db, loud_db = _noise_and_loud_db(level_db)
    return (level_db >= loud_db - within_db) & (level_db >= noise_db + OVER_NOISE_DB)


def _leads_db(level_db: Float32, echo_db: Float64) -> Float64:
    """How far each channel's speech rises over each other channel, and its echo, in its best moments.

    (channels, frames), (channels, frames) -> (channels, channels); -inf for a channel without speech.
    """
    lead_db = np.full((len(level_db), len(level_db)), -np.inf)
    for channel, own in enumerate(_speech(level_db, within_db=SPEECH_DB)):
        if own.sum() >= ALONE_FRAMES:
            rank = max(ALONE_FRAMES, round(ALONE_SHARE * own.sum()))
            lead_db[channel] = np.sort(level_db[channel, own] - echo_db[:, own])[:, -rank]
    return lead_db


def _has_two_balances(ratio_db: Float32, usable: Bools) -> bool:
    """From one channel's level over the other's, where both are above their noise: 2 x (frames, bands)."""
    if len(ratio_db) < 2 * TURN_FRAMES + SMOOTHED_FRAMES:
        return False
    # The microphones and the room add a constant to each band.
    balance_db: Floats = np.zeros(len(ratio_db), np.float32)
    for _ in range(3):
        balance_db = mean_where(ratio_db - mean_where(ratio_db.T - balance_db, usable.T), usable)
    smoothed_db = np.median(sliding_window_view(balance_db, SMOOTHED_FRAMES), axis=1)
    low, high = _two_groups(smoothed_db, least=TURN_FRAMES)
    gap_db = np.median(high) - np.median(low)
    scatter_db = np.abs(np.r_[low - np.median(low), high - np.median(high)]).mean()
    rests_db = np.where(smoothed_db > low[-1], np.median(high), np.median(low))
    flutter_db = np.abs(balance_db[SMOOTHED_FRAMES // 2 :][: len(rests_db)] - rests_db).mean()
    if gap_db < LEAST_STEADINESS * flutter_db:
        return False
    return any(gap_db >= max(least_db, times * scatter_db) for times, least_db in LEAST_GAP_DB.items())


def _two_groups(values: Float32, *, least: int) -> tuple[Float32, Float32]:
    """The lower and the higher values, cut where that leaves the least variance, as by Otsu (1979)."""
    ranked = np.sort(values)
    sums, counts = np.cumsum(ranked - ranked.mean(), dtype=float), np.arange(least, len(ranked) - least + 1)
    cut = counts[(sums[counts - 1] ** 2 / (counts * (len(ranked) - counts))).argmax()]
    return ranked[:cut], ranked[cut:]


def _crosstalk(level_db: Float32) -> Bools:
    """When the first channel audibly holds the second's talker: (2, frames) -> (frames,)."""
    speech, lead_db = _speech(level_db, within_db=BALANCE_SPEECH_DB), level_db[0] - level_db[1]
    lower_db, own_db = _two_groups(lead_db[speech.any(axis=0)], least=1)
    turns = speech[1] & (lead_db <= lower_db[-1])
    noise_db, loud_db = _noise_and_loud_db(level_db)
    audible = level_db > np.maximum(noise_db + CROSSTALK_OVER_NOISE_DB, loud_db - CROSSTALK_RANGE_DB)
    if np.sum(turns & audible[0]) <= np.sum(turns) / 2:
        return np.zeros(len(lead_db), bool)
    # Crosstalk follows its source at one gain. Speech over the other's does not.
    lowest_db, gain_db = np.percentile(lead_db[turns], [10, 40])
    if gain_db - lowest_db > CROSSTALK_SCATTER_DB:
        return np.zeros(len(lead_db), bool)
    sounding = np.flatnonzero(audible.any(axis=0))
    theirs = lead_db[sounding] < gain_db + min((np.median(own_db) - gain_db) / 2, CROSSTALK_MARGIN_DB)
    votes = sliding_window_view(np.pad(theirs, 1, mode="edge"), 3).sum(axis=1)
    # A pause goes with the nearer sound, so that no crumbs of the other's turn are left.
    foreign: Bools = np.interp(np.arange(len(lead_db)), sounding, votes >= 2) > 0.5
    return foreign
