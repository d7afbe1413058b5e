"""A length of trial."""

import math
from typing import Any

from pydantic_core import core_schema

LONGEST_WINDOW_S = 120


class Segment(str):
    """Windows of some seconds, `FILE` or `JOINED`. It is the text that the user wrote, as tables show it."""

    __slots__ = ()

    @property
    def whole(self) -> bool:
        """Whether a trial is all of one or more files."""
        return self in (FILE, JOINED)

    @property
    def seconds(self) -> float:
        """Of a window. Endless for a whole trial."""
        return math.inf if self.whole else float(self)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        text = core_schema.plain_serializer_function_ser_schema(str)
        return core_schema.no_info_after_validator_function(
            _checked, core_schema.str_schema(), serialization=text
        )


FILE, JOINED = Segment("file"), Segment("joined")


def _checked(text: str) -> Segment:
    segment = Segment(text)
    try:
        if segment.whole or 0 < segment.seconds <= LONGEST_WINDOW_S:
            return segment
    except ValueError:
        pass
    raise ValueError(
        f"`{text}` is not a segment length. Use `file`, `joined`, or seconds up to "
        f"{LONGEST_WINDOW_S}, as in 0.5."
    )
