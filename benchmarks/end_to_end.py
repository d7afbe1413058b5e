"""Whole commands beside the scikit-learn script, on a synthetic corpus of TIMIT's size.

    python benchmarks/end_to_end.py [--real FOLDER] [--only script run default ...] [--growth]

The folder of real speech holds `timit-sample` and `learners`. Without it, all speech is synthetic.
"""

import argparse
import csv
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import recognizer_speed
from studies import BIN, INTERFACES, ONE_SYSTEM, footprint, study
from timing import Timed, best_seconds, command

from voxflow import Recognizer
from voxflow.base.machine import usable_cpus
from voxflow.base.naming import natural_key
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus import read_corpus
from voxflow.demo import write_timit

# Without these, glibc hands the script's large arrays back to the system after every batch.
TUNED_ALLOCATOR = {"MALLOC_TRIM_THRESHOLD_": "1000000000", "MALLOC_MMAP_THRESHOLD_": "1000000000"}
SAMPLE_SPEAKERS, ROUNDS = 16, 3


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
    def __init__(self, corpus: Path, scratch: Path, real: Path | None) -> None:
        self.corpus, self.scratch, self.real, self.script_s = corpus, scratch, real, 0.0
        self.manifest, self.results = scratch / "manifest.csv", scratch / "results"
        self.tests = write_manifest(corpus, self.manifest)
        self.one_system = ONE_SYSTEM | {"corpus": corpus}
        write_timit(scratch / "sample", speakers=SAMPLE_SPEAKERS)

    def start_afresh(self) -> None:
        """With the audio in the system's cache, so that neither side waits for the disk where the other did
        not."""
        shutil.rmtree(self.results, ignore_errors=True)
        for path in self.corpus.rglob("*.WAV"):
            path.read_bytes()

    def warm_up(self) -> None:
        """Compiles the kernels."""
        study({"corpus": self.scratch / "sample"}, self.results)
        command(
            [
                BIN / "voxflow",
                "enroll",
                self.scratch / "first",
                self.scratch / "sample",
                "--recipe",
                "classic",
            ]
        )

    def show(self, name: str, timed: Timed, remark: str = "", *, speed_up: bool = False) -> None:
        ratio = ""
        if share := self.script_s and timed.seconds / self.script_s:
            ratio = f"{1 / share:6.2f} times as fast" if speed_up else f"{share:6.3f} script times"
        print(
            f"{name:<52}{timed.seconds:7.2f} s {timed.peak_mb:4.0f} MB  {ratio}  {remark}".rstrip(),
            flush=True,
        )

    def _accuracy(self, name: str) -> str:
        with (self.results / "reports" / name / "accuracy.csv").open() as file:
            rows = [row for row in csv.DictReader(file) if row["segment_s"] == "file"]
        return f"{rows[-1]['accuracy']}% of files right"

    def script(self) -> None:
        script = Path(__file__).with_name("sklearn_script.py")
        timed = command([sys.executable, script, self.manifest], environment=TUNED_ALLOCATOR)
        self.show("The scikit-learn script", timed, f"{float(timed.output):.2f}% of files right")
        self.script_s = timed.seconds

    def _cold(self, interface: str) -> Timed:
        self.start_afresh()
        return study(self.one_system, self.results, interface=interface)

    def run(self) -> None:
        """The median of some rounds."""
        for interface in reversed(INTERFACES):
            timed = sorted(self._cold(interface) for _ in range(ROUNDS))[ROUNDS // 2]
            self.show(f"One system, {interface}", timed, self._accuracy("bench"), speed_up=True)
        self.show("  again, nothing changed", study(self.one_system, self.results))
        self.show("  dry run", study(self.one_system, self.results, "--", "--dry-run"))

    def compiling(self) -> None:
        timed = study(
            self.one_system, self.results, environment={"NUMBA_CACHE_DIR": str(self.scratch / "numba")}
        )
        self.show("One system, compiling its kernels", timed, speed_up=True)

    def default(self) -> None:
        config = {"corpus": self.corpus}
        timed = study(config, self.results)
        self.show(
            "The default study", timed, f"{footprint(self.results)}; classic: {self._accuracy('overview')}"
        )
        self.show("  again, nothing changed", study(config, self.results))
        self.show("  only its report", study(config | {"report": {"title": "Another title"}}, self.results))

    def phonetic(self) -> None:
        corpus = self.real / "timit-sample" if self.real else self.scratch / "sample"
        timed = study({"corpus": corpus, "run": "phonetic"}, self.results)
        whose = corpus.name if self.real else f"{SAMPLE_SPEAKERS} synthetic speakers"
        self.show(f"`phonetic` on {whose}", timed, footprint(self.results))

    def commands(self) -> None:
        self.show("voxflow --help", command([BIN / "voxflow", "--help"]))
        self.show("voxflow check", command([BIN / "voxflow", "check", self.corpus]))

    def bank(self) -> None:
        bank, voxflow = self.scratch / "bank", BIN / "voxflow"
        timed = command([voxflow, "enroll", bank, self.manifest, "--recipe", "classic"])
        self.show("Enrolling everyone with `classic`", timed, f"{bank.stat().st_size / 1e6:,.0f} MB")
        self.show("  identifying one file", command([voxflow, "identify", bank, self.tests[0]]))
        self.show("  identifying every test file", command([voxflow, "identify", bank, *self.tests]))
        loaded = Recognizer.load(bank)
        seconds = best_seconds({"": lambda: loaded.identify(self.tests[0])}, rounds=10)[""]
        print(f"  one file in a loaded recognizer: {1000 * seconds:.0f} ms")
        write_timit(other := self.scratch / "other", speakers=1, seed=1)
        files = sorted(other.rglob("*.WAV"))[:8]
        self.show("  adding one speaker", command([voxflow, "enroll", bank, "newcomer", *files]))
        bank.unlink()

    def recognizer(self) -> None:
        manifest = self.real / "learners" / "manifest.csv" if self.real else None
        recognizer_speed.run(manifest, script_s=self.script_s or None)


def growth(bench: Bench, larger: Path | None) -> None:
    """Ten times the audio: first among the same number of speakers, then with ten times the speakers."""
    speakers, manifest = len(bench.tests) // 2, bench.scratch / "larger.csv"
    if larger is None:
        write_timit(larger := bench.scratch / "larger", speakers=10 * speakers, workers=usable_cpus())
    bench.corpus = larger.resolve()
    for name, most in (("ten times the audio", speakers), ("ten times the speakers", None)):
        write_manifest(bench.corpus, manifest, most_speakers=most)
        bench.start_afresh()
        bench.show(f"One system, {name}", study(ONE_SYSTEM | {"corpus": manifest}, bench.results))


PARTS: list[Callable[[Bench], None]] = [
    Bench.script, Bench.run, Bench.compiling, Bench.default, Bench.phonetic, Bench.commands, Bench.bank,
    Bench.recognizer,
]  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--speakers", type=int, default=630)
    parser.add_argument("--corpus", type=Path, help="a TIMIT-style folder, in place of a generated one")
    parser.add_argument("--real", type=Path, metavar="FOLDER", help="real speech")
    parser.add_argument("--only", nargs="+", choices=[part.__name__ for part in PARTS])
    parser.add_argument("--growth", action="store_true", help="then try a corpus ten times as large")
    parser.add_argument("--larger", type=Path, help="that corpus, in place of a generated one")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        corpus = (options.corpus or scratch / "corpus").resolve()
        if not options.corpus:
            write_timit(corpus, speakers=options.speakers, workers=usable_cpus())
        bench = Bench(corpus, scratch, options.real and options.real.resolve())
        bench.warm_up()
        print(f"{len(bench.tests) // 2:,} speakers, {usable_cpus()} cores")
        for part in PARTS:
            if not options.only or part.__name__ in options.only:
                bench.start_afresh()
                part(bench)
        if options.growth:
            growth(bench, options.larger)


if __name__ == "__main__":
    main()
