"""The encoder's peer: sherpa-onnx embeds files on all cores, and prints the seconds after its start-up.

    python benchmarks/sherpa_script.py ENCODER FILE...

Each core gets files of its own, which is faster than all cores on one file. A long file is heard once, in
pieces.
"""

import os
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import sherpa_onnx
import soundfile

PIECE_S, LONG_S = 5, 60


def pieces(path: str) -> Iterator[tuple[str, int, int]]:
    facts = soundfile.info(path)
    length = PIECE_S * facts.samplerate if facts.duration > LONG_S else facts.frames
    return ((path, start, length) for start in range(0, facts.frames, length))


def main(encoder: str, *files: str) -> None:
    config = sherpa_onnx.SpeakerEmbeddingExtractorConfig(model=encoder, num_threads=1)
    extractor = sherpa_onnx.SpeakerEmbeddingExtractor(config)

    def embed(piece: tuple[str, int, int]) -> list[float]:
        path, start, length = piece
        samples, rate = soundfile.read(path, length, start, dtype="float32")
        stream = extractor.create_stream()
        stream.accept_waveform(rate, samples)
        stream.input_finished()
        return extractor.compute(stream)

    started = time.perf_counter()
    with ThreadPoolExecutor(
        len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    ) as pool:
        list(pool.map(embed, (own for path in files for own in pieces(path))))
    print(time.perf_counter() - started)


if __name__ == "__main__":
    main(*sys.argv[1:])
