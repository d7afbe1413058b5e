"""Commands that make speaker banks and recognise speakers with them."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from voxflow.base.errors import VoxflowError
from voxflow.cli.options import Channel, ConfigFile, Out, Pattern, SkipBad, current_request, given

if TYPE_CHECKING:
    from voxflow.recognizer import Recognizer

BankFile = Annotated[str, Argument(metavar="BANK", help="The bank's file.")]
Files = Annotated[list[str], Argument(metavar="FILE...", help="Audio, at any sample rate.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object for each file.")]
FalseAccept = Annotated[
    float | None,
    Option(
        metavar="SHARE",
        help="Of strangers' recordings that may get a name; 1 always names the best. "
        "[default: the bank's, at first 0.05]",
    ),
]


def _open(bank: str, false_accept: float | None = None) -> "Recognizer":
    from voxflow.recognizer import Recognizer

    recognizer = Recognizer.load(bank)
    if false_accept is not None:
        recognizer.false_accept = false_accept
    _caution(recognizer)
    return recognizer


def _caution(recognizer: "Recognizer") -> None:
    if caution := recognizer.caution():
        print(f"Warning: {caution}", file=sys.stderr)


def _channels(recognizer: "Recognizer", asked: int | None) -> Callable[[str], list[int]]:
    return lambda file: [asked] if asked else recognizer.channels(file)


def _answer_each(
    files: list[str],
    channels: Callable[[str], Sequence[int | None]],
    answer: Callable[[str, int | None], tuple[dict[str, Any], str]],
    *,
    as_json: bool,
    failed: dict[str, Any],
) -> None:
    """A call is answered channel by channel. A file that cannot be read does not stop the others."""
    from voxflow.base.machine import parallel

    def attempt(file: str) -> list[tuple[int | None, dict[str, Any], str]]:
        try:
            return [(channel, *answer(file, channel)) for channel in channels(file) or [None]]
        except VoxflowError as error:
            return [(None, failed | {"error": str(error)}, "")]

    errors = 0
    with parallel() as mapper:
        for file, found in zip(files, mapper(attempt, files), strict=True):
            for channel, fields, text in found:
                if "error" in fields:
                    errors += 1
                    print(f"Error: {fields['error']}", file=sys.stderr)
                if as_json:
                    print(json.dumps({"file": file} | given(channel=channel) | fields), flush=True)
                elif text:
                    print(f"{file}, channel {channel}: {text}" if channel else f"{file}: {text}", flush=True)
    if errors:
        raise typer.Exit(1)


def _shown(speaker: str | None) -> str:
    """A speaker may be called `unknown`, or have a line break in their name."""
    if speaker is None:
        return "unknown"
    return speaker if speaker.isprintable() and speaker != "unknown" else repr(speaker)


def _name_and_sources(arguments: list[str]) -> tuple[str | None, list[str]]:
    """No name for a corpus. A path is never taken for a name."""
    from voxflow.corpus.tree import audio_stem

    first, *rest = arguments
    if os.path.isfile(first) and (rest or audio_stem(first)):
        raise VoxflowError(f"Say who speaks in {first}: voxflow enroll BANK NAME FILE...")
    if rest and all(map(os.path.isdir, arguments)) and first not in map(os.path.normpath, rest):
        raise VoxflowError(
            f"{first} is a folder. Enroll one corpus at a time, or say whose recordings these are: "
            "voxflow enroll BANK --speaker NAME FOLDER..."
        )
    return (first, rest) if rest else (None, arguments)


def enroll(
    bank: BankFile,
    sources: Annotated[
        list[str] | None,
        Argument(
            metavar="CORPUS | NAME FILE...",
            help="A folder per speaker or a manifest; or one speaker's name and files or folders.",
        ),
    ] = None,
    recipe: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="classic, neural, fused, or default for the best that can run here. A bank that exists is "
            "trained again from its audio. [default: the bank's own, at first default]",
        ),
    ] = None,
    speaker: Annotated[
        str | None,
        Option("--speaker", "--name", metavar="NAME", help="All arguments are this speaker's files."),
    ] = None,
    pattern: Pattern = None,
    skip_bad: SkipBad = False,
    channel: Channel = None,
    false_accept: FalseAccept = None,
) -> None:
    """Create a bank of speakers, or add to it."""
    from voxflow.recognizer import Recognizer

    if not sources and (speaker or not recipe):
        raise VoxflowError(
            "Say what to enroll: voxflow enroll BANK CORPUS, or voxflow enroll BANK NAME FILE..."
        )
    if sources and speaker is None:
        speaker, sources = _name_and_sources(sources)
    with Recognizer.editing(bank, create=bool(sources), recipe=recipe) as recognizer:
        if false_accept is not None:
            recognizer.false_accept = false_accept
        if not sources:
            notes = []
        elif speaker is None:
            notes = recognizer.enroll_corpus(sources[0], pattern=pattern, skip_bad=skip_bad, channel=channel)
        else:
            notes = recognizer.enroll(speaker, sources, channel=channel)
        for note in notes:
            print(note, file=sys.stderr)
        print(
            f"Training the recipe {recognizer.recipe} ..." if recognizer.recipe else "Training ...",
            file=sys.stderr,
        )
    print(f"Speakers in {bank}: {len(recognizer.speakers):,}")
    _caution(recognizer)


def identify(
    bank: BankFile,
    files: Files,
    as_json: Json = False,
    timeline: Annotated[bool, Option("--timeline", help="Say who speaks when.")] = False,
    channel: Channel = None,
    false_accept: FalseAccept = None,
) -> None:
    """Name the speaker of each file, or answer unknown."""
    recognizer = _open(bank, false_accept)
    recognizer.prepare()

    def whole(file: str, channel: int | None) -> tuple[dict[str, Any], str]:
        found = recognizer.identify(file, channel=channel)
        best = ", ".join(f"{_shown(own.speaker)} {own.score:.2f}" for own in found.candidates[:3])
        fields = {name: getattr(found, name) for name in found.__slots__}
        fields["candidates"] = [{"speaker": own.speaker, "score": own.score} for own in found.candidates]
        answer = f"unknown ({found.reason})" if found.reason else _shown(found.speaker)
        return fields, f"{answer}  [{best}]" if best else answer

    def in_turns(file: str, channel: int | None) -> tuple[dict[str, Any], str]:
        turns = recognizer.timeline(file, channel=channel)
        lines = "".join(f"\n{turn.start_s:9.1f} {turn.end_s:9.1f}  {_shown(turn.speaker)}" for turn in turns)
        return {"timeline": [asdict(turn) for turn in turns]}, lines or "no speech"

    failed: dict[str, Any] = {"timeline": []} if timeline else {"speaker": None, "candidates": []}
    _answer_each(
        files, _channels(recognizer, channel), in_turns if timeline else whole, as_json=as_json, failed=failed
    )


def verify(
    bank: BankFile,
    speaker: str,
    files: Files,
    as_json: Json = False,
    channel: Channel = None,
    false_accept: FalseAccept = None,
) -> None:
    """Say whether each file is of SPEAKER."""
    recognizer = _open(bank, false_accept)
    name = recognizer.enrolled_name(speaker)
    recognizer.prepare()

    def answer(file: str, channel: int | None) -> tuple[dict[str, Any], str]:
        found = recognizer.verify(name, file, channel=channel)
        verdict = f"accepted as {_shown(name)}" if found.accepted else f"rejected ({found.reason})"
        return asdict(found), f"{verdict}  [score {found.score:.2f}]"

    _answer_each(
        files,
        _channels(recognizer, channel),
        answer,
        as_json=as_json,
        failed={"speaker": name, "score": None, "accepted": False},
    )


def speakers(bank: BankFile) -> None:
    """List a bank's speakers, with their seconds of enrolment audio."""
    for name, seconds in _open(bank).speakers.items():
        print(f"{_shown(name)}\t{seconds:.1f} s")


def remove(bank: BankFile, names: Annotated[list[str], Argument(metavar="SPEAKER...")]) -> None:
    """Take speakers and their audio out of a bank."""
    from voxflow.recognizer import Recognizer

    with Recognizer.editing(bank, create=False) as recognizer:
        for name in dict.fromkeys(names):
            recognizer.remove(name)
    print(f"Speakers in {bank}: {len(recognizer.speakers):,}")
    _caution(recognizer)


def export(
    bank: BankFile,
    system: Annotated[
        str | None, Option(metavar="NAME", help="As in the `system` column of accuracy.csv.")
    ] = None,
    study: Annotated[str | None, Option(metavar="NAME", help="[default: that of the last run]")] = None,
    config: ConfigFile = None,
    out: Out = None,
) -> None:
    """Make a bank from a system of the last run, which then decides as the study did."""
    from voxflow.pipeline.export import export_bank

    out = out and os.path.abspath(os.path.expanduser(out))  # From here, not from where the run began.
    export_bank(current_request(None, [study] if study else None, config, out), Path(bank), system=system)
    print(f"Speakers in {bank}: {len(_open(bank).speakers):,}")
