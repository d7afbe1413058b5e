"""The methods text of a study with a trial list."""

from collections.abc import Iterator

import numpy as np

from voxflow.corpus.inputs import Inputs
from voxflow.corpus.trial_list import NON_TARGET, TARGET, UNLABELLED
from voxflow.evaluation.calibration import FOLDS
from voxflow.evaluation.detection_intervals import DRAWS
from voxflow.evaluation.rehearsal import ANOTHER_SESSION
from voxflow.report.analysis.studies import StudyPlan
from voxflow.report.analysis.trial_lists import ListFindings
from voxflow.report.display.descriptions import degradation_phrase, system_paragraphs
from voxflow.report.display.materials import corpus_sentence
from voxflow.report.display.methods import comparison_sentences, option_sentences
from voxflow.report.wording import either, level


def _calibration_sentences(findings: ListFindings) -> Iterator[str]:
    how = {
        "background": "on trials among the background's speakers, scored without any background or cohort "
        "that had heard them",
        "folds": f"across {FOLDS} folds of speakers, for each trial on only the trials that involve "
        "neither of its speakers' folds",
    }
    for where, text in how.items():
        if names := [own.run.name for own in findings.results if own.calibrated_on == where]:
            whose = "" if len(names) == len(findings.results) else f" of {either(names, 'and')}"
            yield (
                f"The scores{whose} were mapped to log-likelihood ratios by logistic regression, fitted "
                f"{text}."
            )


def _varied_sentences(findings: ListFindings) -> Iterator[str]:
    used = (own.run.rehearsals.values() for own in findings.results if own.calibrated_on == "background")
    if any(run.varied for kinds in used for runs in kinds for run in runs):
        yield (
            "Since the background had one session for each speaker, the test audio of its trials was "
            f"degraded to stand in for another ({degradation_phrase(ANOTHER_SESSION)})."
        )


def list_methods(findings: ListFindings, plan: StudyPlan, inputs: Inputs) -> list[str]:
    listed, settings = findings.listed, findings.settings
    pairs, systems = listed.pairs, [own.run.enrolment.system for own in listed.runs]
    kinds = {"target": TARGET, "non-target": NON_TARGET, "unlabelled": UNLABELLED}
    counts = [f"{count:,} {kind}" for kind, own in kinds.items() if (count := np.sum(pairs.labels == own))]
    data = (
        f"{corpus_sentence(pairs.clips, inputs)} Speaker verification was tested on the "
        f"{either(counts, 'and')} "
        f"trials of {listed.trials.path.rpartition('/')[2]}. A trial scored a whole recording against a "
        "model of the "
        "enrolment side, and no other trial affected that score."
    )
    figures = (
        "The equal error rate (EER) is that of the ROC curve's convex hull. Detection costs (DCF) assume "
        f"unit costs and a target prior of {settings.target_prior:g}. {level(settings.confidence)} "
        f"intervals come from a Bayesian bootstrap over speakers ({DRAWS:,} draws), widened for their "
        "number. Systems were compared by a paired t-test with that bootstrap's standard error, adjusted "
        "by Holm's method."
    )
    statistics = [
        *_calibration_sentences(findings),
        *_varied_sentences(findings),
        *([figures, *comparison_sentences(plan)] if findings.ranked else []),
    ]
    options = option_sentences(systems, plan, inputs)
    return [*filter(None, [data, *system_paragraphs(systems), " ".join(options), " ".join(statistics)])]
