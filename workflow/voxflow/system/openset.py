"""Telling enrolled speakers from strangers by how far the best score leads the next ones."""

from collections.abc import Iterable, Sequence

import numpy as np

from voxflow.base.arrays import Arrays, Float64

RIVALS = 3
LEAST_SPEAKERS = 6
"""With fewer, a bank without a fifth of them would lack rivals to lead."""
_FEW, _MANY = 12, 30
"""Among few strangers the hardest sets a threshold, among many their share, and in between both do."""
_ODD_RATIO = 3
_HARDER = 1.1
"""Makes up for the hardest pair of strangers, who are left out."""
MARGIN = 0.6
"""The share of a rate that is spent. The smaller banks that calibrate make strangers look easier."""
WINDOWS_S = (0.25, 0.5, 1, 2, 4, 8, 16)
_LEAST_WINDOWS = 10
"""A duration gets a threshold only from this many windows that do not overlap."""
_RATES = np.geomspace(1e-4, 1, 201)


def spent[Rate: (float, Float64)](rate: Rate, margin: float = MARGIN) -> Rate:
    """What a threshold aims at when `rate` is asked for. The margin fades as the rate nears 1."""
    return rate * (margin + (1 - margin) * rate**2)


def lead(scores: Float64) -> Float64:
    """The best score less the mean of the next three: (speakers, trials) -> (trials,)."""
    ranked = np.sort(scores, axis=0)
    return ranked[-1] - ranked[-1 - RIVALS : -1].mean(axis=0)


def claim_lead(scores: Float64, claimed: int) -> float:
    """One speaker's score less the mean of the best three others'. It is `lead` for the best speaker."""
    rivals = np.sort(np.delete(scores, claimed))[-RIVALS:]
    return float(scores[claimed] - rivals.mean()) if len(rivals) else 0.0


def _without_the_odd(strangers: list[Float64]) -> list[Float64]:
    """Two look-alikes, or two names for one voice, would raise everybody's thresholds.

    Among few, the hardest pair always goes. Among many, one pair in `_MANY` does if it stands far out.
    """
    ranked = sorted(strangers, key=lambda own: -np.median(own))
    if len(ranked) < _MANY:
        return ranked[min(2, len(ranked) // 4) :]
    usual = np.array([np.median(own) for own in ranked])
    most = _ODD_RATIO * np.median(usual)
    odd = np.count_nonzero(usual > most) if most > 0 else 0
    return ranked[min(odd, 2 * (len(ranked) // _MANY)) :]


def thresholds(strangers: Sequence[Sequence[Float64]], *, seconds: Iterable[float]) -> Arrays:
    """A table from each stranger's leads by `WINDOWS_S`, and `seconds` of audio. Empty for too little.

    It has `seconds` (L,), the `trials` behind each (L,), `rates` (R,), and the `leads` (L, R) that this share
    of strangers' windows exceeds.
    """
    trials = (np.array(list(seconds))[:, None] // WINDOWS_S).sum(axis=0)
    usable = np.flatnonzero(trials >= _LEAST_WINDOWS)
    if not len(usable):
        return {}
    leads = []
    for k in usable.tolist():
        groups = _without_the_odd([own[k] for own in strangers if len(own[k])])
        pooled = np.quantile(np.concatenate(groups), 1 - spent(_RATES))
        hardest = _HARDER * np.max([np.quantile(group, 1 - _RATES) for group in groups], axis=0)
        leads.append(
            hardest if len(strangers) < _FEW else (hardest + pooled) / 2 if len(strangers) < _MANY else pooled
        )
    return {
        "seconds": np.array(WINDOWS_S)[usable],
        "trials": trials[usable],
        "rates": _RATES,
        "leads": np.array(leads),
    }


def threshold(table: Arrays, *, seconds: float, false_accept: float) -> float:
    """The lead to exceed: interpolated on log scales, and level beyond the table's ends."""
    by_duration = [np.interp(np.log(false_accept), np.log(table["rates"]), row) for row in table["leads"]]
    return float(np.interp(np.log(seconds), np.log(table["seconds"]), by_duration))
