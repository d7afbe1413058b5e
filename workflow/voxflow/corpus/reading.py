"""Choose the layout, then do what all layouts share: sidecars, order and the checks on names."""

import os
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Protocol

from voxflow.base.errors import VoxflowError
from voxflow.base.naming import natural_key
from voxflow.corpus import common_voice, folders, isi, kaldi, timit
from voxflow.corpus.label_root import archive_entries, attach, attach_label_root
from voxflow.corpus.manifest import read_manifest
from voxflow.corpus.notes import listed
from voxflow.corpus.pattern import advice, read_pattern
from voxflow.corpus.sidecars import Sidecars
from voxflow.corpus.speakers import check_spellings, speakers_note
from voxflow.corpus.texts import Texts
from voxflow.corpus.tree import Listings, Tree, audio_stem, scan
from voxflow.corpus.utterance import Corpus, Utterance, files_of_several_channels
from voxflow.labels.archives import has_archive_suffix

if TYPE_CHECKING:
    from voxflow.config.corpus import CorpusSettings


class Layout(Protocol):
    def __call__(self, tree: Tree, *, forced: bool) -> Corpus | None:
        """None if the tree is not in this layout. `forced` means that the user says it is."""


LAYOUTS: dict[str, Layout] = {
    "kaldi": kaldi.read,
    "common-voice": common_voice.read,
    "timit": timit.read,
    "isi": isi.read,
    "folders": folders.read,
}
"""Tried in this order."""

MAX_NAME_LENGTH = 1000


def read_corpus(settings: CorpusSettings) -> Corpus:
    """The utterances of a folder or a manifest."""
    listings, texts = Listings(), Texts(settings.encoding)
    corpus = _read_layout(settings, listings, texts)
    _check_names(corpus)
    name_notes = check_spellings(corpus.utterances, root=corpus.root)
    own_labels = settings.labels == "files"
    sidecars = Sidecars(listings, texts, label_tier=settings.label_tier)
    beside = own_labels and not settings.label_root
    key = cache(natural_key)
    utterances = sorted(corpus.utterances, key=lambda u: (key(u.speaker), key(u.name)))
    if settings.channel:
        utterances = [replace(u, channel=u.channel or settings.channel) for u in utterances]
    divided = files_of_several_channels(utterances)
    utterances = [
        sidecars.complete(u, with_labels=beside, one_of_channels=u.path in divided) for u in utterances
    ]
    inside = corpus.root + "/"
    passed_over = [path.removeprefix(inside) for path in sidecars.passed_over]
    timed = [path.removeprefix(inside) for path, words in sidecars.timed_transcripts.items() if words]
    notes = [
        speakers_note(utterances),
        *corpus.notes,
        *listed("Ignored label files whose recordings have another label file", passed_over),
        *listed("Read label files that hold words, not phones, as transcripts", timed),
    ]
    if own_labels and settings.label_root:
        utterances = attach_label_root(utterances, settings.label_root, listings, texts)
    elif own_labels and not any(utterance.label_path for utterance in utterances):
        utterances, archive_notes = _attach_archives(utterances, corpus.root, listings, texts)
        notes += archive_notes
    notes += name_notes + texts.notes(corpus.root)
    synthetic = "SYNTHETIC.txt" in listings.of(corpus.root)[0]
    return replace(corpus, utterances=utterances, notes=notes, synthetic=synthetic)


def _read_layout(settings: CorpusSettings, listings: Listings, texts: Texts) -> Corpus:
    path = os.path.abspath(os.path.expanduser(settings.path))
    if not settings.path.strip() or not os.path.exists(path):
        raise VoxflowError(
            f"The corpus {settings.path!r} does not exist (looked for {path}). "
            "Give a folder of recordings or a manifest."
        )
    if os.path.basename(path) == "wav.scp":
        path = os.path.dirname(path)
    if not os.path.isdir(path):
        if audio_stem(os.path.basename(path)):
            raise VoxflowError(f"{path}: is one recording. Give the folder that holds the speakers' folders.")
        manifest: str | None = path
    else:
        manifest = listings.find(path, "manifest.csv")
    if manifest:
        corpus = read_manifest(manifest, listings, texts)
        if settings.pattern or settings.layout != "auto":
            corpus.notes.append(
                f"Ignored corpus.pattern and corpus.layout, because {manifest} lists the files."
            )
        return corpus
    tree = replace(scan(path, listings), texts=texts)
    corpus = _read_tree(tree, settings)
    unread = listed(
        "Did not use manifests in subfolders", [tree.relative(p) for p in tree.named("manifest.csv")]
    )
    raw = listed("Skipped headerless audio", [tree.relative(p) for p in tree.ending(".raw", ".pcm")])
    return replace(corpus, notes=tree.notes + corpus.notes + unread + raw)


def _read_tree(tree: Tree, settings: CorpusSettings) -> Corpus:
    if settings.pattern and tree.recordings:
        return read_pattern(tree, settings.pattern)
    forced = settings.layout != "auto"
    for name in [settings.layout] if forced else LAYOUTS:
        if corpus := LAYOUTS[name](tree, forced=forced):
            return corpus
    if raw := next(tree.ending(".raw", ".pcm"), None) if not tree.recordings else None:
        raise VoxflowError(
            f"{raw}: has no header, so its sample rate and coding are unknown. Convert such files to WAV: "
            "`sox -t raw -r 16000 -e signed -b 16 -c 1 -L in.raw out.wav` (-B for big-endian)."
        )
    if not tree.recordings:
        raise VoxflowError(
            f"{tree.root}: holds no audio (WAV, SPHERE, FLAC, Ogg, MP3, M4A or WebM). "
            "Check the path, and unpack any archive."
        )
    if forced:
        raise VoxflowError(f"{tree.root}: is not in the {settings.layout} layout. Set corpus.layout: auto.")
    raise VoxflowError(
        f"{tree.root}: its recordings, such as {tree.relative(tree.recordings[0].path)}, are not in a folder "
        f"per speaker. {advice(tree.recordings)}"
    )


def _attach_archives(
    utterances: list[Utterance], root: str, listings: Listings, texts: Texts
) -> tuple[list[Utterance], list[str]]:
    """A lone CTM or MLF file at the top of the corpus labels it. Of several, some may hold words."""
    names = [name for name in listings.of(root)[0] if has_archive_suffix(name) and name[0] != "."]
    if len(names) != 1:
        return utterances, listed("Set corpus.label_root to use one of these label files", names)
    attached = attach(utterances, archive_entries([f"{root}/{names[0]}"], texts))
    count = sum(utterance.label_path is not None for utterance in attached)
    return attached, [f"Found labels for {count:,} of {len(attached):,} utterances in {names[0]}."]


def _check_names(corpus: Corpus) -> None:
    """Refuse two utterances of one name."""
    paths: dict[tuple[str, str], Utterance] = {}
    for utterance in corpus.utterances:
        if len(utterance.speaker) + len(utterance.name) > MAX_NAME_LENGTH:
            raise VoxflowError(
                f"{corpus.root}: the name {'/'.join(utterance.id)[:60]}... is over "
                f"{MAX_NAME_LENGTH:,} characters long. Shorten it."
            )
        if (first := paths.setdefault((utterance.speaker, utterance.name), utterance)) is not utterance:
            raise VoxflowError(
                f"{first.path} and {utterance.path} are both named {'/'.join(utterance.id)}. Rename one."
            )
