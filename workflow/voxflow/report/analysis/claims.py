"""Whole trials as claims to accept or reject, with only the impostors that a system has never heard."""

from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Bools, Float32
from voxflow.config.system import System
from voxflow.evaluation import detection

FALSE_ACCEPTS = (0.01, 0.05, 0.1)


class Claims(NamedTuple):
    """Of some trials by enrolled speakers, or by strangers."""

    own: Float32
    """(trials,): the true speaker's score; none for strangers."""
    hits: Bools
    best_others: Float32
    """(trials,): what the trial would score as a stranger's."""
    others: Float32
    """Its scores against other speakers' models, flat."""


class Detection(NamedTuple):
    targets: int
    impostors: int
    equal_error: float
    min_cost: float
    identified: list[float]
    """At each of `FALSE_ACCEPTS`."""
    claims: detection.ErrorCurve
    open_set: detection.ErrorCurve


def has_heard_everyone(system: System) -> bool:
    """A background or cohort knows each enrolled voice, so that it is too easily rejected as an impostor."""
    return system.norm != "none" or any(stream.model.learns_background for stream in system.streams)


def detect(
    system: System, enrolled: list[Claims], strangers: list[Claims], *, target_prior: float
) -> Detection | None:
    """None without a fair impostor."""
    fair = strangers if has_heard_everyone(system) else enrolled + strangers
    if not enrolled or not any(len(own.others) for own in fair):
        return None
    own, hits, _, _ = map(np.concatenate, zip(*enrolled, strict=True))
    _, _, best, impostors = map(np.concatenate, zip(*fair, strict=True))
    claims = detection.error_curve(own, impostors)
    open_set = detection.error_curve(np.where(hits, own, np.nan), best[np.isfinite(best)])
    return Detection(
        len(own),
        len(impostors),
        detection.equal_error_rate(claims),
        detection.min_detection_cost(claims, target_prior=target_prior),
        [detection.hit_rate_at(open_set, false_accepts=share) for share in FALSE_ACCEPTS],
        detection.thinned(claims, points=300),
        detection.thinned(open_set, points=300),
    )
