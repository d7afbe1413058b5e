"""Speaker models. Each kind is a module with the functions of `Family`; a model is a dict of arrays."""

import importlib
from collections.abc import Callable, Sequence
from typing import Protocol, cast

import numpy as np

from voxflow.base.arrays import Arrays, Float32
from voxflow.base.seeds import generator
from voxflow.config.model import Model

FrameScorer = Callable[[Float32], Float32]
"""(T, D) frames -> (speakers, T) scores; higher is more alike."""
FrameLoader = Callable[[], Float32]
"""Gives one speaker's (T, D) frames, so that everyone's need never be in memory at once."""

MODULES = {
    "vq": "voxflow.models.vq",
    "gmm": "voxflow.models.gmm",
    "map": "voxflow.models.adaptation",
    "hardmap": "voxflow.models.hardmap",
    "supervector": "voxflow.models.supervector",
}


class Family(Protocol):
    def train(
        self, frames: Float32, model: Model, *, background: Arrays, rng: np.random.Generator
    ) -> Arrays: ...

    def scorer(self, speakers: Sequence[Arrays], model: Model, *, background: Arrays) -> FrameScorer: ...


class BackgroundFamily(Family, Protocol):
    def train_background(
        self, speakers: Sequence[FrameLoader], model: Model, *, rng: np.random.Generator
    ) -> Arrays: ...


def family(model: Model) -> Family:
    return cast(Family, importlib.import_module(MODULES[model.kind]))


def train_background(speakers: Sequence[FrameLoader], model: Model, *, seed: int) -> Arrays:
    """What a kind with a background learns from everyone. Empty where there are too few frames for it."""
    return cast(BackgroundFamily, family(model)).train_background(speakers, model, rng=generator(seed))


def train_speaker(frames: Float32, model: Model, *, background: Arrays, speaker: str, seed: int) -> Arrays:
    """A speaker's model. Empty where there are fewer frames than components, or no background to adapt."""
    if len(frames) < 2 or (not background if model.has_background else len(frames) < model.components):
        return {}
    return family(model).train(frames, model, background=background, rng=generator(seed, speaker))
