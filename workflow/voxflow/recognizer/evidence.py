"""How much a recording is like one speaker, whoever else is in the bank, and how much is enough.

A speaker's lead is that likeness less a share of their three closest rivals', which takes out what the
bank's speakers have in common with any recording, such as a microphone.
"""

import functools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from voxflow.base.arrays import Arrays, Float32, Float64
from voxflow.config.features import WIDEBAND_HZ, Signature
from voxflow.config.system import System
from voxflow.features.mfcc import Mfcc
from voxflow.models.map import Map
from voxflow.models.mixture import likelihood_scorer
from voxflow.models.vectors import VectorModel, unit
from voxflow.recognizer.outsiders import Table
from voxflow.recognizer.voices import Voice
from voxflow.system.openset import RIVALS
from voxflow.system.trained import Heard, TrainedSystem


class Trial(NamedTuple):
    samples: Float32
    """At 16 kHz."""
    narrow: bool
    heard: Heard


class Evidence(ABC):
    name: ClassVar[str]
    sizes: ClassVar[tuple[int, ...]]
    """Of the banks in its table. A larger bank has enough speakers to calibrate itself."""
    margin: ClassVar[float]
    """The share of the asked rate that is spent, since other corpora may be harder than the table's."""
    rival_weight: ClassVar[float]
    least_rival: ClassVar[float]
    """A rival who is very unlike the recording says nothing more for the claim."""

    def __init__(self, outsiders: Arrays) -> None:
        self._outsiders = outsiders

    @staticmethod
    @abstractmethod
    def band(trial_narrow: bool, speaker_narrow: bool) -> int:
        """The part of the table that fits."""

    @abstractmethod
    def likeness(self, trial: Trial, rows: Sequence[int], *, band: int) -> Float64:
        """To the speakers in these rows: (rows,)."""

    def measure(self, voice: Voice) -> None:
        """Find all the facts that it may need of a voice."""
        voice.is_narrow()

    @classmethod
    def leads(cls, own: Float64, rivals: Float64) -> Float64:
        """(trials,) and (trials, rivals) likenesses -> (trials,)."""
        closest = np.sort(np.maximum(rivals, cls.least_rival), axis=-1)[..., -RIVALS:]
        return own - cls.rival_weight * closest.sum(axis=-1) / RIVALS

    def threshold(self, *, band: int, seconds: float, size: int, false_accept: float) -> float:
        table = Table(self.sizes, self._outsiders[f"{self.name} leads"])
        rate = false_accept * (self.margin + (1 - self.margin) * false_accept)
        return table.threshold(band=band, seconds=seconds, size=size, rate=rate)


class EncoderEvidence(Evidence):
    """The plain cosine of the published encoder's embeddings."""

    name, sizes = "encoder", (1, 2, 3, 4, 8, 16, 30)
    margin, rival_weight, least_rival = 0.6, 0.6, 0.0

    def __init__(self, outsiders: Arrays, trained: TrainedSystem, stream: int) -> None:
        super().__init__(outsiders)
        self._trained, self._stream = trained, stream

    @functools.cached_property
    def _means(self) -> Float64:
        models = self._trained.environments[0].streams[self._stream].speakers
        return unit(np.array([models[row]["embedding"] for row in range(len(models))]))

    @staticmethod
    def band(trial_narrow: bool, speaker_narrow: bool) -> int:
        """Two telephones make any two voices more alike."""
        return trial_narrow + 2 * speaker_narrow

    def likeness(self, trial: Trial, rows: Sequence[int], *, band: int) -> Float64:
        embedding = trial.heard.streams[self._stream].whole_embedding()
        return self._means[rows] @ unit(embedding) if embedding is not None else np.zeros(len(rows))


_CEPSTRA = {
    "c0": True,
    "sample_rate": WIDEBAND_HZ,
    "amplitude": "energy",
    "silence": "trim",
    "floor_db": 70,
    "frame_ms": 40,
    "hop_ms": 20,
    "mel_break_hz": 1500,
    "filter_scale": "area",
    "deltas": 1,
    "delta_coefficients": 16,
    "pitch": True,
    "normalize": "mean",
}
MIXTURE_FRONT_ENDS = [
    Mfcc.model_validate(_CEPSTRA | {"coefficients": 32, "filters": 64, "low_hz": 40, "high_hz": 7200}),
    Mfcc.model_validate(_CEPSTRA | {"coefficients": 24, "filters": 40, "low_hz": 300, "high_hz": 3400}),
]
"""By band. Each piece's mean is removed, which takes out most of a microphone."""
MIXTURE = Map(kind="map", components=64, relevance=8, start="random")
_PIECE_S, _MOST_ENROLLED_S = 3, 60
_CLOSEST_OUTSIDERS = 5
_FOREIGNNESS = 0.06
"""Where the outsiders explain a recording poorly, any model from its own microphone gains on them."""


