"""The model of one speaker."""

from typing import Any, Literal, Self

from pydantic import Field

from voxflow.config.base import Settings

_EM = {"components", "iterations", "tolerance", "covariance", "start", "start_variance", "variance_floor"}
_USED = {
    "vq": {"components", "lbg_tolerance", "distance"},
    "gmm": _EM | {"lbg_tolerance"},
}


class Model(Settings):
    """How a speaker's frames are modelled. `model: X` is short for `model: {kind: X}`."""

    kind: Literal["vq", "gmm"] = "gmm"
    """A codebook or a Gaussian mixture."""
    components: int = Field(32, ge=1, le=4096)
    """Codewords or Gaussians."""
    iterations: int = Field(10, ge=0, le=10000)
    """Most EM passes."""
    tolerance: float = Field(0, ge=0)
    """Stop EM when the mean log-likelihood gains less than this. 0 runs every pass."""
    covariance: Literal["diagonal", "full"] = "diagonal"
    """The form of each Gaussian."""
    start: Literal["lbg", "random"] = "lbg"
    """First means: an LBG codebook, or distinct frames drawn at random. Weights start equal."""
    start_variance: Literal["data", "unit"] = "data"
    """First variances: those of all training frames, or 1."""
    variance_floor: float = Field(0.01, gt=0, le=1)
    """Least variance, as a share of the variance of all training frames."""
    lbg_tolerance: float = Field(0.005, ge=0)
    """Stop refining a codebook when its distortion falls by less than this share."""
    distance: Literal["euclidean", "squared"] = "euclidean"
    """What VQ scoring averages. Training always minimises squares."""

    @classmethod
    def from_short_form(cls, value: Any) -> Any:
        return {"kind": value}

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.components}"

    @property
    def has_background(self) -> bool:
        return False

    def effective(self) -> Self:
        """Without the settings that this kind ignores, so that they cause no recomputation."""
        return self.without(type(self).model_fields.keys() - _USED[self.kind] - {"kind"})
