"""Sounds that are not speech: four unlike makers of tunes, and signals and noises."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import signal

from voxflow.base.arrays import Float32, Float64

RATE = 16000
Maker = Callable[[np.random.Generator, float], Float32]
_SCALES = ((0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10), (0, 2, 4, 7, 9), tuple(range(12)))


def _times(seconds: float) -> Float64:
    return np.arange(round(seconds * RATE), dtype=np.float64) / RATE


def _between(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def _phase(hz: Any) -> Float64:
    return 2 * np.pi * np.cumsum(hz) / RATE


def _filtered(samples: Any, hz: Any, kind: str, order: int = 2) -> Float64:
    return signal.sosfilt(signal.butter(order, hz, kind, fs=RATE, output="sos"), samples)


def _add(track: Float64, sound: Float64, *, at_s: float) -> None:
    part = track[round(at_s * RATE) :][: len(sound)]
    part += sound[: len(part)]


def _drums(rng: np.random.Generator, seconds: float, *, beat_s: float) -> Float64:
    time = _times(0.3)
    noise = rng.normal(size=len(time))
    kick = 2 * np.sin(_phase(50 + rng.uniform(40, 150) * np.exp(-time / 0.03))) * np.exp(-time / 0.08)
    snare = (noise + np.sin(2 * np.pi * rng.uniform(160, 240) * time)) * np.exp(-time / 0.05)
    hat = _filtered(noise, 5000, "high") * np.exp(-time / 0.02)
    track, bar = 0 * _times(seconds), rng.integers(3, size=8)
    for k, at_s in enumerate(np.arange(0, seconds, beat_s)):
        _add(track, (kick, snare, hat)[bar[k % 8]], at_s=at_s)
    return track / track.std()


def _recorded(rng: np.random.Generator, samples: Any) -> Float32:
    """Perhaps in a hall, through a limited band, and over noise."""
    if rng.random() < 0.4:
        decay_s = rng.uniform(0.2, 1.5)
        response = rng.normal(size=len(_times(decay_s))) * 1e-3 ** (_times(decay_s) / decay_s)
        response *= _between(rng, 0.2, 2) / np.linalg.norm(response)
        response[0] = 1
        samples = signal.fftconvolve(samples, response)[: len(samples)]
    if rng.random() < 0.3:
        samples = _filtered(samples, (rng.choice([40, 300]), rng.uniform(3400, 7000)), "band", 6)
    if rng.random() < 0.6:
        samples = samples + rng.normal(size=len(samples)) * samples.std() * _between(rng, 0.003, 0.3)
    return (0.5 * samples / np.abs(samples).max()).astype(np.float32)


def _additive_line(rng: np.random.Generator, seconds: float, *, beat_s: float, notes_hz: Float64) -> Float64:
    numbers = np.arange(1, rng.choice([2, 4, 6, 9, 16, 30]))
    gains = numbers ** -rng.uniform(0.3, 2) * rng.lognormal(0, rng.choice([0, 0.7]), len(numbers))
    gains[1::2] *= rng.choice([1, 1, 1, 0.05])
    ratios = numbers * np.sqrt(1 + rng.choice([0, 0, 0, 4e-4, 0.02]) * numbers**2)
    decay_s, damping = rng.choice([np.inf, _between(rng, 0.08, 1)]), rng.choice([0, 0.7])
    attack_s, release_s = _between(rng, 0.003, 0.1), _between(rng, 0.01, 0.15)
    vibrato, vibrato_hz = rng.choice([0, _between(rng, 0.003, 0.04)]), rng.uniform(4, 7.5)
    glide_s, held = rng.choice([1e-6, 1e-6, rng.uniform(0.01, 0.06)]), rng.choice([1, rng.uniform(0.5, 1.2)])
    chord, lengths = ((0,), (0,), (0,), (0, 2, 4))[rng.integers(4)], ((1,), (1, 1, 2, 0.5))[rng.integers(2)]
    track, at_s, step = 0 * _times(seconds), 0.0, int(rng.integers(len(notes_hz) - 4))
    while at_s < seconds:
        before, step = step, int(np.clip(step + rng.integers(-4, 5), 0, len(notes_hz) - 5))
        length_s = beat_s * rng.choice(lengths)
        time = _times(length_s * held + release_s / 2)
        bend = (notes_hz[before] / notes_hz[step]) ** np.exp(-time / glide_s)
        bend *= 1 + vibrato * np.sin(2 * np.pi * vibrato_hz * (time + at_s))
        level = np.minimum(1, np.minimum(time / attack_s, time[::-1] / release_s)) * rng.uniform(0.5, 1)
        for hz in notes_hz[step + np.array(chord)] if not at_s or rng.random() < 0.9 else ():
            heard = ratios * hz < 0.45 * RATE
            partials = np.sin(np.outer(ratios[heard], _phase(hz * bend)).astype(np.float32))
            partials *= np.exp(-np.outer(numbers[heard] ** damping / decay_s, time).astype(np.float32))
            _add(track, gains[heard] @ partials * level, at_s=at_s)
        at_s += length_s
    return track / track.std()


def additive_tune(rng: np.random.Generator, seconds: float) -> Float32:
    """One to three lines on a tempered scale and a beat, each note a sum of partials."""
    scale, beat_s = _SCALES[rng.integers(len(_SCALES))], _between(rng, 0.11, 0.7)
    semitones, root_hz = np.add.outer([0, 12], scale).ravel(), _between(rng, 80, 400)
    lines = [
        _additive_line(
            rng, seconds, beat_s=beat_s * slower, notes_hz=octave * root_hz * 2 ** (semitones / 12)
        )
        * rng.uniform(0.3, 1)
        for slower, octave in ((1, 1), (2, 0.5), (1, 2))[: rng.choice([1, 1, 1, 2, 3])]
    ]
    if rng.random() < 0.3:
        lines.append(_drums(rng, seconds, beat_s=beat_s) * rng.uniform(0.2, 0.8))
    return _recorded(rng, sum(lines))


def gliding_tune(rng: np.random.Generator, seconds: float) -> Float32:
    """As near to a voice as a tune gets: one line in its range, with slides, rests and fixed formants."""
    time, pace_s = _times(seconds), _between(rng, 0.12, 0.6)
    position = np.interp(time, np.cumsum([0, *pace_s * rng.uniform(0.6, 1.6, 999)]), np.arange(1000))
    note, within, reach = position.astype(int), position % 1, rng.choice([2, 4, 7])
    kept = np.exp(-1 / (RATE * _between(rng, 0.002, 0.08)))
    semitones = signal.lfilter([1 - kept], [1, -kept], rng.integers(-reach, reach + 1, 1000)[note])
    semitones += rng.choice([0, rng.uniform(0.1, 0.8)]) * np.sin(2 * np.pi * rng.uniform(4, 7) * time)
    samples = _buzz(rng, _between(rng, 100, 400) * 2 ** (semitones / 12))
    if rng.random() < 0.5:
        formants_hz = rng.uniform((300, 900, 2200), (800, 2000, 3200))
        samples = sum(signal.lfilter(*signal.iirpeak(hz, 5, fs=RATE), samples) for hz in formants_hz)
    level = np.sin(np.pi * np.minimum(1, within / rng.uniform(0.6, 1))).clip(0) ** rng.uniform(0.1, 1.5)
    level *= (rng.uniform(0.4, 1, 1000) * ((rng.random(1000) < 0.85) | (np.arange(1000) == 0)))[note]
    breath = rng.normal(size=len(time)) * samples.std() * _between(rng, 0.003, 0.2)
    return _recorded(rng, (samples + breath) * level ** rng.choice([0, 1, 1, 1]))


def _string(rng: np.random.Generator, hz: Float64) -> Float64:
    """Plucked, after Karplus and Strong (1983)."""
    period = round(RATE / hz[-1])
    cycles = [rng.uniform(-1, 1, period)]
    for _ in range(len(hz) // period):
        cycles.append(0.497 * (cycles[-1] + np.roll(cycles[-1], 1)))
    return np.concatenate(cycles)[: len(hz)] - cycles[0].mean()


def _bell(rng: np.random.Generator, hz: Float64) -> Float64:
    fading = np.exp(-4 * _times(len(hz) / RATE))
    return fading * np.sin(_phase(hz) + 3 * fading * np.sin(1.41 * _phase(hz)))


def _brass(rng: np.random.Generator, hz: Float64) -> Float64:
    swell = np.sin(np.linspace(0, np.pi, len(hz))).clip(0) ** 0.5
    return swell * np.sin(_phase(hz) + 4 * swell * np.sin(_phase(hz)))


def _bowed(rng: np.random.Generator, hz: Float64) -> Float64:
    wobble = np.interp(np.linspace(0, 9, len(hz)), np.arange(10), rng.normal(1, 0.003, 10))
    return signal.sawtooth(_phase(hz * wobble)) + rng.normal(0, 0.05, len(hz))


def _reed(rng: np.random.Generator, hz: Float64) -> Float64:
    return signal.square(_phase(hz), 0.3) + 0.4


def _swept(rng: np.random.Generator, hz: Float64) -> Float64:
    """A synthesizer's sawtooth, through a filter that closes."""
    bright, opening = signal.sawtooth(_phase(hz)), np.exp(-8 * _times(len(hz) / RATE))
    return opening * bright + (1 - opening) * _filtered(bright, 500, "low")


