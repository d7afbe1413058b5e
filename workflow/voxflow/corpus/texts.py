"""The text files of a corpus, and a note on those whose letters depend on a code page."""

import os

from voxflow.base.text import DEFAULT_ENCODING, decode_file


class Texts:
    """Reads files that are not Unicode in one code page, and remembers a word of each as it came out."""

    def __init__(self, encoding: str = DEFAULT_ENCODING) -> None:
        self.encoding = encoding
        self._words: dict[str, str] = {}

    def read(self, path: str) -> str:
        text, is_unicode = decode_file(path, encoding=self.encoding)
        if not is_unicode:
            words = text.translate(str.maketrans(',;|/\\"', "      ")).split()
            self._words[path] = next((word for word in words if not word.isascii()), "")[:40]
        return text

    def notes(self, root: str) -> list[str]:
        if not self._words:
            return []
        path, word = next(iter(self._words.items()))
        return [
            f"Read files that are not Unicode as {self.encoding} ({len(self._words):,}). "
            f"In {os.path.relpath(path, root)} that gives {word!r}. If those letters are wrong, "
            "set corpus.encoding to the files' code page, such as cp1251, or save them as UTF-8."
        ]
