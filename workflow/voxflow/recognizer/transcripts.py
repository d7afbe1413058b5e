"""A timeline in the formats that other programs read."""

import html
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from voxflow.base.errors import VoxflowError
from voxflow.config.base import suggestion
from voxflow.labels import Labels
from voxflow.labels.textgrid import textgrid_of_tiers
from voxflow.recognizer.answers import Turn

Channels = Mapping[int | None, Sequence[Turn]]
"""The turns on each channel, or under None those of the mix."""


def rttm_word(text: str) -> str:
    return "_".join(text.split())


def _in_order(channels: Channels) -> list[tuple[Turn, str]]:
    """With a label that names the channel if there are several."""
    labelled = (
        (turn, f"{turn.label} (channel {channel})" if len(channels) > 1 else turn.label)
        for channel, turns in channels.items()
        for turn in turns
    )
    return sorted(labelled, key=lambda own: own[0].start_s)


def _rttm(channels: Channels, recording: str, _: float) -> str:
    return "".join(
        f"SPEAKER {rttm_word(recording)} {channel or 1} {turn.start_s:.3f} {turn.end_s - turn.start_s:.3f} "
        f"<NA> <NA> {rttm_word(turn.label)} {turn.score:.3f} <NA>\n"
        for channel, turns in channels.items()
        for turn in turns
    )


def _clock(time_s: float) -> str:
    seconds, milliseconds = divmod(round(1000 * time_s), 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02},{milliseconds:03}"


def _srt(channels: Channels, _: str, __: float) -> str:
    """Players take angle brackets for markup."""
    return "".join(
        f"{number}\n{_clock(turn.start_s)} --> {_clock(turn.end_s)}\n{html.escape(label, quote=False)}\n\n"
        for number, (turn, label) in enumerate(_in_order(channels), 1)
    )


def _audacity(channels: Channels, _: str, __: float) -> str:
    return "".join(f"{turn.start_s:.6f}\t{turn.end_s:.6f}\t{label}\n" for turn, label in _in_order(channels))


def _textgrid(channels: Channels, _: str, duration_s: float) -> str:
    tiers = {
        f"speaker, channel {channel}" if len(channels) > 1 else "speaker": Labels(
            np.array([turn.start_s for turn in turns]),
            np.array([turn.end_s for turn in turns]),
            tuple(turn.label for turn in turns),
        )
        for channel, turns in channels.items()
    }
    return textgrid_of_tiers(tiers, duration_s=duration_s)


_WRITERS: dict[str, Callable[[Channels, str, float], str]] = {
    "rttm": _rttm,
    "srt": _srt,
    "textgrid": _textgrid,
    "audacity": _audacity,
}


class Timeline(NamedTuple):
    channels: Channels
    duration_s: float

    def text(self, format: str, *, recording: str = "audio") -> str:
        """As `rttm`, `srt`, `textgrid` or `audacity`. RTTM names the `recording` in each line."""
        if format not in _WRITERS:
            raise VoxflowError(f"There is no format `{format}`. {suggestion(format, _WRITERS)}")
        return _WRITERS[format](self.channels, recording, self.duration_s)
