"""Whether one speaker's short recordings are cut from one word, by their waveforms.

A part of a word has too few frames for a fingerprint, but a cut, a gain, another rate or a codec leaves its
waveform in place. Two takes of a vowel can have nearly one waveform too. So the waveforms are also compared
whitened, which gives the faint sounds as much weight as the loud ones, and no take repeats those.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from voxflow.audio.fingerprint import USUAL_SPEEDS
from voxflow.audio.portraits import RATE
from voxflow.audio.read import resample
from voxflow.audio.spectra import Complex64, powers, spectra
from voxflow.base.arrays import Float32, Ints
from voxflow.base.jit import kernel

MARK_WINDOW = 512
MARK_HOP = 64
MARK_BINS = slice(15, 208)
"""A frame's mark has 192 bits. Each says whether the spectrum rises from one of these bins to the next."""
MOST_MARKS = 128
"""Of the loudest frames: 1 s."""
CANDIDATES = 3
WINDOW = 128
BINS = slice(3, 55)
"""From 190 to 3,400 Hz."""
SMOOTHED_BINS = 7
FLOOR = 1e-7
"""Of the highest power. What is quieter is not raised to the level of the rest."""
LEAST_PLAIN_CORRELATION = 0.85
"""A noise that was mixed into two words can make their whitened waveforms agree, but not their plain ones."""
LEAST_WHITE_CORRELATIONS = {512: 0.75, 1024: 0.68, 2048: 0.6}
"""By the samples that overlap."""
LEAST_SHARED, WHOLLY_SHARED = 0.5, 0.9
"""Of either recording's energy."""
LEAST_PARTIAL_CORRELATION = 0.92
"""Between those shares. Among thousands of words, the end of one fits the start of another by chance."""

_STEPS_PER_SAMPLE = 4
_PAIRS = np.uint64(0x3333333333333333)

Marks = NDArray[np.uint64]


def cut_words(words: Sequence[Float32]) -> Iterator[tuple[int, int]]:
    """Pairs of numbers of recordings that are copies, from their mono samples at `RATE`."""
    numbers = [number for number, own in enumerate(words) if len(own) >= MARK_WINDOW]
    if len(numbers) < 2:
        return
    marked = [_marks(words[number], most=MOST_MARKS) for number in numbers]
    marks = np.concatenate([own for own, _ in marked]).T.copy()
    edges = np.cumsum([0, *(len(starts) for _, starts in marked)])
    distances = np.empty((1 + len(USUAL_SPEEDS), edges[-1]), np.uint8)
    for row, number in enumerate(numbers):
        forms = _forms(words[number])
        loudest = [_marks(form, most=1) for form in forms]
        _count_differences(np.concatenate([own for own, _ in loudest]), marks, distances)
        nearest = np.minimum.reduceat(distances[: len(forms)].min(axis=0), edges[:-1])
        for other in np.argsort(nearest, kind="stable")[: CANDIDATES + 1]:
            if other == row:
                continue
            theirs = distances[: len(forms), edges[other] : edges[other + 1]]
            form, frame = np.unravel_index(theirs.argmin(), theirs.shape)
            lag = int(marked[other][1][frame] - loudest[form][1][0])
            if _are_one_wave(forms[form], words[numbers[other]], lag=lag):
                yield number, numbers[other]


def _forms(word: Float32) -> list[Float32]:
    """As it is, and with each of Kaldi's speeds undone."""
    played = (resample(word, rate=RATE, to_rate=round(speed * RATE)) for speed in USUAL_SPEEDS)
    return [word, *(own for own in played if len(own) >= MARK_WINDOW)]


def _marks(samples: Float32, *, most: int) -> tuple[Marks, Ints]:
    """The marks of the loudest frames, and the samples at which they start: (frames, 3), (frames,)."""
    power = powers(spectra(samples, length=MARK_WINDOW, hop=MARK_HOP)[:, MARK_BINS])
    loudest = power.sum(axis=1).argsort()[-most:]
    rises = np.diff(power[loudest]) > 0
    return np.packbits(rises, axis=1).view(np.uint64), loudest * MARK_HOP


@kernel("void(uint64[:, ::1], uint64[:, ::1], uint8[:, ::1])")
def _count_differences(sought: Marks, marks: Marks, distances: NDArray[np.uint8]) -> None:
    """The bits that differ: (forms, 3), (3, frames) -> (forms, frames). Only this grows with the square."""
    for form in range(len(sought)):
        own, found = sought[form], distances[form]
        for frame in range(len(found)):
            count = np.uint64(0)
            for part in range(3):
                # The compiler knows these four lines for a count of the ones.
                bits = marks[part, frame] ^ own[part]
                bits -= bits >> np.uint64(1) & np.uint64(0x5555555555555555)
                bits = (bits & _PAIRS) + (bits >> np.uint64(2) & _PAIRS)
                bits = bits + (bits >> np.uint64(4)) & np.uint64(0x0F0F0F0F0F0F0F0F)
                count += bits * np.uint64(0x0101010101010101) >> np.uint64(56)
            found[frame] = count


def _are_one_wave(first: Float32, second: Float32, *, lag: int) -> bool:
    """Whether the first recording is the second from about sample `lag` on, as far as both reach."""
    here, there = _overlap(first, second, lag)
    products = np.correlate(np.pad(there - there.mean(), MARK_HOP), here - here.mean())
    here, there = _overlap(first, second, lag + int(np.abs(products).argmax()) - MARK_HOP)
    if (shared := max(_share(here, first), _share(there, second))) < LEAST_SHARED:
        return False
    frames = [spectra(own, length=WINDOW, hop=WINDOW // 2) for own in (here, there)]
    if _correlation(*frames) < LEAST_PLAIN_CORRELATION:
        return False
    least = np.interp(len(here), [*LEAST_WHITE_CORRELATIONS], [*LEAST_WHITE_CORRELATIONS.values()])
    white = _correlation(*map(_whitened, frames))
    return bool(white >= (least if shared >= WHOLLY_SHARED else LEAST_PARTIAL_CORRELATION))


def _overlap(first: Float32, second: Float32, lag: int) -> tuple[Float32, Float32]:
    first, second = first[max(-lag, 0) :], second[max(lag, 0) :]
    return first[: len(second)], second[: len(first)]


def _share(part: Float32, whole: Float32) -> float:
    return float(len(part) * part.var() / (len(whole) * whole.var() + 1e-30))


def _whitened(frames: Complex64) -> Complex64:
    power = np.pad(powers(frames), ((0, 0), (SMOOTHED_BINS // 2,) * 2), mode="reflect")
    level = sliding_window_view(power, SMOOTHED_BINS, axis=1).mean(axis=2)
    return (frames / np.sqrt(level + FLOOR * level.max())).astype(np.complex64)


def _correlation(first: Complex64, second: Complex64) -> float:
    """Of the waveforms within `BINS`, at the best small delay. Resampling can add a part of a sample."""
    first, second = first[:, BINS], second[:, BINS]
    cross = np.vecdot(first.T, second.T)
    length = WINDOW * _STEPS_PER_SAMPLE
    products = np.fft.irfft(np.r_[np.zeros(BINS.start), cross], length, norm="forward") / 2
    return float(np.abs(products).max() / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-30))
