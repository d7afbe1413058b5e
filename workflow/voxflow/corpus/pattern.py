"""Fields read from file names by a pattern such as `{text}_{speaker}_{take}`."""

import re
import unicodedata
from collections import Counter
from dataclasses import replace

from voxflow.base.errors import VoxflowError
from voxflow.corpus.fields import normal_fields, role_of
from voxflow.corpus.notes import listed
from voxflow.corpus.parts import are_parts, join_parts
from voxflow.corpus.tree import Recording, Tree, audio_stem
from voxflow.corpus.utterance import Corpus, Utterance

MAX_FIELDS = 8
_SEPARATOR = re.compile(r"([-_ .]+)")


def read_pattern(tree: Tree, pattern: str) -> Corpus:
    """The pattern is matched against the end of each path, without the suffix."""
    expression = _compile(pattern)
    depth = pattern.replace("\\", "/").count("/") + 1
    parts: dict[str, list[Utterance]] = {}
    others = []
    tops = {recording.folders[0] for recording in tree.recordings if len(recording.folders) >= depth}
    top_parts = tops if len(tops) > 1 and are_parts(tops) else set()
    for recording in tree.recordings:
        names = [*recording.folders, recording.stem]
        match = expression.fullmatch("/".join(names[-depth:]))
        if match is None:
            others.append(tree.relative(recording.path))
            continue
        fields = normal_fields(match.groupdict(), where=recording.path)
        speaker = fields.pop("speaker")
        part = next((name for name in names[:-depth] if role_of(name) or name in top_parts), "")
        name = "/".join(name for name in names if name != part)
        parts.setdefault(part, []).append(Utterance(speaker, name, recording.path, fields=fields))
    if len(others) > len(tree.recordings) / 2:
        raise VoxflowError(
            f"{tree.root}: the pattern {pattern} fits {len(tree.recordings) - len(others)} of "
            f"{len(tree.recordings)} recordings, and not {others[0]}. {advice(tree.recordings)}"
        )
    utterances, notes = join_parts(parts) if len(parts) > 1 and "" not in parts else (_as_named(parts), [])
    notes += listed("Skipped audio that does not fit the pattern", others)
    return Corpus(tree.root, f"file names ({pattern})", utterances, notes=notes)


def _as_named(parts: dict[str, list[Utterance]]) -> list[Utterance]:
    return [replace(u, name=f"{part}/{u.name}") if part else u for part, us in parts.items() for u in us]


def _compile(pattern: str) -> re.Pattern[str]:
    text = unicodedata.normalize("NFC", pattern.strip().replace("\\", "/"))
    pieces = re.split(r"(\{[^{}]*\}|\*)", (audio_stem(text) or text).removesuffix(".*"))
    literals, holes = pieces[::2], [hole.strip("{} ").lower() for hole in pieces[1::2]]
    names = [hole for hole in holes if hole not in ("", "*", "_")]
    fault = None
    if any(brace in literal for literal in literals for brace in "{}"):
        fault = "has a brace without its partner"
    elif "speaker" not in names:
        fault = "has no {speaker}"
    elif len(set(names)) < len(names) or not all(name.isidentifier() for name in names):
        fault = "needs a different one-word name in each pair of braces"
    elif len(holes) > MAX_FIELDS:
        fault = f"has more than {MAX_FIELDS} fields"
    expression = re.escape(literals[0])
    for number, (hole, after) in enumerate(zip(holes, literals[1:], strict=True), 1):
        last = number == len(holes)
        if not after and not last and holes[number] != "take":
            fault = fault or "has two fields with nothing between them"
        # Only a take may follow without a separator: it is the digits at the end.
        body = r"\d+" if hole == "take" and number > 1 and not literals[number - 1] else "[^/]+?"
        # Where names hold the separator too often, the extra goes to the speaker: `0_mary_ann_3`.
        body = "[^/]+" if hole == "speaker" and after and holes[number:] == ["take"] else body
        expression += (f"(?P<{hole}>{body})" if hole in names else body) + re.escape(after)
    if fault:
        raise VoxflowError(f"corpus.pattern {pattern!r} {fault}. An example: {{text}}_{{speaker}}_{{take}}.")
    return re.compile(expression, re.IGNORECASE)


def advice(recordings: list[Recording]) -> str:
    """The remedy for recordings whose speakers are unknown."""
    return (
        f"{names_advice(recordings)} Otherwise put each speaker's files in a folder of their own, or list "
        "them in a manifest.csv. To enroll them all as one speaker, run: voxflow enroll BANK NAME FOLDER"
    )


def names_advice(recordings: list[Recording], *, above: str = "") -> str:
    """A pattern that fits the recordings' names, and whom it finds. `above` is its part for the folders."""
    pattern = suggest([recording.stem for recording in recordings])
    expression = _compile(pattern)
    matches = filter(None, (expression.fullmatch(recording.stem) for recording in recordings))
    speakers = sorted({match["speaker"] for match in matches})
    count = "1 speaker" if len(speakers) == 1 else f"{len(speakers)} speakers"
    names = ", ".join([*speakers[:4], "..."] if len(speakers) > 4 else speakers)
    return (
        f'If the names say who speaks, set corpus.pattern or add --pattern "{above}{pattern}", which '
        f"finds {count} ({names})."
    )


def suggest(stems: list[str]) -> str:
    """A pattern for the commonest shape of name. The speaker is the first varying part with letters."""
    split = [_SEPARATOR.split(stem) for stem in stems]
    separators = Counter(tuple(pieces[1::2]) for pieces in split).most_common(1)[0][0]
    rows = [pieces[::2] for pieces in split if tuple(pieces[1::2]) == separators]
    columns = [set(column) for column in zip(*rows, strict=True)]
    varying = [i for i, values in enumerate(columns) if len(values) > 1 and "" not in values]
    if len(columns) == 1:
        heads = [re.fullmatch(r"(\D+)\d+", row[0]) for row in rows]
        repeated = all(heads) and 1 < len({head[1] for head in heads if head}) < len(rows)
        return "{speaker}{take}" if repeated else "{speaker}"
    if not varying or len(columns) > MAX_FIELDS or any("{" in s or "}" in s or "*" in s for s in stems):
        return "{speaker}"
    roles = [i for i in varying if all(role_of(value) for value in columns[i])][:1]
    varying = [i for i in varying if i not in roles] or varying
    speaker = next((i for i in varying if not any(value.isdecimal() for value in columns[i])), varying[0])
    names = dict.fromkeys(roles, "{role}") | {speaker: "{speaker}"}
    rest = [i for i in varying if i not in names]
    if rest and all(value.isdecimal() for value in columns[rest[-1]]):
        names[rest.pop()] = "{take}"
    if rest:
        names[rest[0]] = "{text}"
    words = [names.get(i, "*" if len(values) > 1 else min(values)) for i, values in enumerate(columns)]
    return "".join(word + separator for word, separator in zip(words, (*separators, ""), strict=True))
