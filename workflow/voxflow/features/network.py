"""A speaker encoder's ONNX network, in the convention of sherpa-onnx or WeSpeaker."""

import functools
import threading
from pathlib import Path

import numpy as np

from voxflow.base.arrays import Float32
from voxflow.base.errors import UnavailableError, VoxflowError
from voxflow.base.stamps import Stamp, stamp
from voxflow.config.features import Signature
from voxflow.features.fbank import Fbank
from voxflow.features.sessions import session_of

_LEAST_FRAMES = 10
"""Fewer are repeated, since a network that pools over time needs several."""
_WHOLE_POOLS, _SHORT_POOL = 400, 250
"""Frames of the fixed signal. CAM++ pools over 200, so only the second length has a short window."""
_CAM_PLUS_PLUS = {
    _WHOLE_POOLS: (0.0471, -0.0999, 0.0575, -0.1344, -0.0311, 0.0715, 0.0516, 0.1309),
    _SHORT_POOL: (0.0496, -0.0909, 0.0583, -0.0946, -0.0233, 0.0982, 0.0444, 0.1473),
}
"""How the published encoder's embedding of the fixed signal starts."""
_LOADING = threading.Lock()


def _fixed_signal(rate: int) -> Float32:
    """Five seconds of a buzz that glides and swells, over a sweep. It draws no random numbers."""
    time_s = np.arange(5 * rate) / rate
    cycles = 140 * time_s + 6 * np.sin(2 * np.pi * 1.3 * time_s)
    buzz = sum(
        np.sin(2 * np.pi * k * cycles) * (1.1 + np.sin(k + 3 * k**0.5 * time_s)) / k for k in range(1, 21)
    )
    sweep = np.sin(2 * np.pi * (300 * time_s + rate / 25 * time_s**2))
    hiss = np.arange(len(time_s)) ** 3 % 65521 / 65521 - 0.5
    return (0.1 * buzz * (1.1 + np.sin(2 * np.pi * 3 * time_s)) + 0.01 * (sweep + hiss)).astype(np.float32)


class Network:
    """Any number of threads may use one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._session = session_of(path)
            self._read_convention()
            frames = self.framer.extract(_fixed_signal(self.framer.rate)).frames
            probes = {length: self.embed(frames[:length]) for length in _CAM_PLUS_PLUS}
        except VoxflowError:
            raise
        except Exception as error:  # onnxruntime's errors share no narrower class.
            cause = "its metadata is wrong" if isinstance(error, ValueError) else "onnxruntime cannot run it"
            raise self._refusal(cause) from None
        longer, shorter = probes.values()
        if longer.shape != shorter.shape or np.array_equal(longer, shorter):
            raise self._refusal("it does not give one embedding of what it hears")
        agrees = [
            len(probes[length]) >= len(start) and np.allclose(probes[length][: len(start)], start, atol=2e-3)
            for length, start in _CAM_PLUS_PLUS.items()
        ]
        if agrees == [True, False]:
            raise UnavailableError(
                f"This onnxruntime computes {path} wrongly. Install its newest version, and use the "
                "published export of the encoder."
            )
        self.is_published = all(agrees)
        self.signature = Signature(path.name, shorter)
        self.width = len(self.signature.values)

    def _refusal(self, cause: str) -> VoxflowError:
        return VoxflowError(
            f"{self.path} is not a speaker encoder: {cause}. Name an ONNX file from 3D-Speaker or WeSpeaker."
        )

    def _read_convention(self) -> None:
        """WeSpeaker's own exports have no metadata. All of its models want the mean removed."""
        inputs, metadata = self._session.get_inputs(), self._session.get_modelmeta().custom_metadata_map
        framework = metadata.get("framework", "wespeaker").casefold()
        if framework not in ("3d-speaker", "wespeaker"):
            raise self._refusal(f"voxflow does not know the front end of `{framework}` models")
        if len(inputs) != 1 or len(inputs[0].shape) != 3 or not isinstance(inputs[0].shape[2], int):
            raise self._refusal("its input is not (batch, frames, filters)")
        # An export may give other outputs first, such as a loss.
        self._input, self._output = inputs[0].name, self._session.get_outputs()[-1].name
        wespeaker = framework == "wespeaker"
        self._removes_mean = wespeaker or metadata.get("feature_normalize_type") == "global-mean"
        self.framer = Fbank(
            kind="fbank",
            sample_rate=int(metadata.get("sample_rate", 16000)),
            filters=inputs[0].shape[2],
            window="hamming" if wespeaker else "povey",
            full_scale=1 if int(metadata.get("normalize_samples", not wespeaker)) else 32768,
        )

    def embed(self, frames: Float32) -> Float32:
        """(T, filters) -> (D,) of unit length."""
        if self._removes_mean:
            frames = frames - frames.mean(axis=0)
        if len(frames) < _LEAST_FRAMES:
            frames = np.resize(frames, (_LEAST_FRAMES, frames.shape[1]))
        (batch,) = self._session.run([self._output], {self._input: frames[None]})
        if batch.ndim != 2 or batch.shape[0] != 1 or batch.shape[1] < 2 or not np.isfinite(batch).all():
            raise self._refusal("it does not give one embedding of what it hears")
        return (batch[0] / (np.linalg.norm(batch[0]) or 1)).astype(np.float32)


@functools.lru_cache(maxsize=8)
def _network(path: Path, _: Stamp) -> Network:
    return Network(path)


def network(path: Path) -> Network:
    """Loaded once, for as long as the file stays as it is."""
    with _LOADING:
        return _network(path, stamp(path))
