"""Synthetic speech, and what rooms, resamplers and codecs do to it."""

import functools
import io

import av
import numpy as np
import soxr

from audio.recordings import RATE
from voxflow.demo.sentences import compose
from voxflow.demo.synthesis import speak
from voxflow.demo.voices import draw_voice, vary


@functools.cache
def speech(length=48000, *, seed=0, take=0, rate=RATE):
    """Each seed has its own voice and words, which every take says anew: (length,) of int16."""
    rng = np.random.default_rng(seed)
    voice = draw_voice(rng, female=bool(seed % 2))
    sentence = [phone for _ in range(1 + length // (2 * rate)) for phone in compose(rng)]
    rng = np.random.default_rng([seed, take, 1])
    samples = speak(sentence, vary(voice, rng), rng, rate=rate)[0][:length]
    samples.flags.writeable = False
    assert len(samples) == length
    return samples


def rounded(samples):
    return np.clip(np.round(samples), -32768, 32767).astype(np.int16)


def hiss(length, *, level, seed=0):
    return level * np.random.default_rng(seed).standard_normal(length)


def filtered(samples, gain_at, *, rate=RATE):
    """Through the response `gain_at(hz)`."""
    return np.fft.irfft(np.fft.rfft(samples) * gain_at(np.fft.rfftfreq(len(samples), 1 / rate)), len(samples))


def in_room(samples, *, direct_db, delay=0, seed=0):
    """At a microphone where the direct sound is `direct_db` above an echo that dies in 0.4 s."""
    echo = hiss(6400, level=1, seed=seed) * np.logspace(0, -3, 6400)
    echo *= 10 ** (-direct_db / 20) / np.linalg.norm(echo)
    echo[0] += 1
    response = np.fft.rfft(np.pad(echo / np.linalg.norm(echo), (delay, 0)), len(samples))
    return filtered(samples, lambda _: response)


def at_speed(samples, speed):
    """Faster and higher, as by sox's `speed`."""
    return soxr.resample(samples.astype(float), RATE * speed, RATE)


def at_tempo(samples, tempo):
    """Faster at the same pitch: pieces of 40 ms are laid where they continue the wave best (WSOLA)."""
    padded, window = np.pad(samples.astype(float), 1000), np.hanning(641)[:-1]
    out, start = np.zeros(int(len(samples) / tempo) + 640), 680
    for place in range(0, len(out) - 640, 320):
        near = 900 + round(place * tempo)
        start = near + np.correlate(padded[near : near + 840], padded[start + 320 : start + 960]).argmax()
        out[place : place + 640] += window * padded[start : start + 640]
    return out


def at_pitch(samples, semitones):
    return at_speed(at_tempo(samples, 2 ** (-semitones / 12)), 2 ** (semitones / 12))


def lossy(samples, codec, *, rate=RATE):
    """The bytes of an `mp3` or `opus` file at 32 kb/s."""
    container, encoder = {"mp3": ("mp3", "libmp3lame"), "opus": ("ogg", "libopus")}[codec]
    data = io.BytesIO()
    with av.open(data, "w", format=container) as output:
        stream = output.add_stream(encoder, rate=rate, layout="mono")
        stream.cctx.bit_rate = 32000
        frame = av.AudioFrame.from_ndarray(rounded(samples)[None], format="s16", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return data.getvalue()
