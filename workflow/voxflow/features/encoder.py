"""The kind `encoder`: embeddings from a pretrained network."""

import os
from collections.abc import Collection
from typing import Literal, Self

from pydantic import Field

from voxflow.base.arrays import Float32, Ints
from voxflow.base.errors import VoxflowError
from voxflow.config.features import Features, Signature
from voxflow.features import weights
from voxflow.features.embedder import Embedder
from voxflow.features.fbank import Fbank
from voxflow.features.network import Network, network

_IN_USE: dict[tuple[str | None, ...], Network] = {}
"""What each way of naming a file led to when it was last looked up."""


class Encoder(Embedder):
    """Embeddings from a pretrained speaker encoder, which sets the sample rate and the framing."""

    path_settings = ("path",)

    hop_ms: float = Field(10, ge=10, le=10)
    path: str = ""
    """Its ONNX file. By default, the one that `VOXFLOW_ENCODER` names, or else the published CAM++."""
    sha256: str = ""
    """If given, a file with another checksum is refused."""
    silence: Literal["keep", "trim"] = "keep"
    """Keep all of the audio, or drop digital silence and what lies over `trim_ms` from any sound."""
    trim_ms: float = Field(500, ge=0, le=10000)
    """The quiet that `trim` keeps before and after each sound."""

    @property
    def _naming(self) -> tuple[str | None, ...]:
        return self.path or os.environ.get(weights.VARIABLE), self.sha256

    @property
    def _network(self) -> Network:
        return _IN_USE.get(self._naming) or self._look_up()

    def _look_up(self) -> Network:
        """As a piece of work begins, since the file may have been replaced after the last."""
        file = weights.encoder_file(self.path)
        if self.sha256 and weights.sha256(file) != self.sha256.casefold():
            raise VoxflowError(
                f"{file} does not have the checksum {self.sha256}. If it was replaced during a run, run the "
                "same command again. If not, name the right file, or take `sha256` out of the settings."
            )
        found = _IN_USE[self._naming] = network(file)
        return found

    @property
    def framer(self) -> Fbank:
        return self._network.framer.model_copy(
            update=self.model_dump(include={"silence", "trim_ms", "low_hz", "high_hz"})
        )

    @property
    def width(self) -> int:
        return self._network.width

    def embed_piece(self, frames: Float32) -> Float32:
        return self._network.embed(frames)

    def for_short_windows(self) -> Self:
        return self.without(["trim_ms"])

    def encode(self, framed: Features, ranges: Ints | None = None) -> Features:
        self._look_up()
        return super().encode(framed, ranges)

    def for_rates(self, rates: Collection[int]) -> Self:
        """Recordings of one rate are all resampled alike, so they keep their whole band."""
        rate = self._look_up().framer.rate
        if isinstance(self.sample_rate, int) and self.sample_rate != rate:
            raise VoxflowError(f"{self._network.path} takes audio at {rate} Hz. Leave `sample_rate` out.")
        fixed = self.model_copy(update={"sample_rate": rate})
        return Embedder.for_rates(fixed, rates if len(set(rates)) > 1 else [rate])

    def located(self) -> Self:
        file = self._look_up().path
        return self.model_copy(update={"path": str(file), "sha256": weights.sha256(file)})

    def portable(self) -> Self:
        return self.without(["sha256", *([] if os.path.isfile(self.path) else ["path"])])

    def signature(self) -> Signature:
        return self._look_up().signature

    def cost_s(self, seconds: float) -> float:
        return seconds * (0.05 if self.window_s else 0.02)

    def describe(self, sizes: str) -> str:
        own, framer = self._network, self.framer
        credit = f"{weights.CAM_PLUS_PLUS.credit}, " if own.is_published else ""
        windows = (
            f"windows of {self.window_s:g} s" if self.window_s else f"pieces of up to {self.piece_s:g} s"
        )
        return (
            f"Embeddings of {own.width} values came from a pretrained encoder, {credit}in the file "
            f"{own.path.name} with SHA-256 {weights.sha256(own.path)[:12]}. It heard {windows} as "
            f"{framer.filters} log mel filter energies computed as in Kaldi ({framer.describe_frames()})."
        )
