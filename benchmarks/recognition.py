"""The recipes' errors on a manifest's test rows, after enrolling its training rows as they are.

    python benchmarks/recognition.py MANIFEST [--clip SECONDS] [--recipes NAME...] [--babble CORPUS]

The recipe `published` is the encoder as its makers use it: plain cosines, and their threshold.
"""

import argparse
from collections.abc import Iterator, Sequence

import numpy as np
from conditions import RATE, Condition, conditions
from remembering import remember_features

from voxflow import Identification, Recognizer
from voxflow.audio import read_audio
from voxflow.base.arrays import Float32
from voxflow.base.machine import parallel
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus import read_corpus
from voxflow.corpus.utterance import Utterance

PUBLISHED, PUBLISHED_THRESHOLD = "published", 0.33


def samples_of(utterance: Utterance) -> Float32:
    return read_audio(utterance.path, rate=RATE, span_s=utterance.span_s)


def trials(tests: Sequence[Utterance], clip_s: float | None) -> Iterator[tuple[str, Float32]]:
    for utterance in tests:
        samples = samples_of(utterance)
        length = round(clip_s * RATE) if clip_s else len(samples)
        for clip in samples[: len(samples) // length * length].reshape(-1, length):
            yield utterance.speaker, clip


def enrolled(recipe: str, utterances: Sequence[Utterance]) -> Recognizer:
    recognizer = Recognizer({"features": "encoder"} if recipe == PUBLISHED else recipe)
    for own in utterances:
        recognizer.enroll(own.speaker, samples_of(own), rate=RATE, force=True)
    recognizer.prepare()
    return recognizer


def answers(recognizer: Recognizer, clips: Sequence[Float32]) -> list[Identification]:
    with parallel() as mapper:
        return list(mapper(lambda clip: recognizer.identify(clip, rate=RATE), clips))


def degraded(clips: Sequence[Float32], condition: Condition) -> list[Float32]:
    """As 16-bit files would hold them."""
    changed = (condition(clip, np.random.default_rng(k)) for k, clip in enumerate(clips))
    return [(np.round(own.clip(-1, 1) * 32767) / 32768).astype(np.float32) for own in changed]


def name_in(answer: Identification, recipe: str) -> str | None:
    if recipe != PUBLISHED:
        return answer.speaker
    return answer.candidates[0].speaker if answer.candidates[0].score > PUBLISHED_THRESHOLD else None


def measure(
    recipe: str, train: list[Utterance], truth: Sequence[str], tests: dict[str, list[Float32]]
) -> None:
    recognizer = enrolled(recipe, train)
    print(f"{recipe}: {len(recognizer.speakers)} speakers, {len(truth)} trials")
    for name, heard in tests.items():
        best = np.array([own.candidates[0].speaker for own in answers(recognizer, heard)])
        print(f"  {name}: {np.mean(best != truth):.1%} wrong", flush=True)
    strangers = sorted(recognizer.speakers)[::3]
    smaller = enrolled(recipe, [own for own in train if own.speaker not in strangers])
    outside = np.isin(truth, strangers)
    for name in ("clean", "telephone band", "white noise"):
        names = np.array([name_in(own, recipe) or "" for own in answers(smaller, tests[name])])
        accepted, named = np.mean(names[outside] != ""), np.mean((names == truth)[~outside])
        print(
            f"  {name}: {accepted:.1%} of strangers accepted, {named:.1%} of known speakers named", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("manifest")
    parser.add_argument("--clip", type=float, help="test on clips of this length, not on whole files")
    parser.add_argument("--recipes", nargs="+", default=[PUBLISHED, "classic", "neural", "fused"])
    parser.add_argument("--babble", metavar="CORPUS", help="other speakers, who talk in the background")
    options = parser.parse_args()
    remember_features()
    utterances = read_corpus(CorpusSettings(path=options.manifest)).utterances
    train, test = ([own for own in utterances if own.fields["role"] == role] for role in ("train", "test"))
    truth, clips = zip(*trials(test, options.clip), strict=True)
    talkers = read_corpus(CorpusSettings(path=options.babble)).utterances if options.babble else []
    tests = {name: degraded(clips, own) for name, own in conditions([*map(samples_of, talkers)]).items()}
    for recipe in options.recipes:
        measure(recipe, train, truth, tests)


if __name__ == "__main__":
    main()
