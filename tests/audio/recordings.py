"""Test signals, and the bytes of every kind of audio file."""

import io
import struct

import av
import numpy as np
import soundfile

RATE = 16000


def voice(length=48000, *, seed=0, rate=RATE):
    """A gliding, swelling harmonic sound over faint noise, as int16. No two stretches are alike."""
    rng = np.random.default_rng(seed)
    time = np.arange(length) / rate
    phase = 2 * np.pi * np.cumsum(140 + seed + 40 * np.sin(1.3 * time) + 9 * np.sin(7.1 * time)) / rate
    tone = sum(np.sin(k * phase) / k for k in range(1, 9)) * (0.6 + 0.4 * np.sin(5 * time))
    return np.round(7000 * tone + 30 * rng.standard_normal(length)).astype(np.int16)


def sndfile(samples, container="WAV", subtype=None, *, rate=RATE, **options):
    data = io.BytesIO()
    soundfile.write(data, samples, rate, subtype, format=container, **options)
    return data.getvalue()


def wav(samples, *, declared=None, riff_size=None, before=b"", after=b"", rate=RATE):
    data = samples.astype("<i2").tobytes()
    body = b"WAVEfmt " + struct.pack("<IHHIIHH", 16, 1, 1, rate, 2 * rate, 2, 16) + before
    body += b"data" + struct.pack("<I", len(data) if declared is None else declared) + data + after
    return b"RIFF" + struct.pack("<I", len(body) if riff_size is None else riff_size) + body


def wav_of(data, *, bits, stride, tag=1):
    """Mono samples that are already bytes."""
    fields = struct.pack("<IHHIIHH", 16, tag, 1, RATE, stride * RATE, stride, bits)
    body = b"WAVEfmt " + fields + b"data" + struct.pack("<I", len(data)) + data
    return b"RIFF" + struct.pack("<I", len(body)) + body


def sphere(data, *, count=48000, coding="pcm", order="01", width=2, channels=1, header_bytes=1024):
    lines = ["NIST_1A", f"{header_bytes:7}", f"channel_count -i {channels}", f"sample_count -i {count}"]
    lines += [
        f"sample_rate -i {RATE}",
        f"sample_n_bytes -i {width}",
        f"sample_byte_format -s{len(order)} {order}",
    ]
    if coding:
        lines.append(f"sample_coding -s{len(coding)} {coding}")
    return "\n".join([*lines, "end_head\n"]).encode().ljust(header_bytes) + data


def shorten(samples, *, big_endian=False, block=256):
    """Version 2 of the format: first differences in Rice codes, one block of each channel in turn."""
    samples = samples.reshape(len(samples), -1).astype(int)

    def rice(value, bits):
        return "0" * (value >> bits) + format(value & (1 << bits) - 1 | 1 << bits, "b")

    def number(value):
        return rice(value.bit_length(), 2) + rice(value, value.bit_length())

    first_difference, stop, new_block_size = 1, 4, 5
    codes = [number(value) for value in (3 if big_endian else 5, samples.shape[1], block, 0, 0, 0)]
    differences = np.diff(samples, axis=0, prepend=0)
    for start in range(0, len(samples), block):
        rows = differences[start : start + block]
        if len(rows) < block:
            codes += [rice(new_block_size, 2), number(len(rows))]
        for channel in rows.T:
            bits = int(np.abs(channel).mean()).bit_length()
            codes += [rice(first_difference, 2), rice(bits, 3)]
            codes += [rice(2 * d if d >= 0 else -2 * d - 1, bits + 1) for d in channel.tolist()]
    text = "".join(codes) + rice(stop, 2)
    text += "0" * (-len(text) % 32)
    return b"ajkg\2" + int(text, 2).to_bytes(len(text) // 8)


class Pipe:
    """An output in which a muxer cannot go back to fill in lengths."""

    def __init__(self, buffer):
        self.write = buffer.write


def ffmpeg(
    samples, container, codec, *, rate=RATE, piped=False, codec_options=None, path=None, tags=(), **options
):
    data = io.BytesIO()
    with av.open(path or (Pipe(data) if piped else data), "w", format=container, options=options) as output:
        output.metadata.update(tags)
        layout = "mono" if samples.ndim == 1 else "stereo"
        stream = output.add_stream(codec, rate=rate, layout=layout, options=codec_options or {})
        frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), format="s16", layout=layout)
        frame.sample_rate, frame.pts = rate, 0
        output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return path.read_bytes() if path else data.getvalue()


def vbr_mp3_without_xing(samples):
    options = {"flags": "+qscale", "global_quality": "236"}
    return ffmpeg(samples, "mp3", "libmp3lame", codec_options=options, write_xing="0")


def snr_db(decoded, original):
    """Over the original's length, with no shift: it is high only if the two line up."""
    original = original / 32768 if original.dtype == np.int16 else original
    error = decoded[: len(original)] - original[: len(decoded)]
    return 10 * np.log10(np.sum(original**2) / (np.sum(error**2) + 1e-20))
