"""The `voxflow` command. Commands import what they need when they run, so that `--help` is instant."""

import sys

import typer

from voxflow.cli import corpora, studies
from voxflow.errors import VoxflowError

app = typer.Typer(
    help="Tell speakers apart by voice.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (studies.run, corpora.check, studies.init, studies.status, studies.clean, corpora.fetch):
    app.command()(command)


def main() -> None:
    try:
        app()
    except VoxflowError as error:
        sys.exit(f"Error: {error}")
