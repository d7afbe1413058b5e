"""From an utterance to its labels: tell the format by content, parse, repair and normalise."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from voxflow.base.errors import VoxflowError
from voxflow.base.text import read_text
from voxflow.labels.archives import has_archive_suffix, is_archive, read_archive
from voxflow.labels.intervals import Labels, Row, crop, repair
from voxflow.labels.lines import parse_lines
from voxflow.labels.matching import names_stretch
from voxflow.labels.symbols import normal_symbol
from voxflow.labels.textgrid import is_textgrid, parse_textgrid

if TYPE_CHECKING:
    from voxflow.config.corpus import CorpusSettings
    from voxflow.corpus.utterance import Utterance


def read_labels(utterance: Utterance, settings: CorpusSettings, *, rate: int) -> Labels:
    """The utterance's phones. `rate` is that of its audio file in Hz, before any resampling."""
    import numpy as np

    path = utterance.label_path
    if path is None:
        raise VoxflowError(
            f"{utterance.path}: has no label file. Put one beside it, set corpus.label_root, "
            "or set corpus.labels: auto."
        )
    entry, rows = _parse(path, utterance, settings, label_rate=settings.label_rate or rate)
    if not rows:
        raise VoxflowError(f"{path}: holds no labels for {utterance.name}. Restore or remove the file.")
    rows, notes = repair(rows, path=path)
    if utterance.span_s:
        start_s, end_s = utterance.span_s
        own = names_stretch(entry, name=utterance.name, audio_path=utterance.path)
        rows = crop(rows, 0.0, end_s - start_s) if own else crop(rows, start_s, end_s)
    phones = tuple(normal_symbol(row[2], settings.phone_set) for row in rows)
    if settings.phone_set == "arpabet":
        _refuse_ipa(rows, phones, path)
    return Labels(
        starts_s=np.array([row[0] for row in rows], dtype=np.float64),
        ends_s=np.array([row[1] for row in rows], dtype=np.float64),
        phones=phones,
        notes=notes,
    )


def _parse(
    path: str, utterance: Utterance, settings: CorpusSettings, *, label_rate: int
) -> tuple[str, list[Row]]:
    """The name under which the labels are kept, and their rows in seconds."""
    is_label_root = settings.label_root and path == os.path.abspath(os.path.expanduser(settings.label_root))
    if not has_archive_suffix(path) and not is_label_root:
        text, entry = read_text(path), os.path.splitext(path)[0]
        if is_textgrid(text):
            return entry, parse_textgrid(text, path=path, speaker=utterance.speaker, tier=settings.label_tier)
        if not is_archive(text):
            return entry, parse_lines(text, path=path, label_rate=label_rate)
    archive = read_archive(path)
    entries, _ = archive.index.find(speaker=utterance.speaker, name=utterance.name, audio_path=utterance.path)
    if not entries and len(archive.entries) == 1:
        entries = list(archive.entries)
    if len(entries) != 1:
        raise VoxflowError(
            f"{path}: has {len(entries) or 'no'} entries for {utterance.path}. "
            f"Name exactly one {utterance.speaker}_{utterance.name}."
        )
    return entries[0], archive.rows(entries[0], label_rate=label_rate)


def _refuse_ipa(rows: list[Row], phones: tuple[str, ...], path: str) -> None:
    """Read as ARPAbet, IPA would lose its vowels and put `y`, `q` and `j` in the wrong classes."""
    for row, phone in zip(rows, phones, strict=True):
        if not phone.isascii() and any("\u0250" <= c <= "\u02ff" or c in "æðŋθ" for c in phone):
            raise VoxflowError(
                f"{path}, line {row[3]}: {row[2]!r} is an IPA symbol, but the phone set is ARPAbet. "
                "Set corpus.phone_set: ipa."
            )
