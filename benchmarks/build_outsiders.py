"""Rebuilds the statistics of outside voices that the recognizer ships. It needs the encoder.

    python benchmarks/build_outsiders.py LEARNERS/manifest.csv CROWD [--only-sketches]

Every second speaker of the manifest is heard, so that the others can be measured. Random banks of them give
the thresholds. The speakers of CROWD only add to the mixtures' background and models.
"""

import argparse
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from build_sketches import sketch_statistics
from conditions import RATE, Condition, telephone_band, white_noise

from voxflow import Recognizer, recognizer
from voxflow.audio import read_audio
from voxflow.base.arrays import Arrays, Bools, Float32, Float64, Ints
from voxflow.base.machine import parallel
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus import read_corpus
from voxflow.features.speech import has_speech
from voxflow.models.mixture import likelihood_scorer
from voxflow.models.vectors import unit
from voxflow.recognizer.encoder_evidence import EncoderEvidence, encoder_band
from voxflow.recognizer.evidence import Evidence
from voxflow.recognizer.mixture_evidence import (
    BANDS,
    MIXTURE,
    MixtureEvidence,
    mixture_frames,
    mixture_likeness,
)
from voxflow.recognizer.outsiders import RATES, SECONDS, shipped_outsiders
from voxflow.recognizer.sketches import PREFIX

BANKS, MOST_CLIPS, CROWD_WEIGHT = 3000, 4, 4
rng = np.random.default_rng(0)
Speakers = list[list[Float32]]


def speakers_of(path: str, role: str | None = None) -> Speakers:
    found: dict[str, list[Float32]] = {}
    for own in read_corpus(CorpusSettings(path=path)).utterances:
        if role in (None, own.fields.get("role")):
            found.setdefault(own.speaker, []).append(read_audio(own.path, rate=RATE))
    return list(found.values())


def under(condition: Condition, speakers: Speakers) -> Speakers:
    return [[condition(own, rng).astype(np.float32) for own in audio] for audio in speakers]


def each(function: Callable[[Any], Any], items: Sequence[Any]) -> Any:
    with parallel() as mapper:
        return np.array(list(mapper(function, items)))


