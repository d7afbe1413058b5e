"""What makes one synthetic voice differ from another, and one take from the next."""

from dataclasses import dataclass, replace

import numpy as np

from voxflow.base.arrays import Float64

COLOUR_TERMS = 12


@dataclass(frozen=True, slots=True)
class Voice:
    pitch_hz: float
    formant_scales: Float64  # (4,) a shorter vocal tract raises every formant
    bandwidth_scale: float
    hiss_scale: float
    nasal_hz: Float64  # (3,) two resonances and one antiresonance of the nasal cavity
    colour_db: Float64  # (COLOUR_TERMS,) cosine series over log frequency: glottal tilt and finer ripple
    breath_db: float
    tempo: float


def draw_voice(rng: np.random.Generator, *, female: bool) -> Voice:
    def around(centre: float, spread: float) -> float:
        return float(centre * rng.lognormal(0, spread))

    tract = around(1.15 if female else 1.0, 0.04)
    return Voice(
        pitch_hz=around(205 if female else 118, 0.13),
        formant_scales=tract * rng.lognormal(0, 0.03, 4),
        bandwidth_scale=around(1, 0.12),
        hiss_scale=around(tract**0.5, 0.05),
        nasal_hz=tract * np.array([950, 2200, 1500]) * rng.lognormal(0, 0.13, 3),
        colour_db=rng.normal(0, 0.7, COLOUR_TERMS),
        breath_db=rng.normal(-30, 2),
        tempo=around(1, 0.06),
    )


def vary(voice: Voice, rng: np.random.Generator) -> Voice:
    """The same voice on another take."""
    return replace(
        voice,
        pitch_hz=voice.pitch_hz * rng.lognormal(0, 0.04),
        formant_scales=voice.formant_scales * rng.lognormal(0, 0.012, 4),
        colour_db=voice.colour_db + rng.normal(0, 0.5, COLOUR_TERMS),
        tempo=voice.tempo * rng.lognormal(0, 0.04),
    )
