"""The audio that commands are given, and a line of output for each recording."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from voxflow.base.errors import VoxflowError
from voxflow.cli.options import given

if TYPE_CHECKING:
    from voxflow.recognizer.sound import Audio

STANDARD_INPUT = "-"


def files_in(paths: Sequence[str]) -> list[str]:
    """With each folder's audio in its place."""
    from voxflow.recognizer.sound import audio_in

    if paths.count(STANDARD_INPUT) > 1:
        raise VoxflowError("Standard input holds one recording. Give - only once.")
    files, notes = audio_in(paths)
    for note in notes:
        print(note, file=sys.stderr)
    return [*map(str, files)]


def audio_of(file: str) -> Audio:
    if file != STANDARD_INPUT:
        return file
    if sys.stdin is None or sys.stdin.isatty():
        raise VoxflowError("Nothing is piped to standard input. Pipe a file in, or name one in place of -.")
    return sys.stdin.buffer


def each_channel[T](
    file: str, channel: int | None, answer: Callable[[Audio, int | None], T]
) -> list[tuple[int | None, T]]:
    """A call is answered channel by channel, unless one is asked for."""
    from voxflow.recognizer.sound import readable, sides_of

    with readable(audio_of(file), None) as source:
        return [(side, answer(source, side)) for side in sides_of(source, rate=None, channel=channel)]


def attempts[T](files: Sequence[str], answer: Callable[[str], T]) -> Iterator[tuple[str, T | VoxflowError]]:
    """In order, on all cores. A file that cannot be read is named, and does not stop the others."""
    from voxflow.base.machine import parallel

    def attempt(file: str) -> T | VoxflowError:
        try:
            return answer(file)
        except VoxflowError as error:
            return error

    with parallel() as mapper:
        for file, found in zip(files, mapper(attempt, files), strict=True):
            if isinstance(found, VoxflowError):
                print(f"Error: {found}", file=sys.stderr)
            yield file, found


class Line(NamedTuple):
    fields: dict[str, Any]
    text: str


Lines = Sequence[tuple[int | None, Line]]
"""Of one file, each with its channel."""


def print_lines(
    answers: Iterable[tuple[str, Lines | VoxflowError]], *, as_json: bool, failed: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """Yields the fields of each line. A file that could not be read has the fields `failed`, and `error`."""
    for file, found in answers:
        lines = (
            [(None, Line(failed | {"error": str(found)}, ""))] if isinstance(found, VoxflowError) else found
        )
        for channel, (fields, text) in lines:
            printed = {"file": file} | given(channel=channel) | fields
            if as_json:
                print(json.dumps(printed), flush=True)
            elif text:
                print(f"{file}, channel {channel}: {text}" if channel else f"{file}: {text}", flush=True)
            yield printed
