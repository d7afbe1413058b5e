"""Downloading open corpora: the licence first, then a checked download, unpacked into a new folder."""

import logging
import os
import shutil
import stat
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path, PurePosixPath
from typing import IO, TYPE_CHECKING

from voxflow.base.errors import VoxflowError

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

RECEIPT = "SOURCE.md"
CHUNK_BYTES = 1 << 16
TIMEOUT_S = 30


@dataclass(frozen=True, slots=True)
class OpenCorpus:
    """An archive that anyone may download."""

    description: str
    credit: str
    licence: str
    url: str
    sha256: str
    size_bytes: int
    root: str
    """The folder inside the archive that holds the speakers."""


_LIBRISPEECH_CREDIT = "Panayotov, Chen, Povey and Khudanpur, LibriSpeech (ICASSP 2015)"

CORPORA = {
    "timit-sample": OpenCorpus(
        description="The TIMIT sample distributed with NLTK: 16 speakers, 160 sentences, with phone labels",
        credit="(c) 1993 Linguistic Data Consortium; "
        "Garofolo, Lamel, Fisher, Fiscus, Pallett, Dahlgren and Zue",
        licence="CC BY-NC-SA (no commercial use)",
        url="https://raw.githubusercontent.com/nltk/nltk_data/"
        "5f09e470fe339e1a119dd174ca284129a3c7a5bb/packages/corpora/timit.zip",
        sha256="666c6650fb054001e2e1d9aa9b1889fc46629a0081ced7049686c2a598326668",
        size_bytes=22_251_869,
        root="timit",
    ),
    "librispeech-test-clean": OpenCorpus(
        description="LibriSpeech test-clean: 40 readers of English audiobooks, with transcripts",
        credit=_LIBRISPEECH_CREDIT,
        licence="CC BY 4.0",
        url="https://www.openslr.org/resources/12/test-clean.tar.gz",
        sha256="39fde525e59672dc6d1551919b1478f724438a95aa55f874b576be21967e6c23",
        size_bytes=346_663_984,
        root="LibriSpeech/test-clean",
    ),
    "librispeech-dev-clean": OpenCorpus(
        description="LibriSpeech dev-clean: 40 other readers of English audiobooks, with transcripts",
        credit=_LIBRISPEECH_CREDIT,
        licence="CC BY 4.0",
        url="https://www.openslr.org/resources/12/dev-clean.tar.gz",
        sha256="76f87d090650617fca0cac8f88b9416e0ebf80350acb97b343a85fa903728ab3",
        size_bytes=337_926_286,
        root="LibriSpeech/dev-clean",
    ),
}


def fetch(name: str, folder: str | os.PathLike[str]) -> Path:
    """Put a corpus into `folder`/`name`, whole or not at all, and return the folder to run on.

    The licence and the progress go to standard error. A corpus that is already there is left as it is.
    """
    from rich.console import Console

    if name not in CORPORA:
        nearest = "".join(
            f" Did you mean {match}?" for match in get_close_matches(name.lower(), CORPORA, n=1)
        )
        raise VoxflowError(f"There is no corpus named {name!r}.{nearest} Choose from {', '.join(CORPORA)}.")
    corpus = CORPORA[name]
    target = Path(folder).expanduser() / name
    notice = (
        f"{corpus.description}.\nCredit: {corpus.credit}.\nLicence: {corpus.licence}.\nFrom: {corpus.url}\n"
    )
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    console.print(notice, end="")
    try:
        if _is_fetched(corpus, target):
            console.print(f"Already in {target}.")
            return _run_folder(corpus, target)
        if os.path.lexists(target) and (target.is_symlink() or not target.is_dir() or any(target.iterdir())):
            raise VoxflowError(
                f"{target} already exists, and nothing in it was changed. Choose another folder."
            )
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{name}-", dir=target.parent) as scratch:
            unpacked = Path(scratch, "unpacked")
            _unpack(_download(corpus, Path(scratch), console=console), unpacked, url=corpus.url)
            (unpacked / RECEIPT).write_text(f"{notice}SHA-256: {corpus.sha256}\n", encoding="utf-8")
            unpacked.rename(target)  # fails, rather than replaces, if files have appeared there meanwhile
    except OSError as error:
        raise VoxflowError(
            f"Cannot write {target}: {error.strerror}. Check the folder's free space and permissions."
        ) from None
    return _run_folder(corpus, target)


