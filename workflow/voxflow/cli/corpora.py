"""Commands about corpora."""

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
    """List all that is wrong with a corpus. Exits with 1 if something would stop a run."""
    from voxflow.corpus.audit import summarize
    from voxflow.pipeline.plan.inputs import gather_inputs
    from voxflow.pipeline.plan.keys import CodeKeys
    from voxflow.pipeline.plan.run import plan_inputs

    request = request_for(
        config, studies=studies, path=corpus, pattern=pattern, skip_bad=skip_bad, channel=channel
    )
    settings = request.config()
    with request.workspace().looking() as workspace:
        code = CodeKeys(workspace.caches / "code.json")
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
    name: Annotated[str, Argument(help="timit-sample, librispeech-test-clean or librispeech-dev-clean.")],
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to unpack it.")],
) -> None:
    """Download an open corpus, and print the folder to run on."""
    from voxflow.corpus import fetch as open_corpora

    print(open_corpora.fetch(name, folder))
