"""TIMIT and its derivatives, in any letter case and at any depth."""

import re
from collections import Counter
from functools import lru_cache

from voxflow.base.errors import VoxflowError
from voxflow.corpus.fields import role_of
from voxflow.corpus.notes import listed
from voxflow.corpus.tree import TWINS_NOTE, Recording, Tree, best_twin
from voxflow.corpus.utterance import Corpus, Utterance

SPEAKERS = 630
SENTENCES = 10
_SPEAKER = r"(?:(dr[1-8])[-_])?([fm][a-z]{3}\d)"
_FOLDER = re.compile(_SPEAKER)
_FILE = re.compile(
    rf"(?:(?:(train|test)[-_])?{_SPEAKER}[-_])?(s[aix]\d+)(?:[-_.](?:riff?|conv|converted|wav))?"
)
_REGIONS = {f"dr{number}" for number in range(1, 9)}
_HANDSETS = {"senh", "pt1", "cb1", "cb2", "cb3", "cb4", "el1", "el2", "el3", "el4"}


def read(tree: Tree, *, forced: bool) -> Corpus | None:
    """TIMIT, if most recordings are named as its sentences and speakers are."""
    above = tuple(tree.root.split("/")[-3:])
    found: dict[tuple[str, str], tuple[list[str], dict[str, str]]] = {}
    others = []
    for recording in tree.recordings:
        if parsed := _parse(recording, above):
            speaker, fields = parsed
            name = f"{fields['condition']}/{fields['text']}" if "condition" in fields else fields["text"]
            found.setdefault((speaker, name), ([], fields))[0].append(recording.path)
        else:
            others.append(tree.relative(recording.path))
    if not found or (len(others) > len(found) and not forced):
        return None
    table = _speaker_table(tree)
    utterances, twins = [], []
    for (speaker, name), (paths, fields) in found.items():
        path = paths[0] if len(paths) == 1 else _one_copy(paths)
        twins += [tree.relative(other) for other in paths if other != path]
        utterances.append(Utterance(speaker, name, path, fields=table.get(speaker, {}) | fields))
    notes = [
        *listed("Skipped audio that is not a TIMIT sentence, such as calibration tones", others),
        *listed(TWINS_NOTE, twins),
        *_completeness(utterances, tree),
    ]
    return Corpus(tree.root, "TIMIT", utterances, convention="timit", notes=notes)


def _parse(recording: Recording, above: tuple[str, ...]) -> tuple[str, dict[str, str]] | None:
    match = _FILE.fullmatch(recording.stem.lower())
    if match is None:
        return None
    partition, region, speaker, text = match.groups()
    in_folder, fields = _folder_fields(above, recording.folders)
    speaker = speaker or in_folder
    if speaker is None:
        return None
    fields = {**fields, "text": text, "sex": speaker[0]}
    if region:
        fields["dialect"] = region
    if partition:
        fields["partition"] = partition
    return speaker, fields


@lru_cache(maxsize=16)
def _folder_fields(above: tuple[str, ...], folders: tuple[str, ...]) -> tuple[str | None, dict[str, str]]:
    """Names above the root count only as the end of TIMIT's own `TRAIN/DR1/FCJF0`."""
    inside = [folder.lower() for folder in folders]
    third, second, last = ["", "", "", *(folder.lower() for folder in above), *inside][-3:]
    match = _FOLDER.fullmatch(last)
    fields = {}
    if match and match[1]:
        fields["dialect"] = match[1]
    for folder in [third, second, *inside] if match and second in _REGIONS else inside:
        if folder in _REGIONS:
            fields["dialect"] = folder
        elif folder in ("train", "test"):
            fields["partition"] = folder
        elif folder in _HANDSETS:
            fields["condition"] = folder
    return (match[2] if match else None), fields


def _one_copy(paths: list[str]) -> str:
    folders = sorted({path.rpartition("/")[0] for path in paths})
    if len(folders) > 1:
        raise VoxflowError(
            f"{folders[0]} and {folders[1]} hold the same TIMIT speaker and sentence. Point at one copy, "
            "or list both in a manifest with a condition column."
        )
    return best_twin(paths)


def _speaker_table(tree: Tree) -> dict[str, dict[str, str]]:
    """Region and partition from SPKRINFO.TXT, whose ids lack the sex letter that folders start with."""
    table = {}
    for path in tree.named("spkrinfo.txt"):
        for line in tree.texts.read(path).lower().split("\n"):
            match = re.match(r"\s*([a-z]{3}\d)\s+([fm])\s+([1-8])\s+(\w+)", line)
            if match and (partition := role_of(match[4])):
                table[match[2] + match[1]] = {"dialect": f"dr{match[3]}", "partition": partition}
    return table


def _completeness(utterances: list[Utterance], tree: Tree) -> list[str]:
    counts = Counter(speaker for speaker, _ in {(u.speaker, u.fields["text"]) for u in utterances})
    notes = listed("Speakers with fewer than ten sentences", [s for s, n in counts.items() if n < SENTENCES])
    if tree.named("spkrinfo.txt"):
        unplaced = {u.speaker for u in utterances if "partition" not in u.fields}
        notes += listed(
            "Speakers without a readable row in SPKRINFO.TXT, and so without a partition", unplaced
        )
    if len(counts) < SPEAKERS and not tree.listings.find(tree.root, "SYNTHETIC.txt"):
        notes.append(
            f"This is a subset: {len(counts)} of TIMIT's {SPEAKERS} speakers. "
            "Its results cannot be compared with those for the whole corpus."
        )
    return notes
