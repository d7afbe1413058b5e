"""The recognizer's commands and its API, beside sherpa-onnx on the same files.

    python benchmarks/recognizer_speed.py [--manifest MANIFEST] [--minutes 60] [--only adding files ...]

The manifest needs the roles `train` and `test`, and 13 speakers. Without one, the speech is synthetic.
"""

import argparse
import csv
import functools
import importlib.util
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Sequence
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import soundfile
from timing import Timed, command

from voxflow import Identification, Recognizer, VoxflowError
from voxflow.audio import read_audio
from voxflow.base.machine import parallel, usable_cpus
from voxflow.base.naming import natural_key
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus import read_corpus
from voxflow.demo import write_timit
from voxflow.features.weights import encoder_file

RATE, SYNTHETIC_SPEAKERS, SMALL_BANK, ROUNDS = 16000, 60, 12, 3
PARTS = ("adding", "files", "timeline", "single")
Files = dict[str, list[str]]
"""By speaker."""


class Peer(NamedTuple):
    command_s: float
    loaded_s: float


def voxflow(*arguments: str | Path) -> Timed:
    return command([Path(sys.executable).with_name("voxflow"), *arguments])


def enrolling(*arguments: str | Path) -> tuple[Timed, bool]:
    """And whether it had to be forced, since the check of the voices stops some honest speakers."""
    try:
        return voxflow("enroll", *arguments), False
    except SystemExit:
        return voxflow("enroll", *arguments, "--force"), True


def sherpa(files: Sequence[str | Path]) -> Peer:
    timed = command([sys.executable, Path(__file__).with_name("sherpa_script.py"), encoder_file(""), *files])
    return Peer(timed.seconds, float(timed.output.split()[-1]))


def why_no_peer() -> str | None:
    try:
        encoder_file("")
    except VoxflowError as error:
        return str(error)
    return None if importlib.util.find_spec("sherpa_onnx") else "Install sherpa-onnx, with the extra `bench`."


