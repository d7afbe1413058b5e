"""How well the audit hears upsampling, calls and copies, how often it is wrong, and what that costs.

    python benchmarks/audit_listening.py [--planted N] CORPUS...

Every WAV and FLAC file of the corpora is taken to be an ordinary recording, so any finding in them is a
false alarm. Faults are planted in N files of each corpus, evenly spaced. A planted copy is searched for
among all files of all the corpora, and counts only if its group is exactly itself and its original.
Single words are all taken to be one speaker's.
Changes of speed, tempo and pitch need the program sox.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
from scipy import signal

from voxflow.audio import (
    Fingerprint,
    Fingerprinter,
    from_array,
    measure_band,
    portraits,
    read_audio,
    resample,
    shared_audio,
    survey,
    talker_channels,
)
from voxflow.audio.band import BandMeter
from voxflow.audio.groups import Groups
from voxflow.base.arrays import Float32, Ints
from voxflow.base.errors import VoxflowError
from voxflow.base.machine import one_blas_thread
from voxflow.corpus.audit.words import copies_among, is_word

RATE = 16000
LONGEST_S = 10
BIT_RATE = 32000
CODECS = {"MP3": ("mp3", "libmp3lame"), "Opus": ("ogg", "libopus")}

Rng = np.random.Generator
Outcomes = defaultdict[str, defaultdict[str, list[bool]]]
"""By row, then by corpus."""


def rounded(samples: Float32) -> Ints:
    return np.clip(np.round(samples * 32768), -32768, 32767).astype(np.int16)


def audio_frame(samples: Float32, rate: int) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(rounded(samples).astype(np.int16)[None], format="s16", layout="mono")
    frame.sample_rate, frame.pts = rate, 0
    return frame


def coded(samples: Float32, rate: int, codec: str) -> Float32:
    container, encoder = CODECS[codec]
    with tempfile.NamedTemporaryFile() as file:
        with av.open(file.name, "w", format=container) as output:
            stream = output.add_stream(encoder, rate=rate, layout="mono")
            assert isinstance(stream, av.AudioStream)
            stream.cctx.bit_rate = BIT_RATE
            output.mux([*stream.encode(audio_frame(samples, rate)), *stream.encode(None)])
        return read_audio(file.name, rate=rate)


def by_soxr(samples: Float32, rate: int, to_rate: int) -> Float32:
    return resample(samples, rate=rate, to_rate=to_rate)


def by_ffmpeg(samples: Float32, rate: int, to_rate: int) -> Float32:
    (frame,) = av.AudioResampler("flt", "mono", to_rate).resample(audio_frame(samples, rate))
    return frame.to_ndarray()[0].astype(np.float32)


def by_scipy(samples: Float32, rate: int, to_rate: int) -> Float32:
    return signal.resample_poly(samples, to_rate, rate)


def by_lines(samples: Float32, rate: int, to_rate: int) -> Float32:
    places = np.arange(0, len(samples), rate / to_rate)
    return np.interp(places, np.arange(len(samples)), samples).astype(np.float32)


RESAMPLERS: dict[str, Callable[[Float32, int, int], Float32]] = {
    "soxr": by_soxr,
    "FFmpeg": by_ffmpeg,
    "SciPy": by_scipy,
    "linear": by_lines,
}


def in_room(samples: Float32, rate: int, rng: Rng, *, direct_db: float, delay_s: float) -> Float32:
    """At a microphone where the direct sound is `direct_db` above an echo that dies in 0.4 s."""
    response = rng.standard_normal(int(0.4 * rate)) * np.logspace(0, -3, int(0.4 * rate))
    response *= 10 ** (-direct_db / 20) / np.linalg.norm(response)
    response[0] += 1
    response = np.pad(response / np.linalg.norm(response), (int(delay_s * rate), 0))
    return signal.fftconvolve(samples, response)[: len(samples)].astype(np.float32)


def noisy(samples: Float32, rng: Rng, *, snr_db: float) -> Float32:
    return samples + rng.standard_normal(len(samples), np.float32) * samples.std() * 10 ** (-snr_db / 20)


def dull(samples: Float32, *, hz: float, order: int) -> Float32:
    return signal.sosfilt(signal.butter(order, hz, fs=RATE, output="sos"), samples).astype(np.float32)


def by_sox(samples: Float32, rate: int, effect: str, amount: float) -> Float32:
    raw = ["-t", "f32", "-r", str(rate), "-c", "1", "-"]
    command = ["sox", "-V1", *raw, *raw, effect, str(amount)]
    done = subprocess.run(command, input=(samples / 2).tobytes(), capture_output=True, check=True)
    return np.frombuffer(done.stdout, np.float32)


def copies(samples: Float32, rate: int, rng: Rng) -> Iterator[tuple[str, Float32, int]]:
    start = rng.integers(len(samples) // 2)
    half = slice(start, start + len(samples) // 2)
    yield "gain", samples * rng.uniform(0.1, 0.9 / np.abs(samples).max()), rate
    other_rate = int(rng.choice([r for r in (8000, 11025, 16000, 22050, 44100, 48000) if r != rate]))
    yield "8 to 48 kHz", by_ffmpeg(samples, rate, other_rate), other_rate
    yield "MP3", coded(samples, rate, "MP3"), rate
    opus = coded(by_soxr(samples, rate, 48000), 48000, "Opus")
    yield "Opus", opus, 48000
    yield "half", samples[half], rate
    yield "half of the Opus", by_soxr(opus, 48000, rate)[half], rate
    second = in_room(samples, rate, rng, direct_db=12, delay_s=rng.uniform(0, 0.016))
    yield "second microphone", noisy(second, rng, snr_db=30), rate
    faster = by_sox(samples, rate, "speed", float(rng.choice([0.9, 1.1])))
    yield "speed 0.9 or 1.1", faster, rate
    yield "that speed, then MP3", coded(faster, rate, "MP3"), rate
    yield "that speed, with noise at 15 dB", noisy(faster, rng, snr_db=15), rate
    yield "half of that speed", faster[half], rate
    sign = rng.choice([-1, 1])
    yield "speed, by 3 to 20%", by_sox(samples, rate, "speed", 1 + sign * rng.uniform(0.03, 0.2)), rate
    yield "tempo, by 5 to 20%", by_sox(samples, rate, "tempo", 1 + sign * rng.uniform(0.05, 0.2)), rate
    yield "pitch, by 1 to 3 semitones", by_sox(samples, rate, "pitch", sign * rng.uniform(100, 300)), rate


def bands(samples: Float32, rate: int, rng: Rng) -> Iterator[tuple[str, Float32, int, int]]:
    """Audio, its rate and its right content rate."""
    for name, old_rate in (("8 kHz", 8000), ("10 to 12 kHz", int(rng.choice([10000, 11025, 12000])))):
        if old_rate > rate:
            continue
        narrow = by_soxr(samples, rate, old_rate)
        for resampler, upsample in RESAMPLERS.items():
            new_rate = int(rng.choice([16000, 44100, 48000]))
            yield f"{name} by {resampler}", upsample(narrow, old_rate, new_rate), new_rate, old_rate
        for codec in CODECS:
            upsample = RESAMPLERS[str(rng.choice(["soxr", "FFmpeg"]))]
            new_rate = int(rng.choice([16000, 48000]))
            audio = coded(upsample(narrow, old_rate, new_rate), new_rate, codec)
            yield f"{name}, then {codec}", audio, new_rate, old_rate
    telephone = by_soxr(by_soxr(samples, rate, 8000), 8000, RATE)
    for snr_db in (40, 30, 20, 10):
        yield f"8 kHz, then noise at {snr_db} dB", noisy(telephone, rng, snr_db=snr_db), RATE, 8000
        if rate == RATE:
            yield f"not narrow: noise at {snr_db} dB", noisy(samples, rng, snr_db=snr_db), RATE, RATE
    if rate == RATE:
        yield "not narrow: 34 dB quieter", samples / np.float32(50), rate, rate
        yield "not narrow: 12 dB an octave from 1 kHz", dull(samples, hz=1000, order=2), rate, rate
        yield "not narrow: 24 dB an octave from 2.5 kHz", dull(samples, hz=2500, order=4), rate, rate
        for codec in CODECS:
            yield f"not narrow: {codec}", coded(samples, rate, codec), rate, rate


def leaky_calls(
    left: Float32, right: Float32, rng: Rng
) -> Iterator[tuple[str, tuple[Float32, Float32], Float32]]:
    """The first channel's own talker and its crosstalk, and the second channel."""
    for db in (12, 6, 3):
        gain = np.float32(10 ** (-db / 20))
        yield f"call, crosstalk at -{db} dB", (left, gain * right), right + gain * left
    near = [in_room(own, RATE, rng, direct_db=15, delay_s=0) for own in (left, right)]
    far = [in_room(own, RATE, rng, direct_db=3, delay_s=0.004) / np.float32(2) for own in (left, right)]
    yield "call, two microphones in a room at -6 dB", (near[0], far[1]), near[1] + far[0]


