"""Each feature through each interface, on a small synthetic corpus and on one with ten times the speakers.

    python benchmarks/interfaces.py [--speakers 12]

Automatic labels need the extra `align`, and `cluster` needs the encoder.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

from studies import BIN, INTERFACES, study
from timing import Timed, command

from voxflow.base.machine import usable_cpus
from voxflow.demo import write_timit

VOXFLOW = BIN / "voxflow"
ENROLL = "r = voxflow.Recognizer('classic'); r.enroll_corpus(sys.argv[1]); r.save(sys.argv[2])"


def in_python(code: str, *arguments: Path) -> Timed:
    return command([sys.executable, "-c", f"import sys, voxflow; {code}", *arguments])


def write_trials(corpus: Path, file: Path) -> Path:
    """All pairs of the test partition's recordings."""
    paths = [own.relative_to(corpus) for own in sorted(corpus.glob("TEST/**/*.WAV"))]
    file.write_text("".join(f"{int(a.parent == b.parent)} {a} {b}\n" for a, b in combinations(paths, 2)))
    return file


def configs(corpus: Path, scratch: Path) -> dict[str, dict[str, Any]]:
    trials = {
        "trials": write_trials(corpus, scratch / "trials.txt"),
        "background": {"partition": "train"},
        "systems": {"model": {"kind": "map", "components": 64}},
    }
    return {
        "Automatic labels, and a system of vowels": {
            "corpus": {"path": corpus, "labels": "auto", "assume_english": True},
            "run": "vowels",
            "studies": {"vowels": {"systems": {"phone_class": "vowels"}}},
        },
        "A trial list": {"corpus": corpus, "run": "pairs", "studies": {"pairs": trials}},
        "The default study": {"corpus": corpus},
    }


def timings(speakers: int) -> Iterator[tuple[str, Timed]]:
    with tempfile.TemporaryDirectory() as folder:
        corpus, results, bank = (Path(folder, name) for name in ("corpus", "results", "bank"))
        write_timit(corpus, speakers=speakers, workers=usable_cpus())
        for name, config in configs(corpus, Path(folder)).items():
            for interface in INTERFACES:
                shutil.rmtree(results, ignore_errors=True)
                yield f"{name}, {interface}", study(config, results, interface=interface)
        for interface in INTERFACES:
            retitled = {"corpus": corpus, "report": {"title": interface}}
            yield f"Only its report, {interface}", study(retitled, results, interface=interface)
        yield "`check`, command", command([VOXFLOW, "check", corpus])
        yield "`enroll`, command", command([VOXFLOW, "enroll", bank, corpus, "--recipe", "classic"])
        bank.unlink()
        yield "`enroll`, Python", in_python(ENROLL, corpus, bank)
        yield "`cluster`, command", command([VOXFLOW, "cluster", corpus])
        yield "`cluster`, Python", in_python("voxflow.cluster(sys.argv[1])", corpus)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--speakers", type=int, default=12, help="of the small corpus")
    speakers = parser.parse_args().speakers
    print(f"{speakers} and {10 * speakers} speakers, {usable_cpus()} cores")
    small = dict(timings(speakers))
    for name, large in timings(10 * speakers):
        print(
            f"{name:<54}{small[name].seconds:7.1f} s {large.seconds:7.1f} s {large.peak_mb:5.0f} MB",
            flush=True,
        )


if __name__ == "__main__":
    main()
