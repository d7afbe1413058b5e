"""The demo corpora in a results folder, with a record of the files that were synthesised."""

import tempfile
from pathlib import Path

from voxflow.base.atomic import PARTIAL_SUFFIX, write_atomically
from voxflow.base.errors import VoxflowError
from voxflow.base.records import read_json, write_json
from voxflow.pipeline.plan.keys import CodeKeys
from voxflow.pipeline.results.checksums import ContentCache, checksum, file_checksum
from voxflow.pipeline.results.workspace import Workspace, remove_file
from voxflow.report.wording import named


def _files(folder: Path) -> dict[str, Path]:
    return {str(path.relative_to(folder)): path for path in sorted(folder.rglob("[!.]*")) if path.is_file()}


def _synthesise(name: str) -> dict[str, bytes]:
    from voxflow.demo import DEMOS

    with tempfile.TemporaryDirectory() as scratch:
        DEMOS[name](Path(scratch))
        return {own: path.read_bytes() for own, path in _files(Path(scratch)).items()}


def demo_files(name: str, workspace: Workspace) -> list[Path]:
    """Those that are as they were synthesised."""
    known, folder = read_json(workspace.work / f"{name}.json"), workspace.results / "corpora" / name
    checksums = known.get("checksums", {})
    if known and not checksums and folder.is_dir():  # The first release recorded only sizes.
        checksums = {own: checksum(data) for own, data in _synthesise(name).items()}
    return [folder / own for own in checksums if file_checksum(folder / own) == checksums[own]]


def demo_folder(name: str, workspace: Workspace, code: CodeKeys) -> Path:
    """Synthesise a demo, unless all of it is there already."""
    folder, record = workspace.results / "corpora" / name, workspace.work / f"{name}.json"
    known, key = read_json(record), code.of("voxflow.demo")
    checksums, cache = known.get("checksums", {}), ContentCache(workspace.caches / "checksums.json")
    if known.get("code") == key and all(cache.of(f"{folder}/{own}") == checksums[own] for own in checksums):
        cache.save()
        return folder
    made, present = _synthesise(name), _files(folder)
    foreign = [
        own
        for own, path in present.items()
        if not own.endswith(PARTIAL_SUFFIX)
        and checksum(data := path.read_bytes()) != checksums.get(own)
        and not (own in made and made[own].startswith(data))  # Whole, or cut short.
    ]
    if foreign:
        raise VoxflowError(
            f"{folder} is where the demo is synthesised, and holds files that were edited or added: "
            f"{named(foreign, most=5)}. Move the folder away. "
            "To run on it as it is, give its path as the corpus."
        )
    if workspace.only_looks:
        if present.keys() == made.keys() and all(present[own].read_bytes() == made[own] for own in made):
            return folder
        folder, present, record = workspace.caches / name, {}, workspace.caches / record.name
    for path in present.values():
        remove_file(path, under=workspace.results)
    for own, data in made.items():
        write_atomically(folder / own, data)
    write_json(record, {"code": key, "checksums": {own: checksum(data) for own, data in made.items()}})
    return folder
