"""Reducing an entry's score files, run by run, to the counts that the report needs."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from voxflow.base.arrays import Bools, Float32, Ints
from voxflow.base.store import File
from voxflow.config.report import ReportSettings
from voxflow.config.segment import FILE, JOINED, Segment
from voxflow.config.system import System
from voxflow.corpus.clips import Clip
from voxflow.features.windows import STEP_S
from voxflow.report.analysis.claims import Claims, Detection, detect, has_heard_everyone
from voxflow.report.analysis.entries import Entry
from voxflow.report.analysis.listings import decision_lines, speaker_lines
from voxflow.report.analysis.scores import Scored, read_scores, read_strangers
from voxflow.report.analysis.studies import Run, StudyPlan

MOST_IMPOSTOR_SCORES = 4_000_000
CONFUSED_PAIRS = 20
TAKEN_FOR = 3
_TRIALS_AT_ONCE = 1_000_000


class Roster:
    """A study's speakers and test clips, numbered."""

    def __init__(self, plan: StudyPlan) -> None:
        divisions = [division for folds in plan.divisions.values() for division in folds]
        self.speakers = plan.speakers
        self.places = {speaker: k for k, speaker in enumerate(self.speakers)}
        clips = {(c.speaker, c.name): c for division in divisions for r in division.values() for c in r.test}
        self.clips: list[Clip] = list(clips.values())
        self.clip_places = {key: k for k, key in enumerate(clips)}
        self.clip_speakers = np.array([self.places[clip.speaker] for clip in self.clips])
        self.test_s = sum(clip.duration_s for clip in self.clips)
        self.segments, self.apart = plan.study.segment_s, bool(plan.background)
        self.embeds = any(experiment.system.embeds for experiment in plan.experiments)
        self.tested = {
            condition: np.array([any(own[speaker].test for own in folds) for speaker in self.speakers])
            for condition, folds in plan.divisions.items()
        }
        """By condition: (speakers,), who has test files."""
        self.across_files = [
            own for own in self.segments if own == JOINED or (plan.study.join and own != FILE)
        ]
        """The segments whose trials belong to no one file."""
        self._protocols = plan.protocols
        strangers = (own for group in plan.strangers.values() for own in group if own not in self.places)
        self._everyone = self.places | {own: k for k, own in enumerate(strangers, len(self.speakers))}

    def numbers(self, condition: str, fold: int) -> Ints:
        """Of a fold's enrolled speakers, and then of its strangers."""
        return np.array([self._everyone[own] for own in self._protocols[condition][fold].speakers])

    def by_speaker(self, counts: Ints) -> Ints:
        """(clips,) -> (speakers,)"""
        return np.bincount(self.clip_speakers, counts, len(self.speakers)).astype(np.int64)

    def names(self, which: Bools) -> list[str]:
        return [self.speakers[k] for k in np.flatnonzero(which)]


@dataclass(slots=True)
class Tally:
    """One segment length, summed over folds and repeats."""

    clip_correct: Ints
    clip_total: Ints
    correct: Ints
    total: Ints
    undecided: Ints
    """(speakers,), like the two before: trials that nobody won."""
    ranks: Ints
    rank_sums: Ints
    """(speakers,): the places of their own model, which comes last in a trial that it has no score for."""
    wrongly_won: Ints
    """(speakers,): other speakers' trials that each model won."""
    confused: list[tuple[int, int, int]]
    """The commonest errors: true speaker, decision, trials."""
    taken_for: Ints
    """(pairs, 3), likewise: each speaker's few commonest errors."""
    by_run: list[tuple[int, int]]
    """Correct and total."""
    verification: Detection | None
    interval: tuple[float, float] = (np.nan, np.nan)
    """In percent; set once the whole study is read."""

    @property
    def rate(self) -> float:
        """NaN without trials."""
        return float(self.correct.sum() / self.total.sum()) if self.total.any() else np.nan


