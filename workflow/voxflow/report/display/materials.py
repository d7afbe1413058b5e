"""The corpus, its division, the phonetic classes and the limits, in the sentences of a methods text."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence

from voxflow.base.naming import natural_key
from voxflow.config.study import Selector, Split
from voxflow.config.system import System
from voxflow.corpus.clips import Clip
from voxflow.corpus.inputs import Inputs
from voxflow.evaluation import splits
from voxflow.evaluation.splits import Division
from voxflow.report.analysis.studies import StudyPlan
from voxflow.report.display.descriptions import degradation_phrase
from voxflow.report.wording import counted, either

_MOST_TEXTS = 10


def corpus_sentence(clips: Sequence[Clip], inputs: Inputs) -> str:
    sexes = Counter({clip.speaker: clip.field("sex") for clip in clips}.values())
    who = counted(sexes.total(), "synthetic speaker" if inputs.corpus.synthetic else "speaker")
    who += (
        f" ({sexes['f']:,} female, {sexes['m']:,} male)" if sexes["f"] + sexes["m"] == sexes.total() else ""
    )
    return (
        f"The speech came from the corpus “{os.path.basename(inputs.corpus.root)}”: "
        f"{counted(len({(clip.speaker, clip.utterance.name) for clip in clips}), 'recording')} of {who}, "
        "sampled "
        f"at {either(sorted({clip.rate for clip in clips}))} Hz."
    )


def _selected(selector: Selector) -> str:
    def clause(field: str, values: list[str]) -> str:
        if field in ("same_text", "same_session"):
            answer = either("also" if value == "yes" else "not" for value in values)
            return f"whose {field.removeprefix('same_')} was {answer} in the speaker's training files"
        return f"whose {field} {'matched' if any('*' in own for own in values) else 'was'} {either(values)}"

    return either((clause(field, values) for field, values in selector.items()), "and")


def _rule(split: Split, clips: Sequence[Clip]) -> str:
    """Of a split that is spelt out."""
    if split.train or split.test:
        train, test = (
            f"the files {_selected(own)}" if own else "the others" for own in (split.train, split.test)
        )
        return f"Training used {train}, and testing used {test}."
    if split.by == "first":
        return "Each speaker's first recording trained, and the others tested."
    if split.by == "time":
        return "Each recording was cut in time, and " + (
            "each part tested in turn." if split.folds else "its end tested."
        )
    unit: str = split.by
    if unit == "auto":
        sessions = Counter(
            speaker for speaker, _ in {(clip.speaker, clip.field("session")) for clip in clips}
        )
        if min(sessions.values()) == 1 < max(sessions.values()) or any(
            own.offset_s is not None for own in clips
        ):
            return (
                "Testing held out a speaker's sessions if there were several, else files, else a part of "
                "the only file."
            )
        unit = "session" if max(sessions.values()) > 1 else "file"
    among = f", among the files {_selected(split.among)}" if split.among else ""
    if split.folds:
        return f"Each speaker's {unit}s were held out for testing in turn{among}."
    one = split.held_out == 1 or (
        unit in ("session", "condition") and not (split.held_out or split.test_share)
    )
    which, verb = (unit, "was") if one else (f"{split.held_out or ''} {unit}s".strip(), "were")
    return f"Each speaker's last {which}, in order of name, {verb} held out for testing{among}."


def _amount(by_speaker: list[list[Clip]], inputs: Inputs) -> str:
    clips, speakers = [clip for own in by_speaker for clip in own], len(by_speaker)
    files, texts = round(len(clips) / speakers, 1), {clip.field("text") for clip in clips}
    amount = (
        f"{sum(clip.duration_s for clip in clips) / speakers:.1f} s in {files:g} "
        f"file{'' if files == 1 else 's'}"
    )
    if clips and inputs.corpus.convention == "timit":
        kinds = sorted(Counter(clip.field("text")[:2].upper() for clip in clips).items())
        return f"{amount} ({either((f'{count / speakers:.3g} {kind}' for kind, count in kinds), 'and')})"
    if clips and all(texts) and len(texts) <= _MOST_TEXTS:
        return (
            f"{amount} (text{'s' if len(texts) > 1 else ''} {either(sorted(texts, key=natural_key), 'and')})"
        )
    return amount


def _clips(folds: Sequence[Division]) -> list[Clip]:
    return [
        *dict.fromkeys(clip for own in folds for roles in own.values() for clip in roles.train + roles.test)
    ]


def _by_condition(told: dict[str, str]) -> Iterator[str]:
    """Conditions that share a sentence share its telling."""
    for text in dict.fromkeys(filter(None, told.values())):
        names = [f"“{condition}”" for condition, own in told.items() if own == text]
        yield (
            text if len(names) == len(told) else f"Under {either(names, 'and')}, {text[0].lower()}{text[1:]}"
        )


def data_sentences(plan: StudyPlan, inputs: Inputs) -> Iterator[str]:
    yield corpus_sentence(_clips([own for folds in plan.divisions.values() for own in folds]), inputs)
    if plan.study.speakers:
        yield f"Only the files {_selected(plan.study.speakers)} were used."
    yield f"The task was closed-set identification among {counted(len(plan.speakers), 'speaker')}."
    for where, strangers in plan.strangers.items():
        who = counted(len(strangers), "stranger")
        yield f"{who} without training files{where} took only impostor trials{where and ' there'}."
    told: dict[str, list[str]] = {}
    for name, folds in plan.divisions.items():
        condition, clips = plan.study.conditions[name], _clips(folds)
        split = splits.resolve(
            condition.split or plan.study.split, clips, convention=inputs.corpus.convention
        )
        enrolled = [roles for own in folds for roles in own.values() if roles.train]
        train, test = (_amount([roles[side] for roles in enrolled], inputs) for side in (0, 1))
        rotated = f", in each of {len(folds)} folds" if len(folds) > 1 else ""
        narrowed = {"training": condition.train, "test": condition.test}
        kept = [f"the {side} files {_selected(own)}" for side, own in narrowed.items() if own]
        told[name] = [
            _rule(split, clips),
            f"Only {either(kept, 'and')} were kept." if kept else "",
            f"A speaker trained on a mean of {train} and was tested on {test}{rotated}.",
            f"The test audio was degraded ({degradation_phrase(condition.degrade)})."
            if condition.degrade.changed()
            else "",
        ]
    for sentences in zip(*told.values(), strict=True):
        yield from _by_condition(dict(zip(told, sentences, strict=True)))


def class_sentences(systems: Sequence[System], inputs: Inputs) -> Iterator[str]:
    names = [
        name for name in dict.fromkeys(name for own in systems for name in own.phone_names) if name != "all"
    ]
    if classes := [f"{name} ({' '.join(inputs.classes[name])})" for name in names if name in inputs.classes]:
        yield (
            f"Systems on one phonetic class trained and tested on its frames alone: {either(classes, 'and')}."
        )
    if "speech" in names:
        yield "The class “speech” held every phone but silence."
    if phones := [name for name in names if name not in inputs.classes and name != "speech"]:
        yield f"The single phones were {either(phones, 'and')}."


def limit_sentences(systems: Sequence[System]) -> Iterator[str]:
    limited = [own for own in systems if own.limit.train_s or own.limit.test_s]
    for group, pick in dict.fromkeys((own.group, own.limit.pick) for own in limited):
        limits = [own.limit for own in limited if (own.group, own.limit.pick) == (group, pick)]
        sides = {"training": {own.train_s for own in limits}, "test": {own.test_s for own in limits}}
        caps = [
            f"{either(f'{seconds:g}' for seconds in sorted(filter(None, own)))} s of {side} speech"
            for side, own in sides.items()
            if any(own)
        ]
        where = f"In the group “{group}”" if group else "Where speech was limited"
        how = "the first frames" if pick == "first" else "frames drawn at random"
        yield f"{where}, a speaker kept at most {either(caps, 'and')}, as {how}."
    if limited:
        yield "A speaker with less speech than a limit kept all of it."
    for among in dict.fromkeys(own.limit.equal_among for own in systems if own.limit.equal_among):
        yield (
            f"Where {either(among.split(), 'and')} were made equal, a speaker kept as many frames of each "
            "as of the scarcest."
        )