def mixture_frames(audio: Sequence[Float32], *, band: int) -> Float32:
    """Of recordings at 16 kHz: (T, D)."""
    counts = (max(1, round(len(own) / WIDEBAND_HZ / _PIECE_S)) for own in audio)
    pieces = (piece for own, count in zip(audio, counts, strict=True) for piece in np.array_split(own, count))
    return np.concatenate([MIXTURE_FRONT_ENDS[band].extract(piece).frames for piece in pieces])


def mixture_likeness(own: Float64, outsiders: Float64, background: Float64, *, usual: float) -> Float64:
    """Mean log-likelihoods (trials, speakers), (trials, outsiders), (trials,) -> (trials, speakers)."""
    closest = np.sort(outsiders, axis=1)[:, -_CLOSEST_OUTSIDERS:].mean(axis=1)
    return own - (closest + _FOREIGNNESS * np.maximum(usual - background, 0))[:, None]


class MixtureEvidence(Evidence):
    """How much better a speaker's mixture explains a recording than the closest outsiders' do."""

    name, sizes = "mixture", (1, 2, 3, 4, 7)
    margin, rival_weight, least_rival = 0.25, 0.8, -1.2

    def __init__(self, outsiders: Arrays, voices: Sequence[Voice]) -> None:
        super().__init__(outsiders)
        self._voices = voices
        self._outsiders_scorer = functools.cache(
            lambda band: likelihood_scorer([self._model(own, band) for own in outsiders[f"{band} outsiders"]])
        )

    def background(self, band: int) -> Arrays:
        return {name: self._outsiders[f"{band} {name}"] for name in ("weights", "means", "variances")}

    def _model(self, offsets: Float32, band: int) -> Arrays:
        return (background := self.background(band)) | {"means": background["means"] + offsets}

    def offsets(self, voice: Voice, band: int) -> Float32:
        """Of the speaker's means from the background's."""

        def adapt() -> Float32:
            audio = voice.audio(
                most_s=_MOST_ENROLLED_S, least_rate=0 if band or voice.is_narrow() else WIDEBAND_HZ
            )
            frames, background = mixture_frames([*audio], band=band), self.background(band)
            if not len(frames):
                return np.zeros(background["means"].shape, np.float32)
            adapted = MIXTURE.train(frames, background=background, rng=np.random.default_rng(0))
            return (adapted["means"] - background["means"]).astype(np.float32)

        return voice.fact(f"offsets {band}", adapt)

    def measure(self, voice: Voice) -> None:
        super().measure(voice)
        for band in range(len(MIXTURE_FRONT_ENDS)):
            self.offsets(voice, band)

    @staticmethod
    def band(trial_narrow: bool, speaker_narrow: bool) -> int:
        return int(trial_narrow or speaker_narrow)

    def likeness_of(self, audio: Sequence[Float32], rows: Sequence[int], *, band: int) -> Float64:
        frames = mixture_frames(audio, band=band)
        if not len(frames):
            return np.full(len(rows), self.least_rival)
        frames = frames[:: -(-len(frames) // MIXTURE_FRONT_ENDS[band].frames_in(_MOST_ENROLLED_S))]
        models = [self._model(self.offsets(self._voices[row], band), band) for row in rows]
        *own, background = likelihood_scorer([*models, self.background(band)])(frames).mean(axis=1)
        outsiders = self._outsiders_scorer(band)(frames).mean(axis=1)
        usual = float(self._outsiders[f"{band} usual"])
        return mixture_likeness(np.array([own]), outsiders[None], np.array([background]), usual=usual)[0]

    def likeness(self, trial: Trial, rows: Sequence[int], *, band: int) -> Float64:
        return self.likeness_of([trial.samples], rows, band=band)


def is_measured(signature: Signature | None, outsiders: Arrays) -> bool:
    """Whether this is the encoder that the outsiders were heard with."""
    return bool(signature and signature.matches(Signature("", outsiders["encoder signature"])))


def measured_stream(system: System, outsiders: Arrays) -> int | None:
    """The first with that encoder and a model of embeddings."""
    for number, stream in enumerate(system.streams):
        if isinstance(stream.model, VectorModel) and is_measured(stream.features.signature(), outsiders):
            return number
    return None


def calibrates_itself(system: System, outsiders: Arrays, *, speakers: int) -> bool:
    kind = MixtureEvidence if measured_stream(system, outsiders) is None else EncoderEvidence
    return speakers > kind.sizes[-1]


def evidence_for(trained: TrainedSystem, voices: Sequence[Voice], outsiders: Arrays) -> Evidence:
    stream = measured_stream(trained.system, outsiders)
    return (
        MixtureEvidence(outsiders, voices) if stream is None else EncoderEvidence(outsiders, trained, stream)
    )
