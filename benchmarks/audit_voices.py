"""How well the audit tells people from sessions, two voices from one, and English from other languages.

    python benchmarks/audit_voices.py sessions SESSIONS PEOPLE...
    python benchmarks/audit_voices.py conversations PEOPLE...
    python benchmarks/audit_voices.py conversation PEOPLE...
    python benchmarks/audit_voices.py english FOLDER...

SESSIONS is a corpus of `speaker/session/file`, and each of PEOPLE a corpus of speakers. Small corpora are
drawn from them at random. `conversations` hears each recording alone, and `conversation` hears one beside
its speaker's other recordings. Each FOLDER holds speech in one language, whose transcripts are not used.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from audit_listening import dull, in_room, noisy

from voxflow.align import RATE as WIDE_RATE
from voxflow.align.english import LEAST_LEAD, english_lead
from voxflow.audio import read_audio, resample
from voxflow.audio.two_voices import FINE, division
from voxflow.audio.voiceprint import RATE, Voiceprint, voiced_frames, voiceprint
from voxflow.base.arrays import Float32
from voxflow.base.errors import VoxflowError
from voxflow.base.machine import one_blas_thread
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus import read_corpus
from voxflow.corpus.audit import conversations, language, sessions
from voxflow.corpus.audit.examine import FILE_S, VOICE_S, spread

DRAWS = 200


def by_session(corpus: Path, *, most_s: int = VOICE_S) -> dict[str, list[Float32]]:
    """The start of each session of each speaker, at `WIDE_RATE`."""
    pieces: dict[tuple[str, str], list[Float32]] = defaultdict(list)
    for u in read_corpus(CorpusSettings(path=str(corpus))).utterances:
        own = pieces[u.speaker, u.fields.get("session", "")]
        if sum(map(len, own)) < most_s * WIDE_RATE:
            own.append(read_audio(u.path, rate=WIDE_RATE)[: FILE_S * WIDE_RATE])
    speakers = defaultdict(list)
    for (speaker, _), own in pieces.items():
        speakers[speaker].append(np.concatenate(own))
    return speakers


def sketches(recordings: list[Float32]) -> list[Voiceprint]:
    return [*filter(None, (voiceprint(resample(own, rate=WIDE_RATE, to_rate=RATE)) for own in recordings))]


def print_stops(title: str, corpora: list[list[list[Voiceprint]]]) -> None:
    shares = (
        np.mean([sessions.may_be_people(own, words=words) for own in corpora]) for words in (False, True)
    )
    print(f"{title:<56}", *(f"{share:>9.1%}" for share in shares))


def measure_sessions(with_sessions: Path, people: list[Path]) -> None:
    rng = np.random.default_rng(0)

    def elsewhere(samples: Float32) -> Float32:
        far = in_room(samples, WIDE_RATE, rng, direct_db=rng.uniform(0, 12), delay_s=0)
        return dull(noisy(far, rng, snr_db=rng.uniform(12, 30)), hz=rng.uniform(2500, 4000), order=2)

    print(
        f"{'Stopped, where the inner folders have':<56}",
        *(f"{own:>9}" for own in ("any name", "words")),
    )
    speakers = [own[: sessions.SESSIONS] for own in by_session(with_sessions).values() if len(own) > 1]
    moved = [[own[0], *map(elsewhere, own[1:])] for own in speakers]
    for title, recordings in (("as recorded", speakers), ("all but one in other rooms", moved)):
        voices = [sketches(own) for own in recordings]
        for count in (2, 4, 6, sessions.SPEAKERS):
            draws = [[voices[k] for k in rng.permutation(len(voices))[:count]] for _ in range(DRAWS)]
            print_stops(f"sessions of {count} speakers, {title}", draws)
    for corpus in people:
        pool = sketches([own[0] for own in by_session(corpus).values()])
        for sites, count in ((2, 2), (4, 2), (2, sessions.SESSIONS)):
            drawn = [[pool[k] for k in rng.permutation(len(pool))[: sites * count]] for _ in range(DRAWS)]
            title = f"{sites} sites of {count} people of {corpus.name}"
            print_stops(title, [[own[site::sites] for site in range(sites)] for own in drawn])
            ranked = [sorted(own, key=lambda voice: voice.octave) for own in drawn]
            alike = [[own[k : k + count] for k in range(0, len(own), count)] for own in ranked]
            print_stops("  the same, with like pitches at one site", alike)


def spliced(first: Float32, second: Float32, rng: np.random.Generator) -> Float32:
    """At one level, in turns of 3 to 8 s and of 1.5 to 4 s."""
    turns: list[Float32] = []
    first, second = first / first.std(), second / second.std()
    while len(first):
        own, other = (round(rng.uniform(*span_s) * WIDE_RATE) for span_s in ((3, 8), (1.5, 4)))
        turns += [first[:own], second[:other]]
        first, second = first[own:], second[other:]
    return np.concatenate(turns)[: conversations.HEARD_S * WIDE_RATE]


def measure_conversations(people: list[Path]) -> None:
    rng, counts = np.random.default_rng(0), (1, 4, conversations.SAMPLED)
    print(f"{'Stopped, with so many long recordings':<56}", *(f"{count:>9}" for count in counts))
    for corpus in people:
        speakers = [own[0] for own in by_session(corpus, most_s=40).values()]
        alone = [own for own in speakers if len(own) >= conversations.LEAST_S * WIDE_RATE]
        pairs = (rng.choice(len(alone), 2, replace=False) for _ in range(60))
        talks = [spliced(alone[first], alone[second], rng) for first, second in pairs]
        for title, recordings in (("one voice", alone), ("two voices", talks)):
            divisions = [*map(division, sketches(recordings))]
            draws = ([rng.permutation(divisions)[:count].tolist() for _ in range(DRAWS)] for count in counts)
            shares = (
                np.mean([bool(conversations.doubted(own, [0] * len(own))) for own in drawn])
                for drawn in draws
            )
            print(f"{f'{title}, {len(divisions)} of {corpus.name}':<56}", *(f"{own:>9.1%}" for own in shares))


def long_recordings(
    files: list[Float32], elsewhere: list[Float32], stranger: Float32, rng: np.random.Generator
) -> Iterator[tuple[str, Float32, list[Float32]]]:
    """Made of one session's files, each with the speaker's other files: those of other sessions if any."""

    def first(seconds: float) -> tuple[Float32, list[Float32]]:
        count = np.cumsum([*map(len, files)]).searchsorted(seconds * WIDE_RATE) + 1
        return np.concatenate(files[:count]), files[count:]

    alone, rest = first(conversations.LEAST_S)
    yield "one voice", alone, rest
    if elsewhere:
        yield "one voice", alone, elsewhere
        yield "one voice, two sessions joined", np.concatenate([alone, *elsewhere[:2]]), rest
    in_burst = np.arange(len(alone)) / WIDE_RATE % 8 > 5
    yield (
        "one voice, bursts of noise",
        np.where(in_burst, noisy(alone, rng, snr_db=15), alone),
        elsewhere or rest,
    )
    own, rest = first(VOICE_S)
    yield "two voices", spliced(own, stranger, rng), elsewhere or rest


def measure_conversation(people: list[Path]) -> None:
    def frames(files: list[Float32]) -> Float32:
        samples = np.concatenate(files)[: VOICE_S * WIDE_RATE]
        return voiced_frames(resample(samples, rate=WIDE_RATE, to_rate=RATE), FINE)

    rng = np.random.default_rng(0)
    print(f"{'Stopped':<48}{'of':>5}{'alone':>7}{'beside':>7}   highest parting")
    for corpus in people:
        spoken: dict[str, dict[str, list[Float32]]] = defaultdict(lambda: defaultdict(list))
        for u in read_corpus(CorpusSettings(path=str(corpus))).utterances:
            spoken[u.speaker][u.fields.get("session", "")].append(read_audio(u.path, rate=WIDE_RATE))
        firsts = {speaker: next(iter(own.values())) for speaker, own in spoken.items()}
        voices, found = {speaker: frames(own) for speaker, own in firsts.items()}, defaultdict(list)
        for speaker, session in ((speaker, session) for speaker, own in spoken.items() for session in own):
            stranger, *others = rng.permutation([own for own in spoken if own != speaker])
            known = [voices[own] for own in others[: conversations.OTHER_SPEAKERS]]
            elsewhere = [file for name, own in spoken[speaker].items() if name != session for file in own]
            made = long_recordings(
                spoken[speaker][session], elsewhere, np.concatenate(firsts[stranger][::-1]), rng
            )
            for title, samples, rest in made:
                if rest and len(samples) >= conversations.LEAST_S * WIDE_RATE:
                    heard = resample(samples, rate=WIDE_RATE, to_rate=RATE)
                    found[title].append(conversations.signs(heard, frames(rest), known))
        for title, signs in found.items():
            alone = sum(bool(conversations.doubted([divided], [0])) for divided, _ in signs)
            beside = sum(bool(conversations.doubted([divided], [parted])) for divided, parted in signs)
            highest = max(parted for _, parted in signs)
            print(f"{f'{title}, {corpus.name}':<48}{len(signs):>5}{alone:>7}{beside:>7}   {highest:.2f}")


def measure_english(folders: list[Path]) -> None:
    for folder in folders:
        paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in (".wav", ".flac"))
        whole = (read_audio(path, rate=WIDE_RATE) for path in spread(paths, language.SAMPLED))
        length = language.EXCERPT_S * WIDE_RATE
        lead = english_lead(own[max(len(own) - length, 0) // 2 :][:length] for own in whole)
        print(f"{folder.name:<24}{lead:>6.1f}  {'English' if lead >= LEAST_LEAD else 'stopped'}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("check", choices=["sessions", "conversations", "conversation", "english"])
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    try:
        with one_blas_thread():
            if arguments.check == "english":
                measure_english(arguments.folders)
            elif arguments.check == "conversations":
                measure_conversations(arguments.folders)
            elif arguments.check == "conversation":
                measure_conversation(arguments.folders)
            else:
                measure_sessions(arguments.folders[0], arguments.folders[1:])
    except VoxflowError as error:
        sys.exit(str(error))
