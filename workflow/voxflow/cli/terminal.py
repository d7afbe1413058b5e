"""Names reach the terminal as text, whatever they hold and whatever the locale."""

import os
import sys
from typing import Any

from rich.file_proxy import FileProxy

_ESCAPED = {code: f"\\x{code:02x}" for code in (*range(0x20), *range(0x7F, 0xA0)) if chr(code) not in "\t\n"}


class _PlainStream(FileProxy):
    """Spells out control characters. Rich looks through a FileProxy, so its progress bars can still draw."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    @property
    def rich_proxied_file(self) -> Any:
        return self._stream

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return self._stream.encoding

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._stream.write(str.translate(text, _ESCAPED))  # Click expects a TypeError for bytes.
        return len(text)

    def flush(self) -> None:
        self._stream.flush()

    def fileno(self) -> int:
        return self._stream.fileno()

    def isatty(self) -> bool:
        """Keeps Snakemake from writing colour codes, which would be spelled out too."""
        return False


def _plain(stream: Any) -> Any:
    if stream is None:  # The caller closed it.
        return None
    stream.reconfigure(errors="backslashreplace")
    return _PlainStream(stream)


def keep_output_plain() -> None:
    sys.stdout, sys.stderr = _plain(sys.stdout), _plain(sys.stderr)


def leave_ascii_locale() -> None:
    """Start again in Python's UTF-8 mode: in ASCII, `Zoë` is garbled as an argument and fails as a path."""
    if sys.getfilesystemencoding() == "ascii" and os.environ.get("PYTHONUTF8") != "1":
        os.environ["PYTHONUTF8"] = "1"  # Jobs inherit it.
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
