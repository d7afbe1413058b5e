"""Choosing how a bank hears whether speech is of one voice: by the encoder, or by sketches."""

from typing import NamedTuple

from voxflow.base.arrays import Arrays
from voxflow.config.features import WIDEBAND_HZ
from voxflow.config.system import System
from voxflow.features.embedder import Embedder
from voxflow.recognizer.encoder_ears import EncoderEar
from voxflow.recognizer.encoder_evidence import measured_stream
from voxflow.recognizer.sketch_ears import SketchEar
from voxflow.recognizer.voiceprints import Ear


class Ears(NamedTuple):
    """For audio in the whole band, and for any that is set beside a telephone's."""

    wide: Ear
    narrow: Ear


def ears_of(system: System, outsiders: Arrays) -> Ears:
    if (stream := measured_stream(system, outsiders)) is None:
        return Ears(SketchEar(narrow=False), SketchEar(narrow=True))
    encoder = system.streams[stream].features.for_rates([WIDEBAND_HZ])
    assert isinstance(encoder, Embedder)
    return Ears(ear := EncoderEar(encoder), ear)
