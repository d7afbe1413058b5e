"""Finding an encoder's file: the one that is named, or else the published one on the Hugging Face hub."""

import functools
import hashlib
import os
import sys
from pathlib import Path
from typing import NamedTuple

from voxflow.base.errors import UnavailableError, VoxflowError
from voxflow.base.stamps import Stamp, stamp

VARIABLE = "VOXFLOW_ENCODER"
_ANSWER_S = 4


class Published(NamedTuple):
    repository: str
    revision: str
    file: str
    sha256: str
    credit: str


CAM_PLUS_PLUS = Published(
    "csukuangfj/speaker-embedding-models",
    "0743f301363dec56491a490f6d6cbc9d67f9a3bf",
    "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
    "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2",
    "CAM++ by the 3D-Speaker project (Wang, Zheng, Chen, Cheng and Chen 2023), under the Apache-2.0 licence",
)


@functools.cache
def _sha256(path: Path, _: Stamp) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sha256(path: Path) -> str:
    try:
        return _sha256(path, stamp(path))
    except OSError as error:
        raise VoxflowError(f"The encoder {path} cannot be read ({error.strerror}). Check the file.") from None


def _unavailable(cause: str) -> UnavailableError:
    return UnavailableError(
        f"The encoder is not on this machine, and {cause}. To get it, run `voxflow fetch encoder` with a "
        f"connection, or name an ONNX file in {VARIABLE}."
    )


@functools.cache
def _download(wanted: Published) -> Path | UnavailableError:
    """A failure is remembered too, so that a process waits for the hub only once."""
    import huggingface_hub as hub

    if hub.constants.HF_HUB_OFFLINE:
        return _unavailable("HF_HUB_OFFLINE forbids its download")
    place = wanted.repository, wanted.file
    try:
        # The download itself would try a hub that does not answer again and again.
        hub.get_hf_file_metadata(hub.hf_hub_url(*place, revision=wanted.revision), timeout=_ANSWER_S)
        print(f"Downloading the encoder, {wanted.credit}.", file=sys.stderr)
        path = Path(hub.hf_hub_download(*place, revision=wanted.revision, force_download=True))
    except Exception as error:  # The hub's client passes on those of whichever HTTP library it uses.
        reason = (str(error).strip() or type(error).__name__).splitlines()[0].partition(" (Request ID")[0]
        return _unavailable(f"its download failed ({reason.rstrip('.')})")
    return path if sha256(path) == wanted.sha256 else _unavailable("its download has the wrong checksum")


def published_file() -> Path:
    """From the hub's cache on this machine, without a request, if it is there and whole."""
    from huggingface_hub import try_to_load_from_cache

    wanted = CAM_PLUS_PLUS
    cached = try_to_load_from_cache(wanted.repository, wanted.file, revision=wanted.revision)
    if isinstance(cached, str) and sha256(Path(cached)) == wanted.sha256:
        return Path(cached)
    if isinstance(found := _download(wanted), UnavailableError):
        raise found
    return found


def encoder_file(path: str) -> Path:
    """The file at `path`, or else the one that the environment names, or else the published one."""
    if not (named := path or os.environ.get(VARIABLE)):
        return published_file()
    if not os.path.isfile(file := os.path.abspath(os.path.expanduser(named))):
        source = "The setting `path`" if path else VARIABLE
        raise VoxflowError(f"{source} names {file}, which is not a file. Name an encoder's ONNX file.")
    return Path(file)


def anchor_variable() -> None:
    """Call this before the process changes its folder."""
    if named := os.environ.get(VARIABLE):
        os.environ[VARIABLE] = os.path.abspath(os.path.expanduser(named))
