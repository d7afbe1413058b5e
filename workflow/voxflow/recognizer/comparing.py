"""Without a bank: embeddings, whether two recordings have one voice, and groups of recordings."""

import functools
import logging
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Float32, Ints
from voxflow.base.errors import UnavailableError, VoxflowError
from voxflow.base.machine import one_blas_thread, parallel
from voxflow.config.features import WIDEBAND_HZ
from voxflow.features import speech
from voxflow.features.encoder import Encoder
from voxflow.models.vectors import unit
from voxflow.recognizer.answers import Comparison
from voxflow.recognizer.encoder_evidence import encoder_band, is_measured
from voxflow.recognizer.outsiders import Table, checked_rate, shipped_outsiders
from voxflow.recognizer.sound import Audio, audio_in, sound_of
from voxflow.recognizer.voices import is_narrow

SAME_FALSE_ACCEPT = 0.01
MOST_CLUSTERED = 10_000
_CUTS = (0.35, 0.4, 0.45, 0.5, 0.55)
"""Mean cosines at which groups may stop joining. Different people come closer on one microphone."""


class Heard(NamedTuple):
    embedding: Float32
    seconds: float
    narrow: bool


def plain_encoder() -> Encoder:
    try:
        return Encoder.model_validate({"kind": "encoder"}).for_rates([WIDEBAND_HZ])
    except UnavailableError as error:
        raise UnavailableError(
            f"Without a bank, voices can be compared only by the encoder. {error}"
        ) from None


@functools.cache
def _caution(name: str) -> None:
    logging.getLogger("voxflow").warning(f"The thresholds were measured for CAM++, and may not suit {name}.")


def judging_encoder() -> Encoder:
    """The encoder, without the pauses that would blur a comparison."""
    encoder = plain_encoder().model_copy(update={"silence": "trim"})
    if not is_measured(encoder.signature(), shipped_outsiders()):
        _caution(encoder.signature().name)
    return encoder


def hear(audio: Audio, encoder: Encoder, *, rate: int | None = None, channel: int | None = None) -> Heard:
    with sound_of(audio, rate=rate, channel=channel) as sound, one_blas_thread():
        frames, wide = encoder.framer.extract(sound.samples(encoder.rate)).frames, sound.samples(speech.RATE)
        if not len(frames) or not speech.has_speech(wide):
            raise VoxflowError(f"{sound} holds too little speech to tell a voice by. Give another recording.")
        narrow = is_narrow(wide, content_rate=sound.content_rate)
        return Heard(
            unit(encoder.embed(frames)).astype(np.float32), len(frames) * encoder.hop_ms / 1000, narrow
        )


def embed(audio: Audio, *, rate: int | None = None, channel: int | None = None) -> Float32:
    """A recording's embedding, of unit length, as the encoder's makers compute it."""
    encoder = plain_encoder()
    with sound_of(audio, rate=rate, channel=channel) as sound, one_blas_thread():
        if not len(frames := encoder.framer.extract(sound.samples(encoder.rate)).frames):
            raise VoxflowError(f"{sound} is silent or under 25 ms long. Give a recording of speech.")
        return unit(encoder.embed(frames)).astype(np.float32)


def compare(
    a: Audio,
    b: Audio,
    *,
    rate: int | None = None,
    channel: int | None = None,
    false_accept: float = SAME_FALSE_ACCEPT,
) -> Comparison:
    """Whether two recordings have one voice. `false_accept` is the share of other pairs that may pass."""
    checked_rate(false_accept)
    encoder = judging_encoder()
    shorter, longer = sorted(
        (hear(own, encoder, rate=rate, channel=channel) for own in (a, b)), key=lambda own: own.seconds
    )
    threshold = Table([1], shipped_outsiders()["encoder pairs"]).threshold(
        band=encoder_band(shorter.narrow, longer.narrow),
        seconds=shorter.seconds,
        size=1,
        rate=false_accept,
    )
    score = float(shorter.embedding @ longer.embedding)
    return Comparison(score, score > threshold, threshold)


def _silhouette(distances: Float32, groups: Ints) -> float:
    """Rousseeuw's: how much nearer a recording is to its own group than to the next, on average."""
    sizes, rows = np.bincount(groups), np.arange(len(groups))
    if len(sizes) == 1:
        return 0
    order = np.argsort(groups, kind="stable")
    sums = np.array([np.add.reduceat(row[order], sizes.cumsum() - sizes) for row in distances])
    own = sums[rows, groups] / np.maximum(sizes[groups] - 1, 1)
    sums[rows, groups] = np.inf
    nearest = (sums / sizes).min(axis=1)
    return float(np.mean((sizes[groups] > 1) * (nearest - own) / np.maximum(nearest, own)))


def group(embeddings: Float32) -> list[int]:
    """Each row's voice, numbered from 1 as they first appear. Groups join by their mean cosine."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    if len(embeddings) < 2:
        return [1] * len(embeddings)
    distances = np.maximum(1 - embeddings @ embeddings.T, 0)
    tree = linkage(squareform(distances, checks=False), "average")
    options = [fcluster(tree, 1 - cosine, "distance") - 1 for cosine in _CUTS]
    # With few recordings the silhouette says little, and the middle cut stands.
    best = max(options, key=functools.partial(_silhouette, distances)) if len(embeddings) > 20 else options[1]
    numbers = {own: number for number, own in enumerate(dict.fromkeys(best.tolist()), 1)}
    return [numbers[own] for own in best.tolist()]


def require_few_enough(recordings: int) -> None:
    if recordings > MOST_CLUSTERED:
        raise VoxflowError(
            f"{recordings:,} recordings are over the limit of {MOST_CLUSTERED:,} for clustering. Give fewer."
        )


def cluster(
    audio: Audio | Iterable[Audio], *, rate: int | None = None, channel: int | None = None
) -> list[int]:
    """The voice of each recording, numbered from 1. A folder stands for its files, in order of name."""
    recordings, _ = audio_in(audio)
    require_few_enough(len(recordings))
    listen = functools.partial(hear, encoder=judging_encoder(), rate=rate, channel=channel)
    with parallel() as mapper:
        return group(np.array([own.embedding for own in mapper(listen, recordings)]))
