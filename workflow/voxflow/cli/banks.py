"""Commands that make and change speaker banks."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from voxflow.base.errors import VoxflowError
from voxflow.cli.options import (
    BankFile,
    Channel,
    ConfigFile,
    FalseAccept,
    Out,
    Pattern,
    SkipBad,
    current_request,
)
from voxflow.cli.recordings import STANDARD_INPUT, audio_of

if TYPE_CHECKING:
    from voxflow.recognizer import Recognizer

Force = Annotated[bool, Option("--force", help="Go on even if the voices seem not to fit their names.")]


def _tell(bank: str, recognizer: Recognizer) -> None:
    print(f"Speakers in {bank}: {len(recognizer.speakers):,}")
    if caution := recognizer.caution():
        print(f"Warning: {caution}", file=sys.stderr)


def _name_and_sources(arguments: list[str]) -> tuple[str | None, list[str]]:
    """No name for a corpus. A path is never taken for a name."""
    from voxflow.corpus.tree import audio_stem

    first, *rest = arguments
    if first == STANDARD_INPUT or (os.path.isfile(first) and (rest or audio_stem(first))):
        raise VoxflowError(f"Say who speaks in {first}: voxflow enroll BANK NAME FILE...")
    if rest and all(map(os.path.isdir, arguments)) and first not in map(os.path.normpath, rest):
        raise VoxflowError(
            f"{first} is a folder. Enroll one corpus at a time, or say whose recordings these are: "
            "voxflow enroll BANK --speaker NAME FOLDER..."
        )
    return (first, rest) if rest else (None, arguments)


def _marks_among(arguments: list[str]) -> str | None:
    """Nobody should have to know of --marks to give an RTTM file, or labels after their audio."""
    suffixes = (".rttm", ".txt") if len(arguments) > 1 else (".rttm",)
    return next((own for own in arguments if own.lower().endswith(suffixes) and os.path.isfile(own)), None)


def _marked_recording(arguments: list[str], marks: str, speaker: str | None) -> tuple[str | None, str]:
    """The one speaker who is wanted, if any, and the audio. By default that is the file beside the marks."""
    from voxflow.corpus.tree import audio_stem

    given = [own for own in arguments if own != marks]
    if not any(own == STANDARD_INPUT or os.path.isfile(own) or audio_stem(own) for own in given):
        given.append(_audio_beside(marks))
    *named, last = given
    if len(named) > (speaker is None) or any(map(os.path.isfile, named)):
        raise VoxflowError(
            f"{marks} is read as marks of who speaks when, which belong to one recording: voxflow "
            "enroll BANK [NAME] AUDIO --marks FILE. If it is a transcript, leave it out or give the "
            "folder."
        )
    return named[0] if named else speaker, last


def _audio_beside(marks: str) -> str:
    from voxflow.corpus.tree import audio_stem

    path = Path(marks)
    beside = [str(own) for own in path.parent.glob("*") if audio_stem(own.name) == path.stem]
    if len(beside) != 1:
        raise VoxflowError(f"Say which recording {marks} is for: voxflow enroll BANK AUDIO --marks {marks}")
    return beside[0]


def enroll(
    bank: BankFile,
    sources: Annotated[
        list[str] | None,
        Argument(
            metavar="CORPUS | NAME FILE...",
            help="Either a corpus (a folder for each speaker, or a manifest), or one speaker's name "
            "followed by their files or folders.",
        ),
    ] = None,
    recipe: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The system to use: classic, neural, fused, or default for the best that can run here. "
            "An existing bank is trained again from its audio. Without this option, a bank keeps "
            "its recipe and a new bank gets default.",
        ),
    ] = None,
    speaker: Annotated[
        str | None,
        Option(
            "--speaker", "--name", metavar="NAME", help="Enroll every given file and folder as this speaker."
        ),
    ] = None,
    marks: Annotated[
        str | None,
        Option(metavar="FILE", help="RTTM or Audacity labels that say who speaks when in the one recording."),
    ] = None,
    pattern: Pattern = None,
    skip_bad: SkipBad = False,
    channel: Channel = None,
    false_accept: FalseAccept = None,
    force: Force = False,
) -> None:
    """Create a bank of speakers, or add to it."""
    from voxflow.recognizer import Recognizer

    sources = sources or ([marks] if marks else [])
    if not sources and (speaker or not (recipe or false_accept)):
        raise VoxflowError(
            "Say what to enroll: voxflow enroll BANK CORPUS, or voxflow enroll BANK NAME FILE..."
        )
    if sources and (marks := marks or _marks_among(sources)):
        speaker, recording = _marked_recording(sources, marks, speaker)
        sources = [recording]
    elif sources and speaker is None:
        speaker, sources = _name_and_sources(sources)
    with Recognizer.editing(bank, create=bool(sources), recipe=recipe) as recognizer:
        if false_accept is not None:
            recognizer.false_accept = false_accept
        if not sources:
            notes = []
        elif marks:
            notes = recognizer.enroll_marked(
                audio_of(sources[0]), marks, speaker=speaker, channel=channel, skip_bad=skip_bad, force=force
            )
        elif speaker is None:
            notes = recognizer.enroll_corpus(
                sources[0], pattern=pattern, skip_bad=skip_bad, channel=channel, force=force
            )
        else:
            notes = recognizer.enroll(
                speaker, map(audio_of, sources), channel=channel, skip_bad=skip_bad, force=force
            )
        for note in notes:
            print(note, file=sys.stderr)
        print(
            f"Training the recipe {recognizer.recipe} ..." if recognizer.recipe else "Training ...",
            file=sys.stderr,
        )
    _tell(bank, recognizer)


def speakers(
    bank: BankFile,
    recordings: Annotated[bool, Option("--recordings", help="List each recording, with its id.")] = False,
) -> None:
    """List a bank's speakers, with their seconds of enrolment audio."""
    from voxflow.recognizer import Recognizer
    from voxflow.recognizer.answers import shown

    recognizer = Recognizer.load(bank)
    for name, seconds in recognizer.speakers.items():
        print(f"{shown(name)}\t{seconds:.1f} s")
        for own in recognizer.recordings(name) if recordings else ():
            print(f"  {own.id}\t{own.seconds:.1f} s\t{own.name}")


