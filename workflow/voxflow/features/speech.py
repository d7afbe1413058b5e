"""Whether a recording holds speech at all, and not only music, tones, babble, noise or silence."""

import math

import numpy as np

from voxflow.base.arrays import Float32
from voxflow.features.speech_cues import RATE, speech_cues

__all__ = ["RATE", "has_speech"]

_STRETCH_S = 6
"""Longer audio is judged in stretches, which bounds memory and follows a changing background."""
_MOST_MARGIN = 4

# Each cue's weight for speech against (music and tones, babble, noise), by logistic regression.
# `benchmarks/speech_gate.py --fit` prints this table, and must run again when a cue changes.
_BIASES = (21.81, 7.39, 15.07)
_WEIGHTS = {
    "sounding time": (0.21, -2.28, -0.56),
    "loud time": (-3.07, -1.99, -1.72),
    "dips": (-0.06, 6.52, -1.58),
    "alternation": (1.72, 0.61, 1.21),
    "low share": (0.49, -1.49, -0.27),
    "voiced share": (-3.49, -10.01, 1.21),
    "usual voicing": (13.3, 36.56, 8.23),
    "best voicing": (4.18, 13.06, 15.43),
    "home pitch": (4.46, 0.4, -0.71),
    "pitch runs": (5.89, -9.65, 6.67),
    "pitch jumps": (0.51, -9.34, 0.45),
    "gliding vowels": (2.98, 1.25, 1.23),
    "sharp partials": (-9.41, -25.43, 5.11),
    "held partials": (-3.82, 2.59, -2.08),
    "lasting partials": (1.99, 4.22, 1.67),
    "recurrence": (-9.44, 5.58, -4.82),
    "exact recurrence": (1.12, -0.95, 1.88),
    "most recurrence": (-8.48, 0.66, -8.13),
    "least recurrence": (-1.12, 2.3, -0.91),
    "timbre spread": (2.52, -2.37, 1.51),
    "formant spread": (1.51, 0.6, 2.89),
    "formant speed": (1.7, -1.18, 0.48),
    "formant direction": (4.72, -2.05, 3.52),
    "first formant": (1.52, -0.38, 0.7),
    "loud change": (-0.87, -0.31, -0.64),
    "held timbre": (1.99, 8.97, -0.05),
    "timbres of a pitch": (2.62, 0.67, 0.84),
}


def _evidence(samples: Float32) -> float:
    """The log odds of speech against the likeliest other sound."""
    cues = speech_cues(samples)
    if cues is None:
        return -math.inf
    return float(min(np.array([cues[name] for name in _WEIGHTS]) @ np.array([*_WEIGHTS.values()]) + _BIASES))


def has_speech(samples: Float32) -> bool:
    """Whether mono audio at `RATE` has enough speech to name anyone by."""
    count = max(1, math.ceil(len(samples) / (_STRETCH_S * RATE)))
    # Every stretch is another chance for a long tune, so each must be that much more convincing.
    margin = min(math.log(count), _MOST_MARGIN)
    return any(_evidence(stretch) > margin for stretch in np.array_split(samples, count))
