"""From an utterance to its labels: tell the format by content, parse, repair and normalise."""

import os
from typing import TYPE_CHECKING

from voxflow.base.errors import VoxflowError
from voxflow.base.naming import file_name
from voxflow.base.text import read_text
from voxflow.labels.archives import has_archive_suffix, is_archive, read_archive
from voxflow.labels.intervals import Labels, Row, crop, repair
from voxflow.labels.lines import parse_lines
from voxflow.labels.matching import names_stretch
from voxflow.labels.symbols import known_symbol
from voxflow.labels.textgrid import AUTOMATIC_TIER, is_textgrid, parse_textgrid

if TYPE_CHECKING:
    from voxflow.config.corpus import CorpusSettings
    from voxflow.corpus.utterance import Utterance


def read_labels(
    utterance: Utterance, settings: CorpusSettings, *, rate: int, known_phones: frozenset[str] = frozenset()
) -> Labels:
    """The utterance's phones. `rate` is that of its audio file in Hz, before any resampling.

    A symbol keeps its marks of length, stress and so on where `known_phones` has it with them.
    """
    import numpy as np

    path = utterance.label_path
    if path is None:
        raise VoxflowError(
            f"{utterance.path}: has no label file. Put one beside it, set corpus.label_root, "
            "or set corpus.labels: auto."
        )
    own, rows = _parse(path, utterance, settings, label_rate=settings.label_rate or rate)
    if not rows:
        raise VoxflowError(f"{path}: holds no labels for {utterance.name}. Restore or remove the file.")
    rows, notes = repair(rows, path=path)
    if utterance.span_s:
        start_s, end_s = utterance.span_s
        rows = crop(rows, 0.0, end_s - start_s) if own else crop(rows, start_s, end_s)
    phone_set = settings.phone_set
    phones = tuple([known_symbol(row[2], phone_set, known_phones) for row in rows])
    if phone_set == "arpabet" and not "".join(phones).isascii():
        _refuse_ipa(rows, phones, path)
    return Labels(
        starts_s=np.array([row[0] for row in rows], dtype=np.float64),
        ends_s=np.array([row[1] for row in rows], dtype=np.float64),
        phones=phones,
        notes=notes,
    )


def _parse(
    path: str, utterance: Utterance, settings: CorpusSettings, *, label_rate: int
) -> tuple[bool, list[Row]]:
    """Whether the labels are timed from the utterance's start and not its file's, and their rows."""

    def is_own(entry: str) -> bool:
        return bool(utterance.span_s) and names_stretch(entry, name=utterance.name, audio_path=utterance.path)

    is_label_root = settings.label_root and path == os.path.abspath(os.path.expanduser(settings.label_root))
    if not has_archive_suffix(path) and not is_label_root:
        text, entry = read_text(path, encoding=settings.encoding), os.path.splitext(path)[0]
        if is_textgrid(text):
            rows = parse_textgrid(text, path=path, speaker=utterance.speaker, tier=settings.label_tier)
            # A Kaldi segment may have its file's name, and its automatic labels still start with it.
            automatic = AUTOMATIC_TIER in text and os.path.basename(entry) == file_name(utterance.name)
            return automatic or is_own(entry), rows
        if not is_archive(text):
            return is_own(entry), parse_lines(text, path=path, label_rate=label_rate)
    archive = read_archive(path, encoding=settings.encoding)
    entries, _ = archive.index.find(speaker=utterance.speaker, name=utterance.name, audio_path=utterance.path)
    if not entries and len(archive.entries) == 1:
        entries = list(archive.entries)
    if len(entries) != 1:
        raise VoxflowError(
            f"{path}: has {len(entries) or 'no'} entries for {utterance.path}. "
            f"Name exactly one {utterance.speaker}_{utterance.name}."
        )
    return is_own(entries[0]), archive.rows(entries[0], label_rate=label_rate, channel=utterance.channel)


def _refuse_ipa(rows: list[Row], phones: tuple[str, ...], path: str) -> None:
    """Read as ARPAbet, IPA would lose its vowels and put `y`, `q` and `j` in the wrong classes."""
    for row, phone in zip(rows, phones, strict=True):
        if any("\u0250" <= c <= "\u02ff" or c in "æðŋθ" for c in phone):
            raise VoxflowError(
                f"{path}, line {row[3]}: {row[2]!r} is an IPA symbol, but the phone set is ARPAbet. "
                "Set corpus.phone_set: ipa."
            )
