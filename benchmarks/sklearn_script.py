"""What a researcher would otherwise write, tuned: python_speech_features and scikit-learn on all cores.

    python benchmarks/sklearn_script.py MANIFEST

MFCC-12 and 32 diagonal Gaussians with 10 EM passes, in float32. It writes nothing, and prints the percentage
of test files that it gets right. end_to_end.py runs it with the allocator settings that suit it best.
"""

import csv
import sys
import warnings
from pathlib import Path

import numpy as np
import python_speech_features
import soundfile
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.mixture import GaussianMixture

Frames = NDArray[np.float32]
BATCH_FRAMES = 20_000


def mfcc_12(samples: NDArray[np.floating], rate: int) -> Frames:
    cepstra = python_speech_features.mfcc(
        samples, rate, winlen=0.032, numcep=13, nfilt=24, nfft=512, ceplifter=0, winfunc=np.hamming
    )
    return np.asarray(cepstra[:, 1:], np.float32)


def fit(frames: Frames) -> GaussianMixture:
    mixture = GaussianMixture(32, covariance_type="diag", tol=0, max_iter=10, reg_covar=1e-3, random_state=0)
    with warnings.catch_warnings(action="ignore"):  # Ten passes do not converge, by design.
        return mixture.fit(frames)


def file_features(path: Path) -> Frames:
    return mfcc_12(*soundfile.read(path))


def file_scores(training: Frames, trials: Frames, offsets: NDArray[np.int64]) -> Frames:
    mixture = fit(training)
    batches = np.split(trials, range(BATCH_FRAMES, len(trials), BATCH_FRAMES))
    return np.add.reduceat(np.concatenate([mixture.score_samples(batch) for batch in batches]), offsets)


def accuracy(manifest: Path) -> float:
    rows = list(csv.DictReader(manifest.read_text().splitlines()))
    speakers = sorted({row["speaker"] for row in rows})
    with Parallel(n_jobs=-1) as parallel:
        features = parallel(delayed(file_features)(manifest.parent / row["path"]) for row in rows)
        groups: dict[tuple[str, str], list[Frames]] = {}
        for row, frames in zip(rows, features, strict=True):
            groups.setdefault((row["speaker"], row["role"]), []).append(frames)
        files = [(k, frames) for k, speaker in enumerate(speakers) for frames in groups[speaker, "test"]]
        trials = np.concatenate([frames for _, frames in files])
        offsets = np.cumsum([0, *(len(frames) for _, frames in files)])[:-1]
        scores = parallel(
            delayed(file_scores)(np.concatenate(groups[speaker, "train"]), trials, offsets)
            for speaker in speakers
        )
    return 100 * float(np.mean(np.argmax(scores, axis=0) == [k for k, _ in files]))


if __name__ == "__main__":
    print(accuracy(Path(sys.argv[1])))
