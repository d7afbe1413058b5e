"""The front end: from samples to one vector per frame."""

from collections.abc import Collection
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from voxflow.base.errors import VoxflowError
from voxflow.config.base import Settings

WIDEBAND_HZ = 16000
RESAMPLER_PASSBAND = 0.45
"""The share of a sample rate that resampling leaves untouched."""


class FrontEnd(Settings):
    """How audio becomes features. `features: X` is short for `features: {kind: X}`."""

    kind: Literal["mfcc", "lfcc", "lpcc"] = "mfcc"
    """Mel-frequency, linear-frequency or linear-prediction cepstra."""
    coefficients: int = Field(12, ge=1, le=128)
    """Cepstra kept, counted from c1."""
    c0: bool = False
    """Also keep c0, the frame's log energy."""
    sample_rate: Literal["auto", "native"] | Annotated[int, Field(ge=4000, le=192000)] = "auto"
    """In Hz. `native` is the corpus's lowest rate; `auto` is that, but at most 16000."""
    amplitude: Literal["peak", "energy", "none"] = "peak"
    """Scale each file to a peak of 1, to a mean filter energy of 1 (MFCC, LFCC), or not at all."""
    silence: Literal["keep", "remove", "cut", "trim"] = "keep"
    """Keep quiet blocks, remove their frames, or cut their samples out before framing. `trim` removes only
    frames more than half a second from a block that is not quiet and stands 6 dB over the noise."""
    silence_db: float = Field(30, gt=0)
    """A block is quiet when its energy lies this far under the reference."""
    silence_block_ms: float = Field(20, ge=1, le=1000)
    """Length of the non-overlapping, Hamming-weighted blocks."""
    silence_percentile: float = Field(100, gt=0, le=100)
    """The reference among a file's block energies. Below 100, one click cannot set it."""
    preemphasis: float = Field(0.97, ge=0, le=1)
    """The a of y[n] = x[n] - a x[n-1]."""
    frame_ms: float = Field(32, ge=2, le=500)
    """Frame length."""
    hop_ms: float = Field(10, ge=1, le=500)
    """Step from one frame to the next."""
    window: Literal["hamming", "hann", "rectangular"] = "hamming"
    """The taper of each frame."""
    fft_size: int = Field(0, ge=0, le=2**17)
    """Least FFT size. The FFT is never shorter than the frame's next power of two."""
    filters: int = Field(24, ge=2, le=256)
    """Triangular filters (MFCC, LFCC)."""
    mel_break_hz: float = Field(700, gt=0)
    """The b of the mel scale, log(1 + f / b). A higher one gives high frequencies more filters (MFCC)."""
    filter_scale: Literal["peak", "area"] = "peak"
    """Each filter has a peak of 1, or weights that sum to 1 (MFCC, LFCC)."""
    low_hz: float = Field(0, ge=0)
    """Lower edge of the band."""
    high_hz: float | None = Field(None, gt=0)
    """Upper edge of the band. By default, the highest frequency that every file has."""
    log_base: Literal["e", "10"] = "e"
    """Base of the logarithm of filter energies (MFCC, LFCC)."""
    floor_db: float | None = Field(None, ge=0)
    """Add a floor this far under the file's mean filter energy, to mask weak noise (MFCC, LFCC)."""
    lpc_order: int | None = Field(None, ge=1, le=128)
    """Order of the predictor (LPCC). By default, `coefficients`."""
    deltas: int = Field(0, ge=0, le=2)
    """Append first (1) or first and second (2) differences, by regression over five frames."""
    delta_coefficients: int | None = Field(None, ge=1)
    """Take differences of only this many leading coefficients."""
    pitch: bool = False
    """Append the log of the pitch. It wants frames of 40 ms or more."""
    normalize: Literal["none", "mean", "mean_variance"] = "none"
    """Remove each file's cepstral mean, or its mean and variance."""
    mean_share: float = Field(1, gt=0, le=1)
    """The share of the mean that is removed. The mean tells of the speaker as well as the channel."""

    @classmethod
    def from_short_form(cls, value: Any) -> Any:
        return {"kind": value}

    @model_validator(mode="before")
    @classmethod
    def _base_as_text(cls, value: Any) -> Any:
        if isinstance(value, dict) and isinstance(value.get("log_base"), int):
            return value | {"log_base": str(value["log_base"])}
        return value

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.kind != "lpcc" and self.coefficients >= self.filters:
            raise ValueError(
                f"{self.filters} filters give at most {self.filters - 1} coefficients. "
                f"Set `filters` to {self.coefficients + 1} or more."
            )
        if self.kind == "lpcc" and self.amplitude == "energy":
            raise ValueError("`amplitude: energy` needs filters. Use `peak` with LPCC.")
        if self.high_hz is not None and self.high_hz <= self.low_hz:
            raise ValueError("`high_hz` must lie above `low_hz`.")
        return self

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.coefficients}"

    @property
    def width(self) -> int:
        """Values in a frame."""
        cepstra = self.coefficients + self.c0
        return cepstra + self.deltas * min(cepstra, self.delta_coefficients or cepstra) + self.pitch

    @property
    def rate(self) -> int:
        """The sample rate in Hz of a front end that `for_rates` has resolved."""
        if isinstance(self.sample_rate, str):
            raise TypeError("the front end's sample rate is not resolved")
        return self.sample_rate

    def effective(self) -> Self:
        """Without the settings that have no effect, so that they cause no recomputation."""
        unused = ["filters", "filter_scale", "log_base", "floor_db"] if self.kind == "lpcc" else ["lpc_order"]
        unused += [] if self.kind == "mfcc" else ["mel_break_hz"]
        unused += [] if self.deltas else ["delta_coefficients"]
        unused += ["mean_share"] if self.normalize == "none" else []
        if self.silence == "keep":
            unused += ["silence_db", "silence_block_ms", "silence_percentile"]
        return self.without(unused)

    def for_rates(self, rates: Collection[int]) -> Self:
        """With one rate, and a band that recordings at all these rates have."""
        lowest = min(rates)
        named: dict[str | int, int] = {"auto": min(lowest, WIDEBAND_HZ), "native": lowest}
        rate = named.get(self.sample_rate) or int(self.sample_rate)
        # Near the Nyquist frequency, resampled files differ from the rest, which would give speakers away.
        uneven = lowest < rate or (lowest == rate and max(rates) > rate)
        top = RESAMPLER_PASSBAND * lowest if uneven else rate / 2
        high = min(self.high_hz or top, top)
        if high <= self.low_hz:
            raise VoxflowError(
                f"`low_hz` is {self.low_hz:g}, but the recordings end at {top:g} Hz. Lower `low_hz`."
            )
        return self.model_copy(update={"sample_rate": rate, "high_hz": None if high == rate / 2 else high})
