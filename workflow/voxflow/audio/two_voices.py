"""Whether a recording falls into two voices, heard alone or beside its speaker's other recordings.

Short pieces of it are linked by their frames' nearest neighbours. A cut through that graph is clean if few
links cross it, which is measured as 1 less the normalised cut of Shi and Malik (2000).
"""

from collections.abc import Sequence

import numpy as np

from voxflow.audio.voiceprint import Analysis, Voiceprint, log_nearest, squared_distances, thinned
from voxflow.base.arrays import Float32, Float64, Floats, Ints

PIECE_FRAMES = 30
FINE_PIECE_FRAMES = 15
NEIGHBOURS = 5
LEAST_SIDE_FRAMES = 120
LEAST_SHARE = 1 / 8
"""Of the pieces, on the smaller side of a cut."""
LAG, SLACK = 8, 4
"""In frames: about a syllable, and how much longer or shorter another take of it may be."""
REPEATED_SHARE = 0.04
"""Of the frames, whose nearest neighbour stays so for `LAG`. Running speech has about 0.02."""
WORD_LIST_SHARE = 0.1
"""The same, for a test that repeats mislead less. Running speech stays under it."""
STEADY_SHARE = 0.3
"""Of the usual squared distance between frames. A held vowel moves less in `LAG`."""
LEAST_KNOWN_FRAMES, MOST_KNOWN_FRAMES = 120, 400
LEAST_CHANGES = 3
"""Of sides, over time. Two sessions that were joined have one, and so has a fan that is switched on."""
FINE = Analysis((60, 3700), filters=40, coefficients=28, loud_power=0.02, floor=1e-3)
"""The frames for `parting`. With more band or a lower floor, a passing noise sounds like a second voice."""


def division(voice: Voiceprint) -> float:
    """How clean the cleanest cut is. One voice gives about 0.3, and two that share no sound give 1."""
    if len(voice.points) < 2 * LEAST_SIDE_FRAMES:
        return 0
    points = _whole_pieces(voice.points, PIECE_FRAMES)
    if (links := _links(points, PIECE_FRAMES, most_repeated=REPEATED_SHARE)) is None:
        return 0
    scale = links.sum(axis=1) ** -0.5
    order = np.argsort(scale * np.linalg.eigh(links * np.outer(scale, scale))[1][:, -2])
    return _cleanest_cut(links, order, PIECE_FRAMES)[0]


def parting(frames: Float32, own: Float32, others: Sequence[Float32]) -> float:
    """How clean the cut is between what is more like the speaker and what is less so; 0 without turns.

    From the voiced frames of a recording, of its speaker elsewhere, and of each of some other speakers. One
    voice gives about 0.15: its pieces differ in likeness by chance, which has little to do with their links.
    """
    voices = [own, *(voice for voice in others if len(voice) >= LEAST_KNOWN_FRAMES)]
    if len(frames) < 2 * LEAST_SIDE_FRAMES or len(own) < LEAST_KNOWN_FRAMES or len(voices) < 2:
        return 0
    voices = [thinned(voice, min(len(own), len(voice), MOST_KNOWN_FRAMES)) for voice in voices]
    whitening = _whitening(voices)
    points = _whole_pieces(frames, FINE_PIECE_FRAMES) @ whitening
    if (links := _links(points, FINE_PIECE_FRAMES, most_repeated=WORD_LIST_SHARE)) is None:
        return 0
    gaps = np.array([log_nearest(squared_distances(points, voice @ whitening)) for voice in voices])
    likeness = (gaps[1:].mean(axis=0) - gaps[0]).reshape(-1, FINE_PIECE_FRAMES).mean(axis=1)
    order = _with_neighbours(likeness, weights=[1, 2, 1]).argsort()
    cleanness, cut = _cleanest_cut(links, order, FINE_PIECE_FRAMES)
    sides = _with_neighbours(np.where(order.argsort() < cut, -1.0, 1.0), weights=[1, 1, 1]) > 0
    return cleanness if np.count_nonzero(np.diff(sides)) >= LEAST_CHANGES else 0


def _with_neighbours(values: Floats, *, weights: list[float]) -> Floats:
    """A turn outlasts a piece, so the pieces beside one say something about it too."""
    return np.convolve(np.pad(values, 1, mode="edge"), np.array(weights, float), "valid")


def _whitening(voices: Sequence[Float32]) -> Float32:
    """It shrinks the directions in which one person's frames vary most: (D, D)."""
    variances, directions = np.linalg.eigh(np.cov(np.vstack([own - own.mean(axis=0) for own in voices]).T))
    whitening: Float32 = (directions / np.sqrt(np.maximum(variances, 1e-6))).astype(np.float32)
    return whitening


def _whole_pieces(points: Float32, piece_frames: int) -> Float32:
    return points[: len(points) // piece_frames * piece_frames]


def _links(points: Float32, piece_frames: int, *, most_repeated: float) -> Float64 | None:
    """(pieces, pieces). None for repeated words and held vowels, which fall apart whoever says them."""
    squares = squared_distances(points, points)
    is_steady = np.median(squares.diagonal(LAG)) < STEADY_SHARE * squares.mean()
    for time in range(len(squares)):  # Frames are like those beside them, whoever speaks.
        squares[time, max(time - PIECE_FRAMES + 1, 0) : time + PIECE_FRAMES] = np.inf
    if is_steady or _repeated_share(squares.argmin(axis=1)) >= most_repeated:
        return None
    pieces = np.arange(len(squares)) // piece_frames
    links = np.zeros((len(squares) // piece_frames,) * 2)
    np.add.at(links, (pieces[:, None], pieces[np.argpartition(squares, NEIGHBOURS)[:, :NEIGHBOURS]]), 1)
    return links + links.T


def _cleanest_cut(links: Float64, order: Ints, piece_frames: int) -> tuple[float, int]:
    """Of the pieces in this order: how clean it is, and how many lie before it."""
    least = max(LEAST_SIDE_FRAMES // piece_frames, int(LEAST_SHARE * len(links)))
    links = links[np.ix_(order, order)]
    return max(
        (float(1 - links[:k, k:].sum() * (1 / links[:k].sum() + 1 / links[k:].sum())), k)
        for k in range(least, len(links) - least + 1)
    )


def _repeated_share(nearest: Ints) -> float:
    """How often the frames' nearest neighbours follow each other as the frames themselves do."""
    return float(np.mean(np.abs(nearest[LAG:] - nearest[:-LAG] - LAG) <= SLACK))
