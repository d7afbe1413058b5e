"""Evidence without an encoder: a speaker's mixture, adapted from the outsiders' and set against theirs."""

import functools
from collections.abc import Sequence

import numpy as np

from voxflow.augment.copies import degraded_pieces
from voxflow.base.arrays import Arrays, Float32, Float64, Floats
from voxflow.base.seeds import generator
from voxflow.config.degradation import Degradation
from voxflow.config.features import WIDEBAND_HZ
from voxflow.features.mfcc import Mfcc
from voxflow.models.map import Map
from voxflow.models.mixture import likelihood_scorer
from voxflow.recognizer.evidence import Evidence, Trial
from voxflow.recognizer.voices import Voice
from voxflow.system.amounts import total_s
from voxflow.system.openset import MARGIN

BANDS = WIDE, NARROW, NOISY = 0, 1, 2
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
_WIDE = Mfcc.model_validate(_CEPSTRA | {"coefficients": 32, "filters": 64, "low_hz": 40, "high_hz": 7200})
_NARROW = Mfcc.model_validate(_CEPSTRA | {"coefficients": 24, "filters": 40, "low_hz": 300, "high_hz": 3400})
FRONT_ENDS = _WIDE, _NARROW, _WIDE
"""For each of `BANDS`."""
_NOISE = Degradation(noise="white", snr_db=17, snr_spread_db=7)
MIXTURE = Map(kind="map", components=64, relevance=8, start="random")
_PIECE_S, _MOST_ENROLLED_S, _JUDGED_S = 3, 60, 10
_CLOSEST_OUTSIDERS = 5
_LITTLE_S = 5
"""A mixture that is adapted with less audio stays so near its background that it fits everybody fairly."""
_PASSING_RIVAL, _EXCESS_WEIGHT = 0.5, 0.6
_FOREIGNNESS = 0.06
"""Where the outsiders explain a recording poorly, any model from its own microphone gains on them."""


def mixture_frames(audio: Sequence[Float32], *, band: int, enrolling: bool = False) -> Float32:
    """Of recordings at 16 kHz: (T, D). Each piece loses its mean, and with it most of a microphone."""
    how, rng = _NOISE if enrolling and band == NOISY else Degradation(), generator("noise")
    each = (
        degraded_pieces(own, rate=WIDEBAND_HZ, degradation=how, piece_s=_PIECE_S, rng=rng) for own in audio
    )
    return np.concatenate([FRONT_ENDS[band].extract(piece).frames for pieces in each for piece in pieces])


def _frames_of(trial: Trial, band: int) -> Float32:
    if (front_end := FRONT_ENDS[band]) not in trial.frames:
        trial.frames[front_end] = mixture_frames([trial.samples], band=band)
    return trial.frames[front_end]


def background_of(outsiders: Arrays, band: int) -> Arrays:
    return {name: outsiders[f"{band} {name}"] for name in ("weights", "means", "variances")}


def mixture_likeness(own: Float64, outsiders: Floats, background: Float64, *, usual: float) -> Float64:
    """Mean log-likelihoods (trials, speakers), (trials, outsiders), (trials,) -> (trials, speakers)."""
    closest = np.sort(outsiders, axis=1)[:, -_CLOSEST_OUTSIDERS:].mean(axis=1)
    return own - (closest + _FOREIGNNESS * np.maximum(usual - background, 0))[:, None]


class MixtureEvidence(Evidence):
    """How much better a speaker's mixture explains a recording than the closest outsiders' do."""

    name, sizes = "mixture", (1, 2, 3, 4, 7)
    rival_weight, least_rival = 0.8, -1.2

    def __init__(self, outsiders: Arrays, voices: Sequence[Voice]) -> None:
        super().__init__(outsiders)
        self._voices = voices
        self._outsiders_scorer = functools.cache(
            lambda band: likelihood_scorer([self._model(own, band) for own in outsiders[f"{band} outsiders"]])
        )

    def background(self, band: int) -> Arrays:
        return background_of(self._outsiders, band)

    def _model(self, offsets: Float32, band: int) -> Arrays:
        return (background := self.background(band)) | {"means": background["means"] + offsets}

    def offsets(self, voice: Voice, band: int) -> Float32:
        """Of the speaker's means from the background's."""

        def adapt() -> Float32:
            audio = voice.audio(
                most_s=_MOST_ENROLLED_S, least_rate=0 if band == NARROW or voice.is_narrow() else WIDEBAND_HZ
            )
            frames, background = mixture_frames([*audio], band=band, enrolling=True), self.background(band)
            if not len(frames):
                return np.zeros(background["means"].shape, np.float32)
            adapted = MIXTURE.train(frames, background=background, rng=np.random.default_rng(0))
            return (adapted["means"] - background["means"]).astype(np.float32)

        return voice.fact(f"offsets {band}", adapt)

    @classmethod
    def leads(cls, own: Float64, rivals: Float64) -> Float64:
        """A recording that passes for two speakers has a sound that the outsiders lack, and proves less."""
        excess = np.max(rivals, axis=-1, initial=_PASSING_RIVAL) - _PASSING_RIVAL
        return super().leads(own, rivals) - _EXCESS_WEIGHT * excess

    def little_known(self) -> frozenset[int]:
        seconds = [total_s(voice.recordings) for voice in self._voices]
        little = frozenset(row for row, own in enumerate(seconds) if own < _LITTLE_S)
        return little if len(little) < len(seconds) else frozenset()

    def measure(self, voice: Voice) -> None:
        super().measure(voice)
        for band in BANDS:
            self.offsets(voice, band)

    def band(self, trial: Trial, voice: Voice) -> int:
        if trial.narrow or voice.is_narrow():
            return NARROW
        frames = _frames_of(trial, WIDE)[: _WIDE.frames_in(_JUDGED_S)]
        clean, noisy = likelihood_scorer([self.background(WIDE), self.background(NOISY)])(frames).sum(axis=1)
        return NOISY if noisy > clean else WIDE

    def margin(self, *, band: int, size: int) -> float:
        """A stranger on a member's microphone gains on the outsiders, and only rivals take that out."""
        return min(0.02 * size**1.5 if band == NOISY else 0.14 + 0.06 * size, MARGIN)

    def likeness(self, trial: Trial, rows: Sequence[int], *, band: int) -> Float64:
        if not len(frames := _frames_of(trial, band)):
            return np.full(len(rows), self.least_rival)
        frames = frames[:: -(-len(frames) // _WIDE.frames_in(_MOST_ENROLLED_S))]
        models = [self._model(self.offsets(self._voices[row], band), band) for row in rows]
        *own, background = likelihood_scorer([*models, self.background(band)])(frames).mean(axis=1)
        outsiders = self._outsiders_scorer(band)(frames).mean(axis=1)
        usual = float(self._outsiders[f"{band} usual"])
        return mixture_likeness(np.array([own]), outsiders[None], np.array([background]), usual=usual)[0]