def played_tune(rng: np.random.Generator, seconds: float) -> Float32:
    """Strings, oscillators and FM through a resonant body, played in free time and slightly out of tune."""
    mix, pace_s = 0 * _times(seconds), _between(rng, 0.13, 0.6)
    for _ in range(rng.choice([1, 1, 2, 4])):
        instrument = (_string, _bell, _brass, _bowed, _reed, _swept)[rng.integers(6)]
        track, at_s, centre_hz, last_hz = 0 * mix, 0.0, _between(rng, 100, 600), 0.0
        vibrato, slide_s = rng.choice([0, rng.uniform(0.005, 0.03)]), rng.choice([0, 0, 0.05, 0.1])
        while at_s < seconds:
            note_hz = centre_hz * 2 ** ((rng.integers(-7, 8) + rng.normal(0, 0.08)) / 12)
            time = _times(pace_s * rng.lognormal(0, 0.35))
            hz = np.interp(time, [0, slide_s + 1e-6], [last_hz or note_hz, note_hz])
            hz *= 1 + vibrato * np.minimum(1, time / 0.15) * np.sin(2 * np.pi * rng.uniform(5, 6.5) * time)
            note = instrument(rng, hz) * signal.windows.tukey(len(time), 0.15) * rng.lognormal(0, 0.3)
            _add(track, note, at_s=at_s)
            at_s, last_hz = at_s + time[-1] * rng.choice([0.9, 1, 1, 1.5]), note_hz
        for hz_of_body in rng.uniform(250, 3000, rng.choice([0, 3])):
            track = track + 3 * signal.lfilter(*signal.iirpeak(hz_of_body, 6, fs=RATE), track)
        mix += track / track.std() * rng.uniform(0.4, 1)
    if rng.random() < 0.25:
        mix += 0.4 * _drums(rng, seconds, beat_s=pace_s)
    return _recorded(rng, mix)


