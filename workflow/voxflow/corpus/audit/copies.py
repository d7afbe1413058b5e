"""The utterances that share audio. The search is run again only when the corpus's audio has changed."""

import os
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import xxhash

from voxflow.audio import AudioFacts, Fingerprint, shared_audio
from voxflow.audio.groups import Groups
from voxflow.base.stamps import Stamp
from voxflow.corpus.audit.augmented import named_copies
from voxflow.corpus.audit.cache import Memory, load_fingerprints, save_fingerprints
from voxflow.corpus.audit.examine import Heard, examine_audio
from voxflow.corpus.audit.words import copied_words
from voxflow.corpus.utterance import Utterance

Id = tuple[str, str]


def find_copies(
    utterances: list[Utterance],
    facts: dict[Id, AudioFacts],
    fresh: dict[str, Fingerprint],
    *,
    root: str,
    stamps: dict[str, Stamp],
    cache: Path | None,
    code_key: str,
    memory: Memory,
) -> list[list[Id]]:
    """Groups of ids, all in the order of `utterances`. `fresh` has this audit's fingerprints, by digest."""
    distinct = {facts[u.id].digest: u for u in utterances}
    digests = sorted(distinct)
    key, state = f"copies\0{root}", xxhash.xxh3_128_hexdigest("".join(digests).encode())
    if key in memory.known and memory.known[key][0] == state:
        groups: list[list[int]] = memory.known[key][1]
    else:
        # One file a corpus, so that it can drop what the corpus no longer holds.
        sidecar = cache and cache.with_suffix(f".{xxhash.xxh3_64_hexdigest(os.fsencode(root))}.fingerprints")
        at_hand = load_fingerprints(sidecar, code_key=code_key) | fresh
        missing = [u for digest, u in distinct.items() if digest not in at_hand]
        for heard in examine_audio(missing, stamps=stamps, fingerprints=True):
            if isinstance(heard, Heard) and heard.fingerprint is not None:
                at_hand[heard.facts.digest] = heard.fingerprint
        # A file that changed or vanished meanwhile has none. Its stamp stops the run.
        fingerprints = {digest: at_hand[digest] for digest in digests if digest in at_hand}
        groups = shared_audio([fingerprints.get(digest, []) for digest in digests])
        if len(fingerprints) == len(digests):
            memory.learnt[key] = [state, groups]
        if sidecar:
            save_fingerprints(sidecar, fingerprints, code_key=code_key)

    numbers = {digest: number for number, digest in enumerate(digests)}
    joined = Groups(len(digests))
    joined.join(pair for group in groups for pair in pairwise(group))
    joined.join([numbers[facts[u.id].digest] for u in pair] for pair in named_copies(utterances, facts))
    words = copied_words(utterances, facts, root=root, memory=memory)
    joined.join([numbers[digest] for digest in pair] for pair in words)
    members, group_of = defaultdict(list), joined.of.tolist()
    for u in utterances:
        members[group_of[numbers[facts[u.id].digest]]].append(u.id)
    return [ids for ids in members.values() if len(ids) > 1]
