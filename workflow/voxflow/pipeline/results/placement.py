"""Where results may go: not inside a corpus, and not over files of the user's."""

import os
from pathlib import Path

from voxflow.base.errors import VoxflowError
from voxflow.base.records import read_json
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus import read_corpus
from voxflow.corpus.tree import Listings
from voxflow.pipeline.results.workspace import FOLDERS, Workspace, refuse_foreign


def _is_listed(corpus: Path) -> bool:
    """Whether a table names the recordings, so that the folder beside it is not searched."""
    listings = Listings()
    return corpus.is_file() or any(listings.find(str(corpus), name) for name in ("manifest.csv", "wav.scp"))


def _was_always_inside(workspace: Workspace) -> bool:
    """The first release let results go inside the corpus. Such a folder is marked, and readers skip it."""
    last = read_json(workspace.last_settings)
    return (
        workspace.is_marked() and bool(last) and Path(last["results"]).is_relative_to(last["corpus"]["path"])
    )


def _corpus_folder_round(workspace: Workspace, settings: CorpusSettings) -> Path | None:
    """The folder of the corpus that results would be written into, if there is one."""
    results, corpus = workspace.results.resolve(), Path(settings.path).resolve()
    root = corpus.parent if corpus.is_file() else corpus
    if root == results:
        return root
    if not _is_listed(corpus):
        if root in (results / name for name in FOLDERS):
            return root
        if results.is_relative_to(root) and not _was_always_inside(workspace):
            return root
    if workspace.is_marked():
        return None
    # Tables and links may lead anywhere, so a new results folder is held against the recordings themselves.
    folders = {os.path.dirname(utterance.path) for utterance in read_corpus(settings).utterances}
    resolved = (Path(folder).resolve() for folder in sorted(folders))
    return next(
        (own for own in resolved if results.is_relative_to(own) and not root.is_relative_to(own)), None
    )


def require_outside_corpus(workspace: Workspace, settings: CorpusSettings) -> None:
    if folder := _corpus_folder_round(workspace, settings):
        raise VoxflowError(
            f"Results in {workspace.results} would go inside {folder}, which holds the corpus and is never "
            f"written to. Choose a folder outside it, as with --out {folder}-results."
        )


def require_free_folders(workspace: Workspace) -> None:
    """The folders that a run fills must be folders, and its records must not mix with another program's."""
    paths = [workspace.results, *(workspace.results / name for name in FOLDERS)]
    foreign = [path for path in paths if os.path.lexists(path) and not path.is_dir()]
    if not workspace.is_marked() and "corpus" not in read_json(workspace.last_settings):
        foreign += sorted(workspace.work.glob("*"))
    refuse_foreign(foreign)