def _patch(rng: np.random.Generator) -> Callable[[float, Float64], Float64]:
    """An instrument of two wavetables that fade into each other, perhaps doubled, or a struck bar."""
    spectra = (
        rng.exponential(size=(2, 13)) * (rng.random((2, 13)) < 0.7) / np.arange(1, 14) ** rng.uniform(0, 2)
    )
    spectra[:, 0], spectra[:, 1] = 0, 0.5
    tables, morph = np.fft.irfft(spectra * 1j, 2048), rng.choice([0, 0, rng.uniform(1, 6)])
    copies, ratios = rng.choice([1, 1, 3]), rng.choice([1, 1, 1, 3.9, 2.76]) ** np.array([0, 1, 1.65])
    tremolo, vibrato = rng.choice([0, 0.4]), rng.choice([0, 0, 0.012])
    attack_s, sustain = _between(rng, 0.004, 0.12), rng.choice([0, 0.3, 0.7, 1])

    def play(hz: float, time: Float64) -> Float64:
        if ratios[1] > 1:
            return (
                np.sin(2 * np.pi * hz * np.outer(time, ratios))
                * np.exp(-5 * np.outer(time, ratios))
                @ [1, 1, 1]
                / 99
            )
        wave = np.sin(2 * np.pi * 5.5 * time)
        places = np.outer(1 + 0.004 * np.arange(copies), _phase(hz * (1 + vibrato * wave))) / (2 * np.pi)
        first, second = tables[:, (places % 1 * 2047).astype(int)].sum(axis=1)
        level = np.minimum(time / attack_s, sustain + (1 - sustain) * np.exp(-6 * time))
        return (second + (first - second) * np.exp(-morph * time)) * level * (1 + tremolo * wave)

    return play


