"""voxflow's front ends, training and scoring beside their fastest peers, on one core and synthetic speech.

python benchmarks/kernels.py
"""

import os
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import librosa
import numpy as np
import pysptk
import scipy.cluster.vq
import scipy.fft
from end_to_end import TUNED_ALLOCATOR
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture
from sklearn_script import BATCH_FRAMES, fit, mfcc_12
from threadpoolctl import threadpool_limits
from timing import best_seconds

from voxflow.audio import read_audio
from voxflow.base.arrays import Arrays, Float32
from voxflow.config.features import FrontEnd
from voxflow.config.model import Model
from voxflow.demo import write_timit
from voxflow.features import extract

RATE, SPEAKERS = 16000, 630
MFCC, LPCC = (FrontEnd.of(kind).for_rates([RATE]) for kind in ("mfcc", "lpcc"))


def compare(
    title: str,
    calls: Mapping[str, Callable[[], object]],
    *,
    unit: str,
    per: Mapping[str, float] | None = None,
) -> None:
    """Print each call's time, divided by `per` where the calls do different amounts of work."""
    scale = {"ms": 1e3, "ns": 1e9}[unit]
    times = {name: scale * s / (per or {}).get(name, 1) for name, s in best_seconds(calls, rounds=15).items()}
    print(title)
    for name, time in times.items():
        print(f"  {name:<26}{time:9.3f} {unit} {time / times['voxflow']:6.1f}x", flush=True)


def pysptk_lpcc(samples: Float32) -> object:
    emphasised = np.append(samples[:1], samples[1:] - 0.97 * samples[:-1]).astype(np.float64)
    frames = np.lib.stride_tricks.sliding_window_view(emphasised, 512)[::160] * np.hamming(512)
    return pysptk.lpc2c(pysptk.lpc(frames, 12, use_scipy=False), 12)


def librosa_mfcc(samples: Float32) -> object:
    emphasised = np.append(samples[:1], samples[1:] - np.float32(0.97) * samples[:-1])
    options: dict[str, Any] = {
        "n_fft": 512,
        "hop_length": 160,
        "n_mels": 24,
        "window": "hamming",
        "center": False,
        "htk": True,
    }
    return librosa.feature.mfcc(y=emphasised, sr=RATE, n_mfcc=13, **options)


def front_ends(samples: Float32) -> None:
    frames = np.random.default_rng(0).random((297, 512), np.float32)
    peers = {
        "voxflow": lambda: extract(samples, MFCC),
        "librosa": lambda: librosa_mfcc(samples),
        "python_speech_features": lambda: mfcc_12(samples, RATE),
        "the FFT alone": lambda: scipy.fft.rfft(frames),
    }
    compare("MFCC-12 of 3 s", peers, unit="ms")
    peers = {"voxflow": lambda: extract(samples, LPCC), "pysptk": lambda: pysptk_lpcc(samples)}
    compare("LPCC-12 of 3 s", peers, unit="ms")


def train(frames: Float32, model: Model) -> Arrays:
    return model.train(frames, background={}, rng=np.random.default_rng(0))


def scoring(
    title: str, frames: Float32, model: Model, peers: Mapping[str, Callable[[Float32], object]]
) -> None:
    """voxflow takes a 3 s file against everyone; a peer takes its best case, one model on a large batch."""
    scorer = model.scorer([train(frames, model)] * SPEAKERS, background={})
    batch = np.resize(frames, (BATCH_FRAMES, frames.shape[1]))
    calls = {"voxflow": lambda: next(scorer(frames[:300], [np.array([[0, 300]])]))}
    others = {name: (lambda peer=peer: peer(batch)) for name, peer in peers.items()}
    work = {"voxflow": 300.0 * SPEAKERS * 32} | dict.fromkeys(peers, BATCH_FRAMES * 32.0)
    compare(title, {**calls, **others}, unit="ns", per=work)


def models(frames: Float32) -> None:
    gmm, full, vq = map(Model.of, ["gmm", {"covariance": "full"}, "vq"])
    full_peer = GaussianMixture(32, tol=0, max_iter=10, reg_covar=1e-3, random_state=0)
    kmeans = KMeans(32, n_init=1, random_state=0)
    calls = {"voxflow": lambda: train(frames, gmm), "scikit-learn": lambda: fit(frames)}
    compare("32 Gaussians on 2,450 frames: start and 10 EM passes", calls, unit="ms")
    calls = {"voxflow": lambda: train(frames, full), "scikit-learn": lambda: full_peer.fit(frames)}
    compare("The same with full covariances", calls, unit="ms")
    calls = {"voxflow": lambda: train(frames, vq), "scikit-learn KMeans": lambda: kmeans.fit(frames)}
    compare("32 codewords on 2,450 frames", calls, unit="ms")
    distortion = scipy.cluster.vq.vq(frames, train(frames, vq)["codebook"])[1] ** 2
    print(f"  voxflow's distortion is {distortion.sum() / kmeans.inertia_:.3f} of KMeans's")
    scoring("Scoring, per Gaussian and frame", frames, gmm, {"scikit-learn": fit(frames).score_samples})
    scoring("The same with full covariances", frames, full, {"scikit-learn": full_peer.score_samples})
    peers = {
        "scipy vq": lambda batch: scipy.cluster.vq.vq(batch, kmeans.cluster_centers_, check_finite=False),
        "scikit-learn KMeans": kmeans.score,
    }
    scoring("VQ scoring, per codeword and frame", frames, vq, peers)


def main() -> None:
    if (
        not TUNED_ALLOCATOR.items() <= os.environ.items()
    ):  # The peers need them, and glibc reads them at start.
        os.execve(sys.executable, [sys.executable, "-W", "ignore", *sys.argv], os.environ | TUNED_ALLOCATOR)
    with tempfile.TemporaryDirectory() as folder:
        write_timit(Path(folder), speakers=1)
        samples = np.concatenate(
            [read_audio(path, rate=RATE) for path in sorted(Path(folder).rglob("*.WAV"))]
        )
    with threadpool_limits(1):
        front_ends(samples[: 3 * RATE])
        models(extract(samples, MFCC).frames[:2450])


if __name__ == "__main__":
    main()
