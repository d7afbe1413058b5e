"""What went wrong: the hardest speakers, whom they were taken for, and the files that failed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from voxflow.corpus.clips import Clip
from voxflow.corpus.inputs import Inputs
from voxflow.report.analysis.findings import Findings, Result
from voxflow.report.display.corpus import relative
from voxflow.report.display.speakers import speaker_plot
from voxflow.report.document import Block, Chart, Note, Row, Table
from voxflow.report.rough import FEW_TRIALS, marked
from voxflow.report.wording import named

HARDEST, MOST_SHOWN, MOST_NAMED = 100, 20, 3
HEADINGS = {
    "wrong": "Wrong trials",
    "taken_for": "Most often taken for (trials)",
    "failed_files": "Files that failed (wrong trials)",
    "wrongly_won": "Others' trials given to them",
    "mean_rank": "Mean place of own model",
    "duration_s": "Length (s)",
    "path": "File",
}


def with_counts(counts: Iterable[tuple[str, int]]) -> str:
    return named([f"{name} ({count:,})" for name, count in counts], most=MOST_NAMED)


def files_by_speaker(failed: Iterable[tuple[Clip, int]]) -> defaultdict[str, list[tuple[str, int]]]:
    found = defaultdict(list)
    for clip, wrong in failed:
        found[clip.speaker].append((clip.name, wrong))
    return found


def erring(findings: Findings) -> Result | None:
    """The result that the section is about: the best that has errors, on the featured trials if possible."""
    others = sorted(
        (r for r in findings.results if r.speakers and not r.withheld), key=lambda r: -r.tally.rate
    )
    return next((result for result in [*findings.featured, *others] if result.tally.rate < 1), None)


def _under(findings: Findings, result: Result) -> str:
    return f"The system is {result.entry.name}, on {findings.trials_phrase(result)}."


def _failed_clips(result: Result) -> list[tuple[int, int]]:
    """Places of clips with their wrong trials, the worst first."""
    wrong = result.tally.clip_total - result.tally.clip_correct
    return [(k, int(wrong[k])) for k in np.argsort(-wrong, kind="stable")[: np.count_nonzero(wrong)].tolist()]


def _speaker_table(findings: Findings, result: Result) -> Table:
    tally, roster = result.tally, findings.roster
    tested = np.flatnonzero(tally.total)
    ranks = tally.rank_sums / np.maximum(tally.total, 1)
    hardest = tested[np.lexsort((-ranks[tested], tally.correct[tested] / tally.total[tested]))][:HARDEST]
    across = result.segment in roster.across_files
    failed = files_by_speaker((roster.clips[k], wrong) for k, wrong in _failed_clips(result))

    def row(k: int) -> Row:
        correct, total = int(tally.correct[k]), int(tally.total[k])
        winners = [(roster.speakers[other], n) for _, other, n in tally.taken_for[tally.taken_for[:, 0] == k]]
        winners += [("nobody", tally.undecided[k])] if tally.undecided[k] else []
        files = with_counts(failed[roster.speakers[k]])
        if across and files:
            folds = findings.plan.divisions[result.entry.condition]
            names = dict.fromkeys(clip.name for own in folds for clip in own[roster.speakers[k]].test)
            files = named([*names], most=MOST_NAMED)
        return {
            "speaker": roster.speakers[k],
            "correct": correct,
            "total": total,
            "accuracy": marked(100 * correct / total, total < FEW_TRIALS * result.entry.repeats),
            "wrongly_won": int(tally.wrongly_won[k]),
            "train_s": float(result.outcome.train_s[k]),
            "test_s": float(result.outcome.test_s[k]),
            "wrong": total - correct,
            "taken_for": with_counts(sorted(winners, key=lambda own: -own[1])[:MOST_NAMED]),
            "failed_files": files,
            "mean_rank": float(ranks[k]),
        }

    rows = [*map(row, hardest.tolist())]
    medians = np.median(result.outcome.train_s[tested]), np.median(result.outcome.test_s[tested])
    caption = (
        f"{_under(findings, result)} It makes errors on {np.sum(tally.correct < tally.total):,} of "
        f"{len(tested):,} speakers. The median speaker gave it {medians[0]:.1f} s of training speech and "
        f"{medians[1]:.1f} s of test speech. Among equals, the speaker whose own model ranks lower comes "
        "first. speakers.csv has every speaker under every system."
    )
    return Table(
        "hardest-speakers",
        "The hardest speakers",
        caption,
        rows,
        HEADINGS | ({"failed_files": "Files that failed together"} if across else {}),
        [
            "speaker",
            "wrong",
            "total",
            "accuracy",
            "taken_for",
            "train_s",
            "test_s",
            "failed_files",
            "mean_rank",
            "wrongly_won",
        ],
        [row for row in rows if row["wrong"]][:MOST_SHOWN] or rows[:MOST_SHOWN],
    )


def file_row(clip: Clip, inputs: Inputs, *, wrong: int, total: int) -> Row:
    where = {"speaker": clip.speaker, "utterance": clip.name, "path": relative(clip.utterance.path, inputs)}
    return {**where, "wrong": wrong, "total": total, "duration_s": clip.duration_s}


def file_table(rows: Sequence[Row], under: str) -> Table:
    caption = f"{under} These are its test files with a wrong trial. Paths count from the corpus's folder."
    shown = ["path", "utterance", "speaker", "wrong", "total", "duration_s"]
    return Table(
        "failed-files", "The files that failed", caption, rows, HEADINGS, shown, rows[:HARDEST], folded=True
    )


def _file_table(findings: Findings, result: Result, inputs: Inputs) -> Table:
    clips = findings.roster.clips
    rows: list[Row] = [
        file_row(clips[k], inputs, wrong=wrong, total=int(result.tally.clip_total[k]))
        for k, wrong in ([] if result.segment in findings.roster.across_files else _failed_clips(result))
    ]
    return file_table(rows, _under(findings, result))


def _confusion_table(findings: Findings, subject: Result) -> Table:
    speakers = findings.roster.speakers

    def rows(result: Result) -> list[Row]:
        totals, few = result.tally.total, FEW_TRIALS * result.entry.repeats
        return [
            {**result.key(), "speaker": speakers[truth], "decision": speakers[decision], "trials": trials}
            | {"share": marked(100 * trials / totals[truth], totals[truth] < few)}
            for truth, decision, trials in result.tally.confused
        ]

    return Table(
        "confusions",
        "The most confused pairs",
        f"{_under(findings, subject)} The CSV has up to 20 pairs for each system, condition and test length.",
        [row for result in findings.results for row in rows(result)],
        headings={"decision": "Taken for", "share": "Share of the speaker's trials (%)"},
        shown=["speaker", "decision", "trials", "share"],
        excerpt=rows(subject),
        folded=True,
    )


def error_blocks(findings: Findings, inputs: Inputs) -> list[Block]:
    if not findings.featured:
        return []
    subject, best = erring(findings), findings.featured[0]
    if subject is None:
        return [Note("No system made an error."), _speaker_table(findings, best)]
    why = (
        f"{best.entry.name} makes no error on {findings.trials_phrase(best)}, and this is the best of its "
        "rivals that does."
    )
    if subject is best:
        why = "No system that is compared with it does better on these trials."
    elif best.tally.rate == findings.featured[-1].tally.rate:
        why = "The leading systems make no errors, and it is the best that does."
    chart = speaker_plot(
        "speakers",
        "Accuracy by speaker",
        _under(findings, subject),
        {subject.entry.name: subject},
        findings.roster,
    )
    blocks: list[Table | Chart] = [
        _speaker_table(findings, subject),
        chart,
        _file_table(findings, subject, inputs),
        _confusion_table(findings, subject),
    ]
    return [Note(f"This section follows one system, {subject.entry.name}. {why}"), *blocks]