def arranged_tune(rng: np.random.Generator, seconds: float) -> Float32:
    """A lead over some of bass, chords and arpeggio, on wavetables, perhaps echoed and overdriven."""
    mix, bar_s, key_hz = 0 * _times(seconds), rng.uniform(1.2, 3), _between(rng, 110, 330)
    roots = rng.choice([0, 5, 7, -3], int(seconds / bar_s) + 2)
    parts = ((0, (4, 8), 1), (-12, (2, 4), 1), (0, (1, 2), 3), (12, (8, 16), 1))
    for octave, divisions, together in (parts[0], *(own for own in parts[1:] if rng.random() < 0.35)):
        play, step_s, track = _patch(rng), bar_s / rng.choice(divisions), 0 * mix
        for at_s in np.arange(0, seconds, step_s):
            time = _times(step_s * rng.uniform(0.6, 1.1))
            for interval in rng.choice([0, 2, 4, 7, 12], together, replace=False):
                note = play(key_hz * 2 ** ((octave + roots[int(at_s / bar_s)] + interval) / 12), time)
                _add(track, note * np.minimum(1, time[::-1] / 0.02), at_s=at_s)
        mix += track / track.std() * rng.uniform(0.4, 1)
    _add(mix, mix * rng.choice([0, 0, 0.4]), at_s=bar_s * 3 / 16)
    if rng.random() < 0.3:
        mix += 0.5 * _drums(rng, seconds, beat_s=bar_s / 8)
    return _recorded(rng, np.tanh(mix * rng.choice([0.05, 0.05, 1])))


def _keyed(rng: np.random.Generator, time: Float64) -> Any:
    return time / _between(rng, 0.12, 1) % 1 < rng.uniform(0.4, 0.8)


def _buzz(rng: np.random.Generator, hz: Any) -> Any:
    phase, slope = _phase(hz), rng.uniform(0.7, 2)
    return sum(
        np.sin(k * phase) / k**slope for k in range(1, min(int(rng.choice([2, 6, 25])), int(7000 / hz.max())))
    )


def signal_tone(rng: np.random.Generator, seconds: float) -> Float32:
    """DTMF, a ring tone, beeps, a siren, a sweep or hum."""
    time, hz = _times(seconds), _between(rng, 120, 1200)
    key, cycle = (time / _between(rng, 0.12, 0.4)), time * _between(rng, 0.25, 4)
    pairs = np.stack(
        [rng.choice(own, int(key[-1]) + 1) for own in ([697, 770, 852, 941], [1209, 1336, 1477])]
    )
    makers: list[Callable[[], Any]] = [
        lambda: np.sin(2 * np.pi * pairs[:, key.astype(int)] * time).sum(axis=0) * (key % 1 < 0.6),
        lambda: _buzz(rng, hz * (1 + 0.25 * (time * rng.uniform(8, 25) % 1 < 0.5))) * _keyed(rng, time),
        lambda: _buzz(rng, hz + 0 * time) * _keyed(rng, time),
        lambda: _buzz(rng, hz * (1 + 0.35 * np.sin(2 * np.pi * cycle))),
        lambda: _buzz(rng, hz * rng.choice([0.5, 2.5]) ** (cycle % 1)) * (_keyed(rng, time) | (hz > 300)),
        lambda: _buzz(rng, rng.choice([50, 60, 100, 120]) + 0 * time),
    ]
    return _recorded(rng, makers[rng.integers(len(makers))]())


def noise(rng: np.random.Generator, seconds: float) -> Float32:
    """White to brown, wide or narrow, and steady, swelling, in bursts or knocking. Or drums alone."""
    time = _times(seconds)
    if rng.random() < 0.15:
        return _recorded(rng, _drums(rng, seconds, beat_s=_between(rng, 0.12, 0.6)))
    spectrum = np.fft.rfft(rng.normal(size=len(time)))
    samples = np.fft.irfft(spectrum / np.arange(1, len(spectrum) + 1) ** rng.random(), len(time))
    if rng.random() < 0.4:
        samples = _filtered(samples, _between(rng, 100, 1500) * np.array([1, _between(rng, 1.2, 4)]), "band")
    knocks = np.exp(-(time % _between(rng, 0.15, 2)) / _between(rng, 0.005, 0.2)) + 1e-3
    levels = (1, 1.05 + np.sin(2 * np.pi * rng.uniform(1, 8) * time), 0.02 + _keyed(rng, time), knocks)
    return _recorded(rng, samples * levels[rng.integers(4)])


MAKERS: dict[str, Maker] = {
    "additive tunes": additive_tune,
    "gliding tunes": gliding_tune,
    "played tunes": played_tune,
    "arranged tunes": arranged_tune,
    "signals": signal_tone,
    "noises": noise,
}
