"""Evidence from the published encoder, and whether a system has that encoder."""

import functools
from collections.abc import Sequence

import numpy as np

from voxflow.base.arrays import Arrays, Float64
from voxflow.config.features import Signature
from voxflow.config.system import System
from voxflow.models.vectors import VectorModel, unit
from voxflow.recognizer.evidence import Evidence, Trial
from voxflow.recognizer.voices import Voice
from voxflow.system.openset import MARGIN
from voxflow.system.trained import TrainedSystem


def encoder_band(trial_narrow: bool, speaker_narrow: bool) -> int:
    """Two telephones make any two voices more alike."""
    return trial_narrow + 2 * speaker_narrow


class EncoderEvidence(Evidence):
    """The plain cosine of the published encoder's embeddings."""

    name, sizes = "encoder", (1, 2, 3, 4, 8, 16, 30)
    rival_weight, least_rival = 0.6, 0.0

    def __init__(self, outsiders: Arrays, trained: TrainedSystem, stream: int) -> None:
        super().__init__(outsiders)
        self._trained, self._stream = trained, stream

    @functools.cached_property
    def _means(self) -> Float64:
        models = self._trained.environments[0].streams[self._stream].speakers
        return unit(np.array([models[row]["embedding"] for row in range(len(models))]))

    def band(self, trial: Trial, voice: Voice) -> int:
        return encoder_band(trial.narrow, voice.is_narrow())

    def margin(self, *, band: int, size: int) -> float:
        """A narrow band brings people on one microphone closer, and only rivals take that out."""
        return 0.4 if band and size < 3 else MARGIN

    def likeness(self, trial: Trial, rows: Sequence[int], *, band: int) -> Float64:
        embedding = trial.heard.streams[self._stream].whole_embedding()
        return self._means[rows] @ unit(embedding) if embedding is not None else np.zeros(len(rows))


def is_measured(signature: Signature | None, outsiders: Arrays) -> bool:
    """Whether this is the encoder that the outsiders were heard with."""
    return bool(signature and signature.matches(Signature("", outsiders["encoder signature"])))


def measured_stream(system: System, outsiders: Arrays) -> int | None:
    """The first with that encoder and a model of embeddings."""
    for number, stream in enumerate(system.streams):
        if isinstance(stream.model, VectorModel) and is_measured(stream.features.signature(), outsiders):
            return number
    return None
