"""Whole commands beside the scikit-learn script, on a synthetic corpus of TIMIT's size.

python benchmarks/end_to_end.py [--speakers 630] [--corpus FOLDER] [--only run antal ...]
"""

import argparse
import csv
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from timing import Timed, best_seconds, command

from voxflow import Recognizer
from voxflow.base.machine import usable_cpus
from voxflow.base.naming import natural_key
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus import read_corpus
from voxflow.demo import write_timit

BIN = Path(sys.executable).parent
CHECKOUT = Path(__file__).resolve().parents[1]
# Without these, glibc hands the script's large arrays back to the system after every batch.
TUNED_ALLOCATOR = {"MALLOC_TRIM_THRESHOLD_": "1000000000", "MALLOC_MMAP_THRESHOLD_": "1000000000"}
ONE_SYSTEM = """
run: bench
studies:
  bench:
    systems: [{features: {kind: mfcc, coefficients: 12}, model: {kind: gmm, components: 32, iterations: 10}}]
"""


def write_manifest(corpus: Path, manifest: Path, *, most_speakers: int | None = None) -> list[str]:
    """TIMIT's split; its test files are returned. Past `most_speakers`, several voices share a name."""
    by_speaker: dict[str, list[str]] = {}
    for utterance in read_corpus(CorpusSettings(path=str(corpus))).utterances:
        by_speaker.setdefault(utterance.speaker, []).append(utterance.path)
    rows = [
        (path, f"s{number % (most_speakers or len(by_speaker))}", "train" if k < len(paths) - 2 else "test")
        for number, paths in enumerate(by_speaker.values())
        for k, path in enumerate(sorted(paths, key=natural_key))
    ]
    with manifest.open("w", newline="") as file:
        csv.writer(file).writerows([("path", "speaker", "role"), *rows])
    return [path for path, _, role in rows if role == "test"]


class Bench:
    def __init__(self, corpus: Path, scratch: Path) -> None:
        self.corpus, self.scratch, self.script_s = corpus, scratch, 0.0
        self.manifest, self.config = scratch / "manifest.csv", scratch / "bench.yaml"
        self.tests = write_manifest(corpus, self.manifest)
        self.config.write_text(ONE_SYSTEM)

    def read_corpus_once(self) -> None:
        """So that neither side waits for the disk where the other did not."""
        for path in self.corpus.rglob("*.WAV"):
            path.read_bytes()

    def show(self, name: str, timed: Timed, *, compare: bool = False) -> None:
        ratio = f"  script / this = {self.script_s / timed.seconds:.2f}" if compare and self.script_s else ""
        print(f"{name:<44}{timed.seconds:8.2f} s {timed.peak_mb:6.0f} MB{ratio}", flush=True)

    def voxflow(self, out: str, *options: str, cache: Path | None = None) -> Timed:
        arguments = [
            BIN / "voxflow",
            "run",
            self.corpus,
            "--config",
            self.config,
            "--out",
            self.scratch / out,
        ]
        return command(
            [*map(str, arguments), *options], environment={"NUMBA_CACHE_DIR": str(cache)} if cache else {}
        )

    def script(self) -> None:
        timed = command(
            [sys.executable, Path(__file__).with_name("sklearn_script.py"), self.manifest],
            environment=TUNED_ALLOCATOR,
        )
        self.script_s = timed.seconds
        self.show(f"scikit-learn script ({float(timed.output):.2f}% of files)", timed)

    def run(self) -> None:
        timed = self.voxflow("cold", "--cores", "8")
        with (self.scratch / "cold/reports/bench/accuracy.csv").open() as file:
            (accuracy,) = (row["accuracy"] for row in csv.DictReader(file) if row["segment_s"] == "file")
        self.show(f"voxflow run --cores 8 ({accuracy}% of files)", timed, compare=True)
        self.show("  again, nothing changed", self.voxflow("cold", "--cores", "8"))
        self.show("  dry run", self.voxflow("cold", "--", "--dry-run"))
        shutil.rmtree(self.scratch / "cold")

    def variants(self) -> None:
        self.show("voxflow run --cores 2", self.voxflow("two", "--cores", "2"), compare=True)
        self.show(
            "voxflow run, compiling its kernels",
            self.voxflow("first", cache=self.scratch / "numba"),
            compare=True,
        )
        config = ["--configfile", str(self.config), "--config", f"corpus={self.corpus}", "results=plain"]
        snakemake = [
            str(BIN / "snakemake"),
            "all",
            "-s",
            str(CHECKOUT / "Snakefile"),
            "-d",
            str(self.scratch),
        ]
        self.show("snakemake all --cores 8", command([*snakemake, "--cores", "8", *config]), compare=True)

    def antal(self) -> None:
        self.show("voxflow run --study antal", self.voxflow("antal", "--study", "antal"), compare=True)
        self.show("  again, nothing changed", self.voxflow("antal", "--study", "antal"))

    def commands(self) -> None:
        self.show("voxflow --help", command([BIN / "voxflow", "--help"]))
        self.show("voxflow check", command([BIN / "voxflow", "check", self.corpus, "--config", self.config]))

    def recognizer(self) -> None:
        bank = self.scratch / "bank"
        self.show("voxflow enroll", command([BIN / "voxflow", "enroll", bank, self.manifest]))
        self.show("voxflow identify, one file", command([BIN / "voxflow", "identify", bank, self.tests[0]]))
        self.show(
            "voxflow identify, every test file", command([BIN / "voxflow", "identify", bank, *self.tests])
        )
        loaded = Recognizer.load(bank)
        seconds = best_seconds({"": lambda: loaded.identify(self.tests[0])}, rounds=10)[""]
        print(f"A loaded recognizer: {1000 * seconds:.0f} ms, bank: {bank.stat().st_size / 1e6:.0f} MB")


