"""Test conditions for real speech. They share no code with the degradations that voxflow enrols on."""

import io
import shutil
import subprocess
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import av
import numpy as np
import soundfile
import soxr
from scipy import signal

from voxflow.base.arrays import Float32

RATE = 16000
Condition = Callable[[Float32, np.random.Generator], Any]


def _mixed(samples: Float32, noise: Any, *, snr_db: float) -> Any:
    return samples + noise * samples.std() / noise.std() / 10 ** (snr_db / 20)


def telephone_band(samples: Float32, rng: np.random.Generator) -> Any:
    passed = signal.sosfilt(signal.butter(8, (300, 3400), btype="band", output="sos", fs=RATE), samples)
    return passed + rng.normal(scale=3e-5, size=len(passed))


def white_noise(samples: Float32, rng: np.random.Generator) -> Any:
    return _mixed(samples, rng.normal(size=len(samples)), snr_db=15)


def babble(talkers: Sequence[Float32], samples: Float32, rng: np.random.Generator) -> Any:
    """Five real talkers at 10 dB."""
    chosen = (talkers[k] for k in rng.choice(len(talkers), 5, replace=False))
    parts = (np.resize(np.roll(own, rng.integers(len(own))), len(samples)) / own.std() for own in chosen)
    return _mixed(samples, sum(parts), snr_db=10)


def room(samples: Float32, rng: np.random.Generator) -> Any:
    """A box of 6 x 4 x 3 m by image sources (Allen and Berkley 1979), with talker and microphone anywhere."""
    size, orders = np.array([6, 4, 3]), np.stack(np.meshgrid(*[np.arange(-30, 31)] * 3), -1).reshape(-1, 3)
    talker, microphone = rng.uniform(0.5, size - 0.5, (2, 3))
    images = orders * size + np.where(orders % 2, size - talker, talker)
    metres = np.linalg.norm(images - microphone, axis=1)
    delays = ((metres - metres.min()) / 343 * RATE).round().astype(int)
    response = np.bincount(delays, (-0.88) ** np.abs(orders).sum(axis=1) / metres)[: RATE // 2]
    heard = signal.fftconvolve(samples, response)[: len(samples)]
    return heard * samples.std() / heard.std()


def gsm(samples: Float32, rng: np.random.Generator) -> Any:
    file = io.BytesIO()
    soundfile.write(file, soxr.resample(samples, RATE, 8000).clip(-1, 1), 8000, "GSM610", format="WAV")
    file.seek(0)
    return soxr.resample(soundfile.read(file, 2 * len(samples))[0], 8000, RATE)


def opus(samples: Float32, rng: np.random.Generator) -> Any:
    """At 8 kb/s."""
    file, whole = io.BytesIO(), (samples.clip(-1, 1) * 32767).astype(np.int16)
    with av.open(file, "w", format="ogg") as written:
        stream: Any = written.add_stream("libopus", rate=RATE, layout="mono", bit_rate=8000)
        frame = av.AudioFrame.from_ndarray(whole[None], format="s16", layout="mono")
        frame.sample_rate = RATE
        written.mux([*stream.encode(frame), *stream.encode(None)])
    file.seek(0)
    with av.open(file, "r") as read:
        frames = list(read.decode(audio=0))
    return soxr.resample(np.concatenate([own.to_ndarray()[0] for own in frames]), frames[0].sample_rate, RATE)


def amr(samples: Float32, rng: np.random.Generator) -> Any:
    """Narrowband at 7.4 kb/s, through SoX."""
    raw, coded = ["-t", "f32", "-r", str(RATE), "-c", "1", "-"], ["-t", "amr-nb", "-"]
    sent = subprocess.check_output(
        ["sox", "-RV1", *raw, "-C", "4", "-r", "8000", *coded], input=samples.tobytes()
    )
    return np.frombuffer(subprocess.check_output(["sox", "-RV1", *coded, *raw], input=sent), np.float32)


def conditions(talkers: Sequence[Float32]) -> dict[str, Condition]:
    """Babble needs `talkers`, and AMR needs SoX."""
    return {
        "clean": lambda samples, _: samples,
        "telephone band": telephone_band,
        "white noise": white_noise,
        **({"babble": partial(babble, talkers)} if talkers else {}),
        "room": room,
        "Opus": opus,
        "GSM": gsm,
        **({"AMR": amr} if shutil.which("sox") else {}),
    }
