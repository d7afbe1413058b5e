"""Signs that the folders which would be taken for speakers are something else."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping

from voxflow.base.errors import VoxflowError
from voxflow.corpus.fields import core_words, role_of, words_of
from voxflow.corpus.pattern import names_advice
from voxflow.corpus.tree import Recording, Tree
from voxflow.corpus.utterance import Utterance

_YEAR, _MONTH, _DAY = r"(19|20)\d\d", "(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
_SESSION = re.compile(
    rf"(session|sess?|day|visit|week|chapter|meeting)[-_ ]?\d+|{_YEAR}-{_MONTH}-{_DAY}", re.IGNORECASE
)
_OCCASION = re.compile(
    r"((mon|tues|wednes|thurs|fri|satur|sun)day|morning|afternoon|evening|before|after|pre|post|take|run|block"
    r"|call|task|text|mic(rophone)?|headset|(tele|smart|i)?phone|laptop|studio|booth|room|read(ing)?"
    r"|spontaneous|words|sentences|vowels|whisper(ed)?)[-_ ]?\d*",
    re.IGNORECASE,
)
_DATE = re.compile(rf"{_YEAR}([-_.]{_MONTH}[-_.]{_DAY}(\D.*)?|{_MONTH}{_DAY}[-_ T]\d\d[-_.]?\d\d.*)")
"""Eight digits with no time of day may as well number participants, even if they make a valid date."""
_SPEAKER_ID = re.compile(r"(speaker|spkr?|talker|actor|subject|participant)[-_ ]?\d+|id\d{5}", re.IGNORECASE)
_VIDEO_ID = re.compile(r"[-\w]{11}", re.ASCII)
_CATEGORY = re.compile(
    r"(fe)?males?|wom[ae]n|m[ae]n|child(ren)?|adults?|clean|noisy|noise|raw|original|augmented"
    r"|(pre)?processed|converted|input|output|real|fake|spoof|bonafide|genuine|impost[eo]rs?|(un)?known"
    r"|healthy|controls?|patients?|angry|anger|happy|sad|neutral|fear(ful)?|disgust|surprised?|calm"
    r"|english|french|german|spanish|italian|chinese|mandarin|russian|arabic|hindi|japanese"
    r"|yes|no|up|down|left|right|on|off|stop|go|zero|one|two|three|four|five|six|seven|eight|nine"
)


def speaker_in_name(stem: str, speakers: dict[tuple[str, ...], str]) -> str | None:
    """The speaker, of those given by their words, whose name a file's name starts with."""
    words = words_of(stem)
    return next(filter(None, (speakers.get(words[:count]) for count in range(len(words), 0, -1))), None)


def by_words(speakers: Collection[str]) -> dict[tuple[str, ...], str]:
    """Bare numbers are left out: at the start of a file's name they more often count files."""
    return {words_of(name): name for name in sorted(speakers) if any(c.isalpha() for c in name)}


def doubt_speakers(recordings: list[Recording], tree: Tree) -> None:
    """Stop if the first folder of each recording is unlikely to be a speaker."""
    held: dict[str, list[Recording]] = defaultdict(list)
    for recording in recordings:
        held[recording.folders[0]].append(recording._replace(folders=recording.folders[1:]))
    if found := _by_name(held) or _by_content(held) or _by_manifest(held, tree):
        doubted, cause = found
        names = ", ".join([*doubted[:4], "..."] if len(doubted) > 4 else doubted)
        raise VoxflowError(
            f"{tree.root}: {names} would be read as {'speakers' if len(doubted) > 1 else 'a speaker'}, but "
            f"{cause}. {_remedy(held, doubted)} If each folder is one speaker, set corpus.layout: folders."
        )


def are_plainly_sessions(speaker: str, folders: Mapping[str, list[Utterance]]) -> bool:
    """Whether names alone say that the folders are one speaker's, as in VoxCeleb and LibriSpeech."""
    return bool(_SPEAKER_ID.fullmatch(speaker)) or all(
        _SESSION.fullmatch(name)
        or _CATEGORY.fullmatch(name.lower())
        or _OCCASION.fullmatch(name)
        or _DATE.fullmatch(name)
        or (_VIDEO_ID.fullmatch(name) and re.fullmatch(r".*/\d{5,7}", own[0].name))
        or (speaker.isdecimal() and own[0].name.replace("_", "-").startswith(f"{name}/{speaker}-{name}-"))
        for name, own in folders.items()
    )


