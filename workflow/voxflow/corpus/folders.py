"""A folder per speaker: with or without sessions, and with or without `train/` and `test/` above."""

import os
import re

from voxflow.base.errors import VoxflowError
from voxflow.corpus.doubts import by_words, doubt_speakers, speaker_in_name
from voxflow.corpus.fields import role_of
from voxflow.corpus.notes import all_listed, listed
from voxflow.corpus.parts import are_parts, join_parts
from voxflow.corpus.tree import Recording, Tree
from voxflow.corpus.utterance import Corpus, Utterance

SESSION_NAME = re.compile(
    r"(session|sess?|day|visit|week|chapter|call|meeting)[-_ ]?\w{0,3}\d*|\d{4}-\d\d-\d\d.*|(19|20)\d{6}"
    r"|(mon|tues|wednes|thurs|fri|satur|sun)day|morning|afternoon|evening",
    re.IGNORECASE,
)
_CONTAINER = re.compile(r"(wavs?|flac|mp3|aac|audios?|clips|data|recordings|files|speech)\d*", re.IGNORECASE)


def read(tree: Tree, *, forced: bool) -> Corpus | None:
    """None if the folders do not say who speaks. Folders that are unlikely speakers stop the run."""
    wrappers, recordings = _unwrap(tree.recordings)
    notes = [f"Looked for speakers' folders in {'/'.join(wrappers)}."] if wrappers else []
    tops = {r.folders[0] for r in recordings if r.folders}
    in_parts = are_parts(tops)
    groups: dict[str, list[Recording]] = {}
    for r in recordings:
        part = r.folders[0] if in_parts and r.folders else ""
        groups.setdefault(part, []).append(r._replace(folders=r.folders[1:]) if part else r)
    groups = {part: _unwrap(own, only_containers=True)[1] if part else own for part, own in groups.items()}
    in_folders = [r for members in groups.values() for r in members if r.folders]
    by_name = _into_speakers_folders(groups) if in_parts else []
    parts: dict[str, list[Utterance]] = {}
    loose: list[str] = []
    for part, members in groups.items():
        for r in members:
            if r.folders and not (len(tops) == 1 and _CONTAINER.fullmatch(r.folders[0])):
                parts.setdefault(part, []).append(_utterance(r))
            else:
                loose.append(tree.relative(r.path))
    if not parts or (len(loose) > len(recordings) / 2 and not forced):
        return None
    if not forced:
        doubt_speakers(in_folders, tree)
    utterances, part_notes = join_parts(parts) if in_parts else (parts[""], [])
    notes += [
        *part_notes,
        *listed("Took the speaker from the start of the file's name", [tree.relative(p) for p in by_name]),
        *listed("Skipped audio that is in no speaker's folder", loose),
        *all_listed("Skipped folders that hold no audio", _without_audio(tree, in_folders)),
    ]
    with_role = sum("role" in u.fields for u in utterances)
    if 0 < with_role < len(utterances):
        strays = [tree.relative(u.path) for u in utterances if "role" not in u.fields]
        if len(strays) >= with_role:
            example = next(tree.relative(u.path) for u in utterances if "role" in u.fields)
            raise VoxflowError(
                f"{tree.root}: {example} is in a train or a test folder, but {len(strays):,} recordings, "
                f"such as {strays[0]}, are in neither. Put every recording in one, or rename those folders."
            )
        notes += listed("Skipped audio that is in neither a train nor a test folder", strays)
        utterances = [u for u in utterances if "role" in u.fields]
    layout = "speaker/session/file" if any("session" in u.fields for u in utterances) else "speaker/file"
    layout += ", in train and test folders" if with_role else ""
    return Corpus(tree.root, layout, utterances, notes=notes, guessed_sessions=not forced)


def _into_speakers_folders(groups: dict[str, list[Recording]]) -> list[str]:
    """Put `test/ann_7.wav` with `ann`, if another part has a folder of that name. Returns those files."""
    speakers = by_words({r.folders[0] for members in groups.values() for r in members if r.folders})
    moved = []
    for part, members in groups.items():
        for position, r in enumerate(members):
            if part and not r.folders and (speaker := speaker_in_name(r.stem, speakers)):
                members[position] = r._replace(folders=(speaker,))
                moved.append(r.path)
    return moved


def _without_audio(tree: Tree, recordings: list[Recording]) -> list[str]:
    """The folders beside the speakers' that hold no recording."""
    own = {r.path.rsplit("/", len(r.folders))[0] for r in recordings}
    beside = {os.path.dirname(folder) for folder in own}
    filled = {r.folders[:depth] for r in tree.recordings for depth in range(1, len(r.folders) + 1)}
    return [
        tree.relative(folder)
        for folder, names in tree.folders.items()
        if os.path.dirname(folder) in beside and names and names not in filled
    ]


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