def remove(
    bank: BankFile,
    names: Annotated[list[str], Argument(metavar="SPEAKER...")],
    recordings: Annotated[
        list[str] | None,
        Option(
            "--recording",
            metavar="FILE|ID",
            help="Remove only this recording of SPEAKER. Repeat the option for several.",
        ),
    ] = None,
) -> None:
    """Take speakers and their audio out of a bank."""
    from voxflow.recognizer import Recognizer

    with Recognizer.editing(bank, create=False) as recognizer:
        for name in dict.fromkeys(names):
            for recording in dict.fromkeys(recordings) if recordings else [None]:
                recognizer.remove(name, recording)
    _tell(bank, recognizer)


def rename(bank: BankFile, old: str, new: str) -> None:
    """Give a speaker another name."""
    from voxflow.recognizer import Recognizer

    with Recognizer.editing(bank, create=False) as recognizer:
        recognizer.rename(old, new)
    print(f"Speakers in {bank}: {len(recognizer.speakers):,}")


def merge(bank: BankFile, speaker: str, into: str, force: Force = False) -> None:
    """Make one speaker of two. All of SPEAKER's audio moves to INTO, and SPEAKER is removed."""
    from voxflow.recognizer import Recognizer

    with Recognizer.editing(bank, create=False) as recognizer:
        for note in recognizer.merge(speaker, into, force=force):
            print(note, file=sys.stderr)
    _tell(bank, recognizer)


def seal(bank: BankFile, out: Annotated[str, Argument(help="The file to write.")]) -> None:
    """Write a copy of a bank without its audio. The copy gives the same answers."""
    from voxflow.recognizer import Recognizer

    recognizer = Recognizer.load(bank)
    recognizer.seal(out)
    print(f"Speakers in {out}: {len(recognizer.speakers):,}")


def export(
    bank: BankFile,
    system: Annotated[
        str | None,
        Option(metavar="NAME", help="The system's name, as in the `system` column of accuracy.csv."),
    ] = None,
    study: Annotated[
        str | None,
        Option(metavar="NAME", help="The study that has the system. [default: that of the last run]"),
    ] = None,
    config: ConfigFile = None,
    out: Out = None,
) -> None:
    """Make a bank from a system of the last run. The bank decides as the study did."""
    from voxflow.pipeline.export import export_bank
    from voxflow.recognizer import Recognizer

    out = out and os.path.abspath(os.path.expanduser(out))  # From here, not from where the run began.
    export_bank(current_request(None, [study] if study else None, config, out), Path(bank), system=system)
    _tell(bank, Recognizer.load(bank))
