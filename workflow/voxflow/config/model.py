"""The model of one speaker."""

from typing import Any, Literal, Self

from pydantic import Field

from voxflow.config.base import Settings

_EM = {
    "components",
    "iterations",
    "tolerance",
    "start",
    "start_variance",
    "variance_floor",
    "start_tolerance",
}
_BACKGROUND = _EM | {"background_frames"}
_USED = {
    "vq": {"components", "lbg_tolerance", "distance"},
    "gmm": _EM | {"covariance"},
    "map": _BACKGROUND | {"relevance", "adapt"},
    "hardmap": _BACKGROUND | {"relevance", "covariance_relevance", "posterior_floor"},
    "supervector": _BACKGROUND | {"segment_frames", "shrinkage", "dimensions"},
}


class Model(Settings):
    """How a speaker's frames are modelled. `model: X` is short for `model: {kind: X}`."""

    kind: Literal["vq", "gmm", "map", "hardmap", "supervector"] = "gmm"
    """A codebook, a Gaussian mixture, or a kind that adapts a background model of all enrolled speakers:
    `map` (diagonal), `hardmap` (full covariances, one component a frame), `supervector` (with LDA)."""
    components: int = Field(32, ge=1, le=4096)
    """Codewords or Gaussians."""
    iterations: int = Field(10, ge=0, le=10000)
    """Most EM passes."""
    tolerance: float = Field(0, ge=0)
    """Stop EM when the mean log-likelihood gains less than this. 0 runs every pass."""
    covariance: Literal["diagonal", "full"] = "diagonal"
    """The form of each Gaussian (`gmm`)."""
    start: Literal["lbg", "random"] = "lbg"
    """First means: an LBG codebook, or distinct frames drawn at random. Weights start equal."""
    start_variance: Literal["data", "unit"] = "data"
    """First variances: those of all training frames, or 1."""
    variance_floor: float = Field(0.01, gt=0, le=1)
    """Least variance, as a share of the variance of all training frames."""
    lbg_tolerance: float = Field(0.002, ge=0)
    """Stop refining a codebook when its distortion falls by less than this share (`vq`)."""
    start_tolerance: float = Field(0.05, ge=0)
    """The same for the codebook that starts EM, which refines it further."""
    distance: Literal["euclidean", "squared"] = "euclidean"
    """What VQ scoring averages. Training always minimises squares."""
    background_frames: int = Field(60_000, ge=1, le=2_000_000)
    """Most frames that train a background, drawn equally from all speakers."""
    relevance: float = Field(16, gt=0)
    """The frames that the background's means and weights count for in adaptation (`map`, `hardmap`)."""
    adapt: Literal["means", "all"] = "means"
    """Adapt the means, or weights and variances too (`map`)."""
    covariance_relevance: float = Field(400, ge=1)
    """The frames that the background's covariances count for (`hardmap`)."""
    posterior_floor: float = Field(0.1, gt=0)
    """Added to a speaker's frame posterior, as a share of chance, so that no frame has a veto (`hardmap`)."""
    segment_frames: int = Field(150, ge=1)
    """Length of the training segments whose differences LDA learns to ignore (`supervector`)."""
    shrinkage: float = Field(0.5, gt=0, le=1)
    """How far the within-speaker covariance is drawn towards a sphere (`supervector`)."""
    dimensions: int = Field(200, ge=1)
    """Most LDA directions (`supervector`)."""

    @classmethod
    def from_short_form(cls, value: Any) -> Any:
        return {"kind": value}

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.components}"

    @property
    def has_background(self) -> bool:
        return "background_frames" in _USED[self.kind]

    def effective(self) -> Self:
        """Without the settings that this kind ignores, so that they cause no recomputation."""
        return self.without(type(self).model_fields.keys() - _USED[self.kind] - {"kind"})
