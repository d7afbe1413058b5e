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
_BIASES = (28.43, 10.8, 19.43)
_WEIGHTS = {
    "sounding time": (0.34, -3.29, -0.51),
    "loud time": (-3.65, -1.55, -2.51),
    "dips": (0.07, 7.92, -2.09),
    "alternation": (2.01, 0.59, 1.48),
    "low share": (1.05, -1.85, -0.27),
    "voiced share": (-5.44, -11.19, -0.12),
    "usual voicing": (18.99, 52.06, 8.04),
    "best voicing": (4.54, 10.66, 24.79),
    "home pitch": (6.7, -0.09, -1.72),
    "pitch runs": (4.78, -15.37, 9.99),
    "pitch jumps": (-0.46, -11.42, 1.73),
    "gliding vowels": (6.29, 3.2, -1.81),
    "sharp partials": (-12.8, -33.37, 8.1),
    "held partials": (-5.13, 2.82, -3.68),
    "lasting partials": (3.32, 5.95, 3.13),
    "recurrence": (-14.86, 12.42, -6.06),
    "exact recurrence": (1.1, -1.43, 2.62),
    "most recurrence": (-10.63, -1.53, -11.81),
    "timbre spread": (2.7, -2.99, 0.65),
    "formant spread": (2.63, 0.84, 3.51),
    "formant speed": (1.97, -1.55, 0.39),
    "formant direction": (4.3, -2.62, 3.92),
    "first formant": (1.03, -0.44, 0.06),
    "held timbre": (4.94, 14.55, 0.2),
    "timbres of a pitch": (1.98, 0.61, 0.92),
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
