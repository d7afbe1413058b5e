"""Whole trials as claims to accept or reject, with only the impostors that a system has never heard."""

from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Bools, Float32, Ints
from voxflow.config.report import ReportSettings
from voxflow.config.system import System
from voxflow.evaluation import calibration, detection
from voxflow.evaluation.scored import ScoredTrials
from voxflow.report.analysis.verification import Verification, verify

FALSE_ACCEPTS = (0.01, 0.05, 0.1)


class Claims(NamedTuple):
    """Of some trials by enrolled speakers, or by strangers."""

    own: Float32
    """(trials,): the true speaker's score; none for strangers."""
    speakers: Ints
    hits: Bools
    best_others: Float32
    """(trials,): what the trial would score as a stranger's."""
    others: Float32
    """Its scores against other speakers' models, flat."""
    pairs: Ints
    """(2, others): whose model each of those is, and whose trial."""


class Detection(NamedTuple):
    claims: Verification
    identified: list[float]
    """At each of `FALSE_ACCEPTS`."""
    open_set: detection.ErrorCurve


def has_heard_everyone(system: System) -> bool:
    """A background or cohort knows each enrolled voice, so that it is too easily rejected as an impostor."""
    return system.norm != "none" or any(stream.model.learns_background for stream in system.streams)


def detect(enrolled: list[Claims], fair: list[Claims], settings: ReportSettings) -> Detection | None:
    """`fair` are the trials whose speakers may play impostors. None without any."""
    if not enrolled or not any(len(own.others) for own in fair):
        return None
    own, speakers, hits, *_ = map(np.hstack, zip(*enrolled, strict=True))
    *_, best, impostors, pairs = map(np.hstack, zip(*fair, strict=True))
    scores = np.concatenate([own, impostors])
    trials = ScoredTrials.of(scores, np.arange(len(scores)) < len(own), np.hstack([[speakers] * 2, pairs]))
    claims = verify(trials, thinned := trials.thinned(), settings)
    if (ratios := calibration.across_folds(thinned, thinned.scores, thinned.speakers)) is not None:
        claims.cllr = calibration.cllr(thinned._replace(scores=ratios))
    open_set = detection.error_curve(np.where(hits, own, np.nan), best[np.isfinite(best)])
    identified = [detection.hit_rate_at(open_set, false_accepts=share) for share in FALSE_ACCEPTS]
    return Detection(claims, identified, detection.thinned(open_set, points=300))
