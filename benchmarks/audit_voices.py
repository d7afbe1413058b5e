"""How well the audit tells folders of people from one speaker's sessions, and English from other languages.

    python benchmarks/audit_voices.py sessions SESSIONS PEOPLE...
    python benchmarks/audit_voices.py english FOLDER...

SESSIONS is a corpus of `speaker/session/file`, and each of PEOPLE a corpus of speakers. Small corpora are
drawn from them at random. Each FOLDER holds speech in one language, whose transcripts are not used.
"""

import argparse
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from audit_listening import dull, in_room, noisy

from voxflow.align import RATE as WIDE_RATE
from voxflow.align.english import LEAST_LEAD, english_lead
from voxflow.audio import read_audio, resample
from voxflow.audio.voiceprint import RATE, Voiceprint, voiceprint
from voxflow.base.arrays import Float32
from voxflow.base.errors import VoxflowError
from voxflow.base.machine import one_blas_thread
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus import read_corpus
from voxflow.corpus.audit import language, sessions
from voxflow.corpus.audit.examine import spread

DRAWS = 200


def by_session(corpus: Path) -> dict[str, list[Float32]]:
    """The start of each session of each speaker, at `WIDE_RATE`."""
    pieces: dict[tuple[str, str], list[Float32]] = defaultdict(list)
    for u in read_corpus(CorpusSettings(path=str(corpus))).utterances:
        own = pieces[u.speaker, u.fields.get("session", "")]
        if sum(map(len, own)) < sessions.SESSION_S * WIDE_RATE:
            own.append(read_audio(u.path, rate=WIDE_RATE)[: sessions.FILE_S * WIDE_RATE])
    speakers = defaultdict(list)
    for (speaker, _), own in pieces.items():
        speakers[speaker].append(np.concatenate(own))
    return speakers


def sketches(recordings: list[Float32]) -> list[Voiceprint]:
    return [*filter(None, (voiceprint(resample(own, rate=WIDE_RATE, to_rate=RATE)) for own in recordings))]


def print_stops(title: str, corpora: list[list[list[Voiceprint]]]) -> None:
    bars = (sessions.OTHER_NAMED_VOICE, sessions.OTHER_VOICE, None)
    shares = (np.mean([sessions.are_several_people(own, bar=bar) for own in corpora]) for bar in bars)
    print(f"{title:<56}", *(f"{share:>9.1%}" for share in shares))


def measure_sessions(with_sessions: Path, people: list[Path]) -> None:
    rng = np.random.default_rng(0)

    def elsewhere(samples: Float32) -> Float32:
        far = in_room(samples, WIDE_RATE, rng, direct_db=rng.uniform(0, 12), delay_s=0)
        return dull(noisy(far, rng, snr_db=rng.uniform(12, 30)), hz=rng.uniform(2500, 4000), order=2)

    print(
        f"{'Stopped, where the inner folders have':<56}",
        *(f"{own:>9}" for own in ("names", "codes", "repeats")),
    )
    speakers = [own[: sessions.SESSIONS] for own in by_session(with_sessions).values() if len(own) > 1]
    moved = [[own[0], *map(elsewhere, own[1:])] for own in speakers]
    for title, recordings in (("as recorded", speakers), ("all but one in other rooms", moved)):
        voices = [sketches(own) for own in recordings]
        for count in (2, sessions.SPEAKERS):
            draws = [[voices[k] for k in rng.permutation(len(voices))[:count]] for _ in range(DRAWS)]
            print_stops(f"sessions of {count} speakers, {title}", draws)
    for corpus in people:
        pool = sketches([own[0] for own in by_session(corpus).values()])
        for count in (2, sessions.SESSIONS):
            drawn = ([pool[k] for k in rng.permutation(len(pool))[: 2 * count]] for _ in range(DRAWS))
            print_stops(
                f"2 sites of {count} people of {corpus.name}", [[own[::2], own[1::2]] for own in drawn]
            )


def measure_english(folders: list[Path]) -> None:
    for folder in folders:
        paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in (".wav", ".flac"))
        whole = (read_audio(path, rate=WIDE_RATE) for path in spread(paths, language.SAMPLED))
        length = language.EXCERPT_S * WIDE_RATE
        lead = english_lead(own[max(len(own) - length, 0) // 2 :][:length] for own in whole)
        print(f"{folder.name:<24}{lead:>6.1f}  {'English' if lead >= LEAST_LEAD else 'stopped'}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("check", choices=["sessions", "english"])
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    try:
        with one_blas_thread():
            if arguments.check == "english":
                measure_english(arguments.folders)
            else:
                measure_sessions(arguments.folders[0], arguments.folders[1:])
    except VoxflowError as error:
        sys.exit(str(error))
