"""What the faults that the audit can miss do to a study's figures and to a bank's answers.

    python benchmarks/audit_harm.py study MANIFEST STRANGERS
    python benchmarks/audit_harm.py bank MANIFEST STRANGERS

MANIFEST has roles, and STRANGERS is a corpus of other speakers. The recipe is `classic`. A study is run with
one faulty recording at a time, for every other speaker. A bank hears every test file with the fault.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from audit_listening import RATE, Rng, by_soxr, noisy
from audit_voices import by_session, spliced

from voxflow import Recognizer
from voxflow.audio import read_audio
from voxflow.base.arrays import Float32
from voxflow.base.errors import VoxflowError
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus import read_corpus
from voxflow.corpus.audit.conversations import LEAST_S

CONFIG = """
corpus: {assume_one_speaker: true}
studies: {harm: {segment_s: [1, file], systems: [{recipe: classic}]}}
"""


class Row(NamedTuple):
    path: str
    speaker: str
    role: str


def rows_of(corpus: Path) -> list[Row]:
    utterances = read_corpus(CorpusSettings(path=str(corpus))).utterances
    return [Row(u.path, u.speaker, u.fields.get("role", "test")) for u in utterances]


def narrowed(samples: Float32) -> Float32:
    return by_soxr(by_soxr(samples, RATE, 8000), 8000, RATE)


def faults(own: list[Row], stranger: Float32, rng: Rng) -> Iterator[tuple[str, list[Row], Float32]]:
    """The rows of one speaker that a fault replaces, and the recording that takes their place."""
    for role in ("train", "test"):
        rows = [row for row in own if row.role == role]
        audio = [read_audio(row.path, rate=RATE) for row in rows]
        count = np.cumsum([*map(len, audio)]).searchsorted(LEAST_S * RATE) + 1
        talk = spliced(np.concatenate(audio[:count]), stranger, rng)
        yield f"a conversation in {role}", rows[:count], talk / np.abs(talk).max() / 2
    first = next(row for row in own if row.role == "train")
    samples = read_audio(first.path, rate=RATE)
    yield "a noisy file in train", [first], noisy(samples, rng, snr_db=20)
    yield "  that was upsampled", [first], noisy(narrowed(samples), rng, snr_db=20)


def figures(rows: list[Row], folder: Path) -> list[float] | None:
    """The accuracy on files and on windows of 1 s. None if the study stops."""
    with open(folder / "manifest.csv", "w", newline="") as file:
        csv.writer(file).writerows([Row._fields, *rows])
    (folder / "config.yaml").write_text(CONFIG)
    command = [sys.executable, "-m", "voxflow", "run", "manifest.csv", "--study", "harm"]
    if (done := subprocess.run(command, cwd=folder, capture_output=True, text=True)).returncode:
        print(done.stderr, file=sys.stderr)
        return None
    with open(folder / "results" / "reports" / "harm" / "accuracy.csv") as file:
        accuracies = {row["segment_s"]: float(row["accuracy"]) for row in csv.DictReader(file)}
    return [accuracies["file"], accuracies["1"]]


def measure_study(manifest: Path, strangers: Path, folder: Path) -> None:
    rng, rows, changes = np.random.default_rng(0), rows_of(manifest), defaultdict(list)
    if not (clean := figures(rows, folder)):
        raise VoxflowError(f"The study of {manifest} stops without any fault.")
    print("Accuracy on files and on 1 s, in percent:", *clean, flush=True)
    speakers = [*dict.fromkeys(row.speaker for row in rows)][::2]
    for speaker, (stranger, *_) in zip(speakers, by_session(strangers).values(), strict=False):
        for fault, replaced, samples in faults(
            [own for own in rows if own.speaker == speaker], stranger, rng
        ):
            changed = [row for row in rows if row not in replaced]
            soundfile.write(path := folder / "fault.wav", samples, RATE)
            changed.append(replaced[0]._replace(path=str(path)))
            if found := figures(changed, folder):
                changes[fault].append(np.subtract(found, clean))
                print(speaker, fault, *found, flush=True)
    print("The mean, lowest and highest change of each, in points:")
    for fault, own in changes.items():
        cells = (f"{each.mean():+.1f} ({each.min():+.1f} to {each.max():+.1f})" for each in np.transpose(own))
        print(f"{fault:<26}{len(own)} runs", *cells, sep="   ")


def measure_bank(manifest: Path, strangers: Path) -> None:
    rng, rows, bank = np.random.default_rng(0), rows_of(manifest), Recognizer("classic")
    for speaker in dict.fromkeys(row.speaker for row in rows):
        bank.enroll(speaker, [row.path for row in rows if row[1:] == (speaker, "train")])
    tests, others = [row for row in rows if row.role == "test"], rows_of(strangers)
    print(f"{len(tests)} test files and {len(others)} of strangers")
    for snr_db in (20, 10):
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for row in tests + others:
            samples = read_audio(row.path, rate=RATE)
            narrow = noisy(narrowed(samples), rng, snr_db=snr_db)
            for case, audio, rate in (
                ("never narrowed", noisy(samples, rng, snr_db=snr_db), RATE),
                ("upsampled", narrow, RATE),
                ("band known", by_soxr(narrow, RATE, 8000), 8000),
            ):
                answer, own = bank.identify(audio, rate=rate), counts[case]
                own["best"] += any(best.speaker == row.speaker for best in answer.candidates[:1])
                own["named"] += answer.speaker == row.speaker
                mistake = "misnamed" if row in tests else "strangers named"
                own[mistake] += answer.speaker not in (None, row.speaker)
        for case, own in counts.items():
            print(f"noise at {snr_db} dB, {case:<16}", dict(own))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("harmed", choices=["study", "bank"])
    parser.add_argument("manifest", type=Path, metavar="MANIFEST")
    parser.add_argument("strangers", type=Path, metavar="STRANGERS")
    arguments = parser.parse_args()
    try:
        if arguments.harmed == "bank":
            measure_bank(arguments.manifest, arguments.strangers)
        else:
            with tempfile.TemporaryDirectory() as scratch:
                measure_study(arguments.manifest, arguments.strangers, Path(scratch))
    except VoxflowError as error:
        sys.exit(str(error))
