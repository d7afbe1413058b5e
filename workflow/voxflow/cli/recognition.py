"""Commands that recognise speakers with a bank."""

import os
import sys
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from voxflow.base.errors import VoxflowError
from voxflow.cli.options import BankFile, Channel, FalseAccept, Json, Paths
from voxflow.cli.recordings import (
    STANDARD_INPUT,
    Line,
    Lines,
    attempts,
    audio_of,
    each_channel,
    files_in,
    print_lines,
)

if TYPE_CHECKING:
    from voxflow.recognizer import Recognizer
    from voxflow.recognizer.sound import Audio


class Format(StrEnum):
    rttm = "rttm"
    srt = "srt"
    textgrid = "textgrid"
    audacity = "audacity"


_SUFFIXES = {Format.rttm: ".rttm", Format.srt: ".srt", Format.textgrid: ".TextGrid", Format.audacity: ".txt"}


def _open(bank: str, false_accept: float | None) -> Recognizer:
    from voxflow.recognizer import Recognizer

    recognizer = Recognizer.load(bank)
    if false_accept is not None:
        recognizer.false_accept = false_accept
    recognizer.prepare()
    if caution := recognizer.caution():
        print(f"Warning: {caution}", file=sys.stderr)
    return recognizer


def _recording_names(files: list[str]) -> dict[str, str]:
    names = {file: "audio" if file == STANDARD_INPUT else Path(file).stem for file in files}
    if len(set(names.values())) < len(names):  # Each speaker's folder may have its own `1.wav`.
        root = os.path.commonpath([*map(os.path.abspath, files)])
        names = {
            file: os.path.splitext(os.path.relpath(file, root))[0].replace(os.sep, "_") for file in files
        }
    if len(set(names.values())) < len(names):
        raise VoxflowError(
            "Two of the files differ only in their suffix, so their timelines would get the same "
            "name. Give only one of them."
        )
    return names


def _write_timelines(
    recognizer: Recognizer, files: list[str], *, channel: int | None, form: Format, folder: Path | None
) -> bool:
    """Whether all could be read."""
    from voxflow.base.atomic import write_atomically

    names = _recording_names(files)
    if len(names) > 1 and not folder and form != Format.rttm:
        raise VoxflowError(f"The format {form} holds one recording. Add --out DIR, to get a file for each.")
    targets = {file: folder / (name + _SUFFIXES[form]) for file, name in names.items()} if folder else {}
    if taken := [target for target in targets.values() if os.path.lexists(target)]:
        raise VoxflowError(f"{taken[0]} exists, and is left as it is. Move it away, or name another folder.")
    all_read = True
    for file, found in attempts([*names], lambda file: recognizer.timelines(audio_of(file), channel=channel)):
        if isinstance(found, VoxflowError):
            all_read = False
        elif folder:
            write_atomically(targets[file], found.text(form, recording=names[file]).encode(errors="replace"))
            print(targets[file], flush=True)
        else:
            print(found.text(form, recording=names[file]), end="", flush=True)
    return all_read


def identify(
    bank: BankFile,
    paths: Paths,
    as_json: Json = False,
    timeline: Annotated[bool, Option("--timeline", help="Say who speaks when.")] = False,
    form: Annotated[
        Format | None, Option("--format", case_sensitive=False, help="Print the timeline in this format.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write each timeline to a file in this folder.")
    ] = None,
    channel: Channel = None,
    false_accept: FalseAccept = None,
) -> None:
    """Name the speaker of each file, or answer unknown."""
    from voxflow.recognizer.answers import shown

    if form and as_json:
        raise VoxflowError("--json and --format each say how to print. Keep one.")
    if out and not form:
        raise VoxflowError("--out writes timelines. Add --format, with rttm, srt, textgrid or audacity.")
    recognizer, files = _open(bank, false_accept), files_in(paths)
    if form:
        raise typer.Exit(
            0 if _write_timelines(recognizer, files, channel=channel, form=form, folder=out) else 1
        )

    def whole(audio: Audio, side: int | None) -> Line:
        found = recognizer.identify(audio, channel=side)
        best = ", ".join(f"{shown(own.speaker)} {own.score:.2f}" for own in found.candidates[:3])
        if len(found.candidates) == 1:  # It has nobody to be ranked among.
            best = f"lead {found.lead:.2f}"
        fields = {name: getattr(found, name) for name in found.__slots__}
        fields["candidates"] = [{"speaker": own.speaker, "score": own.score} for own in found.candidates]
        answer = f"unknown ({found.reason})" if found.reason else shown(found.speaker)
        return Line(fields, f"{answer}  [{best}]" if best else answer)

    def lines(file: str) -> Lines:
        if not timeline:
            return each_channel(file, channel, whole)
        found = []
        for side, turns in recognizer.timelines(audio_of(file), channel=channel).channels.items():
            text = "".join(
                f"\n{own.start_s:9.2f} {own.end_s:9.2f}  {own.label}  [{own.score:.2f}]" for own in turns
            )
            fields = {"timeline": [asdict(own) | {"label": own.label} for own in turns]}
            found.append((side, Line(fields, text or "no speech")))
        return found

    failed: dict[str, Any] = {"timeline": []} if timeline else {"speaker": None, "candidates": []}
    if sum("error" in own for own in print_lines(attempts(files, lines), as_json=as_json, failed=failed)):
        raise typer.Exit(1)


def verify(
    bank: BankFile,
    speaker: str,
    paths: Paths,
    as_json: Json = False,
    channel: Channel = None,
    false_accept: FalseAccept = None,
) -> None:
    """Say whether SPEAKER is the one who talks in each file. Exits with 0 only if every file is accepted."""
    from voxflow.recognizer.answers import shown

    recognizer = _open(bank, false_accept)
    name = recognizer.enrolled_name(speaker)

    def claim(audio: Audio, side: int | None) -> Line:
        found = recognizer.verify(name, audio, channel=side)
        verdict = f"accepted as {shown(name)}" if found.accepted else f"rejected ({found.reason})"
        return Line(asdict(found), f"{verdict}  [score {found.score:.2f}]")

    answers = attempts(files_in(paths), lambda file: each_channel(file, channel, claim))
    failed = {"speaker": name, "score": None, "accepted": False}
    if sum(not own["accepted"] for own in print_lines(answers, as_json=as_json, failed=failed)):
        raise typer.Exit(1)