def inner_folders_remedy(utterances: list[Utterance]) -> str:
    """For utterances whose sessions may be the speakers."""
    depths = {utterance.name.count("/") for utterance in utterances}
    plain = not any("role" in utterance.fields for utterance in utterances)
    owners = {(u.speaker, u.name.partition("/")[0]) for u in utterances}
    inner, outer = "list the files and their speakers in a manifest.csv", "set corpus.layout: folders"
    if plain and depths in ({1}, {2}):
        below = "*" if depths == {1} else "{session}/*"
        by_pattern = f'set corpus.pattern or add --pattern "{{group}}/{{speaker}}/{below}"'
        # Under a pattern, york/01 and leeds/01 would be one person.
        recur = len({name for _, name in owners}) < len(owners)
        inner = f"{inner}, or, if a name is one person throughout, {by_pattern}" if recur else by_pattern
    if plain and depths == {1}:
        outer = 'use the pattern "{speaker}/{session}/*"'
    return f"If the inner folders are the speakers, {inner}. If each outer folder is one speaker, {outer}."


def _by_name(folders: Collection[str]) -> tuple[list[str], str] | None:
    if doubted := [name for name in folders if role_of(name)]:
        return doubted, "such a name says what the files are for"
    if doubted := [name for name in folders if words_of(name) and not core_words(name)]:
        return doubted, "such a name only says that the folder holds audio"
    if len(folders) > 1 and all(_SESSION.fullmatch(name) for name in folders):
        return list(folders), "these are names of sessions"
    doubted = [name for name in folders if _CATEGORY.fullmatch(" ".join(core_words(name)))]
    if len(doubted) > max(1, len(folders) / 2):
        return doubted, "these are names of kinds of recording"
    return None


def _by_content(held: dict[str, list[Recording]]) -> tuple[list[str], str] | None:
    inner = {name: {r.folders[0] for r in own if r.folders} for name, own in held.items()}
    for name, own in held.items():
        starts = inner[name] or {recording.stem for recording in own}
        ids = sorted({match[0].lower() for start in starts if (match := _SPEAKER_ID.match(start))})
        # `ann/speaker1.wav` and `ann/speaker2.wav` may only number one person's files.
        numbered = not inner[name] and len(ids) == len(own)
        if len(ids) > 1 and not numbered and not _SPEAKER_ID.match(name):
            return list(held), f"{name} holds {ids[0]} and {ids[1]}"
    # Speakers share the names of sessions too, but outnumber them and arrange them alike.
    known = by_words({folder for folders in inner.values() for folder in folders})
    for name, own in held.items():
        if known and not inner[name]:
            named = sorted(set(filter(None, (speaker_in_name(r.stem, known) for r in own))))
            if len(named) > len(held) and not any(_SESSION.fullmatch(each) for each in named):
                return list(
                    held
                ), f"the files in {name} are named after the folders {named[0]} and {named[1]}"
    return None


def _by_manifest(held: dict[str, list[Recording]], tree: Tree) -> tuple[list[str], str] | None:
    for path in tree.named("manifest.csv"):
        name = path.split("/")[-2]
        if len({r.folders[0] for r in held.get(name, ()) if r.folders}) > 1:
            return [name], "its folders and its manifest.csv look like a whole corpus"
    return None


def _remedy(held: dict[str, list[Recording]], doubted: list[str]) -> str:
    recordings = [recording for own in held.values() for recording in own]
    depths = {len(recording.folders) for recording in recordings}
    otherwise = "list the files and their speakers in a manifest.csv."
    if depths == {0} and len(doubted) > len(held) / 2:
        above = "{session}/" if all(_SESSION.fullmatch(name) for name in held) else ""
        return f"{names_advice(recordings, above=above)} Otherwise {otherwise}"
    if len(depths) == 1 and 0 not in depths:
        depth = depths.pop()
        above = "{session}/" if depth == 1 and all(_SESSION.fullmatch(name) for name in held) else ""
        pattern = "/".join(["{speaker}", "{session}", "*"] if depth == 2 else ["{speaker}", *["*"] * depth])
        speakers = sorted({recording.folders[0] for recording in recordings})
        return (
            f"If the folders inside, such as {', '.join(speakers[:3])}, are the speakers, set corpus.pattern "
            f'or add --pattern "{above}{pattern}". Otherwise {otherwise}'
        )
    return f"Point at a folder that holds only speakers' folders, or {otherwise}"
