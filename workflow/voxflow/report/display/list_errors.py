"""What went wrong on a trial list: the hardest speakers, the files that failed, and the worst trials."""

from collections import Counter, defaultdict
from itertools import chain

import numpy as np

from voxflow.corpus.clips import Clip
from voxflow.corpus.inputs import Inputs
from voxflow.corpus.trial_list import NON_TARGET, TARGET, UNLABELLED
from voxflow.report.analysis.list_errors import ListErrors
from voxflow.report.analysis.studies import Listed
from voxflow.report.analysis.trial_lists import ListFindings
from voxflow.report.display.errors import (
    HARDEST,
    HEADINGS,
    MOST_NAMED,
    MOST_SHOWN,
    file_row,
    file_table,
    files_by_speaker,
    with_counts,
)
from voxflow.report.document import Block, Note, Row, Table
from voxflow.report.wording import counted

_HEADINGS = HEADINGS | {
    "targets": "Target trials",
    "impostors": "Non-target trials",
    "taken_for": "Most often accepted as (trials)",
    "test_s": "Test audio (s)",
    "train_s": "Enrolment audio (s)",
    "enroll": "Enrolment side",
    "test": "Test side",
}


def _speaker_table(listed: Listed, errors: ListErrors, failed: list[tuple[Clip, int]], under: str) -> Table:
    pairs, files = listed.pairs, files_by_speaker(failed)
    enrolled = [own[0].speaker for own in pairs.sides.values()]
    names, numbers = np.unique([*(clip.speaker for clip in pairs.tests), *enrolled], return_inverse=True)
    tested, claimed = numbers[pairs.test], numbers[len(pairs.tests) + pairs.side]
    kinds = {"misses": errors.misses, "targets": pairs.labels == TARGET}
    kinds |= {"false_accepts": errors.false_accepts, "impostors": pairs.labels == NON_TARGET}
    counts = {kind: np.bincount(tested[own], minlength=len(names)) for kind, own in kinds.items()}
    # The threshold evens out the shares of the two errors, so a rare target weighs more than a non-target.
    blame = counts["misses"] / counts["targets"].sum() + counts["false_accepts"] / counts["impostors"].sum()
    seconds: dict[str, defaultdict[str, float]] = {side: defaultdict(float) for side in ("train_s", "test_s")}
    for own, clips in zip(
        seconds.values(), (dict.fromkeys(chain(*pairs.sides.values())), pairs.tests), strict=True
    ):
        for clip in clips:
            own[clip.speaker] += clip.duration_s

    def row(k: int) -> Row:
        name, accepted = str(names[k]), errors.false_accepts[tested[errors.false_accepts] == k]
        return {
            "speaker": name,
            **{kind: int(own[k]) for kind, own in counts.items()},
            "taken_for": with_counts(Counter(names[claimed[accepted]].tolist()).most_common(MOST_NAMED)),
            **{side: own[name] for side, own in seconds.items()},
            "failed_files": with_counts(files[name]),
        }

    rows = [*map(row, np.argsort(-blame, kind="stable")[: min(HARDEST, np.count_nonzero(blame))].tolist())]
    caption = (
        f"{under} A trial counts for the speaker on its test side. Speakers are ordered by how much they add "
        "to the two error rates."
    )
    return Table(
        "hardest-speakers", "The hardest speakers", caption, rows, _HEADINGS, excerpt=rows[:MOST_SHOWN]
    )


def _trial_table(listed: Listed, errors: ListErrors, under: str) -> Table:
    trials = listed.trials
    rows: list[Row] = [
        {"enroll": trials.names[trials.enroll[k]], "test": trials.names[trials.test[k]]}
        | {"error": kind, "score": float(errors.scores[k])}
        for kind, own in (("miss", errors.misses), ("false accept", errors.false_accepts))
        for k in own[:MOST_SHOWN].tolist()
    ]
    caption = (
        f"{under} These are up to {MOST_SHOWN} errors of each kind, the furthest from the threshold first. "
        "Listen to them, since a wrong label in the list would show here."
    )
    return Table("worst-trials", "The worst trials", caption, rows, _HEADINGS, folded=True)


def list_error_blocks(findings: ListFindings, inputs: Inputs) -> list[Block]:
    listed, errors = findings.listed, findings.errors
    if errors is None:
        return [Note("Every system separates all target trials from all others.")] if findings.ranked else []
    pairs = listed.pairs
    wrong, total = (
        np.bincount(pairs.test[own], minlength=len(pairs.tests))
        for own in (np.concatenate([errors.misses, errors.false_accepts]), pairs.labels != UNLABELLED)
    )
    places = np.argsort(-wrong, kind="stable")[: np.count_nonzero(wrong)].tolist()
    failed = [(pairs.tests[k], int(wrong[k])) for k in places]
    files = [file_row(pairs.tests[k], inputs, wrong=int(wrong[k]), total=int(total[k])) for k in places]
    under = f"The system is {errors.system}, and it accepts scores from {errors.threshold:.4g}."
    note = (
        "This section follows one system, the best that makes any errors. At the threshold where its two "
        f"error rates are closest, it misses {counted(len(errors.misses), 'target trial')} and accepts "
        f"{counted(len(errors.false_accepts), 'non-target trial')}."
    )
    tables = (
        _speaker_table(listed, errors, failed, under),
        file_table(files, under),
        _trial_table(listed, errors, under),
    )
    return [Note(note), *tables]
