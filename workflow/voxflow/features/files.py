"""The kind `files`: embeddings or frames that another program computed."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Literal, NamedTuple, NoReturn, Self

import numpy as np
import xxhash
from pydantic import Field

from voxflow.base.arrays import Float32
from voxflow.base.errors import VoxflowError
from voxflow.config.features import WIDEBAND_HZ, Features, FrontEnd
from voxflow.features.array_files import (
    Place,
    UnreadableError,
    archive_entries,
    npy_files,
    read_array,
    scp_entries,
)

_SAMPLE = 25
_EDGES_S = 0.1
"""With two hops, the most that framing loses or adds at the ends of a recording."""


def checksum_of(array: Float32) -> str:
    """Of its values, whichever format held them."""
    return xxhash.xxh3_64_hexdigest(repr(array.shape).encode() + array.tobytes())


def _rows_and_width(shape: Sequence[int]) -> tuple[int, int]:
    return (1, shape[0]) if len(shape) == 1 else (shape[0], shape[1])


class Supplied(NamedTuple):
    """The array of one utterance, as it was when the run was planned."""

    place: Place
    checksum: str

    def read(self) -> Float32:
        with suppress(UnreadableError):
            if checksum_of(array := read_array(self.place)) == self.checksum:
                return np.atleast_2d(array)
        raise VoxflowError(f"{self.place} changed during the run. Run the same command again.")


class Files(FrontEnd):
    """Embeddings or frames that you computed yourself. See [Your own features](own-features.md)."""

    path_settings = ("path",)
    hears_audio = False

    path: str = Field(min_length=1)
    """A folder of `.npy` files that mirrors the corpus, or a Kaldi `.scp` or `.ark` file."""
    holds: Literal["auto", "embeddings", "frames"] = "auto"
    """What the arrays are. `auto` takes them for embeddings if most of the first ones have one dimension
    or one row."""
    values: int | None = Field(None, ge=1)
    """The number of values in each embedding or frame. By default, as many as most of the first arrays
    have."""
    timed: bool = True
    """Whether frames lie `hop_ms` apart all through their recording. If not, they can be used only for
    trials of whole files."""

    @property
    def embeds(self) -> bool:
        return self.holds == "embeddings"

    @property
    def follows_time(self) -> bool:
        return self.timed and not self.embeds

    @property
    def width(self) -> int:
        return self.values or 1

    @property
    def band_hz(self) -> tuple[float, float]:
        """It needs no band of the audio, so no recording is too narrow for it."""
        return 0, 0

    def for_rates(self, rates: Collection[int]) -> Self:
        """The rate only counts the frames' positions."""
        return self.model_copy(update={"sample_rate": WIDEBAND_HZ})

    @property
    def layout(self) -> Literal["folder", "scp", "ark"]:
        if os.path.isdir(self.path):
            return "folder"
        if not (os.path.isfile(self.path) and self.path.lower().endswith((".scp", ".ark"))):
            fault = (
                "is not a folder, an `.scp` file or an `.ark` file"
                if os.path.exists(self.path)
                else "does not exist"
            )
            raise VoxflowError(
                f"{self.path} {fault}. Set `path` to a folder with a .npy file for each recording, or to a "
                "Kaldi .scp or .ark file."
            )
        return "scp" if self.path.lower().endswith(".scp") else "ark"

    def _first_arrays(self) -> Iterator[Float32 | str]:
        """Or why one cannot be read."""
        if self.layout == "ark":
            yield from (array for _, _, array in archive_entries(self.path))
            return
        listed = self.layout == "scp"
        for place in (own for _, own in scp_entries(self.path)) if listed else npy_files(self.path):
            try:
                yield read_array(place)
            except UnreadableError as error:
                yield f"{place} {error}"

    def located(self) -> Self:
        if self.holds != "auto" and self.values:
            return self
        found, fault = Counter[tuple[bool, int]](), "A Kaldi archive is named by its own file."
        for own in islice(self._first_arrays(), _SAMPLE):
            if isinstance(own, str):
                fault = own
            elif own.ndim in (1, 2) and own.size:
                rows, width = _rows_and_width(own.shape)
                found[rows == 1, width] += 1
            else:
                fault = f"An array has the shape {own.shape}."
        if not found:
            raise VoxflowError(
                f"{self.path} gives no array. {fault} Save a 1-D embedding or 2-D frames for each recording, "
                "as `numpy.save` does, or correct `path`."
            )
        (((single, width), _),) = found.most_common(1)
        holds = self.holds if self.holds != "auto" else "embeddings" if single else "frames"
        return self.model_copy(update={"holds": holds, "values": self.values or width})

    def takes_shape(self, shape: Sequence[int]) -> bool:
        if len(shape) not in ((1, 2) if self.embeds else (2,)):
            return False
        rows, width = _rows_and_width(shape)
        return width == self.width and (rows == 1 or not self.embeds)

    def fills(self, frames: int, duration_s: float) -> bool:
        """Whether so many frames, a hop apart, last as long as their recording."""
        hop_s = self.hop_ms / 1000
        return abs(frames * hop_s - duration_s) <= _EDGES_S + 2 * hop_s + 0.003 * duration_s

    def place(self, rows: Float32, *, duration_s: float, span_s: tuple[float, float]) -> Features:
        """An utterance's (T, D) rows, as the features of a span of it. An embedding stands for all of it."""
        count = self.frames_in(duration_s) if self.embeds else len(rows)
        step_s = self.hop_ms / 1000
        if not self.follows_time or count * step_s > duration_s + step_s:
            step_s = duration_s / max(count, 1)
        # What the frames leave over is shared between the two ends, as it is by whole windows.
        centres_s = duration_s / 2 + (np.arange(count) - (count - 1) / 2) * step_s
        if self.embeds:
            return Features(rows, np.round(centres_s * self.rate).astype(np.int64), np.array([[0, count]]))
        kept = slice(*centres_s.searchsorted(span_s))
        return Features(rows[kept], np.round((centres_s[kept] - span_s[0]) * self.rate).astype(np.int64))

    def _refuse_audio(self) -> NoReturn:
        raise VoxflowError(
            "A bank must compute features for new audio, but `files` has them only for a study's "
            "corpus. Use a front end that computes them: `encoder` with your ONNX file, or one from "
            "your own module."
        )

    def extract(self, samples: Float32) -> NoReturn:
        self._refuse_audio()

    def signature(self) -> NoReturn:
        """Every bank asks for it before any work is done."""
        self._refuse_audio()

    def cost_s(self, seconds: float) -> float:
        return 0

    def describe(self, sizes: str) -> str:
        what = "One embedding" if self.embeds else "Frames"
        apart = f", {self.hop_ms:g} ms apart," if self.follows_time else ""
        wholes = "" if self.follows_time else " Systems on these took only whole files as trials."
        return (
            f"{what} of {self.width} values{apart} for each recording came from "
            f"`{os.path.basename(self.path)}`, which was computed outside voxflow.{wholes}"
        )