def in_turn(one: Float32, other: Float32) -> tuple[Float32, Float32]:
    """At one level."""
    one, other = (0.03 * samples / samples.std() for samples in (one, other))
    return np.pad(one, (0, len(other))), np.pad(other, (len(one), 0))


def is_parted(own: Float32, crosstalk: Float32, second: Float32) -> bool:
    """Whether the first channel, once chosen, keeps 90% of its talker's energy and 10% of the other's."""
    first = own + crosstalk
    heard = from_array(np.stack([first, second]), rate=RATE, to_rate=RATE, name="a call", channel=1)
    kept = np.abs(heard) >= np.abs(first) / 2
    own_share, other_share = (np.sum(part**2 * kept) / np.sum(part**2) for part in (own, crosstalk))
    return bool(own_share >= 0.9 and other_share <= 0.1)


def stereos(one: Float32, other: Float32, rng: Rng) -> Iterator[tuple[str, Float32, Float32, bool]]:
    """Two channels at `RATE`, and whether they hold different talkers."""
    left, right = in_turn(one, other)
    one, other = left[: len(one)], right[len(one) :]
    shorter = min(len(one), len(other))
    yield "call", left, right, True
    for row, first, second in leaky_calls(left, right, rng):
        yield row, first[0] + first[1], second, True
    yield "call, noise at 15 dB", noisy(left, rng, snr_db=15), noisy(right, rng, snr_db=15), True
    yield "call, half overlapped", left, np.roll(right, -shorter // 2), True
    yield "call, all overlapped", one[:shorter], other[:shorter], True
    yield "no call: inverted", one, -one, False
    yield "no call: dead side", one, noisy(one, rng, snr_db=30) - one, False
    sway = 10 ** (0.1 * np.sin(np.arange(len(one)) / RATE + rng.uniform(0, 6)))
    yield (
        "no call: a talker who sways by 4 dB",
        one * sway.astype(np.float32),
        one * (1 / sway).astype(np.float32),
        False,
    )
    for name, near_db, far_db, delay_s in (
        ("stereo microphone", 10, 10, 0.0005),
        ("spaced microphones", -3, -3, 0.006),
        ("near and far microphones", 30, -10, 0.015),
    ):
        near = in_room(one, RATE, rng, direct_db=near_db, delay_s=0)
        yield f"no call: {name}", near, in_room(one, RATE, rng, direct_db=far_db, delay_s=delay_s), False


def fingerprint(samples: Float32, rate: int) -> Fingerprint:
    fingerprinter = Fingerprinter()
    fingerprinter.add(samples, rate=rate)
    return fingerprinter.finish()


def grouped(fingerprints: list[Fingerprint], words: dict[int, Float32]) -> list[list[int]]:
    """By both searches. `words` has samples at `portraits.RATE`, by the numbers of their recordings."""
    groups, numbers = Groups(len(fingerprints)), np.array([*words])
    groups.join(pair for group in shared_audio(fingerprints) for pair in pairwise(group))
    if words:
        groups.join(numbers[[*pair]] for pair in copies_among([*words.values()]))
    return groups.shared()


def has_weak_sign(samples: Float32, rate: int) -> bool:
    band = measure_band(samples, rate=rate)
    return band.content_rate == 8000 or band.only_noise_above


def stretches(samples: Float32, rate: int) -> list[Float32]:
    """As a manifest's segments might cut a recording."""
    spans_s = ((0.5, None), (0.02, None), (0, 1.5), (0.5, 1.5), (1, 3), (0.75, 1.25))
    cuts = (samples[int(start * rate) : end and int(end * rate)] for start, end in spans_s)
    return [own for own in cuts if len(own) >= rate / 4]


def as_they_are(paths: list[Path]) -> tuple[list[Fingerprint], dict[int, Float32], list[int]]:
    """Print the false alarms and the CPU time. Gives each file's fingerprint, word if any, and rate."""
    fingerprints: list[Fingerprint] = []
    rates, narrow, apart = [], 0, 0
    words = {}
    cut_signs: list[tuple[bool, bool]] = []
    band_s = fingerprint_s = duration_s = 0.0
    for path in paths:
        facts = survey(path)
        rates.append(facts.rate)
        narrow += facts.content_rate != facts.rate
        apart += facts.talkers_apart
        duration_s += facts.duration_s
        samples = read_audio(path, rate=facts.rate)
        cut_bands = (measure_band(own, rate=facts.rate) for own in stretches(samples, facts.rate))
        cut_signs += [(own.content_rate < facts.rate, own.is_sure) for own in cut_bands]
        if is_word(facts):
            words[len(fingerprints)] = by_soxr(samples, facts.rate, portraits.RATE)
        start = time.process_time()
        meter = BandMeter(facts.rate)
        meter.add(samples)
        meter.finish()
        middle = time.process_time()
        fingerprints.append(fingerprint(samples, facts.rate))
        band_s, fingerprint_s = band_s + middle - start, fingerprint_s + time.process_time() - middle
    start = time.process_time()
    groups = grouped(fingerprints, words)
    search_s = time.process_time() - start
    print(f"{len(paths):,} files, {duration_s / 3600:.2f} hours")
    print(f"False alarms: {narrow} narrow, {apart} with talkers apart, {len(groups)} groups of copies")
    sure = [is_sure for is_narrow, is_sure in cut_signs if is_narrow]
    print(
        f"Of {len(cut_signs):,} stretches, {len(sure)} show a sign of upsampling, and {sum(sure)} a sure one"
    )
    print(f"CPU seconds: band {band_s:.2f}, fingerprints {fingerprint_s:.2f}, search {search_s:.2f}")
    return fingerprints, words, rates


def print_table(title: str, outcomes: Outcomes) -> None:
    print(f"\n{title}")
    for row, by_corpus in outcomes.items():
        cells = [f"{corpus} {sum(right)}/{len(right)}" for corpus, right in by_corpus.items()]
        pooled = [right for own in by_corpus.values() for right in own]
        print(f"{row:<42}{sum(pooled):>4}/{len(pooled):<4} {np.mean(pooled):>6.1%}   {', '.join(cells)}")


def measure(corpora: list[Path], *, planted: int) -> None:
    paths: list[Path] = []
    chosen = []
    for corpus in corpora:
        own = sorted(path for path in corpus.rglob("*") if path.suffix.lower() in (".wav", ".flac"))
        if not own:
            raise VoxflowError(f"{corpus} holds no WAV or FLAC file. Give the folder of a corpus.")
        spaced = np.linspace(0, len(own) - 1, min(planted, len(own))).astype(int)
        chosen += [(corpus.name, len(paths) + int(k)) for k in spaced]
        paths += own
    originals, words, rates = as_they_are(paths)
    if not chosen:
        return

    rng = np.random.default_rng(0)
    band, channels, parted, found = (Outcomes(lambda: defaultdict(list)) for _ in range(4))
    copied = defaultdict(list)
    copied_words: dict[str, dict[int, Float32]] = defaultdict(dict)
    for k, (name, number) in enumerate(chosen):
        rate = rates[number]
        samples = read_audio(paths[number], rate=rate)[: LONGEST_S * rate]
        for row, audio, audio_rate in copies(samples, rate, rng):
            copied[row].append(fingerprint((rounded(audio) / 32768).astype(np.float32), audio_rate))
            if number in words:
                copied_words[row][len(originals) + k] = by_soxr(audio, audio_rate, portraits.RATE)
        for row, audio, audio_rate, right in bands(samples, rate, rng):
            _, content_rate, _, is_sure = measure_band(rounded(audio), rate=audio_rate)
            if right < audio_rate:
                band[f"{row}: sure"][name].append(content_rate < audio_rate and is_sure)
            band[row][name].append(content_rate == right)
            if "noise" in row:
                band[f"{row}: a weak sign"][name].append(has_weak_sign(audio, audio_rate))
            if row.startswith("10 to 12 kHz, then"):
                band[f"{row}: narrow at all"][name].append(content_rate < RATE)
        partner = (number + len(paths) // 2) % len(paths)
        other = read_audio(paths[partner], rate=RATE)[: LONGEST_S * RATE]
        if len(samples) >= rate and len(other) >= RATE:
            for row, first, second, apart in stereos(by_soxr(samples, rate, RATE), other, rng):
                heard = talker_channels(rounded(np.stack([first, second])), rate=RATE)
                channels[row][name].append(bool(heard) == apart)
            for row, parts, second in leaky_calls(*in_turn(by_soxr(samples, rate, RATE), other), rng):
                parted[row][name].append(is_parted(*parts, second))
    for row, fingerprints in copied.items():
        groups = grouped(originals + fingerprints, words | copied_words[row])
        for k, (name, number) in enumerate(chosen):
            found[row][name].append([number, len(originals) + k] in groups)
    print_table("Copies found", found)
    print_table("Content rates that are exactly right", band)
    print_table("Channels judged rightly, where both recordings last 1 s or more", channels)
    print_table("Chosen channels that hold their own talker alone", parted)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", nargs="+", type=Path, metavar="CORPUS", help="a folder of recordings")
    parser.add_argument("--planted", type=int, default=50, metavar="N", help="files a corpus (default 50)")
    arguments = parser.parse_args()
    try:
        with one_blas_thread():
            measure(arguments.corpora, planted=arguments.planted)
    except VoxflowError as error:
        sys.exit(str(error))
