"""The kind `hardmap`: full-covariance MAP adaptation in which every frame belongs to one component.

Full covariances catch how a voice's coefficients move together, and with one Gaussian for each frame and
speaker they cost no more than a diagonal mixture. A speaker is stored as `log2_joint` (M, K): the weights
of the expanded frame, ready to score, since inverting a bank's covariances would slow every start.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from pydantic import Field

from voxflow.base.arrays import Arrays, Float32, Float64, Ints
from voxflow.config.model import Cost, FrameLoader, SpanScorer
from voxflow.models.background import Adapted
from voxflow.models.em import data_variances
from voxflow.models.frame_model import FrameScorer, span_scorer
from voxflow.models.mixture import log2_joint_weights, mean_of, outer
from voxflow.models.quadratic import LN2, Forms, expand

_HARD_PASSES = 3
_BATCH_FRAMES = 4096
"""Sums over this many frames stay precise in float32."""


def _members(frames: Float32, forms: Forms, *, shift: Float32) -> Iterator[tuple[int, Ints]]:
    """Each component that is the best for some frames, with their numbers."""
    winners = forms.winners(expand(frames, shift=shift, terms="linear"))[0].astype(np.int16)
    order, ends = np.argsort(winners, kind="stable"), np.bincount(winners).cumsum().tolist()
    return ((k, order[start:end]) for k, (start, end) in enumerate(pairwise([0, *ends])) if end > start)


def _moments(frames: Float32, log2_joint: Float32, *, shift: Float32) -> Float64:
    """Each component's sum of [x, 1] [x, 1]' over its own shifted frames: (M, D + 1, D + 1)."""
    forms, width = Forms(log2_joint[None]), len(shift)
    moments = np.zeros((len(log2_joint), width + 1, width + 1))
    for first in range(0, len(frames), _BATCH_FRAMES):
        batch = frames[first : first + _BATCH_FRAMES]
        rows = np.ones((len(batch), width + 1), np.float32)
        np.subtract(batch, shift, out=rows[:, :width])
        for component, own in _members(batch, forms, shift=shift):
            members = rows[own]
            moments[component] += members.T @ members
    return moments


def _adapted(
    moments: Float64, prior: Arrays, *, shift: Float32, relevance: float, covariance_relevance: float
) -> Arrays:
    squares, sums, counts = moments[:, :-1, :-1], moments[:, -1, :-1], moments[:, -1, -1:]
    means: Float64 = (sums + relevance * (prior["means"] - shift)) / (counts + relevance)
    scatter = squares - outer(means, sums) - outer(sums - counts * means, means)
    return {
        "weights": (counts[:, 0] + relevance) / (counts + relevance).sum(),
        "means": means + shift,
        "covariances": (scatter + covariance_relevance * prior["covariances"])
        / (counts[..., None] + covariance_relevance),
    }


def _joint_scorer(speakers: Sequence[Arrays], background: Arrays) -> FrameScorer:
    """Each speaker's log2 joint probability of a frame and the background's best component for it."""
    components, terms = background["log2_joint"].shape
    weights = np.empty((components, len(speakers), terms), np.float32)
    for row, speaker in enumerate(speakers):  # Stacking them would hold a large bank's models twice.
        weights[:, row] = speaker["log2_joint"]
    forms, shift = Forms(background["log2_joint"][None]), background["shift"]

    def score(frames: Float32) -> Float32:
        joint = np.empty((len(speakers), len(frames)), np.float32)
        for component, own in _members(frames, forms, shift=shift):
            joint[:, own] = weights[component] @ expand(frames[own], shift=shift, terms="full").columns
        return joint

    return score


class HardMap(Adapted):
    """The background with full covariances, adapted to each speaker. A frame belongs to one component."""

    competes = True

    relevance: float = Field(16, gt=0)
    """In adaptation, the background's means and weights count as much as this many of the speaker's
    frames."""
    covariance_relevance: float = Field(400, ge=1)
    """The background's covariances count as much as this many of the speaker's frames."""
    posterior_floor: float = Field(0.1, gt=0)
    """Added to a speaker's posterior in each frame, as a share of the chance level. It keeps a single
    frame from ruling a speaker out."""

    def train_background(self, speakers: Sequence[FrameLoader], *, rng: np.random.Generator) -> Arrays:
        """A diagonal mixture, then hard passes with full covariances that the data's variances hold up."""
        frames = self.sample(speakers, rng=rng)
        start = self.fit(frames, rng=rng)
        if not start:
            return {}
        shift, width = mean_of(start), frames.shape[1]
        mixture = start | {"covariances": start["variances"][:, :, None] * np.eye(width)}
        prior = {"means": start["means"], "covariances": np.diag(data_variances(frames))}
        for _ in range(_HARD_PASSES):
            own = _moments(frames, log2_joint_weights(mixture, shift=shift), shift=shift)
            mixture = _adapted(own, prior, shift=shift, relevance=1, covariance_relevance=width)
        return mixture | {"shift": shift, "log2_joint": log2_joint_weights(mixture, shift=shift)}

    def train(self, frames: Float32, *, background: Arrays, rng: np.random.Generator) -> Arrays:
        shift = background["shift"]
        own = _moments(frames, background["log2_joint"], shift=shift)
        mixture = _adapted(
            own,
            background,
            shift=shift,
            relevance=self.relevance,
            covariance_relevance=self.covariance_relevance,
        )
        return {"log2_joint": log2_joint_weights(mixture, shift=shift)}

    def _floored_log(self, over_chance: Float32) -> Float32:
        """In place, since it has a value for every speaker and frame."""
        over_chance += self.posterior_floor
        over_chance /= 1 + self.posterior_floor
        return np.log(over_chance, out=over_chance)

    def frame_scorer(self, speakers: Sequence[Arrays], *, background: Arrays) -> FrameScorer:
        """The log of a speaker's floored frame posterior over chance, which depends on all the others."""
        log2_joint = _joint_scorer(speakers, background)

        def score(frames: Float32) -> Float32:
            joint = log2_joint(frames)
            joint -= joint.max(axis=0)
            joint *= LN2
            odds = np.exp(np.maximum(joint, -30, out=joint), out=joint)
            odds *= len(speakers) / odds.sum(axis=0)
            return self._floored_log(odds)

        return score

    def scorer_among(
        self, speakers: Sequence[Arrays], rivals: Sequence[Arrays], *, background: Arrays
    ) -> SpanScorer:
        """Each speaker competes with the rivals alone, and the rivals with each other."""
        log2_joint, count = _joint_scorer([*speakers, *rivals], background), len(speakers)

        def score(frames: Float32) -> Float32:
            joint = log2_joint(frames)
            odds = np.exp(np.clip((joint - joint[count:].max(axis=0)) * LN2, -30, 30))
            total = odds[count:].sum(axis=0)
            odds[:count] *= (len(rivals) + 1) / (odds[:count] + total)
            odds[count:] *= len(rivals) / total
            return self._floored_log(odds)

        return span_scorer(score, speakers=count + len(rivals))

    def cost(self, width: int) -> Cost:
        every = self.cost_of(width, full=True)
        return Cost(every.score_s / self.components, 3 * every.score_s, every.values)

    def describe(self, sizes: str) -> str:
        return (
            f"{super().describe(sizes)} It was refitted with full covariances and one component a frame, and "
            f"adapted to each speaker by MAP (relevance {self.relevance:g}; {self.covariance_relevance:g} "
            "for covariances). A frame scored the log of the speaker's posterior over chance, among the "
            "enrolled speakers or against a separate background's speakers, plus a floor of "
            f"{self.posterior_floor:g} inside the log."
        )
