"""Which recordings have the band that an environment hears."""

from collections.abc import Sequence

import numpy as np

from voxflow.config.features import FrontEnd
from voxflow.system.hearing import Recording


def covers(content_rate: float, front_ends: Sequence[FrontEnd]) -> bool:
    """An encoder takes any band."""
    return all(own.embeds or own.band_hz[1] <= content_rate / 2 for own in front_ends)


def usual_rate(recordings: Sequence[Recording]) -> int:
    """The highest content rate that half or more of a speaker's audio has."""
    widest = sorted(recordings, key=lambda own: -own.content_rate)
    seconds = np.cumsum([own.duration_s for own in widest])
    return widest[seconds.searchsorted(seconds[-1] / 2)].content_rate
