"""How much real speech passes the speech gate, and how much music, babble and noise.

    python benchmarks/speech_gate.py CORPUS... --talkers CORPUS [--half 1] [--clips N] [--fit]

A corpus is a folder of WAV or FLAC files, with a folder for each speaker if babble is to be made of it. Of a
file with an RTTM file beside it, only the stretches of one talker count.

`--fit` prints the gate's weights instead. Those in use are of `learners readers --talkers crowd --half 0
--clips 200`, so measure these two with `--half 1`. The fit never hears the arranged tunes.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from conditions import RATE, Condition, conditions, room, telephone_band, white_noise
from tunes import MAKERS, additive_tune, gliding_tune

from voxflow.audio import read_audio
from voxflow.base.arrays import Float32, Float64
from voxflow.demo.sentences import compose
from voxflow.demo.synthesis import speak
from voxflow.demo.voices import draw_voice
from voxflow.features.speech import has_speech
from voxflow.features.speech_cues import Cues, speech_cues

Speakers = list[list[Float32]]
Trial = tuple[str, str, Float32]
"""A row of the table, a column, and the sound."""
RIVALS = (("additive tunes", "gliding tunes", "played tunes", "signals"), ("babble",), ("noises",))
LEANINGS = (2.0, 2.3, 2.0)
"""Log odds given to speech against each rival, since losing speech is the worse fault."""


def solo_stretches(path: Path) -> list[Float32]:
    samples, turns = read_audio(path, rate=RATE), path.with_suffix(".rttm")
    if not turns.exists():
        return [samples]
    talking = np.zeros(len(samples), int)
    for line in turns.read_text().splitlines():
        start, length = (round(float(own) * RATE) for own in line.split()[3:5])
        talking[start : start + length] += 1
    spans = np.flatnonzero(np.diff(talking == 1, prepend=False, append=False)).reshape(-1, 2)
    return [samples[start:end] for start, end in spans if end - start >= 1.5 * RATE]


def read_speakers(folder: Path, *, half: int | None = None) -> Speakers:
    paths = defaultdict(list)
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in (".wav", ".flac"):
            paths[path.relative_to(folder).parent.parts[:1]].append(path)
    chosen = [*paths.values()] if half is None else [*paths.values()][half::2]
    return [[stretch for path in own for stretch in solo_stretches(path)] for own in chosen]


def cut(samples: Float32, seconds: float, rng: np.random.Generator) -> Float32:
    length = round(seconds * RATE)
    return samples[rng.integers(max(1, len(samples) - length + 1)) :][:length]


def over_music(samples: Float32, rng: np.random.Generator) -> Float32:
    """At 10 dB."""
    music = (additive_tune, gliding_tune)[rng.integers(2)](rng, len(samples) / RATE)
    return samples + music * np.float32(samples.std() / music.std() / 10**0.5)


def amid_quiet(samples: Float32, rng: np.random.Generator) -> Any:
    padded = np.pad(samples, rng.integers(0, 3 * RATE // 2, 2))
    return padded + rng.normal(scale=samples.std() * 10 ** rng.uniform(-3, -1), size=len(padded))


def spoken(name: str, speakers: Speakers, changes: dict[str, Condition], *, clips: int) -> Iterator[Trial]:
    rng, recordings = np.random.default_rng(1), [own for speaker in speakers for own in speaker]
    long = [own for own in recordings if len(own) >= 2 * RATE]
    for condition, change in changes.items():
        if len(long) < len(recordings) / 10:
            yield from ((f"{name}, words", condition, change(own, rng)) for own in recordings[:clips])
            continue
        for k in rng.integers(len(long), size=clips):
            samples = change(cut(long[k], 6, rng), rng)
            yield f"{name}, 2 to 6 s", condition, cut(samples, int(rng.choice([2, 2, 3, 4, 6])), rng)
            seconds = float(rng.choice([1, 1.5]))
            yield f"{name}, {seconds:g} s", condition, cut(samples, seconds, rng)


def babbled(name: str, speakers: Speakers, *, clips: int) -> Iterator[Trial]:
    rng = np.random.default_rng(2)
    for talkers in (count for count in (4, 5, 7) if count <= len(speakers)):
        for _ in range(clips // 2):
            length = RATE * rng.choice([2, 4, 6])
            chosen = (speakers[k] for k in rng.choice(len(speakers), talkers, replace=False))
            parts = (own[rng.integers(len(own))] for own in chosen)
            mix = sum(np.resize(np.roll(own, rng.integers(len(own))), length) / own.std() for own in parts)
            samples = np.asarray(mix / 50, np.float32)
            change = rng.choice([0, 0, 0, 1, 2])
            heard = (telephone_band, room)[change - 1](samples, rng) if change else samples
            yield f"babble of {name}", f"{talkers} talkers", heard


def synthetic(*, clips: int, fitting: bool) -> Iterator[Trial]:
    rng = np.random.default_rng(4 if fitting else 3)
    for k in range(clips):
        samples: Any = speak(compose(rng), draw_voice(rng, female=bool(k % 2)), rng, rate=RATE)[0] / 32768
        yield "demo voices", "whole", samples
        yield "demo voices", "1 s", cut(samples, 1, rng)
    for name, make in MAKERS.items():
        if fitting and name == "arranged tunes":
            continue
        for _ in range(clips):
            for seconds in (1.5, 3, 5):
                yield name, f"{seconds:g} s", make(rng, seconds)
            yield name, "2 s amid quiet", amid_quiet(make(rng, 2), rng)
        for _ in range(clips // 10):
            yield name, "20 s", make(rng, 20)


def trials(options: argparse.Namespace) -> Iterator[Trial]:
    talkers = read_speakers(options.talkers)
    changes = conditions([own for speaker in talkers for own in speaker]) | {"music": over_music}
    changes["room and noise"] = lambda samples, rng: white_noise(room(samples, rng), rng)
    for folder in options.corpora:
        speakers = read_speakers(folder, half=options.half)
        yield from spoken(f"speech of {folder.name}", speakers, changes, clips=options.clips)
        yield from babbled(folder.name, speakers, clips=options.clips)
    yield from babbled(options.talkers.name, talkers, clips=options.clips)
    yield from synthetic(clips=2 * options.clips, fitting=options.fit)


def measure(heard: Iterable[Trial]) -> None:
    passed: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    spent_s = heard_s = 0.0
    has_speech(gliding_tune(np.random.default_rng(0), 1))  # Compiles the kernels.
    for row, column, samples in heard:
        started = time.process_time()
        passed[row][column].append(has_speech(samples.astype(np.float32)))
        spent_s, heard_s = spent_s + time.process_time() - started, heard_s + len(samples) / RATE
    for row, columns in passed.items():
        answers = np.concatenate([*columns.values()])
        shares = ", ".join(f"{column} {np.mean(own):.1%}" for column, own in columns.items())
        print(f"{row}: {answers.mean():.1%} of {len(answers)} pass ({shares})")
    print(f"{1000 * spent_s / heard_s:.2f} ms for each second of audio")


def fit_against(rival: Float64, speech: Float64, *, leaning: float) -> Float64:
    """Weights, and then a bias: (clips, cues) -> (cues + 1,)."""
    from sklearn.linear_model import LogisticRegression

    both = np.concatenate([rival, speech])
    centre, scale = both.mean(axis=0), both.std(axis=0)
    model = LogisticRegression(C=2, solver="newton-cholesky")
    model.fit((both - centre) / scale, np.arange(len(both)) >= len(rival))
    weights = model.coef_[0] / scale
    return np.append(weights, model.intercept_[0] - centre @ weights + leaning)


def fit(measured: Sequence[tuple[str, Cues]]) -> None:
    def table(*parts: str) -> Float64:
        return np.array([[*cues.values()] for row, cues in measured if any(own in row for own in parts)])

    speech = table("speech of", "demo voices")
    columns = [
        fit_against(table(*names), speech, leaning=leaning)
        for names, leaning in zip(RIVALS, LEANINGS, strict=True)
    ]
    *weights, biases = map(tuple, np.transpose(columns).round(2).tolist())
    print(f"_BIASES = {biases}\n_WEIGHTS = {{")
    for name, own in zip(measured[0][1], weights, strict=True):
        print(f'    "{name}": {own},')
    print("}")


def cues_of(heard: Iterable[Trial]) -> list[tuple[str, Cues]]:
    short = ((row, samples) for row, _, samples in heard if len(samples) <= 6 * RATE)
    return [(row, cues) for row, samples in short if (cues := speech_cues(samples.astype(np.float32)))]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpora", nargs="+", type=Path, metavar="CORPUS")
    parser.add_argument("--talkers", type=Path, required=True, help="other speakers, for the background")
    parser.add_argument("--half", type=int, choices=(0, 1), help="use only every other speaker")
    parser.add_argument("--clips", type=int, default=100, help="for each corpus and condition")
    parser.add_argument("--fit", action="store_true", help="print new weights for the gate")
    options = parser.parse_args()
    if options.fit:
        fit(cues_of(trials(options)))
    else:
        measure(trials(options))


if __name__ == "__main__":
    main()
