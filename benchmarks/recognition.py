"""The recognizer's errors on a manifest's test rows, after enrolling its training rows as they are.

    python benchmarks/recognition.py MANIFEST [--clip SECONDS]

The degradations are written here with SciPy, apart from those that voxflow enrols on.
"""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy import signal

from voxflow import Recognizer
from voxflow.audio import read_audio
from voxflow.base.arrays import Float32
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus import read_corpus
from voxflow.corpus.utterance import Utterance

RATE = 16000
rng = np.random.default_rng(0)


def over_telephone(samples: Float32) -> Float32:
    passed = signal.sosfilt(signal.butter(8, (300, 3400), btype="band", output="sos", fs=RATE), samples)
    return passed + rng.normal(scale=3e-5, size=len(passed))


def in_noise(samples: Float32) -> Float32:
    return (samples + rng.normal(scale=samples.std() / 10 ** (15 / 20), size=len(samples))).astype(np.float32)


CONDITIONS: dict[str, Callable[[Float32], Float32]] = {
    "clean": np.asarray,
    "telephone band": over_telephone,
    "white noise at 15 dB": in_noise,
}


def trials(tests: Sequence[Utterance], clip_s: float | None) -> Iterator[tuple[str, Float32]]:
    for utterance in tests:
        samples = read_audio(utterance.path, rate=RATE, span_s=utterance.span_s)
        length = round(clip_s * RATE) if clip_s else len(samples)
        for clip in samples[: len(samples) // length * length].reshape(-1, length):
            yield utterance.speaker, clip


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("manifest")
    parser.add_argument("--clip", type=float, help="test on clips of this length, not on whole files")
    options = parser.parse_args()
    utterances = read_corpus(CorpusSettings(path=options.manifest)).utterances
    tests = list(trials([own for own in utterances if own.fields["role"] == "test"], options.clip))

    started, recognizer = time.perf_counter(), Recognizer()
    recognizer.enroll_corpus(options.manifest)
    recognizer.caution()  # Trains the models.
    seconds = time.perf_counter() - started
    print(f"{len(recognizer.speakers)} speakers enrolled in {seconds:.0f} s; {len(tests)} trials")
    for name, condition in CONDITIONS.items():
        wrong = [
            recognizer.identify(condition(clip), rate=RATE).candidates[0].speaker != who
            for who, clip in tests
        ]
        print(f"{name}: {np.mean(wrong):.1%} wrong")

    strangers, smaller = sorted(recognizer.speakers)[::3], Recognizer()
    for own in utterances:
        if own.fields["role"] == "train" and own.speaker not in strangers:
            smaller.enroll(own.speaker, read_audio(own.path, rate=RATE, span_s=own.span_s), rate=RATE)
    named = [(who, smaller.identify(clip, rate=RATE).speaker) for who, clip in tests]
    print(f"strangers accepted: {np.mean([name is not None for who, name in named if who in strangers]):.1%}")
    print(
        f"known speakers named: {np.mean([name == who for who, name in named if who not in strangers]):.1%}"
    )


if __name__ == "__main__":
    main()
