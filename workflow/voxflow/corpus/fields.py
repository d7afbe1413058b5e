"""The values of fields, from manifests and file names alike."""

import math
import re
from functools import lru_cache

from voxflow.base.errors import VoxflowError

_ROLES = {
    **dict.fromkeys(("train", "training", "trn", "enrol", "enroll", "enrolment", "enrollment"), "train"),
    **dict.fromkeys(("test", "testing", "tst", "eval", "evaluation", "probe"), "test"),
}
_SEXES = {
    **dict.fromkeys(("f", "female", "female_feminine"), "f"),
    **dict.fromkeys(("m", "male", "male_masculine"), "m"),
}
_CHANNELS = {"a": 1, "l": 1, "left": 1, "b": 2, "r": 2, "right": 2}
_FILLER = (
    r"(?:data|set|dataset|corpus|split|audio|sound|voice|speech|wav|wave|flac|file|clip|recording|sample"
    r"|speaker|dir|folder)s?"
)
_GLUED = re.compile(rf"(train|training|test|testing|enroll?|eval|dev|val|valid|validation){_FILLER}")


def words_of(name: str) -> tuple[str, ...]:
    """`trainingData_2` -> training, data, 2."""
    return tuple(re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def core_words(name: str) -> list[str]:
    """Without the words, such as `data` and `set`, that any folder of audio might have in its name."""
    words = (match[1] if (match := _GLUED.fullmatch(word)) else word for word in words_of(name))
    return [word for word in words if not re.fullmatch(_FILLER, word)]


@lru_cache(maxsize=4096)
def role_of(name: str) -> str | None:
    """`train` or `test` for their usual spellings, such as `Enrol` and `testing_set`; else None."""
    return _ROLES.get(name.lower()) or _ROLES.get(" ".join(core_words(name)))


def channel_of(text: str) -> int | None:
    """The number of a channel that is written as `2`, `B` or `right`; else None."""
    number = re.fullmatch(r"(?:ch(?:annel)?[-_ ]?)?([0-9]{1,3})(?:[.,]0+)?", text.lower())
    return int(number[1]) if number else _CHANNELS.get(text.lower())


def single_spaced(text: str) -> str:
    """Non-breaking and doubled spaces look alike in a spreadsheet, so they must not split a group."""
    return " ".join(text.split())


def normal_fields(fields: dict[str, str], *, where: str) -> dict[str, str]:
    """Without blanks, and with one spelling of each role and sex."""
    fields = {key: single_spaced(value) for key, value in fields.items() if value}
    if "role" in fields:
        role = role_of(fields["role"])
        if role is None:
            raise VoxflowError(
                f"{where}: the role is {fields['role'][:40]!r}. Write train or test, or leave it out."
            )
        fields["role"] = role
    if "sex" in fields:
        fields["sex"] = _SEXES.get(fields["sex"].lower(), fields["sex"])
    return fields


def parse_span(start: str, end: str, *, where: str) -> tuple[float, float]:
    """Start and end in seconds, from numbers with a decimal point or comma, or from `h:mm:ss.s`.

    An end of `inf` is the end of the file, as the reports write it.
    """
    start_s = parse_seconds(start, where=where)
    end_s = math.inf if end == "inf" else parse_seconds(end, where=where)
    if end_s <= start_s:
        raise VoxflowError(
            f"{where}: the stretch ends at {end} but starts at {start}. Give the end, not the duration."
        )
    return start_s, end_s


def parse_seconds(text: str, *, where: str) -> float:
    clock = re.fullmatch(r"(\d{1,3}):([0-5]\d):([0-5]\d(?:[.,]\d+)?)", text)
    try:
        parts = [
            float(part.replace(",", ".")) for part in (clock.groups() if clock else [text.removesuffix("s")])
        ]
    except ValueError:
        parts = [math.nan]
    seconds = sum(part * 60.0**power for power, part in enumerate(reversed(parts)))
    if not 0 <= seconds < math.inf:
        raise VoxflowError(
            f"{where}: {text[:40]!r} is not a time. Give a start and an end in seconds, as 12.5."
        )
    return seconds