class Choice(NamedTuple):
    components: int
    correct: int
    total: int
    """Of held-out training files."""
    chosen: bool


@dataclass(slots=True)
class Outcome:
    tallies: dict[Segment, Tally]
    unmodelled: Bools
    """(speakers,): without a model in some run."""
    train_s: Float32
    test_s: Float32
    """(speakers,): the frames that were used, as a mean over runs; NaN for a speaker who never tests."""
    choices: list[list[Choice]]
    """By run; empty unless the system chooses its size."""
    listings: dict[str, bytes]
    """Its lines of the long CSV files."""
    common: dict[Segment, Tally]
    """Of only the windows that the study's systems on embeddings take, where this one takes more."""


@dataclass(slots=True)
class _Counter:
    roster: Roster
    segment: Segment
    by_run: Ints
    sums: dict[str, Ints] = field(default_factory=dict)
    errors: list[tuple[Ints, Ints]] = field(default_factory=list)
    claims: list[Claims] = field(default_factory=list)
    strangers: list[Claims] = field(default_factory=list)

    def add(self, scored: Scored, clips: Ints, *, run: int) -> None:
        speakers, trials, hits = (
            len(self.roster.speakers),
            scored.trials[self.segment],
            scored.hits(self.segment),
        )
        files, decisions = trials["file"], trials["decision"]
        truths, wrong = scored.file_speakers[files], ~hits & (decisions >= 0)
        for name, values, length in (
            ("clip_correct", clips[files[hits]], len(self.roster.clips)),
            ("clip_total", clips[files], len(self.roster.clips)),
            ("undecided", truths[decisions < 0], speakers),
            ("ranks", trials["rank"], speakers + 1),
            ("wrongly_won", decisions[wrong], speakers),
        ):
            self.sums[name] = np.bincount(values, minlength=length) + self.sums.get(name, 0)
        places = np.bincount(files, np.where(trials["rank"], trials["rank"], speakers), len(clips))
        rank_sums = np.bincount(scored.file_speakers, places, speakers).astype(np.int64)
        self.sums["rank_sums"] = rank_sums + self.sums.get("rank_sums", 0)
        self.errors.append(np.unique(truths[wrong] * speakers + decisions[wrong], return_counts=True))
        self.by_run[run] += hits.sum(), len(hits)
        if self.segment.whole:
            own, best_others = scored.scores[self.segment].T
            self.claims.append(Claims(own, truths, hits, best_others, *scored.impostors[self.segment]))

    def tally(self, system: System, settings: ReportSettings) -> Tally:
        codes, counts = map(np.concatenate, zip(*self.errors, strict=True))
        codes, places = np.unique(codes, return_inverse=True)
        counts = np.bincount(places, counts).astype(np.int64)
        commonest = np.argsort(-counts, kind="stable")[:CONFUSED_PAIRS]
        sums, roster = self.sums, self.roster
        errors = np.column_stack([*np.divmod(codes, len(roster.speakers)), counts])
        ordered = errors[np.lexsort((-counts, errors[:, 0]))]
        places = np.arange(len(ordered)) - np.searchsorted(ordered[:, 0], ordered[:, 0])
        fair = self.strangers + ([] if has_heard_everyone(system) and not roster.apart else self.claims)
        return Tally(
            sums["clip_correct"],
            sums["clip_total"],
            roster.by_speaker(sums["clip_correct"]),
            roster.by_speaker(sums["clip_total"]),
            sums["undecided"],
            sums["ranks"],
            sums["rank_sums"],
            sums["wrongly_won"],
            [(truth, decision, trials) for truth, decision, trials in errors[commonest].tolist()],
            ordered[places < TAKEN_FOR],
            [(correct, total) for correct, total in self.by_run.tolist()],
            detect(self.claims, fair, settings),
        )


