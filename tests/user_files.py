"""Small corpora and label files for the readers' tests. The readers open no audio, so it is empty."""

import random

from voxflow.config.corpus import CorpusSettings
from voxflow.corpus import read_corpus


def write(root, files):
    """`files` is a list of names, or a mapping from name to text or bytes."""
    for name, content in (files if isinstance(files, dict) else dict.fromkeys(files, b"")).items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def corpus_of(root, files=(), **settings):
    return read_corpus(CorpusSettings(path=str(write(root, files)), **settings))


def ids(corpus):
    return [f"{utterance.speaker}:{utterance.name}" for utterance in corpus.utterances]


def column(corpus, field):
    return [utterance.fields.get(field) for utterance in corpus.utterances]


def noted(corpus, *words):
    return any(all(word in note for word in words) for note in corpus.notes)


def damaged(sample, *, seed, count):
    """Random bytes, and copies of `sample` with parts cut, repeated or replaced by awkward text."""
    rng = random.Random(seed)
    awkward = [
        *(bytes([byte]) for byte in b'"\n\r\t ,;.-#/\\\0\xff\x81'),
        *(b"nan", b"inf", b"1e999", b"-1", b"9" * 5000, b"..", b"~x", b"\xef\xbb\xbf", "²٣ʃ".encode()),
    ]
    for _ in range(count):
        data = bytearray(sample if rng.random() < 0.95 else rng.randbytes(rng.randrange(200)))
        for _ in range(rng.randint(1, 4)):
            at, other = rng.randint(0, len(data)), rng.randint(0, len(data))
            pieces = [b"", rng.choice(awkward), rng.choice(awkward), data[other : other + 25]]
            data[at : at + rng.choice([0, 1, 1, 3, 30])] = rng.choice(pieces)
        yield bytes(data)
