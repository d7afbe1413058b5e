"""Options that several commands share."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from voxflow.pipeline.request import Request

Corpus = Annotated[
    str | None,
    Argument(
        metavar="[CORPUS]",
        help="A folder of recordings, a manifest, or one of the synthetic corpora demo and demo-isi.",
        show_default=False,
    ),
]
Studies = Annotated[
    list[str] | None,
    Option(
        "--study", metavar="NAME", help="A preset, or a study in the config. Repeat the option for several."
    ),
]
ConfigFile = Annotated[
    str | None,
    Option("--config", metavar="FILE", help="The config file. [default: ./config.yaml if there is one]"),
]
Out = Annotated[str | None, Option("--out", metavar="DIR", help="The results folder. [default: results]")]
Pattern = Annotated[
    str | None,
    Option(
        "--pattern",
        help="Read the speaker and other fields from file names, as in '{text}_{speaker}_{take}'.",
    ),
]
Channel = Annotated[
    int | None, Option("--channel", min=1, metavar="N", help="Use only this channel, counted from 1.")
]
SkipBad = Annotated[bool, Option("--skip-bad", help="Leave out unreadable, truncated and silent files.")]
BankFile = Annotated[str, Argument(metavar="BANK", help="The bank's file.")]
Paths = Annotated[
    list[str], Argument(metavar="PATH...", help="Audio files, folders of them, or - for standard input.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object for each file.")]
FalseAccept = Annotated[
    float | None,
    Option(
        metavar="SHARE",
        help="The share of strangers' recordings that may wrongly get a name. With 1, the best candidate "
        "is always named. [default: the bank's own, which starts as 0.05]",
    ),
]


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}


def request_for(
    file: str | None, *, studies: list[str] | None, out: str | None = None, **corpus: Any
) -> Request:
    from voxflow.pipeline.request import Request

    return Request(file=file, overrides=given(corpus=given(**corpus), run=studies, results=out))


def current_request(
    corpus: str | None, studies: list[str] | None, file: str | None, out: str | None
) -> Request:
    """The request of the folder's last run, with its config as it is now, unless the options name another."""
    from voxflow.pipeline.request import Request

    request = request_for(file, studies=studies, out=out, path=corpus)
    last = Request.last(request.workspace())
    if last is None or corpus:
        return request
    request.use_modules()
    # Paths in the last request start in its own folder, which need not be this one.
    return replace(last, file=os.path.abspath(file) if file else last.file).over(given(run=studies))
