"""Users' text files, whichever editor or spreadsheet saved them."""

import math
import os

from voxflow.base.errors import VoxflowError

MAX_TEXT_BYTES = 512 * 2**20
DEFAULT_ENCODING = "cp1252"
_UNICODE = ("utf_8", "utf_16", "utf_32")


def read_text(path: str | os.PathLike[str], *, encoding: str = DEFAULT_ENCODING) -> str:
    """The text without a BOM and with `\\n` line ends. `encoding` is for a file that is not Unicode."""
    return decode_file(path, encoding=encoding)[0]


def decode_file(path: str | os.PathLike[str], *, encoding: str) -> tuple[str, bool]:
    """The text as `read_text` gives it, and whether the file is Unicode."""
    from charset_normalizer import from_bytes

    try:
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size > MAX_TEXT_BYTES:
                raise VoxflowError(
                    f"{path}: is over the limit of {MAX_TEXT_BYTES >> 20} MiB for a text file. Split it."
                )
            data = file.read()
    except OSError as error:
        raise VoxflowError(
            f"{path}: cannot be read ({error.strerror}). Check the path and its permissions."
        ) from None
    # Tables of names and phone symbols are not prose, so letter statistics mislead. Among these
    # encodings a BOM or valid UTF-8 decides, and the statistics are cut to a single character.
    match = from_bytes(
        data,
        cp_isolation=[*_UNICODE, encoding],
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in (text := str(match)):
        raise VoxflowError(
            f"{path}: is not plain text in Unicode or {encoding}. Save it as UTF-8 text. "
            "For the files of a corpus, corpus.encoding can name another code page."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n"), match.encoding in _UNICODE
