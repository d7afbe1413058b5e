"""The values of fields, from manifests and file names alike."""

import math
import re

from voxflow.base.errors import VoxflowError

_ROLES = {
    **dict.fromkeys(("train", "training", "trn", "enrol", "enroll", "enrolment", "enrollment"), "train"),
    **dict.fromkeys(("test", "testing", "tst", "eval", "evaluation", "probe"), "test"),
}
_SEXES = {"f": "f", "female": "f", "m": "m", "male": "m"}


def role_of(word: str) -> str | None:
    """`train` or `test` for their usual spellings, else None."""
    return _ROLES.get(word.lower())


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
    """Start and end in seconds, from numbers with a decimal point or comma, or from `h:mm:ss.s`."""
    start_s, end_s = _seconds(start, where), _seconds(end, where)
    if end_s <= start_s:
        raise VoxflowError(
            f"{where}: the stretch ends at {end} but starts at {start}. Give the end, not the duration."
        )
    return start_s, end_s


def _seconds(text: str, where: str) -> float:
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
