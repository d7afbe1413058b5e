"""Commands that need the encoder, and no bank."""

import csv
import io
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from voxflow.base.errors import VoxflowError
from voxflow.cli.options import Channel, Json, Paths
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
    from voxflow.recognizer.sound import Audio

Recording = Annotated[str, Argument(help="An audio file, or - for standard input.")]


def compare(
    a: Recording,
    b: Recording,
    as_json: Annotated[bool, Option("--json", help="Print a JSON object.")] = False,
    channel: Channel = None,
    false_accept: Annotated[
        float,
        Option(
            metavar="SHARE",
            help="The share of pairs of different people that may wrongly be called the same.",
        ),
    ] = 0.01,
) -> None:
    """Say whether two recordings have the same voice. Exits with 0 either way."""
    from voxflow.recognizer import comparing

    found = comparing.compare(audio_of(a), audio_of(b), channel=channel, false_accept=false_accept)
    verdict = "The same voice" if found.same else "Different voices"
    text = f"{verdict}  [score {found.score:.2f}, threshold {found.threshold:.2f}]"
    print(json.dumps({"a": a, "b": b, "score": found.score, "same": found.same}) if as_json else text)


def _write_manifest(path: Path, lines: list[dict[str, Any]]) -> None:
    """Paths start with a dot, so that no spreadsheet takes one for a formula."""
    from voxflow.base.atomic import write_atomically

    columns = ["path", "speaker", *(["channel"] if any("channel" in own for own in lines) else [])]
    writer = csv.DictWriter(text := io.StringIO(), columns, extrasaction="ignore")
    writer.writeheader()
    for own in (own for own in lines if own["cluster"]):
        relative = os.path.relpath(os.path.realpath(own["file"]), path.parent.resolve())
        writer.writerow(
            own | {"path": os.path.join(os.curdir, relative), "speaker": f"voice {own['cluster']}"}
        )
    write_atomically(path, text.getvalue().encode(errors="surrogateescape"))


def cluster(
    paths: Paths,
    as_json: Json = False,
    manifest: Annotated[
        Path | None, Option(metavar="FILE", help="Also write a CSV file that `run` and `enroll` read.")
    ] = None,
    channel: Channel = None,
) -> None:
    """Sort recordings by voice. It finds the number of voices itself."""
    import numpy as np

    from voxflow.recognizer import comparing

    files = list(dict.fromkeys(files_in(paths)))
    comparing.require_few_enough(len(files))
    if manifest and os.path.lexists(manifest):
        raise VoxflowError(f"{manifest} exists, and is left as it is. Name another file.")
    if manifest and STANDARD_INPUT in files:
        raise VoxflowError(
            "A manifest can list only files. Save the audio from standard input as a file first."
        )
    encoder = comparing.judging_encoder()

    def hear(audio: Audio, side: int | None) -> comparing.Heard:
        return comparing.hear(audio, encoder, channel=side)

    heard = dict(attempts(files, lambda file: each_channel(file, channel, hear)))
    embeddings = [own.embedding for found in heard.values() if isinstance(found, list) for _, own in found]
    voices = (Line({"cluster": own}, f"voice {own}") for own in comparing.group(np.array(embeddings)))
    answers: dict[str, Lines | VoxflowError] = {
        file: [(side, next(voices)) for side, _ in found] if isinstance(found, list) else found
        for file, found in heard.items()
    }
    lines = list(print_lines(answers.items(), as_json=as_json, failed={"cluster": None}))
    if manifest and embeddings:
        _write_manifest(manifest, lines)
    if any("error" in own for own in lines):
        raise typer.Exit(1)


def embed(paths: Paths, as_json: Json = False, channel: Channel = None) -> None:
    """Print each recording's embedding."""
    from voxflow.recognizer import comparing

    def line(audio: Audio, side: int | None) -> Line:
        values = [round(own, 7) for own in comparing.embed(audio, channel=side).tolist()]
        return Line({"embedding": values}, " ".join(map(str, values)))

    comparing.plain_encoder()
    answers = attempts(files_in(paths), lambda file: each_channel(file, channel, line))
    if sum("error" in own for own in print_lines(answers, as_json=as_json, failed={"embedding": None})):
        raise typer.Exit(1)
