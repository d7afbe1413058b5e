"""The corpus in figures, and what was left out of it."""

from collections import Counter, defaultdict
from statistics import median

from voxflow.base.errors import Problem
from voxflow.base.naming import natural_key
from voxflow.corpus.audit import summarize
from voxflow.corpus.inputs import Inputs
from voxflow.report.document import Block, Note, Row, Table
from voxflow.report.wording import counted, either, named


def relative(text: str, inputs: Inputs) -> str:
    """Paths count from the corpus's folder, so that the report is the same wherever that is mounted."""
    return text.replace(inputs.corpus.root.rstrip("/") + "/", "").replace(inputs.corpus.root, ".")


def corpus_line(inputs: Inputs) -> str:
    speakers = len({clip.speaker for clip in inputs.clips})
    minutes = sum(clip.duration_s for clip in inputs.clips) / 60
    length = f"{minutes:.1f} min" if minutes < 120 else f"{minutes / 60:,.1f} h"
    return f"{counted(speakers, 'speaker')}, {counted(len(inputs.clips), 'recording')}, {length}"


def label_origins(inputs: Inputs) -> str:
    """A sentence on how the automatic labels came about, if there are any."""
    if not (counts := inputs.label_counts):
        return ""
    ways = {
        "aligned with a transcript": counts.aligned,
        "recognised because a transcript could not be aligned": counts.fell_back,
        "recognised without a transcript": counts.untranscribed,
        "read from a corrected TextGrid": counts.corrected,
    }
    told = either((f"{count:,} {way}" for way, count in ways.items() if count), "and")
    return f"The labels of {counted(sum(counts), 'recording')} were made as follows: {told}."


def _labels(inputs: Inputs) -> str:
    if inputs.settings.labels == "auto":
        return f"automatic (model-labelled). {label_origins(inputs)}".rstrip(". ")
    found = sum(bool(clip.utterance.label_path) for clip in inputs.clips)
    return (
        f"the corpus's own, for {counted(found, 'recording')}"
        if found and inputs.settings.labels == "files"
        else "none"
    )


def _facts(inputs: Inputs) -> Table:
    clips, seconds = inputs.clips, defaultdict[str, float](float)
    for clip in clips:
        seconds[clip.speaker] += clip.duration_s

    def spread(values: list[float]) -> str:
        return f"{median(values):,.1f} s ({min(values):,.1f} to {max(values):,.1f})"

    rates = sorted(Counter(clip.rate for clip in clips).items())
    facts = {
        "Size": corpus_line(inputs),
        "Speech": "synthetic" if inputs.corpus.synthetic else "recorded",
        "Layout": inputs.corpus.layout,
        "Audio per speaker, median": spread([*seconds.values()]),
        "Length of a recording, median": spread([clip.duration_s for clip in clips]),
        "Sample rate": named(
            [f"{rate} Hz" + (f" ({count:,})" if len(rates) > 1 else "") for rate, count in rates]
        ),
        "Phone labels": _labels(inputs),
    }
    utterances = [clip.utterance for clip in clips]
    for field in sorted({name for own in utterances for name in own.fields}):
        owned = {(own.fields.get(field), own.speaker) for own in utterances}
        speakers = Counter(value for value, _ in owned if value)
        facts[f"Field: {field}"] = (
            ", ".join(f"{value} ({speakers[value]:,})" for value in sorted(speakers, key=natural_key))
            if len(speakers) <= 10
            else counted(len(speakers), "value")
        )
    rows: list[Row] = [{"property": name, "value": value} for name, value in facts.items()]
    return Table(
        "corpus",
        "The corpus",
        "The number in brackets after a field's value is how many speakers have it.",
        rows,
    )


def _problem_blocks(name: str, title: str, problems: list[Problem], inputs: Inputs) -> list[Block]:
    if not problems:
        return []
    rows: list[Row] = [
        {key: relative(getattr(problem, key), inputs) for key in ("path", "kind", "message", "remedy")}
        for problem in problems
    ]
    paragraphs = [relative(paragraph, inputs) for paragraph in summarize(problems, shown=3)]
    return [
        Note(f"{title} ({len(problems):,}):", paragraphs, warning=True),
        Table(name, f"{title}: the full list", "Paths count from the corpus's folder.", rows, folded=True),
    ]


def corpus_blocks(inputs: Inputs) -> list[Block]:
    notes = [relative(note, inputs) for note in inputs.corpus.notes]
    return [
        _facts(inputs),
        *([Note("On reading the corpus:", notes)] if notes else []),
        *(
            _problem_blocks("left-out", "Left out", inputs.audit.left_out, inputs)
            or [Note("The audit left no file out.")]
        ),
        *_problem_blocks("warnings", "Warnings", inputs.audit.problems, inputs),
    ]
