"""Trial lists: `intervals` simulates their statistics, and `million FOLDER` times a list of that length."""

import argparse
import itertools
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import NormalDist

import numpy as np
import soundfile as sf

from voxflow.base.machine import one_blas_thread
from voxflow.evaluation import detection
from voxflow.evaluation.detection_intervals import differences, interval, resample
from voxflow.evaluation.scored import ScoredTrials

ROUNDS = 200
CONFIG = """corpus: corpus
run: million
studies:
  million: {trials: trials.txt, systems: {features: {kind: files, path: vectors}}}
"""


def equal_systems(
    rng: np.random.Generator, speakers: int, gap: float, share: float
) -> Iterator[ScoredTrials]:
    """All pairs of six recordings a speaker. Scores have a variance of 1, of which speakers bring `share`."""
    first, second = np.triu_indices(6 * speakers, 1)
    a, b = first // 6, second // 6
    goats, wolves, *pairs = rng.normal(size=(speakers + 2, speakers))
    theirs = np.where(a == b, goats[a], (wolves[a] + wolves[b]) / 2 + np.array(pairs)[a, b] / 2**0.5)
    for recordings in rng.normal(size=(2, 6 * speakers)):
        noise = (recordings[first] + recordings[second]) / 2 + rng.normal(size=len(a)) / 2**0.5
        scores = gap * (a == b) + share**0.5 * theirs + (1 - share) ** 0.5 * noise
        yield ScoredTrials.of(scores, a == b, np.array([a, b]))


def intervals() -> None:
    print("speakers  true EER %  speakers' share  covered %  equal systems differ %")
    rng = np.random.default_rng(0)
    for speakers, truth, share in itertools.product((10, 20, 40), (0.01, 0.1), (0.2, 0.6)):
        covered = differed = 0
        for _ in range(ROUNDS):
            rates, draws = [], []
            for own in equal_systems(rng, speakers, -2 * NormalDist().inv_cdf(truth), share):
                curve = detection.error_curve(own.scores[own.targets], own.scores[~own.targets])
                drawn = resample(own.thinned(), speakers=speakers, target_prior=0.01)
                assert drawn
                rates.append(detection.equal_error_rate(curve))
                draws.append(drawn.equal_error)
            low, high = interval(draws[0], rates[0], speakers=speakers, confidence=0.95)
            covered += low <= truth <= high
            both = np.array(rates), np.array(draws), np.array([[0, 1]])
            differed += differences(*both, speakers=speakers, confidence=0.95).p[0] < 0.05
        shares = f"{100 * covered / ROUNDS:10.1f} {100 * differed / ROUNDS:23.1f}"
        print(f"{speakers:8} {100 * truth:11g} {share:16g} {shares}")


def million(folder: Path) -> None:
    """2,000 seconds of noise stand in for the recordings, and random vectors for their embeddings."""
    rng, names = np.random.default_rng(0), [f"id{k // 8:05}/{k % 8:05}" for k in range(2000)]
    folder.mkdir(parents=True)
    for name, centre in zip(names, rng.normal(size=(250, 192)).repeat(8, axis=0), strict=True):
        for place in ("corpus", "vectors"):
            (folder / place / name).parent.mkdir(parents=True, exist_ok=True)
        sf.write(folder / f"corpus/{name}.wav", 0.05 * rng.normal(size=16000), 16000)
        np.save(folder / f"vectors/{name}.npy", centre + 1.8 * rng.normal(size=192))
    pairs = rng.permutation(np.column_stack(np.triu_indices(len(names), 1)))[:1_000_000].tolist()
    lines = (f"{int(a // 8 == b // 8)} {names[a]}.wav {names[b]}.wav\n" for a, b in pairs)
    (folder / "trials.txt").write_text("".join(lines))
    (folder / "config.yaml").write_text(CONFIG)
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "voxflow", "run"], cwd=folder, check=True)
    largest_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"{time.perf_counter() - start:.1f} s, and {largest_mb:.0f} MB in the largest process")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["intervals", "million"])
    parser.add_argument("folder", type=Path, nargs="?", default=Path("million"), help="a new folder")
    arguments = parser.parse_args()
    with one_blas_thread():
        intervals() if arguments.what == "intervals" else million(arguments.folder)