def _is_fetched(corpus: OpenCorpus, target: Path) -> bool:
    receipt = target / RECEIPT
    return receipt.is_file() and corpus.sha256.encode() in receipt.read_bytes()


def _run_folder(corpus: OpenCorpus, target: Path) -> Path:
    if not (target / corpus.root).is_dir():
        raise VoxflowError(
            f"{target} has no folder {corpus.root}. Move it away, then fetch the corpus again."
        )
    return target / corpus.root


class _Bar:
    """A rich progress bar with the methods that pooch calls."""

    def __init__(self, progress: Progress, *, total: int) -> None:
        self._progress = progress
        self._task = progress.add_task("", total=total)
        self._size_bytes = self.total = total
        self._done_bytes = 0

    def update(self, count: int) -> None:
        self._done_bytes = min(self._done_bytes + count, self._size_bytes)
        self._progress.update(self._task, completed=self._done_bytes)

    def reset(self) -> None:
        """Pooch refills the bar from the server's Content-Length, which may be absent; the count stands."""

    def close(self) -> None:
        self._progress.refresh()


def _download(corpus: OpenCorpus, scratch: Path, *, console: Console) -> Path:
    import pooch
    import requests
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn, TransferSpeedColumn

    pooch.get_logger().setLevel(logging.WARNING)
    columns = BarColumn(), DownloadColumn(), TransferSpeedColumn(), TimeRemainingColumn()
    try:
        with Progress(*columns, console=console) as progress:
            bar = _Bar(progress, total=corpus.size_bytes)
            downloader = pooch.HTTPDownloader(progressbar=bar, chunk_size=CHUNK_BYTES, timeout=TIMEOUT_S)
            return Path(
                pooch.retrieve(corpus.url, f"sha256:{corpus.sha256}", "archive", scratch, None, downloader)
            )
    except requests.RequestException as error:
        answer = error.response
        cause = "the connection failed" if answer is None else f"the server answered {answer.status_code}"
        raise VoxflowError(
            f"Cannot download {corpus.url}: {cause}. Check the network and any proxy, then try again."
        ) from None
    except ValueError:
        raise VoxflowError(
            f"The download from {corpus.url} has the wrong checksum and was deleted. "
            "Try again; if it stays wrong, the file on the server has changed or a proxy replaces it."
        ) from None


def _unpack(archive: Path, folder: Path, *, url: str) -> None:
    """Only plain files, only below `folder`, and with the user's own permissions."""
    folder.mkdir()
    try:
        for name, content in _members(archive):
            path = PurePosixPath(name)
            if content is None or path.is_absolute() or ".." in path.parts:
                raise VoxflowError(
                    f"The archive from {url} holds {name!r}, which is a link or leads outside its folder. "
                    "Nothing was unpacked; please report this."
                )
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            with content, open(folder / path, "wb") as file:
                shutil.copyfileobj(content, file)
    except tarfile.TarError, zipfile.BadZipFile, EOFError:
        raise VoxflowError(f"The file from {url} cannot be unpacked. Please report this.") from None


def _members(archive: Path) -> Iterator[tuple[str, IO[bytes] | None]]:
    """The name and content of all but the folders. Links and devices have no content."""
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            for info in zipped.infolist():
                if not info.is_dir():
                    yield info.filename, None if stat.S_ISLNK(info.external_attr >> 16) else zipped.open(info)
    else:
        with tarfile.open(archive) as tar:
            for member in tar:
                if not member.isdir():
                    yield member.name, tar.extractfile(member) if member.isfile() else None
