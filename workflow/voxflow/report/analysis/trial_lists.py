"""What the scores of a trial list show: calibrated ratios, error rates, and which systems differ."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Literal, NamedTuple

import numpy as np

from voxflow.base.arrays import Float64, Ints
from voxflow.base.errors import VoxflowError
from voxflow.config.report import ReportSettings
from voxflow.corpus.trial_list import TARGET, UNLABELLED
from voxflow.evaluation import calibration, detection
from voxflow.evaluation.detection_intervals import Differences, differences
from voxflow.evaluation.paired import tested_pairs
from voxflow.evaluation.scored import ScoredTrials
from voxflow.report.analysis.list_errors import ListErrors, list_errors
from voxflow.report.analysis.studies import Listed, ListedRun, PairRun
from voxflow.report.analysis.verification import Verification, verify
from voxflow.report.formats import csv_lines, inert

MOST_COMPARED = 50
"""Among more systems than this, only the best is compared with the rest."""
_DECIMALS = 6
_LINES_AT_ONCE = 100_000
_TIPPETT_POINTS = 200


class Ratios(NamedTuple):
    """How good a system's log-likelihood ratios are."""

    min_cllr: float
    actual_cost: float
    targets: Float64
    others: Float64
    """Like `targets`, ratios at even steps of rank from the lowest to the highest."""


@dataclass(slots=True)
class ListedResult:
    run: ListedRun
    calibrated_on: Literal["background", "folds", ""]
    unscored: int
    verification: Verification | None = None
    ratios: Ratios | None = None


Ranked = list[tuple[ListedResult, Verification]]


class ListContest(NamedTuple):
    """The systems of one comparison."""

    comparison: str
    ranked: Ranked
    pairs: Ints
    """Of places in `ranked`, the best system's first."""
    differences: dict[str, Differences]
    """In `equal_error` and `min_cost`. Empty with one system, or with too few speakers for a test."""


@dataclass(slots=True)
class ListFindings:
    listed: Listed
    settings: ReportSettings
    speakers: int
    results: list[ListedResult]
    scores_csv: bytes
    contests: list[ListContest]
    errors: ListErrors | None
    """Of the best system that makes any."""

    @property
    def ranked(self) -> Ranked:
        """Those with figures, from the lowest equal error rate. The study's order breaks ties."""
        found = [(own, own.verification) for own in self.results if own.verification]
        return sorted(found, key=lambda own: own[1].equal_error)


def _contest(comparison: str, ranked: Ranked, confidence: float) -> ListContest:
    found = [own for _, own in ranked]
    pairs, draws = tested_pairs(len(found), most=MOST_COMPARED), [own.draws for own in found if own.draws]
    tests = {
        figure: differences(
            np.array([getattr(own, figure) for own in found]),
            np.array([getattr(own, figure) for own in draws]),
            pairs,
            speakers=draws[0].speakers,
            confidence=confidence,
        )
        for figure in (("equal_error", "min_cost") if len(draws) > 1 else ())
    }
    return ListContest(comparison, ranked, pairs, tests)


def _raw_scores(run: PairRun) -> Float64:
    return np.concatenate([file.arrays()["scores"] for file in run.scores])[run.pairs.distinct[2]]


def _ratios_from_background(run: ListedRun, raw: Float64) -> Float64 | None:
    """Models of one recording and models of several score differently, so each kind has its own line."""
    pairs, ratios = run.run.pairs, np.zeros(len(raw))
    several = np.array([len(own) > 1 for own in pairs.sides.values()])[pairs.side]
    for kind, rehearsals in run.rehearsals.items():
        if not rehearsals:
            return None
        parts = [
            ScoredTrials.of(_raw_scores(r), r.pairs.labels == TARGET, r.pairs.speakers()) for r in rehearsals
        ]
        if not (line := calibration.fit(ScoredTrials(*map(np.hstack, zip(*parts, strict=True))))):
            return None
        ratios[several == kind] = line.ratios(raw[several == kind])
    return ratios if run.rehearsals else None


def _quality(ratios: ScoredTrials, *, target_prior: float) -> Ratios:
    targets, others = ratios.scores[ratios.targets], ratios.scores[~ratios.targets]
    shares = np.linspace(0, 1, _TIPPETT_POINTS + 1)
    return Ratios(
        calibration.min_cllr(ratios),
        detection.actual_detection_cost(targets, others, target_prior=target_prior),
        *(np.quantile(own, shares, method="nearest") for own in (targets, others)),
    )


def _evaluate(run: ListedRun, speakers: Ints, settings: ReportSettings) -> tuple[ListedResult, list[Float64]]:
    """With the columns `score`, `raw_score` and `llr`. All figures come from these, as they are saved."""
    raw, labels = _raw_scores(run.run), run.run.pairs.labels
    if not np.isfinite(raw).any():
        raise VoxflowError(
            f"`{run.name}` could score no trial, because the recordings or the background have too little "
            "speech for its model. Choose a smaller model or a larger background, or take the system out."
        )
    ratios, labelled = _ratios_from_background(run, raw), labels != UNLABELLED
    result = ListedResult(run, "" if ratios is None else "background", int(np.isnan(raw).sum()))
    scores = (raw if ratios is None else ratios).round(_DECIMALS)
    trials = ScoredTrials.of(scores, labels == TARGET, speakers).where(labelled)
    if trials.targets.any() and not trials.targets.all():
        thinned = trials.thinned()
        result.verification = verify(trials, thinned, settings)
        if ratios is None and (ratios := calibration.across_folds(thinned, scores, speakers)) is not None:
            result.calibrated_on = "folds"
        if ratios is not None:
            judged = trials._replace(scores=ratios.round(_DECIMALS)[labelled])
            result.verification.cllr = calibration.cllr(judged)
            result.ratios = _quality(judged, target_prior=settings.target_prior)
    return result, [scores, raw, np.full(len(raw), np.nan) if ratios is None else ratios.round(_DECIMALS)]


def _score_lines(listed: Listed, system: str, columns: list[Float64]) -> Iterator[bytes]:
    trials = listed.trials
    names = np.array([*map(inert, trials.names)], object)
    for start in range(0, len(trials.labels), _LINES_AT_ONCE):
        own = slice(start, start + _LINES_AT_ONCE)
        labels = np.array(["0", "1", ""], object)[trials.labels[own]]
        numbers = ([f"{v:z.{_DECIMALS}f}" if v == v else "" for v in each[own].tolist()] for each in columns)
        who = names[trials.enroll[own]], names[trials.test[own]]
        yield csv_lines(zip(repeat(inert(system)), *who, labels, *numbers, strict=False))


def list_findings(
    listed: Listed, comparisons: Mapping[str, Sequence[str]], settings: ReportSettings
) -> ListFindings:
    speakers, results = listed.pairs.speakers(), []
    table = bytearray(b"system,enroll,test,label,score,raw_score,llr\n")
    erring: tuple[float, str, Float64] | None = None
    for run in listed.runs:
        result, columns = _evaluate(run, speakers, settings)
        results.append(result)
        rate = result.verification.equal_error if result.verification else 0
        if rate and (erring is None or rate < erring[0]):
            erring = rate, run.name, columns[0]
        for lines in _score_lines(listed, run.name, columns):
            table += lines
    errors = list_errors(listed, *erring[1:]) if erring else None
    findings = ListFindings(listed, settings, len(np.unique(speakers)), results, bytes(table), [], errors)
    for comparison, names in comparisons.items():
        if ranked := [own for own in findings.ranked if own[0].run.name in names]:
            findings.contests.append(_contest(comparison, ranked, settings.confidence))
    return findings
