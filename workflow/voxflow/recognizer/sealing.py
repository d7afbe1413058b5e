"""A copy of a bank that answers alike and holds no audio."""

from dataclasses import replace

from voxflow.base.machine import parallel
from voxflow.recognizer import sketches
from voxflow.recognizer.bank import Bank
from voxflow.recognizer.evidence import Evidence
from voxflow.recognizer.voices import Voice


def sealed(bank: Bank, evidence: Evidence) -> Bank:
    """Of a trained bank. What would be measured in the audio later is measured now."""

    def without_audio(voice: Voice) -> Voice:
        evidence.measure(voice)
        return Voice(
            [replace(own, flac=bytes, plain=None, name="") for own in voice.recordings], dict(voice.facts)
        )

    with parallel() as mapper:
        voices = dict(zip(bank.voices, mapper(without_audio, bank.voices.values()), strict=True))
    outsiders = {name: own for name, own in bank.outsiders.items() if not name.startswith(sketches.PREFIX)}
    return replace(bank, voices=voices, sealed_with=outsiders)
