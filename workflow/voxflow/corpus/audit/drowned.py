"""Telephone audio that was upsampled and then given loud noise, which only several recordings can show.

One sentence may have no fricative that rises over the noise above 4 kHz. Many sentences always have some.
"""

from collections import defaultdict
from dataclasses import replace

from voxflow.audio import AudioFacts
from voxflow.audio.band import TELEPHONE_RATE
from voxflow.corpus.utterance import Utterance

LEAST_RECORDINGS = 3
SHARE_OF_ROLE = 1 / 3
SHARE_OF_SESSION = 0.8
"""Of the recordings in a role, or in the whole corpus if it has none; of those in a speaker's session."""

Facts = dict[tuple[str, str], AudioFacts]


def with_drowned_bands(utterances: list[Utterance], facts: Facts) -> Facts:
    """The facts, with a telephone's band for each recording whose weak sign of it is borne out by others."""
    if not any(own.only_noise_above for own in facts.values()):
        return facts
    groups: dict[tuple[float, tuple[str, ...]], list[Utterance]] = defaultdict(list)
    for u in utterances:
        role = u.fields.get("role", "")
        groups[SHARE_OF_ROLE, (role,)].append(u)
        groups[SHARE_OF_SESSION, (role, u.speaker, u.fields.get("session", ""))].append(u)
    narrowed = dict(facts)
    for (share, _), members in groups.items():
        signed = [u.id for u in members if facts[u.id].only_noise_above]
        if len(signed) >= max(LEAST_RECORDINGS, share * len(members)):
            for own in signed:
                if facts[own].content_rate > TELEPHONE_RATE:
                    narrowed[own] = replace(
                        facts[own], band_hz=TELEPHONE_RATE / 2, content_rate=TELEPHONE_RATE
                    )
    return narrowed
