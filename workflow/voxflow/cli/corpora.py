"""Commands about corpora."""

import os
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from voxflow.base.errors import VoxflowError
from voxflow.cli.options import Channel, ConfigFile, Corpus, Pattern, SkipBad, Studies, request_for


def check(
    corpus: Corpus = None,
    studies: Studies = None,
    config: ConfigFile = None,
    pattern: Pattern = None,
    skip_bad: SkipBad = False,
    channel: Channel = None,
) -> None:
    """List every problem in a corpus. Exits with 1 if something would stop a run."""
    from voxflow.corpus.audit import summarize
    from voxflow.pipeline.plan.inputs import gather_inputs
    from voxflow.pipeline.plan.keys import CodeKeys
    from voxflow.pipeline.plan.run import plan_inputs

    request = request_for(
        config, studies=studies, path=corpus, pattern=pattern, skip_bad=skip_bad, channel=channel
    )
    settings = request.config()
    with request.workspace().looking() as workspace:
        code = CodeKeys(workspace.caches)
        inputs = gather_inputs(settings, workspace, code, all_labels=True)
        print(inputs.describe(shown=None))
        errors = summarize(inputs.audit.errors, shown=None)
        try:
            if inputs.clips:
                print(*plan_inputs(settings, inputs, code, workspace).notes(), sep="\n")
        except VoxflowError as error:
            errors.append(str(error))
    if errors:
        print("These would stop a run:", *errors, sep="\n\n")
        raise typer.Exit(1)
    print("Nothing would stop a run.")


def fetch(
    name: Annotated[
        str,
        Argument(
            help="What to download: encoder, timit-sample, librispeech-test-clean or librispeech-dev-clean."
        ),
    ],
    folder: Annotated[Path | None, Argument(metavar="[DIR]", help="Where to unpack a corpus.")] = None,
) -> None:
    """Download an open corpus or the speaker encoder. Prints where it is."""
    from voxflow.corpus import fetch as open_corpora
    from voxflow.features.weights import published_file

    if name == "encoder" and folder:
        raise VoxflowError("The encoder goes into the Hugging Face cache. Leave DIR out, or set HF_HOME.")
    if name in open_corpora.CORPORA and not folder:
        raise VoxflowError(f"Say where to unpack it: voxflow fetch {name} DIR")
    print(published_file() if name == "encoder" else open_corpora.fetch(name, folder or os.curdir))