def seconds_of(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def show(name: str, found: Timed | float, peer_s: float | None, *, script_s: float | None = None) -> None:
    seconds = found.seconds if isinstance(found, Timed) else found
    peer = f"  sherpa-onnx {peer_s:5.2f} s: {seconds / peer_s:.2f} of its times" if peer_s else ""
    script = f"  {seconds / script_s:.3f} script times" if script_s else ""
    print(f"{name:<52}{seconds:7.2f} s{peer}{script}", flush=True)


def speech(manifest: Path | None, scratch: Path) -> tuple[Files, Files]:
    """The training files and the test files."""
    if not manifest:
        write_timit(scratch / "corpus", speakers=SYNTHETIC_SPEAKERS, workers=usable_cpus())
        each = {
            own.parent.name: own.parent.glob("*.WAV") for own in sorted(scratch.glob("corpus/**/SA1.WAV"))
        }
        files = {name: sorted(map(str, own), key=natural_key) for name, own in each.items()}
        return {name: own[:-2] for name, own in files.items()}, {
            name: own[-2:] for name, own in files.items()
        }
    train, test = Files(), Files()
    for own in read_corpus(CorpusSettings(path=str(manifest))).utterances:
        (test if own.fields["role"] == "test" else train).setdefault(own.speaker, []).append(own.path)
    return train, test


def flat(files: Files) -> list[str]:
    return [path for own in files.values() for path in own]


class Bench:
    def __init__(self, manifest: Path | None, scratch: Path, *, minutes: int, script_s: float | None) -> None:
        self.scratch, self.minutes, self.script_s = scratch, minutes, script_s
        self.train, self.test = speech(manifest, scratch)
        self.no_peer = why_no_peer()

    def enroll(self, bank: Path, recipe: str, speakers: int | None) -> tuple[Timed, bool]:
        rows = [(path, name) for name in [*self.train][:speakers] for path in self.train[name]]
        with (manifest := self.scratch / "enrolled.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("path", "speaker"), *rows])
        return enrolling(bank, manifest, "--recipe", recipe)

    def small_bank(self, recipe: str) -> Path:
        """Making and using it also compiles the kernels, and prepares the encoder."""
        if not (bank := self.scratch / f"small {recipe}").exists():
            self.enroll(bank, recipe, SMALL_BANK)
            voxflow("identify", bank, flat(self.test)[0])
        return bank

    def adding(self) -> None:
        name, files = [*self.train.items()][SMALL_BANK]
        peer, grown = None if self.no_peer else sherpa(files), self.scratch / "grown"

        def add(force: bool) -> None:
            with Recognizer.editing(grown) as recognizer:
                recognizer.enroll(name, files, force=force)

        for recipe in ("classic", "fused") if peer else ("classic",):
            row, bank = f"Adding one to a `{recipe}` bank of {SMALL_BANK}", self.small_bank(recipe)
            shutil.copy(bank, grown)
            timed, forced = enrolling(grown, name, *files)
            row += ", forced" if forced else ""
            show(f"{row}, command", timed, peer.command_s if peer else None, script_s=self.script_s)
            for _ in range(2):  # The first time loads the libraries.
                shutil.copy(bank, grown)
                seconds = seconds_of(functools.partial(add, forced))
            show(f"{row}, API", seconds, peer.loaded_s if peer else None, script_s=self.script_s)

    def _identifying(self, recipe: str, bank: Path, files: list[str]) -> list[Identification]:
        """The command and its peer take turns, and the median of each counts."""
        row = f"`{recipe}` identifying {len(files):,} files"
        rounds = [(voxflow("identify", bank, *files), sherpa(files)) for _ in range(ROUNDS)]
        timed, peer = (sorted(own)[ROUNDS // 2] for own in zip(*rounds, strict=True))
        show(f"{row}, command", timed, peer.command_s)
        (recognizer := Recognizer.load(bank)).identify(files[0])
        answers: list[Identification] = []
        with parallel() as mapper:
            seconds = seconds_of(lambda: answers.extend(mapper(recognizer.identify, files)))
        show(f"{row}, API", seconds, peer.loaded_s)
        return answers

    def files(self) -> None:
        train, test, bank = flat(self.train), flat(self.test), self.scratch / "everyone"
        answers = self._identifying("neural", self.small_bank("neural"), test)
        # The command fails on a file that does not pass the gate for speech.
        spoken = [file for file, own in zip(test, answers, strict=True) if own.reason != "too little speech"]
        show(
            f"Clustering {len(spoken):,} of them, command",
            voxflow("cluster", *spoken),
            sherpa(spoken).command_s,
        )
        self.small_bank("fused")
        timed, forced = self.enroll(bank, "fused", None)
        row = f"`fused` enrolling {len(train):,} files{', forced' if forced else ''}, command"
        show(row, timed, sherpa(train).command_s)
        self._identifying("fused", bank, test)

    def timeline(self) -> None:
        """Twenty speakers take turns of one file each. Twelve of them are enrolled."""
        turns = [*self.test.values()][:20]
        files, left = (
            cycle([path for each in zip(*turns, strict=False) for path in each]),
            self.minutes * 60 * RATE,
        )
        with soundfile.SoundFile(meeting := self.scratch / "meeting.wav", "w", RATE, 1) as file:
            while left:
                file.write(samples := read_audio(next(files), rate=RATE)[:left])
                left -= len(samples)
        timed = voxflow("identify", self.small_bank("fused"), meeting, "--timeline")
        show(f"`fused` timeline of {self.minutes} minutes, command", timed, sherpa([meeting]).command_s)

    def single(self) -> None:
        """The best of some rounds."""
        first, second, *_ = flat(self.test)
        commands: dict[str, list[str | Path]] = {
            "embed": ["embed", first],
            "compare": ["compare", first, second],
        }
        for recipe in ("classic", "neural", "fused"):
            commands[f"identify with `{recipe}`"] = ["identify", self.small_bank(recipe), first]
        peer_s = min(sherpa([first]).command_s for _ in range(ROUNDS))
        for name, arguments in commands.items():
            show(f"One command: {name}", min(voxflow(*arguments) for _ in range(ROUNDS)), peer_s)


def run(
    manifest: Path | None = None,
    *,
    only: Collection[str] = PARTS,
    minutes: int = 60,
    script_s: float | None = None,
) -> None:
    """Prints the rows. With the scikit-learn script's seconds, adding a speaker is also given in those."""
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(manifest, Path(folder), minutes=minutes, script_s=script_s)
        print(f"{len(bench.train)} speakers of {manifest or 'synthetic speech'}, {usable_cpus()} cores")
        if bench.no_peer:
            print(f"The encoder's rows are skipped. {bench.no_peer}")
        for part in PARTS[:1] if bench.no_peer else PARTS:
            if part in only:
                getattr(bench, part)()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--manifest", type=Path, help="real speech, in place of synthetic")
    parser.add_argument("--minutes", type=int, default=60, help="the length of the timeline")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    run(options.manifest, only=options.only, minutes=options.minutes)


if __name__ == "__main__":
    main()
