"""Commands that run studies and look after their results."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from voxflow.base.errors import VoxflowError
from voxflow.cli.options import (
    Channel,
    ConfigFile,
    Corpus,
    Out,
    Pattern,
    SkipBad,
    Studies,
    current_request,
    request_for,
)


def run(
    arguments: Annotated[
        list[str] | None,
        Argument(
            metavar="[CORPUS] [-- SNAKEMAKE_ARGS]",
            help="A folder of recordings, a manifest, or one of the synthetic corpora demo and demo-isi.",
        ),
    ] = None,
    studies: Studies = None,
    config: ConfigFile = None,
    out: Out = None,
    cores: Annotated[
        int | None, Option(min=1, metavar="N", help="The number of processor cores to use. [default: all]")
    ] = None,
    profile: Annotated[
        str | None,
        Option(help="Run on a cluster: slurm, cluster-generic, or the path of your own Snakemake profile."),
    ] = None,
    pattern: Pattern = None,
    labels: Annotated[
        str | None,
        Option(
            help="Where phone labels come from: files reads the corpus's own, auto makes them, and none uses "
            "no labels."
        ),
    ] = None,
    assume_english: Annotated[
        bool, Option("--assume-english", help="Make automatic labels without checking the language.")
    ] = False,
    skip_bad: SkipBad = False,
    channel: Channel = None,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Show Snakemake's job log.")] = False,
    exchange: Annotated[
        Path | None, Option(hidden=True, help="Holds voxflow.run's request, and gets the results folder.")
    ] = None,
) -> None:
    """Run studies on a corpus and write their report."""
    from voxflow.base.records import read_json, write_json
    from voxflow.pipeline.launch import run_workflow
    from voxflow.pipeline.request import Request

    # Click drops the `--` that tells a corpus from Snakemake's arguments.
    forwarded = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    corpora = (arguments or [])[: len(arguments or []) - len(forwarded)]
    if len(corpora) > 1:
        raise VoxflowError(f"Give one corpus, not {len(corpora)}. Put quotes round a path with spaces.")
    corpus = corpora[0] if corpora else None
    reading: dict[str, Any] = {"pattern": pattern, "labels": labels, "skip_bad": skip_bad, "channel": channel}
    reading["assume_english"] = assume_english
    request = request_for(config, studies=studies, out=out, path=corpus, **reading)
    if exchange:
        request = Request.from_config(read_json(exchange))
        write_json(exchange, {"results": str(request.workspace().results)})
    if not run_workflow(request, cores=cores, profile=profile, verbose=verbose, forwarded=forwarded):
        raise typer.Exit(1)


def init(
    file: Annotated[Path, Argument(help="Where to write it.")] = Path("config.yaml"),
    study: Annotated[str | None, Option(metavar="PRESET", help="Start from this preset's study.")] = None,
) -> None:
    """Write a commented config to start from."""
    from voxflow.base.atomic import write_atomically
    from voxflow.base.locations import DEFAULT_CONFIG
    from voxflow.config.base import suggestion
    from voxflow.config.document import shipped_names

    sources = {"overview": DEFAULT_CONFIG, **shipped_names("preset")}
    if study and study not in sources:
        raise VoxflowError(f"There is no preset `{study}`. {suggestion(study, sources)}")
    file = file / "config.yaml" if file.is_dir() else file
    if file.exists():
        raise VoxflowError(f"{file} exists, and is left as it is. Name another file.")
    write_atomically(file, sources[study or "overview"].read_bytes())
    print(
        f"Wrote {file}. Edit it, then run: voxflow run"
        + ("" if file == Path("config.yaml") else f" --config {file}")
    )


def status(
    corpus: Corpus = None, studies: Studies = None, config: ConfigFile = None, out: Out = None
) -> None:
    """Say what a run would recompute, and why. Without CORPUS, this uses the corpus of the last run."""
    from voxflow.pipeline.status import status

    print(status(current_request(corpus, studies, config, out)))


def clean(
    corpus: Corpus = None,
    studies: Studies = None,
    config: ConfigFile = None,
    out: Out = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Delete without asking.")] = False,
) -> None:
    """Free space in the results folder. Lists the stored files that no current study uses, and offers to
    delete them."""
    from voxflow.pipeline.cleaning import unused_files
    from voxflow.pipeline.results.workspace import remove_file

    request = current_request(corpus, studies, config, out)
    workspace = request.workspace()
    if not workspace.work.is_dir():
        raise VoxflowError(f"{workspace.results} holds no voxflow results. Name the folder with --out.")
    if yes:
        workspace.lock()
    unused = unused_files(request)
    if not unused:
        print("Nothing to clean.")
        return
    counts, sizes = Counter[str](), Counter[str]()
    for path in unused:
        folder = "/".join(path.relative_to(workspace.results).parts[:2])
        counts[folder] += 1
        sizes[folder] += path.stat().st_size
    print(f"No current study uses these in {workspace.results}:")
    for folder, count in counts.items():
        print(f"{sizes[folder] / 1e6:10.1f} MB {count:8,} files  {folder}")
    if not yes and not (sys.stdin.isatty() and typer.confirm("Delete them?")):
        print("Nothing was deleted. Add --yes to delete them.")
        return
    if not yes:  # A run may have come and gone while the question stood.
        workspace.lock()
        unused = [*filter(set(unused).__contains__, unused_files(request))]
    for path in unused:
        remove_file(path, under=workspace.results)
    print(f"Deleted {len(unused):,} files, {sizes.total() / 1e6:.1f} MB.")
