"""The trials of a list as pairs of recordings: what enrols a model, and what is tested against it."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from voxflow.base.arrays import Bools, Ints
from voxflow.corpus.clips import Clip
from voxflow.corpus.lookup import Lookup
from voxflow.corpus.trial_list import NON_TARGET, TARGET, UNLABELLED, TrialList
from voxflow.evaluation.leaks import share_audio, shared_pairs


@dataclass(frozen=True)
class Pairs:
    """The arrays have one entry for each trial."""

    sides: dict[str, list[Clip]]
    """The recordings of each model, by a name that does not depend on the list."""
    tests: list[Clip]
    side: Ints
    test: Ints
    labels: Ints

    @classmethod
    def in_order(
        cls, sides: Mapping[str, list[Clip]], tests: Sequence[Clip], side: Ints, test: Ints, labels: Ints
    ) -> Pairs:
        """With only the sides and tests that a trial uses, sorted by name."""

        def renumbered(names: list[str], used: Ints) -> tuple[list[int], Ints]:
            kept, places = sorted(np.unique(used).tolist(), key=names.__getitem__), np.zeros(len(names), "i4")
            places[kept] = np.arange(len(kept))
            return kept, places[used]

        names = list(sides)
        (rows, side), (columns, test) = renumbered(names, side), renumbered([*map(full_name, tests)], test)
        return cls({names[k]: sides[names[k]] for k in rows}, [tests[k] for k in columns], side, test, labels)

    @property
    def clips(self) -> list[Clip]:
        return [*dict.fromkeys([*(clip for own in self.sides.values() for clip in own), *self.tests])]

    @functools.cached_property
    def distinct(self) -> tuple[Ints, Ints, Ints]:
        """The tests and sides of the distinct pairs, in order of test; and each trial's place among them."""
        codes, places = np.unique(self.test * np.int64(len(self.sides)) + self.side, return_inverse=True)
        tests, sides = np.divmod(codes, len(self.sides))
        return tests.astype(np.int32), sides.astype(np.int32), places

    def alike(self, field: str) -> Bools:
        """The trials whose test has a value of the field that a recording of the other side has too."""
        numbers: dict[str, int] = {"": 0}
        tested = np.array([numbers.setdefault(clip.field(field), len(numbers)) for clip in self.tests])
        held = [
            k * len(numbers) + numbers[value]
            for k, clips in enumerate(self.sides.values())
            for clip in clips
            if (value := clip.field(field)) and value in numbers
        ]
        return np.isin(self.side * np.int64(len(numbers)) + tested[self.test], held)

    def against_the_corpus(self) -> Bools:
        """The trials whose label says otherwise than the corpus's speakers do."""
        return (self.labels != UNLABELLED) & (self.alike("speaker") != (self.labels == TARGET))

    def speakers(self) -> Ints:
        """(2, trials): a number for the person on each side.

        Sides are one person if the corpus or a target trial says so. The corpus is not believed about a name
        that stands for many people, as a folder of anonymous tests does.
        """
        names = [clip.speaker for clip in (*(own[0] for own in self.sides.values()), *self.tests)]
        owners, ends = (
            np.unique(names, return_inverse=True)[1],
            np.array([self.side, self.test + len(self.sides)]),
        )
        if not self.against_the_corpus().any():
            return owners.astype(np.int32)[ends]
        from scipy.sparse import coo_array, csgraph

        nodes = np.unique([*self.sides, *map(full_name, self.tests)], return_inverse=True)[1]
        believed = ~np.isin(owners, _names_of_many(owners[ends], self.labels))
        named = np.array([nodes[believed], len(nodes) + owners[believed]])
        links = np.hstack([nodes[ends[:, self.labels == TARGET]], named])
        graph = coo_array((np.ones(links.shape[1], bool), tuple(links)), shape=2 * (2 * len(nodes),))
        people = csgraph.connected_components(graph, directed=False)[1][nodes]
        return np.unique(people, return_inverse=True)[1].astype(np.int32)[ends]


def _names_of_many(owners: Ints, labels: Ints) -> Ints:
    """From the corpus's speakers of the trials (2, trials), those whom most of their labels speak against."""
    same, count = owners[0] == owners[1], owners.max() + 1
    agreeing = np.bincount(owners[0, same & (labels == TARGET)], minlength=count)
    divided = np.bincount(owners[0, same & (labels == NON_TARGET)], minlength=count)
    links = np.unique(np.sort(owners[:, ~same & (labels == TARGET)], axis=0), axis=1)
    partners = np.bincount(links.ravel(), minlength=count)
    return np.flatnonzero((divided > agreeing) | (partners > np.maximum(agreeing, 1)))


