"""Audio files and arrays as mono samples. Damage that decoders pass over in silence is refused by name."""

from voxflow.audio.band import Band
from voxflow.audio.facts import AudioFacts, survey
from voxflow.audio.fingerprint import Fingerprint, Fingerprinter
from voxflow.audio.matching import shared_audio
from voxflow.audio.probes import measure_band, talker_channels
from voxflow.audio.read import from_array, read_audio, read_short, resample, stream_audio
from voxflow.audio.source import MAX_DURATION_S, AudioError

__all__ = [
    "MAX_DURATION_S",
    "AudioError",
    "AudioFacts",
    "Band",
    "Fingerprint",
    "Fingerprinter",
    "from_array",
    "measure_band",
    "read_audio",
    "read_short",
    "resample",
    "shared_audio",
    "stream_audio",
    "survey",
    "talker_channels",
]
