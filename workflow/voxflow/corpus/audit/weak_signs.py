"""Signs of upsampling that one recording can show by chance, and that count only if others bear them out.

One sentence may have no fricative that rises over a loud noise above 4 kHz, and the pauses in a few words may
fall steeply anywhere. Most recordings of an ordinary corpus never do so.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from voxflow.audio import AudioFacts
from voxflow.audio.band import TELEPHONE_RATE
from voxflow.corpus.audit.copies import Id
from voxflow.corpus.utterance import Utterance

LEAST_RECORDINGS = 3
SHARE_OF_ROLE = 1 / 3
SHARE_OF_SESSION = 0.8
"""Of the recordings in a role, or in the whole corpus if it has none; of those in a speaker's session."""

Facts = dict[Id, AudioFacts]


def with_settled_bands(utterances: list[Utterance], facts: Facts) -> Facts:
    """The facts, with the band of each weak sign that is borne out, and without that of any other."""
    if all(own.sure_of_band and not own.only_noise_above for own in facts.values()):
        return facts
    upsampled = {name: own for name, own in facts.items() if own.content_rate < own.rate}
    sure_rates = {own.content_rate for own in upsampled.values() if own.sure_of_band}
    common, settled = _borne_out(utterances, upsampled), dict(facts)
    for name, own in upsampled.items():
        if name not in common and own.content_rate not in sure_rates:
            settled[name] = replace(own, band_hz=own.rate / 2, content_rate=own.rate)
    for name in _borne_out(utterances, {name for name, own in facts.items() if own.only_noise_above}):
        if settled[name].content_rate > TELEPHONE_RATE:
            settled[name] = replace(facts[name], band_hz=TELEPHONE_RATE / 2, content_rate=TELEPHONE_RATE)
    return settled


def _borne_out(utterances: list[Utterance], signed: Collection[Id]) -> set[Id]:
    """Those of the recordings with a sign in whose role or session it is common."""
    groups: dict[tuple[float, tuple[str, ...]], list[Id]] = defaultdict(list)
    for u in utterances:
        role = u.fields.get("role", "")
        groups[SHARE_OF_ROLE, (role,)].append(u.id)
        groups[SHARE_OF_SESSION, (role, u.speaker, u.fields.get("session", ""))].append(u.id)
    common: set[Id] = set()
    for (share, _), members in groups.items():
        showing = [own for own in members if own in signed]
        if len(showing) >= max(LEAST_RECORDINGS, share * len(members)):
            common.update(showing)
    return common
