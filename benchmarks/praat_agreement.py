"""How often the front ends `pitch` and `formants` come within 5% of Praat on a corpus's vowels.

    python benchmarks/praat_agreement.py CORPUS

Every multiple of 10 ms inside a labelled vowel is a frame, and Praat's tracks are read at that time. Each
value counts where Praat has one, and is a miss if we have none. `all four` counts every vowel frame, and
there a value that only one side has is a miss. `all four, voiced` also takes a frame for a miss where
neither side finds a voice.
"""

import argparse
import sys
import time

import numpy as np
import parselmouth

from voxflow.audio import read_audio, survey
from voxflow.base.arrays import Float32, Float64, Ints
from voxflow.base.errors import VoxflowError
from voxflow.config.corpus import CorpusSettings
from voxflow.config.features import FrontEnd
from voxflow.corpus import Utterance, read_corpus
from voxflow.corpus.phone_labels import read_labels
from voxflow.features.phonetics import label_frames
from voxflow.labels.phones import default_classes

RATE, HOP = 16000, 160
NAMES = ("F0", "F1", "F2", "F3")
spent_s: dict[str, float] = dict.fromkeys(("pitch", "formants", "Praat's pitch", "Praat's formants"), 0)


def ours(samples: Float32, positions: Ints) -> Float64:
    """(T, 4), with NaN for no value."""
    columns = []
    for kind in ("pitch", "formants"):
        front_end, start = FrontEnd.of({"kind": kind, "sample_rate": RATE}), time.process_time()
        features = front_end.extract(samples)
        spent_s[kind] += time.process_time() - start
        by_hop = np.full((len(samples) // HOP + 1, front_end.width), np.nan)
        by_hop[features.positions // HOP] = features.frames
        columns.append(by_hop[positions // HOP])
    return np.hstack(columns)


def praats(samples: Float32, positions: Ints) -> Float64:
    sound, start = parselmouth.Sound(samples.astype(np.float64), RATE), time.process_time()
    pitch = sound.to_pitch_ac(time_step=0.01, pitch_floor=75, pitch_ceiling=600)
    between = time.process_time()
    formants = sound.to_formant_burg(
        time_step=0.01, max_number_of_formants=5, maximum_formant=5500, window_length=0.025
    )
    spent_s["Praat's pitch"] += between - start
    spent_s["Praat's formants"] += time.process_time() - between
    rows = [
        [pitch.get_value_at_time(s), *(formants.get_value_at_time(k, s) for k in (1, 2, 3))]
        for s in positions / RATE
    ]
    return np.reshape(rows, (-1, 4))


def vowel_positions(utterance: Utterance, settings: CorpusSettings, *, samples: int) -> Ints:
    labels = read_labels(utterance, settings, rate=survey(utterance.path).rate)
    vowel = np.append(np.isin(labels.phones, default_classes("arpabet")["vowels"]), False)
    positions = np.arange(0, samples, HOP)
    return positions[vowel[label_frames(positions / RATE, starts_s=labels.starts_s, ends_s=labels.ends_s)]]


def measure(settings: CorpusSettings, *, every: int = 1) -> dict[str, tuple[int, int]]:
    """The frames that agree, and those that count."""
    parts = []
    for utterance in read_corpus(settings).utterances[::every]:
        samples = read_audio(utterance.path, rate=RATE, span_s=utterance.span_s)
        positions = vowel_positions(utterance, settings, samples=len(samples))
        parts.append([ours(samples, positions), praats(samples, positions)])
    found, expected = np.concatenate(parts, axis=1)
    near, known = np.abs(found / expected - 1) <= 0.05, np.isfinite(expected)
    together = (near | (np.isnan(found) & ~known)).all(axis=1)
    each = {name: (near[:, k].sum(), known[:, k].sum()) for k, name in enumerate(NAMES)}
    return each | {
        "all four": (together.sum(), len(near)),
        "all four, voiced": (near.all(axis=1).sum(), len(near)),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", help="a corpus with ARPAbet phone labels, such as TIMIT")
    ours(np.random.default_rng(0).random(RATE, np.float32), np.arange(1))  # Compiles, which is not timed.
    spent_s.update(dict.fromkeys(spent_s, 0))
    try:
        counts = measure(CorpusSettings(path=parser.parse_args().corpus))
    except VoxflowError as error:
        sys.exit(str(error))
    print(f"Praat {parselmouth.PRAAT_VERSION}")
    for name, (agreeing, total) in counts.items():
        print(f"{name}: {agreeing / total:.1%} of {total:,} frames")
    print("Processor time:", ", ".join(f"{name} {seconds:.2f} s" for name, seconds in spent_s.items()))
