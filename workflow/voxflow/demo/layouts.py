"""Writing synthetic speech in the folder layouts of TIMIT and of the ISI corpus."""

import io
import string
import wave
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxflow.base.atomic import write_atomically
from voxflow.base.errors import VoxflowError
from voxflow.base.machine import in_processes
from voxflow.demo.sentences import compose
from voxflow.demo.synthesis import speak
from voxflow.demo.voices import draw_voice, vary

MARKER = "SYNTHETIC.txt"
MAX_SPEAKERS = 26**3 * 10  # three letters and a digit

_TIMIT_RATE = 16000
_ISI_RATE = 44100
# Each voice, sentence and take has a random stream of its own, so none depends on the corpus's size.
_TIMIT_VOICE, _TIMIT_TEXT, _TIMIT_TAKE, _ISI_VOICE, _ISI_TEXT, _ISI_TAKE = range(6)


class _Speaker(NamedTuple):
    sex: str
    code: str
    region: int
    partition: str


def write_timit(folder: Path, *, speakers: int = 24, seed: int = 0, workers: int = 1) -> None:
    """Ten labelled sentences a speaker, laid out as the LDC ships TIMIT. `workers` changes no byte."""
    _claim(folder, layout="TIMIT", speakers=speakers, seed=seed)
    in_processes([partial(_write_timit_speaker, folder, seed, k) for k in range(speakers)], workers=workers)
    write_atomically(folder / "DOC" / "SPKRINFO.TXT", _speaker_table(speakers).encode())


def write_isi(folder: Path, *, speakers: int = 7, seed: int = 0) -> None:
    """Three takes of two sentences a speaker, at 44.1 kHz, as `speaker1/sentence1_1.wav`."""
    _claim(folder, layout="the ISI corpus", speakers=speakers, seed=seed)
    sentences = {text: compose(_stream(seed, _ISI_TEXT, text), clauses=2) for text in (1, 2)}
    for index in range(speakers):
        voice = draw_voice(_stream(seed, _ISI_VOICE, index), female=True)
        for text, sentence in sentences.items():
            for take in (1, 2, 3):
                rng = _stream(seed, _ISI_TAKE, index, text, take)
                samples, _ = speak(sentence, vary(voice, rng), rng, rate=_ISI_RATE)
                write_atomically(folder / f"speaker{index + 1}" / f"sentence{text}_{take}.wav", _wav(samples))


def _stream(seed: int, *purpose: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=purpose))


def _claim(folder: Path, *, layout: str, speakers: int, seed: int) -> None:
    """Mark the folder as synthetic. One that holds anything else could be somebody's real corpus."""
    if not 1 <= speakers <= MAX_SPEAKERS:
        raise VoxflowError(f"A demo corpus has 1 to {MAX_SPEAKERS:,} speakers, not {speakers:,}.")
    if seed < 0:
        raise VoxflowError(f"The seed of a demo corpus is 0 or more, not {seed}.")
    notice = (
        "This speech is synthetic. No person was recorded, and the sentences are nonsense.\n"
        f"voxflow made it by source-filter synthesis, in the layout of {layout} "
        f"(speakers: {speakers}, seed: {seed}).\n"
        "Accuracy on it says nothing about accuracy on real voices.\n"
    ).encode()
    marker = folder / MARKER
    is_same_demo = marker.is_file() and marker.read_bytes() == notice
    if not is_same_demo and any(folder.glob("[!.]*")):
        raise VoxflowError(f"{folder} already holds other files. Write the demo corpus to an empty folder.")
    write_atomically(marker, notice)


def _timit_speaker(index: int) -> _Speaker:
    """30% women, and 462 of the first 630 under TRAIN, as in TIMIT."""
    letters = "".join(string.ascii_uppercase[index // 26**place % 26] for place in (2, 1, 0))
    return _Speaker(
        sex="F" if index % 10 in (0, 3, 7) else "M",
        code=f"{letters}{index // 26**3}",
        region=index % 8 + 1,
        partition="TEST" if index % 15 in (3, 6, 10, 14) else "TRAIN",
    )


def _timit_prompts(index: int) -> list[tuple[str, int]]:
    """SA is shared by all, SX by some and SI by none. The first SX has two digits, so sorts last as text."""
    return [
        *(("SA", number) for number in (1, 2)),
        *(("SI", 453 + 3 * index + i) for i in range(3)),
        *(("SX", 46 + index % 45 + 90 * i) for i in range(5)),
    ]


def _write_timit_speaker(root: Path, seed: int, index: int) -> None:
    speaker = _timit_speaker(index)
    folder = root / speaker.partition / f"DR{speaker.region}" / f"{speaker.sex}{speaker.code}"
    voice = draw_voice(_stream(seed, _TIMIT_VOICE, index), female=speaker.sex == "F")
    prompts = _timit_prompts(index)
    for kind, number in prompts:
        # Affricates are rare; these two sentences put some on each side of the usual split.
        affricate = (kind, number) in (prompts[0], prompts[-1])
        sentence = compose(_stream(seed, _TIMIT_TEXT, number), affricate=affricate)
        rng = _stream(seed, _TIMIT_TAKE, index, number)
        samples, edges = speak(sentence, vary(voice, rng), rng, rate=_TIMIT_RATE)
        rows = zip(edges[:-1].tolist(), edges[1:].tolist(), sentence, strict=True)
        labels = "".join(f"{start} {end} {phone}\n" for start, end, phone in rows)
        write_atomically(folder / f"{kind}{number}.WAV", _sphere(samples))
        write_atomically(folder / f"{kind}{number}.PHN", labels.encode())


def _speaker_table(speakers: int) -> str:
    rows = [
        f"{speaker.code}  {speaker.sex}  {speaker.region}  {'TRN' if speaker.partition == 'TRAIN' else 'TST'}"
        for speaker in map(_timit_speaker, range(speakers))
    ]
    return "\n".join(["; Synthetic voices; the regions mean nothing.", ";ID  Sex DR Use", *rows, ""])


def _sphere(samples: NDArray[np.int16]) -> bytes:
    """TIMIT's own kind of header, which has no `sample_coding` field."""
    header = (
        "NIST_1A\n   1024\ndatabase_id -s9 SYNTHETIC\nchannel_count -i 1\n"
        f"sample_count -i {len(samples)}\nsample_rate -i {_TIMIT_RATE}\n"
        "sample_n_bytes -i 2\nsample_byte_format -s2 01\nsample_sig_bits -i 16\nend_head\n"
    )
    return header.encode().ljust(1024) + samples.astype("<i2").tobytes()


def _wav(samples: NDArray[np.int16]) -> bytes:
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setnchannels(1)
        file.setsampwidth(2)
        file.setframerate(_ISI_RATE)
        file.writeframes(samples.tobytes())
    return buffer.getvalue()
