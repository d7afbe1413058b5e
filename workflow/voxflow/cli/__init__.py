"""The `voxflow` command. Commands import what they need when they run, so that `--help` is instant."""

import gc
import os
import sys

import typer

from voxflow.base.errors import VoxflowError
from voxflow.base.machine import favour_speed
from voxflow.cli import banks, corpora, recognition, studies, terminal, voices

app = typer.Typer(
    help="Tell speakers apart by voice.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    *(studies.run, corpora.check, corpora.fetch, studies.init, studies.status, studies.clean),
    *(banks.enroll, recognition.identify, recognition.verify, voices.compare, voices.cluster, voices.embed),
    *(banks.speakers, banks.remove, banks.rename, banks.merge, banks.seal, banks.export),
):
    app.command()(command)


def main() -> None:
    terminal.leave_ascii_locale()
    terminal.keep_output_plain()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its threads only slow products of this size.
    favour_speed()
    try:
        app()
    except VoxflowError as error:
        sys.exit(f"Error: {error}")
    finally:
        gc.freeze()  # Spares the exit a walk through all objects.
