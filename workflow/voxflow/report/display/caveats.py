"""What a reader must know before trusting a figure. The page and the printed summary both say it."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from voxflow.base.arrays import Bools
from voxflow.corpus.inputs import Inputs
from voxflow.evaluation.splits import shares
from voxflow.report.analysis.findings import Findings, Result
from voxflow.report.display.corpus import label_origins, relative
from voxflow.report.wording import counted, either, named

SYNTHETIC = "The speech is synthetic: these figures say nothing about real voices."
AUTOMATIC = "Phone labels are automatic (model-labelled)."
_LEAST_ERRORS = 10
_LEAST_VICTIMS = 3
_MOST_NAMED = 5


def corpus_caveats(inputs: Inputs) -> list[str]:
    marks = {SYNTHETIC: inputs.corpus.synthetic, AUTOMATIC: inputs.settings.labels == "auto"}
    notes = [text for text, applies in marks.items() if applies]
    if (counts := inputs.label_counts) and (counts.fell_back or counts.corrected):
        notes.append(label_origins(inputs))
    if paths := list(dict.fromkeys(relative(problem.path, inputs) for problem in inputs.audit.left_out)):
        notes.append(f"Left out {counted(len(paths), 'file')}: {named(paths, most=3)}.")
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
        return f"The sessions are unknown. Training and test may share one, {flatters}."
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


def _where(findings: Findings, results: Sequence[Result]) -> str:
    systems = list(dict.fromkeys(result.entry.name for result in results))
    conditions = [f"“{own}”" for own in dict.fromkeys(result.entry.condition for result in results)]
    where = either(systems, "and") if len(systems) < 3 else f"one or more of {len(systems)} systems"
    return where + (
        f" under {named(conditions, most=4)}" if len(conditions) < len(findings.conditions) else ""
    )


def _untested(findings: Findings) -> Iterator[str]:
    roster, untested = findings.roster, dict[str, list[str]]()
    for condition, tested in roster.tested.items():
        folds = findings.plan.divisions[condition]
        idle = ~tested & np.array([any(division[s].train for division in folds) for s in roster.speakers])
        if idle.any():
            untested.setdefault(named(roster.names(idle), most=_MOST_NAMED), []).append(condition)
    for speakers, conditions in untested.items():
        where = f" in {named(conditions, most=4)}" if len(conditions) < len(roster.tested) else ""
        yield f"These speakers have no test file{where}, so they are enrolled but not tested: {speakers}."


def _short_of_windows(findings: Findings) -> Iterator[str]:
    """A sentence for each kind of speech, on the shortest window that some speaker has too little for."""
    short: dict[str, list[Result]] = {}
    for result in findings.results:
        system = result.entry.candidates[0].runs[0].enrolment.system
        if not result.segment.whole and system.takes_windows and result.speakers < result.tested:
            short.setdefault(system.phone_class, []).append(result)
    for phone_class, results in short.items():
        first = min(results, key=lambda result: (result.segment.seconds, result.speakers))
        what = f"{first.segment} s of {'usable speech' if phone_class == 'all' else phone_class}"
        what += " in their test files" if findings.plan.study.join else " in a test file"
        lacking = findings.roster.names(
            findings.roster.tested[first.entry.condition] & (first.tally.total == 0)
        )
        have = (
            f"Only {first.speakers:,} of {first.tested:,} speakers {'has' if first.speakers == 1 else 'have'}"
        )
        who = either(lacking, "and") if len(lacking) <= _MOST_NAMED else "the others"
        rest = f", so there is no such window for {who}" if first.speakers else ""
        where = f" under “{first.entry.condition}”" if len(findings.conditions) > 1 else ""
        yield f"{have if first.speakers else 'No speaker has'} {what}{where}{rest}."


def _counted_as_wrong(findings: Findings) -> Iterator[str]:
    causes: dict[str, Callable[[Result], Bools]] = {
        "A speaker with too little training speech gets no model, and all their trials count as wrong.": (
            lambda result: result.outcome.unmodelled
        ),
        "A test with none of the speech that a system uses counts as wrong.": (
            lambda result: ~result.outcome.unmodelled & (result.tally.undecided > 0)
        ),
    }
    for cause, affected in causes.items():
        if results := [result for result in findings.results if affected(result).any()]:
            names = findings.roster.names(np.any([*map(affected, results)], axis=0))
            who = either(names, "and") if len(names) <= _MOST_NAMED else counted(len(names), "speaker")
            yield f"{cause} That affects {who}, in {_where(findings, results)}; see speakers.csv."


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
    yield (
        f"{'All' if won[top] == won.sum() else f'{won[top]:,} of the'} {won.sum():,} wrong names from "
        f"{worst.entry.name} on {findings.trials_phrase(worst)} were speaker “{speakers[top]}”. "
        + (f"In {counted(cases, 'other case')}, too, most errors name one speaker. " if cases else "")
        + "Check that speaker's training audio, and whether the test audio is unlike all the training audio."
    )


def _idle_comparisons(findings: Findings) -> Iterator[str]:
    held = {own.comparison for own in findings.contests if own.pairs}
    for title in (title for title in findings.plan.study.comparisons if title not in held):
        yield f"The comparison “{title}” has no test, because no two of its systems took the same trials."


def study_caveats(findings: Findings) -> list[str]:
    notes = [*findings.plan.notes, *_unknown_comparisons(findings), *filter(None, [session_caveat(findings)])]
    for where, strangers in findings.plan.strangers.items():
        notes.append(
            f"These test speakers have no training files{where}, so they are strangers{where and ' there'}: "
            f"{named(strangers)}. They count only as impostors in verification, and not in accuracy."
        )
    further = (_idle_comparisons, _untested, _counted_as_wrong, _short_of_windows, _magnets)
    return [*notes, *(note for find in further for note in find(findings))]