def full_name(clip: Clip) -> str:
    return f"{clip.speaker}/{clip.name}"


def _named(trials: TrialList, lookup: Lookup, root: str) -> list[Clip | str]:
    """The recording or the speaker that each name stands for."""
    tested, found, problems = set(np.unique(trials.test).tolist()), list[Clip | str](), {}
    for k, name in enumerate(trials.names):
        clips, speaker = lookup.recordings(name), lookup.speaker(name)
        if speaker and k not in tested:
            found.append(speaker)
        elif len(clips) == 1:
            found.append(clips[0])
        elif clips:
            problems[k] = (
                f"`{name}` fits {len(clips):,} recordings. Name one as in `{full_name(clips[0])}`, or by its "
                "whole path in the corpus."
            )
        elif speaker:
            problems[k] = (
                f"`{name}` is a speaker, but only the enrolment side may name a speaker. Name a recording."
            )
        else:
            problems[k] = (
                f"`{name[:200]}` is not among the recordings that were read from {root}. Paths start at that "
                "folder. Correct the name or take the line out; `voxflow check` tells which files are left "
                "out."
            )
    if problems:
        faulty = np.flatnonzero(np.isin(trials.enroll, [*problems]) | np.isin(trials.test, [*problems]))
        first = faulty[0]
        raise trials.fault(faulty, problems.get(trials.enroll[first]) or problems[trials.test[first]])
    return found


def listed_pairs(
    trials: TrialList, clips: Sequence[Clip], enrolling: Mapping[str, list[Clip]], *, root: str
) -> Pairs:
    """`enrolling` has each speaker's recordings for when the list names the speaker.

    A trial never tests audio that its model was trained on: a speaker is enrolled without that recording.
    """
    named = _named(trials, Lookup(clips, root=root), root)
    sides = {own if isinstance(own, str) else full_name(own): own for own in named}
    audio = {name: enrolling.get(own, []) if isinstance(own, str) else [own] for name, own in sides.items()}
    tests = [own for own in sides.values() if isinstance(own, Clip)]
    rows, columns = {own: k for k, own in enumerate(sides.values())}, {own: k for k, own in enumerate(tests)}
    side = np.array([rows[own] for own in named])[trials.enroll]
    test = np.array([columns[own] if isinstance(own, Clip) else -1 for own in named])[trials.test]

    names, holders = list(audio), dict[Clip, list[int]]()
    for row, own in enumerate(audio.values()):
        for clip in own:
            holders.setdefault(clip, []).append(row)
    leaks = [row * len(tests) + columns[b] for a, b in shared_pairs([*holders], tests) for row in holders[a]]
    for trial in np.flatnonzero(np.isin(side * len(tests) + test, leaks)).tolist():
        name, tested = names[side[trial]], tests[test[trial]]
        if (without := f"{name} without {full_name(tested)}") not in rows:
            rows[without] = len(audio)
            audio[without] = [own for own in audio[name] if not share_audio(own, tested)]
        side[trial] = rows[without]
    if len(empty := np.flatnonzero(np.array([not own for own in audio.values()])[side])):
        first, second = (trials.names[own[empty[0]]] for own in (trials.enroll, trials.test))
        problem = f"`{first}` and `{second}` hold the same audio, or copies of it. Take the line out."
        if isinstance(named[trials.enroll[empty[0]]], str):
            problem = f"`{first}` has no recording to enrol on besides `{second}`. Add one, for training."
        raise trials.fault(empty, problem)
    pairs = Pairs.in_order(audio, tests, side, test, trials.labels)
    _require_consistent_labels(trials, pairs)
    return pairs


def _require_consistent_labels(trials: TrialList, pairs: Pairs) -> None:
    places, labelled = pairs.distinct[2], pairs.labels != UNLABELLED
    said_same = np.bincount(places, pairs.labels == TARGET)[places] > 0
    if len(twice := np.flatnonzero(said_same & labelled & (pairs.labels != TARGET))):
        raise trials.fault(twice, "another line has the same pair with the other label. Correct one.")
    if len(np.unique(pairs.labels[labelled])) == 2 and pairs.against_the_corpus()[labelled].all():
        raise trials.fault(
            np.flatnonzero(labelled)[:1],
            "this label and all others say the opposite of the corpus's speakers. Write `1` or `target` for "
            "one speaker, and `0` or `nontarget` for two.",
        )
