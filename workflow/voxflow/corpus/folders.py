"""A folder per speaker: with or without sessions, and with or without `train/` and `test/` above."""

import re
from dataclasses import replace

from voxflow.corpus.fields import role_of
from voxflow.corpus.notes import listed
from voxflow.corpus.tree import Recording, Tree
from voxflow.corpus.utterance import Corpus, Utterance

SESSION_NAME = re.compile(
    r"(session|sess?|day|visit|week|chapter|call|meeting)[-_ ]?\w{0,3}\d*|\d{4}-\d\d-\d\d.*|(19|20)\d{6}"
    r"|(mon|tues|wednes|thurs|fri|satur|sun)day|morning|afternoon|evening",
    re.IGNORECASE,
)
_PART = re.compile(r"(train|test|dev|val|valid|validation|eval)([-_].+)?|vox\d_(dev|test).*", re.IGNORECASE)
_CONTAINER = re.compile(r"(wavs?|flac|mp3|aac|audios?|clips|data|recordings|files|speech)\d*", re.IGNORECASE)


def read(tree: Tree, *, forced: bool) -> Corpus | None:
    """None if the folders do not say who speaks."""
    wrappers, recordings = _unwrap(tree.recordings)
    notes = [f"Looked for speakers' folders in {'/'.join(wrappers)}."] if wrappers else []
    tops = {r.folders[0] for r in recordings if r.folders}
    in_parts = bool(tops) and (
        {"train", "test"} <= {role_of(top) for top in tops} or all(_PART.fullmatch(top) for top in tops)
    )
    groups: dict[str, list[Recording]] = {}
    for r in recordings:
        part = r.folders[0] if in_parts and r.folders else ""
        groups.setdefault(part, []).append(r._replace(folders=r.folders[1:]) if part else r)
    parts: dict[str, list[Utterance]] = {}
    loose: list[str] = []
    for part, members in groups.items():
        for r in _unwrap(members, only_containers=True)[1] if part else members:
            if r.folders and not (len(tops) == 1 and _CONTAINER.fullmatch(r.folders[0])):
                parts.setdefault(part, []).append(_utterance(r))
            else:
                loose.append(tree.relative(r.path))
    if not parts or (len(loose) > len(recordings) / 2 and not forced):
        return None
    utterances, part_notes = join_parts(parts) if in_parts else (parts[""], [])
    notes += part_notes + listed("Skipped audio that is in no speaker's folder", loose)
    with_role = sum("role" in u.fields for u in utterances)
    if 0 < with_role < len(utterances):
        strays = [tree.relative(u.path) for u in utterances if "role" not in u.fields]
        notes += listed("Skipped audio that is in neither a train nor a test folder", strays)
        utterances = [u for u in utterances if "role" in u.fields]
    layout = "speaker/session/file" if any("session" in u.fields for u in utterances) else "speaker/file"
    return Corpus(
        tree.root, layout + (", in train and test folders" if with_role else ""), utterances, notes=notes
    )


def join_parts(parts: dict[str, list[Utterance]]) -> tuple[list[Utterance], list[str]]:
    """Parts named train and test are roles if they share a speaker, and partitions of the speakers if not."""
    speakers = {
        role: {u.speaker.lower() for part, members in parts.items() if role_of(part) == role for u in members}
        for role in ("train", "test")
    }
    if not speakers["train"] & speakers["test"]:
        joined = [
            replace(u, name=f"{part}/{u.name}", fields=u.fields | {"partition": part.lower()})
            for part, members in parts.items()
            for u in members
        ]
        names = ", ".join(sorted(parts))
        return joined, [
            f"Read {names} as partitions, not roles: no speaker is in both a train and a test folder."
        ]
    joined = [
        replace(u, name=f"{part}/{u.name}", fields=u.fields | {"role": role})
        for part, members in parts.items()
        if (role := role_of(part))
        for u in members
    ]
    return joined, listed(
        "Skipped folders that are neither train nor test", [p for p in parts if not role_of(p)]
    )


def _utterance(recording: Recording) -> Utterance:
    speaker, *below = recording.folders
    fields = {}
    if roles := [role for folder in below if folder.lower() != "probe" and (role := role_of(folder))]:
        fields["role"] = roles[0]
    if session := [folder for folder in below if not role_of(folder) and not _CONTAINER.fullmatch(folder)]:
        fields["session"] = "/".join(session)
    return Utterance(speaker, "/".join([*below, recording.stem]), recording.path, fields=fields)


def _unwrap(
    recordings: list[Recording], *, only_containers: bool = False
) -> tuple[list[str], list[Recording]]:
    """Go down through folders that hold everything, unless such a folder is a lone speaker's."""
    wrappers: list[str] = []
    while True:
        tops = {r.folders[0] for r in recordings if r.folders}
        inside = [r for r in recordings if len(r.folders) > 1]
        if len(tops) != 1 or 2 * len(inside) <= len(recordings):
            return wrappers, recordings
        top = tops.pop()
        if not _CONTAINER.fullmatch(top) and (only_containers or _is_speaker(top, inside)):
            return wrappers, recordings
        wrappers.append(top)
        recordings = [r._replace(folders=r.folders[1:]) for r in recordings]


def _is_speaker(folder: str, inside: list[Recording]) -> bool:
    """Told by what it holds: sessions, train and test files, or LibriSpeech's and VoxCeleb's names."""
    return bool(re.fullmatch(r"id\d{5}", folder)) or all(
        SESSION_NAME.fullmatch(r.folders[1])
        or (len(r.folders) == 2 and (role_of(r.folders[1]) or _CONTAINER.fullmatch(r.folders[1])))
        or (folder.isdecimal() and r.stem.startswith(f"{folder}-{r.folders[1]}-"))
        for r in inside
    )
