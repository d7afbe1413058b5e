"""Users' text files, whichever editor or spreadsheet saved them."""

import math
import os

from voxflow.base.errors import VoxflowError

MAX_TEXT_BYTES = 512 * 2**20


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a UTF-8, UTF-16, UTF-32 or Windows-1252 file, without a BOM and with `\\n` line ends."""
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
        cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in (text := str(match)):
        raise VoxflowError(f"{path}: is not plain text in a known encoding. Save it as UTF-8 text.")
    return text.replace("\r\n", "\n").replace("\r", "\n")
