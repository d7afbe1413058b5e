"""Who speaks when, as RTTM and Audacity's label tracks mark it."""

import os
import re
from itertools import pairwise
from typing import NamedTuple

from voxflow.base.errors import VoxflowError
from voxflow.base.text import read_text
from voxflow.labels.lines import parse_time

_RTTM_TYPES = {"SPKR-INFO", "SEGMENT", "NOSCORE", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH"}
"""Other lines that an RTTM file may have."""
_ON_A_CHANNEL = re.compile(r"(.+) \(channel (\d+)\)")
"""How the labels of a call's timeline name their side."""


class Mark(NamedTuple):
    start_s: float
    end_s: float
    speaker: str
    recording: str = ""
    channel: str = "1"
    """Like the recording, as RTTM gives it."""


def _mark(line: str, *, path: str, number: int) -> Mark | None:
    words = line.split()
    if not words or words[0].startswith((";", "\\")) or words[0] == "#" or words[0].upper() in _RTTM_TYPES:
        return None
    if words[0].upper() == "SPEAKER":
        if len(words) < 8 or len(words) > 10 or words[7].upper() == "<NA>":
            raise VoxflowError(
                f"{path}, line {number}: an RTTM line has 8 to 10 fields, and the eighth is the speaker. "
                "Correct the line. A name in it has no spaces."
            )
        start_s, length_s = (parse_time(word, path=path, line=number) for word in words[3:5])
        mark = Mark(start_s, start_s + length_s, words[7], words[1], words[2])
    elif len(words) >= 2:
        start_s, end_s = (parse_time(word, path=path, line=number) for word in words[:2])
        mark = Mark(start_s, end_s, " ".join(words[2:]))
        if sided := _ON_A_CHANNEL.fullmatch(mark.speaker):
            mark = mark._replace(speaker=sided[1], channel=sided[2])
    else:
        raise VoxflowError(f"{path}, line {number}: expected a start, an end and a name. Correct the line.")
    if not 0 <= mark.start_s <= mark.end_s:
        raise VoxflowError(f"{path}, line {number}: a stretch cannot run backwards. Correct its times.")
    return mark


def read_marks(path: str | os.PathLike[str]) -> list[Mark]:
    """Points, and labels without a name, mark nobody's speech."""
    lines = enumerate(read_text(path).split("\n"), 1)
    found = (_mark(line, path=os.fspath(path), number=number) for number, line in lines)
    if not (marks := [own for own in found if own and own.speaker and own.end_s > own.start_s]):
        raise VoxflowError(f"{path} marks no stretch with a name. Give an RTTM file, or Audacity's labels.")
    return marks


def solo_stretches(marks: list[Mark]) -> dict[str, list[tuple[float, float]]]:
    """Where each speaker is the only one who is marked."""
    changes = sorted(
        (time_s, step, own.speaker) for own in marks for time_s, step in zip(own[:2], (1, -1), strict=True)
    )
    stretches: dict[str, list[tuple[float, float]]] = {own.speaker: [] for own in marks}
    talking: dict[str, int] = {}
    for (start_s, step, speaker), (end_s, _, _) in pairwise(changes):
        talking[speaker] = talking.get(speaker, 0) + step
        if not talking[speaker]:
            del talking[speaker]
        if len(talking) == 1 and end_s > start_s:
            own = stretches[next(iter(talking))]
            own.append((own.pop()[0] if own and own[-1][1] == start_s else start_s, end_s))
    return stretches