def clips_of(speakers: Speakers, seconds: float) -> tuple[list[Float32], Ints]:
    """Those that the gate for speech would let through, and each one's speaker."""
    clips, owners, length = [], [], round(seconds * RATE)
    for number, samples in enumerate(map(np.concatenate, speakers)):
        cut = samples[: len(samples) // length * length].reshape(-1, length)
        spoken = [own for own in cut if has_speech(own)]
        clips += (kept := spoken[:: max(1, len(spoken) // MOST_CLIPS)][:MOST_CLIPS])
        owners += [number] * len(kept)
    return clips, np.array(owners)


def quantiles(values: Float64) -> Float64:
    return np.quantile(values, 1 - RATES)


def strangers_leads(kind: type[Evidence], likeness: Float64, owners: Ints) -> Float64:
    """From (trials, speakers) -> (sizes, rates)."""
    found = []
    for size in kind.sizes:
        banks = (rng.choice(likeness.shape[1], size, replace=False) for _ in range(BANKS))
        ranked = np.vstack([np.sort(likeness[~np.isin(owners, own)][:, own]) for own in banks])
        found.append(quantiles(kind.leads(ranked[:, -1], ranked[:, :-1])))
    return np.array(found)


def encoder_statistics(train: list[Speakers], test: list[Speakers]) -> Arrays:
    """`train` and `test` are first wide, then narrow."""
    means, files = [], []
    for speakers in train:
        bank = Recognizer("neural")
        for number, audio in enumerate(speakers):
            bank.enroll(f"{number:04}", audio, rate=RATE, force=True)
        trained = bank._trained()
        encoder: Any = trained.system.features
        means.append(
            unit(np.array([own["embedding"] for own in trained.environments[0].streams[0].speakers]))
        )

        def embed(samples: Float32, encoder: Any = encoder) -> Float32:
            return encoder.embed(encoder.framer.extract(samples).frames)

        files.append(unit(each(lambda audio: embed(np.concatenate(audio[:2])), speakers)))
    leads = np.zeros((4, len(SECONDS), len(EncoderEvidence.sizes), len(RATES)))
    pairs = np.zeros((4, len(SECONDS), 1, len(RATES)))
    for (k, seconds), narrow in product(enumerate(SECONDS), (False, True)):
        clips, owners = clips_of(test[narrow], seconds)
        vectors = unit(each(embed, clips))
        others: Bools = owners[:, None] != np.arange(len(means[0]))
        for enrolled in (False, True):
            likeness = vectors @ means[enrolled].T
            leads[encoder_band(narrow, enrolled), k] = strangers_leads(EncoderEvidence, likeness, owners)
            pairs[encoder_band(narrow, enrolled), k] = quantiles((vectors @ files[enrolled].T)[others])
    return {"encoder leads": leads, "encoder pairs": pairs, "encoder signature": encoder.signature().values}


def mixture_statistics(train: Speakers, crowd: Speakers, test: Speakers, band: int) -> tuple[Arrays, Float64]:
    frames = [mixture_frames(audio, band=band, enrolling=True) for audio in train + crowd]
    weighted = frames + frames[len(train) :] * (CROWD_WEIGHT - 1)
    background = MIXTURE.train_background([own.copy for own in weighted], rng=rng)
    models = [MIXTURE.train(own, background=background, rng=rng) for own in frames]
    score = likelihood_scorer([*models, background])
    usual, leads = np.median([score(own)[-1].mean() for own in frames[: len(train)]]), []
    for seconds in SECONDS:
        clips, owners = clips_of(test, seconds)
        scores = each(lambda clip: score(mixture_frames([clip], band=band)).mean(axis=1), clips)
        likeness = np.zeros((len(clips), len(train)))
        for member in range(len(train)):  # Neither the member nor the stranger is among a bank's outsiders.
            outsiders = scores[:, :-1].copy()
            outsiders[:, member] = outsiders[np.arange(len(clips)), owners] = -np.inf
            own = mixture_likeness(scores[:, [member]], outsiders, scores[:, -1], usual=usual)
            likeness[:, member] = own[:, 0]
        leads.append(strangers_leads(MixtureEvidence, likeness, owners))
    offsets = np.array([own["means"] - background["means"] for own in models], np.float16)
    arrays = background | {"outsiders": offsets, "usual": np.array(usual)}
    return {f"{band} {name}": own for name, own in arrays.items()}, np.array(leads)


def naming_statistics(train: Speakers, test: Speakers, crowd: Speakers) -> Arrays:
    trains, tests = ([own, under(telephone_band, own)] for own in (train, test))
    tests.append(under(white_noise, test))
    models, leads = zip(*(mixture_statistics(train, crowd, tests[band], band) for band in BANDS), strict=True)
    arrays = {name: array for own in models for name, array in own.items()}
    return arrays | {"mixture leads": np.array(leads)} | encoder_statistics(trains, tests)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("manifest")
    parser.add_argument("crowd")
    parser.add_argument(
        "--only-sketches", action="store_true", help="keep the other statistics; this needs no encoder"
    )
    options = parser.parse_args()
    train, test, whole = (speakers_of(options.manifest, role)[::2] for role in ("train", "test", None))
    crowd = speakers_of(options.crowd)
    if options.only_sketches:
        arrays = {name: own for name, own in shipped_outsiders().items() if not name.startswith(PREFIX)}
    else:
        arrays = naming_statistics(train, test, crowd)
    arrays |= sketch_statistics(whole + crowd, [1] * len(whole) + [CROWD_WEIGHT] * len(crowd))
    with h5py.File(Path(recognizer.__file__).with_name("outsiders.h5"), "w") as file:
        file.update(arrays)
        file.attrs["credit"] = (
            f"Statistics of {len(train)} speakers of speechocean762 (Zhang and others 2021) and "
            f"{len(crowd)} of LibriSpeech test-clean (Panayotov, Chen, Povey and Khudanpur 2015, CC BY 4.0)."
        )


if __name__ == "__main__":
    main()
