"""How often automatic labels agree with a corpus's own, by broad phonetic class.

    python benchmarks/label_agreement.py CORPUS

Every 10 ms frame whose centre has a reference label counts, except those in a closure. A file whose
transcript cannot be aligned stays in the alignment figure, with the recognized labels that a user would get.
"""

import argparse
import sys
from collections import Counter

import numpy as np

from voxflow.align import RATE, Aligner
from voxflow.audio import read_audio, survey
from voxflow.base.arrays import Float64, Ints
from voxflow.base.errors import VoxflowError
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus import read_corpus, read_transcript
from voxflow.corpus.phone_labels import read_labels
from voxflow.labels import Labels
from voxflow.labels.phones import CLASSES, default_classes

FRAME_S = 0.01
CLOSURES = ("bcl", "dcl", "gcl", "pcl", "tcl", "kcl")
CLASS_INDEX = {phone: i for i, name in enumerate(CLASSES) for phone in default_classes("arpabet")[name]}
NO_CLASS = len(CLASSES)


def phones_at(labels: Labels, times_s: Float64) -> list[str | None]:
    rows = np.searchsorted(labels.starts_s, times_s, side="right") - 1
    inside = (rows >= 0) & (times_s < labels.ends_s[rows])
    return [labels.phones[row] if found else None for row, found in zip(rows, inside, strict=True)]


def confusion(reference: Labels, automatic: Labels) -> Ints:
    """Frame counts, (reference class, automatic class). The last row and column are for no class."""
    centres_s = np.arange(FRAME_S / 2, reference.ends_s[-1], FRAME_S)
    counts = np.zeros((NO_CLASS + 1, NO_CLASS + 1), np.int64)
    for truth, guess in zip(phones_at(reference, centres_s), phones_at(automatic, centres_s), strict=True):
        if truth is not None and truth not in CLOSURES:
            counts[CLASS_INDEX.get(truth, NO_CLASS), CLASS_INDEX.get(guess or "", NO_CLASS)] += 1
    return counts


def agreement(counts: Ints) -> float:
    """The share of frames in the right class. Having no class is never right."""
    return float(counts.diagonal()[:NO_CLASS].sum() / counts.sum())


def print_table(title: str, counts: Ints) -> None:
    print(f"\n{title}: {agreement(counts):.1%} of {counts.sum():,} frames")
    print(f"{'class':<12}{'frames':>8}{'precision':>11}{'recall':>8}")
    for i, name in enumerate(CLASSES):
        precision, recall = (
            f"{counts[i, i] / n:.1%}" if n else "-" for n in (counts[:, i].sum(), counts[i].sum())
        )
        print(f"{name:<12}{counts[i].sum():>8}{precision:>11}{recall:>8}")


def measure(settings: CorpusSettings) -> None:
    aligner = Aligner()
    by_alignment, by_recognition = [], []
    methods: Counter[str] = Counter()
    for utterance in read_corpus(settings).utterances:
        reference = read_labels(utterance, settings, rate=survey(utterance.path).rate)
        samples = read_audio(utterance.path, rate=RATE, span_s=utterance.span_s)
        labels, method = aligner.label(samples, read_transcript(utterance))
        methods[method] += 1
        by_alignment.append(confusion(reference, labels))
        if method == "aligned":
            labels, _ = aligner.label(samples, None)
        by_recognition.append(confusion(reference, labels))
    print(f"{methods.total()} files, of which {methods['aligned']} could be aligned")
    print_table("Alignment", np.sum(by_alignment, axis=0))
    print_table("Recognition", np.sum(by_recognition, axis=0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", help="a corpus with ARPAbet phone labels and transcripts, such as TIMIT")
    try:
        measure(CorpusSettings(path=parser.parse_args().corpus))
    except VoxflowError as error:
        sys.exit(str(error))
