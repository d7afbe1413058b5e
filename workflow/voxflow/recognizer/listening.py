"""Listening to new enrolment audio before it is saved, and deciding which doubts stop it."""

from collections.abc import Mapping

from voxflow.base.arrays import Arrays
from voxflow.base.errors import VoxflowError
from voxflow.base.machine import parallel
from voxflow.config.features import WIDEBAND_HZ
from voxflow.config.system import System
from voxflow.recognizer.answers import Doubt
from voxflow.recognizer.ears import Ears, ears_of
from voxflow.recognizer.second_names import copies, second_names
from voxflow.recognizer.sketch_ears import SketchEar
from voxflow.recognizer.voiceprints import counted
from voxflow.recognizer.voices import Voice, is_narrow
from voxflow.recognizer.wrong_voices import wrong_voices

_MANY_SPEAKERS = 30
"""Among more new speakers than this, some honest one would be doubted, so only gross cases stop it."""
_MOST_FINGERPRINTED = 30
_UNSURE = "Without the encoder, noise or another room can also mislead this check."


def _of_speaker(ears: Ears, speaker: str, voice: Voice, earlier: Voice | None) -> list[Doubt]:
    """The voice keeps its voiceprint, so that its audio is heard only once."""
    kept = {own.digest for own in earlier.recordings} if earlier else set()
    new = {own: own.samples(WIDEBAND_HZ) for own in voice.recordings if own.digest not in kept}
    narrow = (is_narrow(samples, content_rate=own.content_rate) for own, samples in new.items())
    ear = ears.narrow if (earlier and earlier.is_narrow()) or any(narrow) else ears.wide
    before = ear.voiceprint(earlier)
    heard = ear.hear(voice, new, before)
    voice.facts[ear.fact] = before + sum(map(counted, heard.values()))
    return list(wrong_voices(ear, speaker, heard, before))


def listen(
    system: System, outsiders: Arrays, known: Mapping[str, Voice], changed: Mapping[str, Voice]
) -> list[str]:
    """Stops at what seems to be a mistake in the `changed` voices, or returns notes on lesser doubts."""
    ears, doubts = ears_of(system, outsiders), list[Doubt]()
    by_sketches = isinstance(ears.wide, SketchEar)
    if by_sketches and 1 < len(known.keys() | changed.keys()) <= _MOST_FINGERPRINTED:
        doubts += copies(known, changed)
    with parallel() as mapper:
        for found in mapper(lambda own: _of_speaker(ears, own, changed[own], known.get(own)), changed):
            doubts += found
    doubts += second_names(ears, known, changed)
    if grave := [own.text for own in doubts if own.gross or len(changed) <= _MANY_SPEAKERS]:
        remedy = (
            "Nothing was enrolled. If the recordings and names are right, add --force (in Python, "
            "force=True)."
        )
        raise VoxflowError("\n".join([*grave, *([_UNSURE] if by_sketches else []), remedy]))
    return [f"Check this: {own.text}" for own in doubts]