def growth(bench: Bench, larger: Path | None) -> None:
    """Ten times the audio: first among the same number of speakers, then with ten times the speakers."""
    speakers = len(bench.tests) // 2
    if larger is None:
        write_timit(larger := bench.scratch / "larger", speakers=10 * speakers, workers=usable_cpus())
    bench.corpus = bench.scratch / "larger.csv"
    for name, most in (("ten times the audio", speakers), ("ten times the speakers", None)):
        write_manifest(larger.resolve(), bench.corpus, most_speakers=most)
        bench.show(f"voxflow run, {name}", bench.voxflow("grown"))
        shutil.rmtree(bench.scratch / "grown")


PARTS: list[Callable[[Bench], None]] = [
    Bench.script, Bench.run, Bench.variants, Bench.antal, Bench.commands, Bench.recognizer
]  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--speakers", type=int, default=630)
    parser.add_argument("--corpus", type=Path, help="a TIMIT-style folder, in place of a generated one")
    parser.add_argument("--only", nargs="+", choices=[part.__name__ for part in PARTS])
    parser.add_argument("--growth", action="store_true", help="then try a corpus ten times as large")
    parser.add_argument("--larger", type=Path, help="that corpus, in place of a generated one")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        corpus = (options.corpus or scratch / "corpus").resolve()
        if not options.corpus:
            write_timit(corpus, speakers=options.speakers, workers=usable_cpus())
        bench = Bench(corpus, scratch)
        warm_up = ["run", "demo", "--config", str(bench.config), "--out", str(scratch / "warm-up")]
        command([BIN / "voxflow", *warm_up])  # Compiles the kernels.
        print(f"{len(bench.tests) // 2:,} speakers, {usable_cpus()} cores")
        for part in PARTS:
            if not options.only or part.__name__ in options.only:
                bench.read_corpus_once()
                part(bench)
        if options.growth:
            growth(bench, options.larger)


if __name__ == "__main__":
    main()
