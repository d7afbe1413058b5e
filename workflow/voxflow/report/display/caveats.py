"""What a reader must know before trusting a figure. The page and the printed summary both say it."""

from collections.abc import Iterator

import numpy as np

from voxflow.base.arrays import Bools
from voxflow.config.segment import FILE
from voxflow.corpus.inputs import Inputs
from voxflow.evaluation.splits import shares
from voxflow.report.analysis.findings import Findings, Result
from voxflow.report.display.corpus import label_origins, relative
from voxflow.report.wording import counted, either, named

SYNTHETIC = "The speech is synthetic: these figures say nothing about real voices."
AUTOMATIC = "Phone labels are automatic (model-labelled)."
_LEAST_ERRORS = 10
_LEAST_VICTIMS = 3


def corpus_caveats(inputs: Inputs) -> list[str]:
    marks = {SYNTHETIC: inputs.corpus.synthetic, AUTOMATIC: inputs.settings.labels == "auto"}
    notes = [text for text, applies in marks.items() if applies]
    if (counts := inputs.label_counts) and (counts.fell_back or counts.corrected):
        notes.append(label_origins(inputs))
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


def _unknown_comparisons(findings: Findings) -> Iterator[str]:
    """A recording without a text or session counts as unlike all others, which nobody has checked."""
    plan = findings.plan
    for field in ("text", "session"):
        unsure = [
            condition
            for condition, folds in plan.divisions.items()
            if f"same_{field}" in plan.study.conditions[condition].test
            and not all(c.field(field) for own in folds for train, test in own.values() for c in train + test)
        ]
        if unsure:
            yield (
                f"Under {either(unsure, 'and')}, `same_{field}` met recordings whose {field} is unknown, and "
                f"took each to have another one. Give them a `{field}`, in a manifest or by `corpus.pattern`."
            )


def _causes(result: Result, tested: Bools) -> Iterator[tuple[str, Bools]]:
    """Each way to have nothing to score, with its speakers. `{}` stands for the window lengths."""
    tally, unmodelled = result.tally, result.outcome.unmodelled
    yield "No model (too little training speech), so their trials are misses", unmodelled
    if not result.segment.whole and result.entry.candidates[0].runs[0].enrolment.system.takes_windows:
        yield "Too little test speech for {} s windows, so no trial", tested & (tally.total == 0)
        yield "Windows of {} s that have no frame to score are misses", ~unmodelled & (tally.undecided > 0)
    elif result.segment == FILE and result.entry.system.limit.test_s:
        yield "Test files left without a frame under a limit are misses", ~unmodelled & (tally.undecided > 0)
    else:
        yield "Trials without a frame to score are misses", ~unmodelled & (tally.undecided > 0)


def _gaps(findings: Findings) -> Iterator[str]:
    """Speakers with nothing to score: a sentence for each cause."""
    roster = findings.roster
    tested = {
        condition: np.array([any(division[s].test for division in folds) for s in roster.speakers])
        for condition, folds in findings.plan.divisions.items()
    }
    untested: dict[str, list[str]] = {}
    for condition, own in tested.items():
        folds = findings.plan.divisions[condition]
        idle = ~own & np.array([any(division[s].train for division in folds) for s in roster.speakers])
        if idle.any():
            untested.setdefault(named(roster.names(idle)), []).append(condition)
    for speakers, conditions in untested.items():
        where = f" in {named(conditions, most=4)}" if len(tested) > 1 else ""
        yield f"No test file{where}, so enrolled but not tested: {speakers}."

    causes: dict[str, list[tuple[Result, Bools]]] = {}
    for result in findings.results:
        for cause, which in _causes(result, tested[result.entry.condition]):
            if which.any():
                causes.setdefault(cause, []).append((result, which))
    for cause, cases in causes.items():
        results = [result for result, _ in cases]
        systems = list(dict.fromkeys(result.entry.name for result in results))
        conditions = list(dict.fromkeys(result.entry.condition for result in results))
        where = named(systems) if len(systems) < 3 else f"one or more of {len(systems)} systems"
        where += f", in {named(conditions, most=4)}" if len(conditions) < len(tested) else ""
        lengths = [segment for segment in roster.segments if any(r.segment == segment for r in results)]
        affected = named(roster.names(np.any([which for _, which in cases], axis=0)))
        yield f"{cause.format(either(lengths))}: {affected} (under {where}; see speakers.csv)."


def _magnet(result: Result) -> int | None:
    """The speaker whose model wins most of the errors, which points at bad audio or too little of it."""
    won = result.tally.wrongly_won
    top = int(won.argmax())
    victims = sum(decision == top for _, decision, _ in result.tally.confused)
    # Among a handful of speakers or errors, some model draws half of them by chance.
    enough = len(won) > 4 and won.sum() >= _LEAST_ERRORS * result.entry.repeats and victims >= _LEAST_VICTIMS
    return top if enough and 2 * won[top] > won.sum() else None


def _magnets(findings: Findings) -> Iterator[str]:
    found = [(result, speaker) for result in findings.results if (speaker := _magnet(result)) is not None]
    if not found:
        return
    worst, top = max(found, key=lambda own: own[0].tally.wrongly_won[own[1]] / own[0].tally.wrongly_won.sum())
    won, speakers = worst.tally.wrongly_won, findings.roster.speakers
    cases = len({(result.entry.name, result.entry.condition) for result, _ in found}) - 1
    others = named([speakers[k] for k in sorted({speaker for _, speaker in found})], most=6)
    yield (
        f"The model of {speakers[top]} draws most errors: {won[top]:,} of {won.sum():,} under "
        f"{worst.entry.name} on {findings.trials_phrase(worst)}. "
        + (f"One model ({others}) also does so in {counted(cases, 'other case')}. " if cases else "")
        + "Check the training audio, or whether the test audio is unlike all of it."
    )


def study_caveats(findings: Findings) -> list[str]:
    notes = [*findings.plan.notes, *_unknown_comparisons(findings), *filter(None, [session_caveat(findings)])]
    for where, strangers in findings.plan.strangers.items():
        notes.append(
            f"These test speakers have no training files{where}, so they are strangers{where and ' there'}: "
            f"{named(strangers)}. They count only as impostors in verification, and not in accuracy."
        )
    return [*notes, *_gaps(findings), *_magnets(findings)]
