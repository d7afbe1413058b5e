"""What a reader must know before trusting a figure. The page and the printed summary both say it."""

from collections.abc import Iterator

import numpy as np

from voxflow.plan.inputs import Inputs
from voxflow.report.corpus import relative
from voxflow.report.findings import Findings, Result
from voxflow.report.scores import WHOLE
from voxflow.report.wording import counted, named, segment_phrase
from voxflow.splits import shares

SYNTHETIC = "The speech is synthetic: these figures say nothing about real voices."
AUTOMATIC = "Phone labels are automatic (model-labelled)."
_LEAST_ERRORS = 10
_LEAST_VICTIMS = 3


def corpus_caveats(inputs: Inputs) -> list[str]:
    notes = [SYNTHETIC] * inputs.corpus.synthetic + [AUTOMATIC] * (inputs.settings.labels == "auto")
    if paths := list(dict.fromkeys(relative(problem.path, inputs) for problem in inputs.audit.left_out)):
        notes.append(f"Left out {counted(len(paths), 'file')}: {named(paths, most=5)}.")
    if inputs.audit.problems:
        notes.append(f"The corpus has {counted(len(inputs.audit.problems), 'warning')}; see warnings.csv.")
    return notes


def automatic_labels(findings: Findings, inputs: Inputs) -> bool:
    """Whether any of the study's figures rests on automatic labels."""
    used = findings.plan.profiles or any(result.entry.system.needs_labels for result in findings.results)
    return bool(used) and inputs.settings.labels == "auto"


def session_caveat(findings: Findings) -> str:
    folds = [division for own in findings.plan.divisions.values() for division in own]
    tests = [(clip, roles.train) for division in folds for roles in division.values() for clip in roles.test]
    flatters = "so accuracy may owe something to the microphone and the room"
    shared = {
        clip.speaker
        for clip, train in tests
        if shares("session", clip, train) or any(clip.utterance.path == own.utterance.path for own in train)
    }
    if shared:
        speakers = f"{len(shared):,} of {len(findings.roster.speakers):,} speakers"
        return f"Training and test share a session for {speakers}, {flatters}."
    if not all(clip.field("session") and all(own.field("session") for own in train) for clip, train in tests):
        return f"Sessions are unknown: training and test may share one, {flatters}."
    return ""


def _gaps(findings: Findings) -> Iterator[str]:
    """Speakers with nothing to score: a sentence for each cause."""
    roster = findings.roster
    tested = {
        condition: np.array([any(division[s].test for division in folds) for s in roster.speakers])
        for condition, folds in findings.plan.divisions.items()
    }
    untested: dict[str, list[str]] = {}
    for condition, own in tested.items():
        if not own.all():
            untested.setdefault(named(roster.names(~own)), []).append(condition)
    for speakers, conditions in untested.items():
        where = f" in {named(conditions, most=4)}" if len(tested) > 1 else ""
        yield f"No test file{where}, so enrolled but not tested: {speakers}."

    causes: dict[str, list[tuple[Result, list[str]]]] = {}
    for result in findings.results:
        tally, found = result.tally, {}
        found["No model (too little training speech), so their trials are misses"] = result.outcome.unmodelled
        if result.segment in WHOLE:
            empty = (tally.undecided > 0) & ~result.outcome.unmodelled
            shared = result.segment == "file" and result.entry.system.limit.test_s
            cause = (
                "Test files that the limit leaves no frame" if shared else "Trials without a frame to score"
            )
            found[f"{cause} count as misses"] = empty
        else:
            cause = f"Too little test speech for {segment_phrase(result.segment)}, so no trial"
            found[cause] = (tally.total == 0) & tested[result.entry.condition]
        for cause, which in found.items():
            if which.any():
                causes.setdefault(cause, []).append((result, roster.names(which)))
    for cause, cases in causes.items():
        systems = list(dict.fromkeys(result.entry.name for result, _ in cases))
        affected = sorted({name for _, names in cases for name in names}, key=roster.places.__getitem__)
        which_systems = named(systems) if len(systems) < 3 else f"one or more of {len(systems)} systems"
        yield f"{cause}: {named(affected)} (under {which_systems}; see speakers.csv)."


def _magnets(findings: Findings) -> Iterator[str]:
    """Models that win most of the errors, which points at a bad recording or too little speech."""
    found: dict[int, list[Result]] = {}
    for result in findings.results:
        won = result.tally.wrongly_won
        top = int(won.argmax())
        victims = sum(decision == top for _, decision, _ in result.tally.confused)
        errors = won.sum() / result.entry.repeats
        # Among a handful of speakers, some model draws half of the errors by chance.
        if (
            len(won) > 4
            and errors >= _LEAST_ERRORS
            and 2 * won[top] > won.sum()
            and victims >= _LEAST_VICTIMS
        ):
            found.setdefault(top, []).append(result)
    for speaker, results in found.items():
        worst = max(results, key=lambda r: r.tally.wrongly_won[speaker] / r.tally.wrongly_won.sum())
        won, others = worst.tally.wrongly_won, len({r.entry.name for r in results}) - 1
        yield (
            f"The model of {findings.roster.speakers[speaker]} draws most errors: {won[speaker]:,} of "
            f"{won.sum():,} under {worst.entry.name} on {findings.trials_phrase(worst)}"
            + (f", and most under {counted(others, 'other system')}" if others else "")
            + ". Check that speaker's training audio, or whether the test audio is unlike all training."
        )


def study_caveats(findings: Findings) -> list[str]:
    sessions = session_caveat(findings)
    return [*findings.plan.notes, *[sessions] * bool(sessions), *_gaps(findings), *_magnets(findings)]
