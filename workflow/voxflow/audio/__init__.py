"""Audio files and arrays as mono samples. Damage that decoders pass over in silence is refused by name."""

from voxflow.audio.facts import AudioFacts, survey
from voxflow.audio.read import from_array, read_audio, resample
from voxflow.audio.source import MAX_DURATION_S, AudioError

__all__ = ["MAX_DURATION_S", "AudioError", "AudioFacts", "from_array", "read_audio", "resample", "survey"]
