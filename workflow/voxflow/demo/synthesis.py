"""Source-filter synthesis: glottal pulses and noise, shaped frame by frame in the frequency domain."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from voxflow.base.arrays import Float32, Float64, Ints
from voxflow.demo.phones import PHONES
from voxflow.demo.voices import COLOUR_TERMS, Voice

_FRAMES_PER_S = 100
_FOURTH_FORMANT_HZ = 3500
_BANDWIDTHS_HZ = (70, 90, 130, 180)
_FORMANT_GAINS = (1.0, 0.5, 0.25, 0.12)
_FLOOR_DB = -54


def speak(
    sentence: list[str], voice: Voice, rng: np.random.Generator, *, rate: int
) -> tuple[NDArray[np.int16], Ints]:
    """Samples, and the (phones + 1,) sample positions of the phone boundaries."""
    hop = rate // _FRAMES_PER_S
    phones = [PHONES[name] for name in sentence]
    durations_ms = np.array([phone.duration_ms for phone in phones]) * rng.lognormal(-0.02, 0.2, len(phones))
    edges = np.append(0, np.cumsum(durations_ms / voice.tempo * rate / 1000)).astype(np.int64)
    frames = int(edges[-1]) // hop + 2
    phone_of_frame = np.searchsorted(edges[1:-1], np.arange(frames) * hop, side="right")

    def track(values: Float64, *, glide: int) -> Float32:
        return _smooth(values[phone_of_frame], reach=glide)

    def level(decibels: list[float]) -> Float32:
        return track(_gain(decibels + rng.normal(0, 2, len(phones)))[:, None], glide=0)

    formants = np.array([(*phone.formants_hz, _FOURTH_FORMANT_HZ) for phone in phones])
    formants = formants * voice.formant_scales * rng.lognormal(0, 0.045, formants.shape)
    hiss = np.array([[phone.hiss_hz] for phone in phones]) * rng.lognormal(0, 0.06, (len(phones), 1))
    nasality = track(np.array([[phone.nasality] for phone in phones], dtype=float), glide=1)

    hz = np.fft.rfftfreq(2 * hop, 1 / rate).astype(np.float32)
    colour = _colour(hz, voice.colour_db)
    tract = _vocal_tract(hz, track(formants, glide=2), nasality, voice)
    voiced = tract * colour * level([phone.voicing_db for phone in phones])
    hiss_hz = track(hiss * voice.hiss_scale, glide=0)
    frication = _peak(hz, hiss_hz, 0.25 * hiss_hz) * colour * level([phone.hiss_db for phone in phones])
    noisy = 0.4 * frication + voiced * 10 ** (float(voice.breath_db) / 20) + 0.2 * 10 ** (_FLOOR_DB / 20)

    length = (frames + 1) * hop
    noise = (rng.random(length, dtype=np.float32) - 0.5) * 12**0.5
    pulses = _pulses(voice.pitch_hz, rng, length=length, rate=rate)
    samples = _filter([(pulses, voiced), (noise, noisy)], hop=hop)[: edges[-1]]
    peak = 32767 * rng.uniform(0.3, 0.6)
    return np.rint(samples * (peak / np.abs(samples).max())).astype(np.int16), edges


def _gain(decibels: Float64) -> Float64:
    return 10 ** (decibels / 20)


def _smooth(values: Float64, *, reach: int) -> Float32:
    """Moving average over `reach` frames either side: (frames, n) -> (frames, n)."""
    rows = np.arange(len(values)) + np.arange(-reach, reach + 1)[:, None]
    return values.take(rows, axis=0, mode="clip").mean(axis=0).astype(np.float32)


def _peak(hz: Float32, centre_hz: Float32 | float, half_width_hz: Float32 | float) -> Float32:
    return 1 / (1 + np.square((hz - centre_hz) / half_width_hz))


def _colour(hz: Float32, colour_db: Float64) -> Float32:
    position = np.log1p(hz / 700) / np.log1p(8000 / 700)
    ripples = np.cos(np.pi * np.outer(position, np.arange(1, COLOUR_TERMS + 1)))
    return _gain(ripples @ colour_db).astype(np.float32)


def _vocal_tract(hz: Float32, formants_hz: Float32, nasality: Float32, voice: Voice) -> Float32:
    """Magnitude response, (frames, bins), of parallel formants and a nasal branch that never moves."""
    oral = np.zeros((len(formants_hz), len(hz)), np.float32)
    for i, (width_hz, gain) in enumerate(zip(_BANDWIDTHS_HZ, _FORMANT_GAINS, strict=True)):
        oral += gain * _peak(hz, formants_hz[:, i, None], width_hz * voice.bandwidth_scale)
    low_hz, high_hz, notch_hz = voice.nasal_hz.tolist()
    nasal = _peak(hz, 260, 80) + 0.2 * _peak(hz, low_hz, 90) + 0.12 * _peak(hz, high_hz, 130)
    nasal *= 1 - 0.9 * _peak(hz, notch_hz, 200)
    return oral * (1 - 0.93 * nasality) + nasal * nasality


def _pulses(pitch_hz: float, rng: np.random.Generator, *, length: int, rate: int) -> Float32:
    """A pulse train of unit power whose pitch wanders and falls towards the end of the sentence."""
    knots = np.linspace(0, length, 3 * length // rate + 2)
    contour_hz = pitch_hz * np.linspace(1.08, 0.92, len(knots)) * rng.lognormal(0, 0.06, len(knots))
    steps = np.linspace(0, length, 50 * len(knots))
    cycles = np.cumsum(np.interp(steps, knots, contour_hz)) * (steps[1] / rate)
    positions = np.interp(np.arange(1, int(cycles[-1])), cycles, steps).astype(np.int64)
    pulses = np.zeros(length, np.float32)
    pulses[positions] = (rate / pitch_hz) ** 0.5
    return pulses


def _filter(sources: list[tuple[Float32, Float32]], *, hop: int) -> Float32:
    """Sum (signal, response) pairs by overlap-add. Frame t's response is centred on output sample t * hop."""
    window = np.sin(np.pi * (np.arange(2 * hop, dtype=np.float32) + 0.5) / (2 * hop))
    spectra = [
        # With "ortho" numpy transforms in float32 both ways, which is about twice as fast.
        np.fft.rfft(sliding_window_view(signal, 2 * hop)[::hop] * window, norm="ortho") * response
        for signal, response in sources
    ]
    frames = np.fft.irfft(sum(spectra[1:], start=spectra[0]), norm="ortho") * window
    return (frames[:-1, hop:] + frames[1:, :hop]).astype(np.float32, copy=False).ravel()
