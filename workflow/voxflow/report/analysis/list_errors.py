"""The trials of a list that a system gets wrong."""

from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Float64, Ints
from voxflow.corpus.trial_list import NON_TARGET, TARGET
from voxflow.report.analysis.studies import Listed


class ListErrors(NamedTuple):
    system: str
    scores: Float64
    threshold: float
    """The score from which a trial is accepted."""
    misses: Ints
    false_accepts: Ints
    """Like `misses`, places in the list, from the worst trial."""


def list_errors(listed: Listed, system: str, scores: Float64) -> ListErrors:
    """At the threshold where the shares of misses and of false accepts are closest."""
    ranked = np.where(np.isfinite(scores), scores, -np.inf)
    targets, others = (np.flatnonzero(listed.pairs.labels == label) for label in (TARGET, NON_TARGET))
    targets, others = (own[np.argsort(ranked[own], kind="stable")] for own in (targets, others))
    candidates = np.unique(scores[np.isfinite(scores)])
    missed, rejected = (np.searchsorted(ranked[own], candidates) for own in (targets, others))
    best = np.argmin(np.abs(missed / len(targets) + rejected / len(others) - 1))
    return ListErrors(
        system, scores, float(candidates[best]), targets[: missed[best]], others[rejected[best] :][::-1]
    )
