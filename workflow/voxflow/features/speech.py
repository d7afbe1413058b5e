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
_BIASES = (29.56, 10.69, 19.53)
_WEIGHTS = {
    "sounding time": (0.26, -3.1, -0.46),
    "loud time": (-3.85, -1.11, -2.77),
    "dips": (0.1, 7.76, -2.28),
    "alternation": (1.92, 0.31, 1.51),
    "low share": (1.05, -1.82, -0.33),
    "voiced share": (-5.59, -11.29, -0.39),
    "usual voicing": (18.78, 50.65, 8.4),
    "best voicing": (4.09, 12.12, 24.78),
    "home pitch": (6.62, -0.04, -1.48),
    "pitch runs": (5.1, -16.14, 10.34),
    "pitch jumps": (-0.36, -11.53, 2.07),
    "gliding vowels": (6.1, 3.81, -1.95),
    "sharp partials": (-13.07, -36.84, 8.45),
    "held partials": (-5.15, 2.45, -3.67),
    "lasting partials": (3.37, 4.19, 3.27),
    "recurrence": (-15.72, 11.2, -6.28),
    "exact recurrence": (0.94, -3.23, 2.78),
    "most recurrence": (-9.0, 1.62, -10.86),
    "timbre spread": (2.54, -2.22, 0.6),
    "formant spread": (2.69, 0.62, 3.52),
    "formant speed": (2.14, -1.55, 0.36),
    "formant direction": (3.96, -2.42, 3.81),
    "first formant": (1.11, -0.4, 0.07),
    "held timbre": (5.07, 11.18, 0.34),
    "timbres of a pitch": (1.96, -0.16, 0.85),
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