def _choose(entry: Entry, number: int) -> tuple[Run, list[Choice]]:
    """The run of the size that did best on held-out training files; the smallest, on a tie."""
    runs = [experiment.runs[number] for experiment in entry.candidates]
    if not entry.system.choose:
        return runs[0], []
    speakers = np.arange(len(runs[0].enrolment.speakers))
    hits = [read_scores(run.validation, [FILE], speakers=speakers).hits(FILE) for run in runs]
    best = int(np.argmax([own.sum() for own in hits]))
    return runs[best], [
        Choice(run.enrolment.system.model.size or 0, int(own.sum()), len(own), k == best)
        for k, (run, own) in enumerate(zip(runs, hits, strict=True))
    ]


def _batches(run: Run, roster: Roster) -> list[list[File]]:
    """Score files in groups of a bounded size, so that hours of windows take little memory."""
    windows = sum(not segment.whole for segment in roster.segments)
    trials = windows * round(roster.test_s / min(STEP_S, run.enrolment.system.frame_s))
    size = max(1, len(run.scores) // (1 + trials // _TRIALS_AT_ONCE))
    return [run.scores[start : start + size] for start in range(0, len(run.scores), size)]


def read_outcome(entry: Entry, roster: Roster, settings: ReportSettings) -> Outcome:
    speakers, runs = len(roster.speakers), len(entry.candidates[0].runs)
    most_scores = len(roster.clips) * min(speakers, 1000) * entry.repeats
    step = -(-most_scores // MOST_IMPOSTOR_SCORES)
    counters = [_Counter(roster, segment, np.zeros((runs, 2), np.int64)) for segment in roster.segments]
    thinned = [own for own in roster.segments if roster.embeds and not (own.whole or entry.system.embeds)]
    on_common = [_Counter(roster, segment, np.zeros((runs, 2), np.int64)) for segment in thinned]
    enrolments, models, train_frames, test_frames, tested = np.zeros((5, speakers))
    choices, decisions = [], []
    for number in range(runs):
        run, choice = _choose(entry, number)
        enrolled = np.array([roster.places[speaker] for speaker in run.enrolment.speakers])
        for files in _batches(run, roster):
            scored = read_scores(
                files, roster.segments, speakers=enrolled, impostor_step=step, common_of=thinned
            )
            owners = scored.file_speakers
            keys = zip(owners.tolist(), scored.utterances, strict=True)
            clips = np.array([roster.clip_places[roster.speakers[owner], name] for owner, name in keys])
            for counter in counters:
                counter.add(scored, clips, run=number)
            for counter in on_common:
                counter.add(scored.on_common_windows(), clips, run=number)
            test_frames += np.bincount(owners, scored.file_frames, speakers)
            tested[np.unique(owners)] += 1
            decisions.append(
                decision_lines(entry, run, scored, roster.speakers, across_files=roster.across_files)
            )
        everyone = roster.numbers(entry.condition, run.fold)
        for counter in (own for own in counters if own.segment.whole):
            counter.strangers += [
                read_strangers(file, counter.segment, speakers=everyone) for file in run.strangers
            ]
        models[scored.modelled] += 1
        enrolments[enrolled] += 1
        train_frames[enrolled] += scored.train_frames
        choices += [choice] if choice else []
    tallies = {counter.segment: counter.tally(entry.system, settings) for counter in counters}
    frame_s = entry.system.frame_s
    train_s = (frame_s * train_frames / np.maximum(enrolments, 1)).astype(np.float32)
    test_s = (frame_s * test_frames / np.where(tested, tested, np.nan)).astype(np.float32)
    counts = {segment: (own.correct, own.total, own.undecided) for segment, own in tallies.items()}
    listings = {
        "decisions.csv": b"".join(decisions),
        "speakers.csv": speaker_lines(
            entry, roster.speakers, counts, (models == enrolments) & (models > 0), (train_s, test_s)
        ),
    }
    common = {counter.segment: counter.tally(entry.system, settings) for counter in on_common}
    return Outcome(tallies, models < enrolments, train_s, test_s, choices, listings, common)
