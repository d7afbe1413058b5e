"""What a room, a microphone and a line do to a recording."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from voxflow.config.base import Settings

Noise = Literal["white", "pink", "brown", "babble"]
Codec = Literal["mulaw", "alaw"]


class Degradation(Settings):
    """Simulated changes to the audio, which are all off by default.

    They are applied in this order: reverberation, tilt and equalizer, noise, band limits, codec. With a
    spread, each file gets its own random value, drawn uniformly from the setting plus or minus the spread."""

    rt60_s: float = Field(default=0, ge=0, le=10)
    """Reverberation time: the seconds in which a synthetic room's echo decays by 60 dB."""
    rt60_spread_s: NonNegativeFloat = 0
    """Spread of `rt60_s`; at most `rt60_s`."""
    direct_db: float = Field(default=0, ge=-60, le=60)
    """Energy of the direct sound over that of the echo, when there is reverberation."""
    tilt_db_per_octave: float = Field(default=0, ge=-24, le=24)
    """Spectral tilt above 100 Hz; negative is duller. The level is kept."""
    tilt_spread_db_per_octave: float = Field(default=0, ge=0, le=24)
    """Spread of `tilt_db_per_octave`."""
    equalizer_db: float = Field(default=0, ge=0, le=24)
    """Standard deviation of a smooth random frequency response, drawn for each file. The level is kept."""
    noise: Noise | None = None
    """Added noise. `babble` is six synthetic talkers: gliding pitch through changing formants."""
    snr_db: float = Field(default=15, ge=-60, le=120)
    """Power of the whole recording over that of the noise, before any band limit."""
    snr_spread_db: float = Field(default=0, ge=0, le=60)
    """Spread of `snr_db`."""
    low_hz: PositiveFloat | None = None
    """Lower band edge (-3 dB, then 48 dB an octave); 300 for a telephone."""
    high_hz: PositiveFloat | None = None
    """Upper band edge (-3 dB, then 48 dB an octave); 3400 for a telephone."""
    codec: Codec | None = None
    """A telephone codec: 8 kHz and 8 bits, companded by G.711's mu-law or A-law curve."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.low_hz and self.high_hz and self.low_hz >= self.high_hz:
            raise ValueError(f"low_hz ({self.low_hz:g}) must be below high_hz ({self.high_hz:g})")
        if self.rt60_spread_s > self.rt60_s:
            raise ValueError(
                f"rt60_spread_s ({self.rt60_spread_s:g}) must not exceed rt60_s ({self.rt60_s:g})"
            )
        if self.noise is None and (
            self.snr_spread_db or self.snr_db != Degradation.model_fields["snr_db"].default
        ):
            raise ValueError("an SNR needs a noise: set noise to white, pink, brown or babble")
        return self
