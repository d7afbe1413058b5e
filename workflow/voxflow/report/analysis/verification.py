"""A system's figures for accepting and rejecting claims, from labelled scores."""

from dataclasses import dataclass

import numpy as np

from voxflow.config.report import ReportSettings
from voxflow.evaluation import detection, detection_intervals
from voxflow.evaluation.scored import ScoredTrials
from voxflow.report.document import Cell
from voxflow.report.rough import is_rough, marked

_CURVE_POINTS = 300


@dataclass(slots=True)
class Verification:
    """Rates are shares. A figure that the trials cannot give is NaN."""

    targets: int
    impostors: int
    equal_error: float
    min_cost: float
    curve: detection.ErrorCurve
    draws: detection_intervals.Draws | None
    equal_error_limits: tuple[float, float] = (float("nan"), float("nan"))
    min_cost_limits: tuple[float, float] = (float("nan"), float("nan"))
    cllr: float = float("nan")
    rough: bool = False

    def figures(self) -> dict[str, Cell]:
        """The columns that every verification.csv has."""
        (eer_low, eer_high), (cost_low, cost_high) = self.equal_error_limits, self.min_cost_limits
        return {
            "targets": self.targets,
            "impostors": self.impostors,
            "eer": marked(100 * self.equal_error, self.rough),
            "eer_low": 100 * eer_low,
            "eer_high": 100 * eer_high,
            "min_dcf": marked(self.min_cost, self.rough),
            "min_dcf_low": cost_low,
            "min_dcf_high": cost_high,
            "cllr": marked(self.cllr, self.rough),
        }


def verify(trials: ScoredTrials, thinned: ScoredTrials, settings: ReportSettings) -> Verification:
    """Of trials of both kinds. The intervals come from the `thinned` ones."""
    targets, others = trials.scores[trials.targets], trials.scores[~trials.targets]
    curve, prior = detection.error_curve(targets, others), settings.target_prior
    found = Verification(
        len(targets),
        len(others),
        detection.equal_error_rate(curve),
        detection.min_detection_cost(curve, target_prior=prior),
        detection.thinned(curve, points=_CURVE_POINTS),
        detection_intervals.resample(thinned, speakers=int(trials.speakers.max()) + 1, target_prior=prior),
    )
    speakers = len(np.unique(trials.speakers[1, trials.targets]))
    found.rough = is_rough(speakers=speakers, trials=min(len(targets), len(others)))
    if draws := found.draws:
        found.equal_error_limits, found.min_cost_limits = (
            detection_intervals.interval(*own, speakers=draws.speakers, confidence=settings.confidence)
            for own in ((draws.equal_error, found.equal_error), (draws.min_cost, found.min_cost))
        )
    return found
